/** One `mutate` rule as the body of a step, for one kind and one operation. */
import { isJsonObject, stringifyJson, type Document, type Json, type JsonObject } from '#base';
import { shapeOfResource } from '#k8s/schema';
import { Untranslatable } from '../format.js';
import { conditionsOf } from '../kyverno/conditions.js';
import { malformed, objectAt, objectsAt, requireKnownKeys, textAt } from '../kyverno/fields.js';
import { TEXTS_SHAPE } from '../kyverno/jmespath-functions.js';
import { evaluated } from '../kyverno/jmespath.js';
import { isExcepted, isExcluded, isMatched } from '../kyverno/match.js';
import { imageInfoOf, type SymbolicRequest } from '../kyverno/request.js';
import { arrayCode, some } from '../kyverno/symbolic/lists.js';
import { and, not, or, type Formula } from '../kyverno/symbolic/logic.js';
import { formulaCode, orElse } from '../kyverno/symbolic/print.js';
import { computedValue, TEXT_SHAPE, type RequestPart } from '../kyverno/symbolic/references.js';
import { asText, textCode } from '../kyverno/symbolic/scalars.js';
import {
  computed,
  holdsOf,
  memberOf,
  opaqueMap,
  usedAs,
  valueOf,
  type TextTerm,
  type ListSource,
  type ListTerm,
  type SymbolicValue,
} from '../kyverno/symbolic/values.js';
import { VariableScope, type ScopeRecords } from '../kyverno/variables.js';
import { namesIn } from '../names.js';
import type { StepBlock } from '../steps/block.js';
import { ObjectPlace, unknownKindShape } from '../steps/place.js';
import { conditional, data, oneLine, suffixed, withCallback, word, type TypeScriptCode } from '../translate/code.js';
import { hasAnchor } from './anchors.js';
import { listHoldingElement, operationsIn, writeOperation } from './json-patch.js';
import { holdsContainers } from './merge-keys.js';
import { PatchValues, testCode, type ElementLoop } from './patch-values.js';
import { StrategicMerge } from './strategic-merge.js';

export interface StepSetting {
  readonly policy: Document;
  readonly exceptions: readonly Document[];
  readonly request: SymbolicRequest;
  readonly records: ScopeRecords;
  readonly warn: (message: string, help: string) => void;
}

const NO_VALUE = data('a field that the rule reads is missing, or has another type');

/** Writes nothing if the rule never applies. */
export function writeRuleStep(block: StepBlock, setting: StepSetting): void {
  const { policy, exceptions, request, records } = setting;
  const { rule } = request.setting.variant;
  const mutation = objectAt(rule, 'mutate')!;
  requireKnownKeys(
    rule,
    'a rule',
    'name match exclude context preconditions mutate skipBackgroundRequests reportProperties',
  );
  requireKnownKeys(mutation, '`mutate`', 'patchStrategicMerge patchesJson6902 foreach mutateExistingOnPolicyUpdate');
  const matched = isMatched(policy, request);
  if (matched === false) return;
  const scope = new VariableScope(request, records).withContext(objectsAt(rule, 'context'));
  const applies = and(matched, not(isExcluded(request)), not(isExcepted(policy, exceptions, scope)));
  const { holds, fails } = conditionsOf(rule['preconditions'], scope);
  if (and(applies, or(holds, fails)) === false) return;
  if (holds === false)
    return setting.warn(
      `on ${request.setting.operation} the rule ${textAt(rule, 'name')!.replace(/^autogen-(cronjob-)?/, '')} changes nothing, so the step is not run there, although Kyverno reports an error where a precondition reads an absent field`,
      'nothing needs doing, unless you rely on that error to refuse requests',
    );
  const leaveUnless = (formula: Formula): void => block.when(testCode(not(formula)), (then) => then.add('return'));
  leaveUnless(applies);
  block.failWhen(testCode(fails), NO_VALUE);
  leaveUnless(holds);
  new RuleBody(setting).write(block, mutation, withHeldVariables(rule, scope, block), []);
}

