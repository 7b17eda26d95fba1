/** Tells macros from calls. */
import type { Call, Comprehension, Expr, Macro } from '../ast.js';
import { isOptionalMacro, macroFormOf } from '../macro-table.js';
import { ACCUMULATOR } from '../names.js';

type Refuse = (message: string, argument: Expr) => Error;

export function asMacro(call: Call, refuse: Refuse): Expr {
  const { target, name, args, start, end } = call;
  if (target === undefined) return name === 'has' && args.length === 1 ? asHas(call, refuse) : call;
  const macro = name as Macro;
  const form = macroFormOf(name, args.length);
  if (form === undefined) return call;

  if (macro === 'sortBy' && (target.kind === 'literal' || target.kind === 'map')) {
    throw refuse('sortBy can only be applied to a list, identifier, comprehension, call or select expression', target);
  }

  const { variables: count, hasFilter } = form;
  const names = args.slice(0, count).map((argument) => variableName(macro, argument, refuse));
  if (names[0] === names[1]) throw refuse(`duplicate variable name: ${names[0]}`, args[1]!);
  const variables = names as unknown as Comprehension['variables'];
  const filter = hasFilter && { filter: args[count]! };
  return { kind: 'comprehension', macro, range: target, variables, ...filter, body: args.at(-1)!, start, end };
}

function asHas({ args, start, end }: Call, refuse: Refuse): Expr {
  const argument = args[0]!;
  if (argument.kind !== 'has' && (argument.kind !== 'select' || argument.optional)) {
    throw refuse('invalid argument to has() macro', argument);
  }
  return { kind: 'has', operand: argument.operand, field: argument.field, start, end };
}

function variableName(macro: Macro, argument: Expr, refuse: Refuse): string {
  const isOptional = isOptionalMacro(macro);
  if (argument.kind !== 'identifier') {
    if (isOptional) throw refuse(`${macro}() variable name must be a simple identifier`, argument);
    const isMapping = macro === 'map' || macro === 'filter' || macro === 'sortBy';
    throw refuse(isMapping ? 'argument is not an identifier' : 'argument must be a simple name', argument);
  }
  if (argument.name === ACCUMULATOR && !isOptional) {
    throw refuse('iteration variable overwrites accumulator variable', argument);
  }
  return argument.name;
}
