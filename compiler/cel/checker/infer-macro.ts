/** The server checks a macro's expansion into a loop. This asks the same questions, so it gets the same messages. */
import { isAtLeast } from '#k8s/api';
import type { Comprehension, Expr } from '../ast.js';
import { isOptionalMacro, macroFormOf } from '../macro-table.js';
import { BOOL, describeType, DYN, INT, listOf, mapOf, type CelType } from '../types.js';
import type { Inference } from './inference.js';
import { isUnknown } from './unifier.js';

type Visit = (child: Expr, variables: readonly (readonly [string, CelType])[]) => CelType;

export function inferMacro(inference: Inference, node: Comprehension, range: CelType, visitWith: Visit): CelType {
  const { macro, variables, filter, body } = node;
  const { unifier } = inference;
  const apply = (name: string, ...types: CelType[]): CelType => inference.apply(node, name, types).type;
  const { since } = macroFormOf(macro, variables.length + (filter ? 2 : 1))!;
  if (since && !isAtLeast(inference.environment.kubernetes, since)) return inference.undeclared(node, macro);

  if (isOptionalMacro(macro)) {
    const condition = inference.apply(node, 'hasValue', [range], true).type;
    const value = inference.apply(node, 'value', [range], true).type;
    const result = unifier.resolve(visitWith(body, [[variables[0], value]]));
    return apply(
      '_?_:_',
      condition,
      macro === 'optMap' ? apply('optional.of', result) : result,
      apply('optional.none'),
    );
  }

  const types = variableTypes(inference, node, unifier.resolve(range));
  const visit = (child: Expr): CelType =>
    visitWith(
      child,
      variables.map((name, i) => [name, types[i]!]),
    );
  /** The type of a loop's accumulator. `step` gives its type once an item is added; `guard` is the filter, if any. */
  const build = (start: CelType, guard: Expr | undefined, step: () => CelType): CelType => {
    const stepped = guard ? apply('_?_:_', visit(guard), step(), start) : step();
    if (!unifier.assign([start], [stepped])) inference.mismatch(node, start, stepped);
    return unifier.resolve(start);
  };

  switch (macro) {
    case 'all':
    case 'exists': {
      const type = visit(body);
      if (!unifier.assign([type], [BOOL])) inference.mismatch(body, BOOL, type);
      return BOOL;
    }
    case 'exists_one':
    case 'existsOne':
      build(INT, body, () => INT);
      return BOOL;
    case 'filter':
    case 'map':
    case 'transformList': {
      const list = listOf(unifier.freshVariable());
      if (macro === 'filter') return build(list, body, () => apply('_+_', list, listOf(types[0]!)));
      return build(list, filter, () => apply('_+_', list, listOf(visit(body))));
    }
    case 'sortBy': {
      const empty = listOf(unifier.freshVariable());
      const keys = build(empty, undefined, () => apply('_+_', empty, listOf(visit(body))));
      return inference.apply(node, '@sortByAssociatedKeys', [unifier.resolve(range), keys], true).type;
    }
    case 'transformMap':
    case 'transformMapEntry': {
      const map = mapOf(unifier.freshVariable(), unifier.freshVariable());
      const key = macro === 'transformMap' ? [types[0]!] : [];
      return build(map, filter, () => apply('cel.@mapInsert', map, ...key, visit(body)));
    }
  }
}

function variableTypes(inference: Inference, node: Comprehension, range: CelType): readonly CelType[] {
  if (range.kind === 'map') return range.parameters;
  if (range.kind === 'list') return node.variables.length === 2 ? [INT, range.parameters[0]!] : range.parameters;
  if (isUnknown(range) || range.kind === 'parameter') {
    inference.unifier.assign([DYN], [range]);
    return [DYN, DYN];
  }
  const fault = `expression of type '${describeType(range)}' cannot be range of a comprehension`;
  const error = inference.report(node.range, `${fault} (must be list, map, or dynamic)`, 'not-a-range');
  return [error, error];
}