/** Kyverno computes a variable once. One that a later `foreach` reads must not see the edits of an earlier one. */
function withHeldVariables(rule: JsonObject, scope: VariableScope, block: StepBlock): VariableScope {
  const later = stringifyJson(objectsAt(objectAt(rule, 'mutate'), 'foreach').slice(1));
  const names = objectsAt(rule, 'context').flatMap((entry) => (entry['variable'] ? (textAt(entry, 'name') ?? []) : []));
  return names
    .filter((name) => later.includes(name))
    .reduce((outer, name) => {
      const { value, fails } = scope.lookUp(name);
      const [only, ...others] = value.cases;
      if (
        !only ||
        others.length > 0 ||
        (only.term.family !== 'list' && only.term.family !== 'string') ||
        !stringifyJson(rule['preconditions'] ?? null).includes(name)
      )
        throw new Untranslatable(
          `a later \`foreach\` reads the variable ${name}, which an earlier one may change`,
          'give each `foreach` a rule of its own',
        );
      block.failWhen(testCode(fails), NO_VALUE);
      const code = only.term.family === 'list' ? textsCode(only.term) : textCode(only.term);
      const held = computedValue(block.constant(name, code), only.term.family === 'list' ? TEXTS_SHAPE : TEXT_SHAPE);
      return outer.with(name, () => evaluated(held));
    }, scope);
}

function textsCode(list: ListTerm): TypeScriptCode {
  return arrayCode(list, (item) => {
    if (item.cases.some(({ term }) => term.family !== 'string'))
      throw new Untranslatable('a later `foreach` reads a list of other things than texts');
    return textCode(asText(item));
  });
}

/** `images.containers."{{element.name}}"` is the element's own image, so no other container has to be read. */
function withOwnImage(scope: VariableScope, element: SymbolicValue, list: string): VariableScope {
  const isOwn = (key: TextTerm): boolean => oneLine(key.code) === `${oneLine(element.whole!.code)}.name`;
  const groupOf = (name: string): SymbolicValue => {
    const group = memberOf(scope.lookUp('images').value, name);
    const term = group.cases[0]?.term;
    if (!list.endsWith(`.${name}`) || term?.family !== 'map') return group;
    return valueOf({ ...term, lookUp: (key) => (isOwn(key) ? imageInfoOf(element) : term.lookUp!(key)) });
  };
  return scope.with('images', () => evaluated(valueOf(opaqueMap('`images`', groupOf))));
}

type Writer = (block: StepBlock, loop?: { readonly source: ListSource; readonly name: string }) => void;

class RuleBody {
  private readonly root: ObjectPlace;

  constructor(private readonly setting: StepSetting) {
    const { matched, templatePath } = setting.request.setting.variant;
    const at = (key: string): string => [...(templatePath ?? []), key].join('.');
    // Every workload then gets the same code.
    const shortcuts =
      templatePath &&
      new Map([
        [at('spec'), 'podSpec(object)!'],
        [at('metadata'), 'podMetadata(object)!'],
      ]);
    const shape = matched.served ? shapeOfResource(matched.served)! : unknownKindShape();
    this.root = new ObjectPlace({
      shape,
      path: '',
      read: 'object',
      shortcuts,
      inferred: matched.served ? undefined : matched.inferred,
    });
  }

  write(block: StepBlock, body: JsonObject, scope: VariableScope, loops: readonly ElementLoop[]): void {
    const inner = objectsAt(body, 'foreach');
    if (inner.length > 1 && loops.length > 0)
      throw new Untranslatable(
        'a `foreach` holds two others, and the second must not see the edits of the first',
        'give each an outer `foreach` of its own',
      );
    for (const loop of inner) this.writeLoop(block, loop, scope, loops);
    if (inner.length > 0) return;

    const values = new PatchValues(scope, loops, block);
    const [merge, patches] = [body['patchStrategicMerge'], textAt(body, 'patchesJson6902')];
    if (merge == null && !patches) throw malformed('it has no `patchStrategicMerge`, `patchesJson6902` or `foreach`');
    const patch = merge == null ? undefined : values.marked(merge);
    const operations = patch === undefined ? operationsIn(patches!, values) : [];
    block.failWhen(testCode(values.fails), NO_VALUE);
    // The constants for the values go into `block` meanwhile, so they come first.
    const edits = block.inner();
    if (patch !== undefined) new StrategicMerge(values, this.setting.warn).write(edits, this.root, patch);
    for (const operation of operations) writeOperation(edits, this.root, operation, values);
    block.append(edits);
  }

  private writeLoop(block: StepBlock, loop: JsonObject, outer: VariableScope, loops: readonly ElementLoop[]): void {
    requireKnownKeys(loop, '`foreach`', 'list order context preconditions patchStrategicMerge patchesJson6902 foreach');
    const listed = outer.query(textAt(loop, 'list') ?? '');
    const value = usedAs(listed.value, 'list');
    if (value.cases.some(({ term }) => term.family !== 'list'))
      throw new Untranslatable('the `list` of its `foreach` may be no list');
    block.failWhen(testCode(listed.fails), NO_VALUE);
    const isDescending =
      (textAt(loop, 'order') ?? (loop['patchStrategicMerge'] == null ? '' : 'Descending')) === 'Descending';
    const scopeOf = (element: SymbolicValue, index?: SymbolicValue): VariableScope => {
      const path = (element.whole as Partial<RequestPart> | undefined)?.path ?? '';
      const scope = (holdsContainers(path) ? withOwnImage(outer, element, path) : outer).withElement(
        element,
        loops.length,
      );
      const indexed = index
        ? ['elementIndex', `elementIndex${loops.length}`].reduce(
            (one, name) => one.with(name, () => evaluated(index)),
            scope,
          )
        : scope;
      return indexed.withContext(objectsAt(loop, 'context'));
    };
    const passes = (element: SymbolicValue): Formula =>
      and(not(element.isNull), conditionsOf(loop['preconditions'], scopeOf(element)).holds);

    const [perElement, once] = splitByVariables(loop['patchStrategicMerge'], loops.length > 0 ? undefined : loop);
    const anyPasses =
      once !== undefined && testCode(holdsOf(value, (list) => list?.family === 'list' && some(list, passes)));
    const ranAtAll = typeof anyPasses === 'boolean' ? anyPasses : block.constant('has elements', anyPasses);
    const body = once === undefined ? loop : { ...loop, patchStrategicMerge: perElement ?? null };

    const each =
      (element: SymbolicValue): Writer =>
      (inner, around) => {
        const path = around && (around.source as Partial<RequestPart>).path;
        const isWholeList =
          around && value.cases.some(({ term }) => term.family === 'list' && isAllOf(term, around.source));
        const index = computedValue(word(indexName(loops.length)), { kind: 'int' });
        const scope = scopeOf(element, isWholeList ? index : undefined);
        const { holds, fails } = conditionsOf(loop['preconditions'], scope);
        const name = around && element.whole && oneLine(element.whole.code) === around.name ? around.name : '';
        const nested = [
          ...loops,
          {
            path: name ? path : undefined,
            name,
            index: indexName(loops.length),
            isDescending,
            isFiltered: holds !== true,
          },
        ];
        const applies = and(not(element.isNull), holds);
        inner.failWhen(testCode(and(not(element.isNull), fails)), NO_VALUE);
        const values = new PatchValues(scope, nested);
        const [only, ...others] =
          loop['patchStrategicMerge'] == null && textAt(loop, 'patchesJson6902')
            ? operationsIn(textAt(loop, 'patchesJson6902')!, values)
            : [];
        const list =
          only && others.length === 0 ? listHoldingElement(only, this.root, values, inner.inner()) : undefined;
        if (!list) return inner.when(testCode(applies), (then) => this.write(then, body, scope, nested));
        const removes = only!.op === 'remove';
        inner.failWhen(testCode(and(applies, values.fails)), NO_VALUE);
        if (removes && !isDescending)
          throw new Untranslatable(
            'it removes items from the first to the last, so that the positions of the later ones shift',
            'give it `order: Descending`, and import it again',
          );
        inner.edited.add(list.path);
        const replaced = (): TypeScriptCode => {
          const code = values.code(only!.value, list.item('').shape, list.field);
          return applies === true ? code : conditional(formulaCode(applies), code, word(name));
        };
        const kept = withCallback(
          word(list.items),
          removes ? 'filter' : 'map',
          name,
          removes ? formulaCode(not(applies)) : replaced(),
        );
        rewrites.push((after) =>
          after.when(list.is.isLoose ? word(list.is.read) : true, (then) => then.add(`${list.slot} = `, kept.layout)),
        );
      };
    // Removing or replacing the element itself is one statement on the whole list.
    const rewrites: ((block: StepBlock) => void)[] = [];
    if (once === undefined || perElement !== undefined)
      for (const { when, term } of value.cases) {
        const write = writerOf(term as ListTerm, each, loops.length);
        // A loop over a list that is absent does nothing by itself.
        block.when(value.cases.length === 1 && !(term as ListTerm).items ? true : testCode(when), (then) =>
          write(then),
        );
      }
    for (const rewrite of rewrites) rewrite(block);
    block.when(ranAtAll, (then) => this.write(then, { patchStrategicMerge: once! }, outer, loops));
  }
}

const indexName = (depth: number): string => (depth === 0 ? 'index' : `index${depth + 1}`);

/** Whether a list has just the items of one list of the object, so that `elementIndex` is a position in that. */
function isAllOf(list: ListTerm, source: ListSource): boolean {
  return list.fold<boolean>(
    {
      all: (parts) => parts.length === 1 && parts[0]!,
      onlyIf: (test, part) => part && (typeof test === 'boolean' ? test : !/\bprobe\b/.test(test.key)),
      loop: (one, each) => oneLine(one.code) === oneLine(source.code) && each(one.itemAt(computed(word('probe')))),
    },
    (item) => item.whole !== undefined && oneLine(item.whole.code) === 'probe',
  );
}

function writerOf(list: ListTerm, each: (element: SymbolicValue) => Writer, depth: number): Writer {
  return list.fold<Writer>(
    {
      all: (parts) => (block, loop) => parts.forEach((part) => part(block, loop)),
      onlyIf: (test, part) => (block, loop) => block.when(testCode(test), (then) => part(then, loop)),
      loop: (source, ofItem) => (block) => {
        const body = block.inner();
        // Tests of whole lists name their own items as the source does, and must not hide this one.
        const name = body.claim(`each ${source.itemName}`);
        ofItem(source.itemAt(computed(word(name))))(body, { source, name });
        const index = indexName(depth);
        const isCounted = namesIn(body.lines.join('\n')).has(index);
        const items = orElse(source, []);
        block.nest(
          isCounted
            ? [`for (const [${index}, ${name}] of `, suffixed(items, '.entries()').layout, ')']
            : [`for (const ${name} of `, items.layout, ')'],
          body,
        );
      },
    },
    each,
  );
}

/** A patch in two parts: what has variables, and what is the same for every element and so is merged once. */
function splitByVariables(patch: Json | undefined, loop: JsonObject | undefined): [Json | undefined, Json | undefined] {
  if (patch == null || !loop || hasOuterCondition(patch)) return [patch, undefined];
  if (!stringifyJson(patch).includes('{{')) return [undefined, patch];
  if (!isJsonObject(patch) || '$patch' in patch) return [patch, undefined];
  const parts = Object.entries(patch).map(
    ([key, inner]) =>
      [
        key,
        key.includes('{{') || key.startsWith('+(') || inner === null ? [inner] : splitByVariables(inner, loop),
      ] as const,
  );
  const side = (i: number): Json | undefined => {
    const entries = parts.flatMap(([key, both]) => (both[i] === undefined ? [] : [[key, both[i]] as const]));
    return entries.length > 0 ? Object.fromEntries(entries) : undefined;
  };
  return [side(0), side(1)];
}

function hasOuterCondition(patch: Json): boolean {
  return (
    hasAnchor(patch, '<') ||
    (isJsonObject(patch) &&
      Object.entries(patch).some(([key, inner]) => key.startsWith('(') || hasOuterCondition(inner)))
  );
}
