/** A `patchStrategicMerge` as statements. */
import { isJsonObject, type Json, type JsonObject } from '#base';
import { Untranslatable } from '../format.js';
import { derivedList, itemAt } from '../kyverno/symbolic/lists.js';
import { not, type Formula } from '../kyverno/symbolic/logic.js';
import { formulaCode } from '../kyverno/symbolic/print.js';
import { computed, memberOf, NULL_VALUE, type ListTerm, type SymbolicValue } from '../kyverno/symbolic/values.js';
import type { StepBlock } from '../steps/block.js';
import type { ObjectPlace } from '../steps/place.js';
import { oneLine, word, type TypeScriptCode } from '../translate/code.js';
import { conditionsHold, hasAnchor, patchAnchorOf, withoutAnchors, withoutConditions } from './anchors.js';
import { holdsContainers, isOrdered, mergeKeysOf } from './merge-keys.js';
import { testCode, type PatchValues } from './patch-values.js';

/** Where a part of the patch goes. */
interface MergeTarget {
  readonly block: StepBlock;
  readonly place: ObjectPlace;
  /** What is there before the patch. */
  readonly value: SymbolicValue;
  /** Tells whether a `+()` at this path adds, where another item than this one decides that. */
  readonly adds?: (path: readonly string[]) => TypeScriptCode;
  readonly path?: readonly string[];
}

const listIn = (value: SymbolicValue): ListTerm | undefined =>
  value.cases.map(({ term }) => term).find((term) => term.family === 'list');

export class StrategicMerge {
  constructor(
    private readonly values: PatchValues,
    private readonly warn: (message: string, help: string) => void,
  ) {}

  /** `patch` has marks for its variables. */
  write(block: StepBlock, place: ObjectPlace, patch: Json): void {
    const { scope } = this.values;
    const value = scope.request.object;
    const rest = withoutConditions(patch);
    if (rest !== undefined)
      block.when(testCode(conditionsHold(patch, value, scope)), (inner) =>
        this.merge({ block: inner, place, value }, rest),
      );
  }

  private merge(target: MergeTarget, patch: Json): void {
    const { block, place } = target;
    if (patch === null) return place.remove(block);
    if (Array.isArray(patch)) return this.mergeList(target, patch);
    if (!isJsonObject(patch)) return this.values.merge(block, place, '=', patch);
    const { $patch: directive = 'merge', ...members } = patch;
    if (directive === 'delete') return place.remove(block);
    if (directive === 'replace') return this.values.merge(block, place, '=', withoutAnchors(members));
    const unknown = directive === 'merge' ? Object.keys(members).find((key) => key.startsWith('$')) : '$patch';
    if (unknown) throw new Untranslatable(`vapc has no translation for this \`${unknown}\``);

    const entries = Object.entries(members);
    const setsField = entries.some(([, inner]) => inner !== null && typeof inner !== 'object');
    const owner = entries.length > 1 && setsField && !target.adds ? place.named('map', block) : place;
    for (const [written, inner] of entries) {
      const { anchor, key } = patchAnchorOf(written);
      const name = this.values.key(key);
      const path = [...(target.path ?? []), key];
      const below = {
        ...target,
        path,
        place: owner.member(name),
        value: typeof name === 'string' ? memberOf(target.value, name) : NULL_VALUE,
      };
      if (anchor !== '+') this.merge(below, inner);
      else if (target.adds)
        block.when(target.adds(path), (then) =>
          this.merge({ ...below, block: then, adds: undefined }, withoutAnchors(inner)),
        );
      else if (inner !== null) this.values.merge(block, below.place, '??=', withoutAnchors(inner));
    }
  }

  private mergeList(target: MergeTarget, patch: readonly Json[]): void {
    const { block, place } = target;
    const keys = mergeKeysOf(place.path, this.values.scope.request.setting.variant.matched.served);
    const isReplacement = (item: Json): boolean =>
      isJsonObject(item) && item['$patch'] === 'replace' && Object.keys(item).length === 1;
    if (!keys || patch.some(isReplacement))
      return this.values.merge(block, place, '=', withoutAnchors(patch.filter((item) => !isReplacement(item))));
    // Each new item goes to the front, so the last one is added first.
    const plain = patch.filter((item) => !hasAnchor(item, '', '+')).toReversed();
    const anchored = patch.find((item) => hasAnchor(item, '', '+'));
    if (anchored) {
      if (keys.join() !== 'name')
        throw new Untranslatable(
          `it has an anchor in \`${place.path}\`, whose items Kyverno cannot tell apart by name`,
          'use `foreach` with `patchesJson6902`',
        );
      this.mergeIntoEach(target, anchored as JsonObject);
    }
    for (const item of plain) {
      if (keys.length > 0) this.mergeItem(target, keys, item);
      else {
        const code = oneLine(this.values.code(item, { kind: 'string' }, place.field));
        block.add(`${place.slot} = [${code}, ...${place.items}.filter((item) => item !== ${code})]`);
      }
    }
  }

  /** An item with no anchor is merged into the one with its key, or else added. */
  private mergeItem(target: MergeTarget, keys: readonly string[], item: Json): void {
    const { block, place } = target;
    if (!isJsonObject(item) || keys.some((key) => item[key] == null))
      throw new Untranslatable(
        `an item of \`${place.path}\` lacks \`${keys.join('` or `')}\`, by which Kyverno merges it`,
        'add that, and import it again',
      );
    const { $patch: directive, ...fields } = item;
    const rest = Object.fromEntries(Object.entries(fields).filter(([key]) => !keys.includes(key)));
    const loop = keys.join() === 'name' ? this.values.loopNamedBy(item['name']) : undefined;
    if (loop?.path === place.path && directive === undefined)
      return this.mergeIntoElement(target, loop.name, true, rest);

    this.values.requireAnyOrder(place, item);
    block.edited.add(place.path);
    const shape = place.item('').shape;
    const other = block.inner().claim('other');
    const isSame = keys
      .map((key) => `${other}.${key} === ${oneLine(this.values.code(item[key]!, { kind: 'any' }, key))}`)
      .join(' && ');
    const others = `${place.items}.filter((${other}) => ${keys.length > 1 ? `!(${isSame})` : isSame.replace(' === ', ' !== ')})`;
    if (directive === 'delete')
      return block.when(place.is.isLoose ? word(place.is.read) : true, (then) => then.add(`${place.slot} = ${others}`));
    if (directive !== undefined)
      throw new Untranslatable('vapc has no translation for this `$patch` in an item of a list');
    const fresh = this.values.code(withoutAnchors(fields), shape, place.field);
    const found = `${place.items}.find((${other}) => ${isSame})`;
    if (isOrdered(place.path) && Object.values(rest).every((one) => one !== null && typeof one !== 'object'))
      return block.add(`${place.slot} = [{ ...${found}, ...`, fresh.layout, ` }, ...${others}]`);
    const add = (then: StepBlock): void => then.add(`${place.made('list')}.unshift(`, fresh.layout, ')');
    if (!isOrdered(place.path)) block.differences.add('item-order');
    if (Object.keys(rest).length === 0) return block.when(word(`!${place.items}.some((${other}) => ${isSame})`), add);
    const existing = oneLine(block.constant(`existing ${singular(place.field)}`, word(found)));
    const update = (then: StepBlock): void => {
      this.merge({ block: then, place: place.item(existing), value: NULL_VALUE }, rest);
      if (isOrdered(place.path))
        then.add(`${place.slot} = [...${place.items}.filter((${other}) => ${isSame}), ...${others}]`);
    };
    block.when(word(existing), update, add);
  }

  /** Kyverno merges an item that has any anchor into every item that meets its conditions, whatever its `name` says. */
  private mergeIntoEach(target: MergeTarget, item: JsonObject): void {
    const { block, place, value } = target;
    const { scope } = this.values;
    const { '(name)': wanted, ...unnamed } = item;
    delete unnamed['name'];
    const merged = withoutConditions(unnamed);
    const list = listIn(value);
    if (merged === undefined) return;
    if (!list?.source || target.adds)
      throw new Untranslatable(
        `its anchors in \`${place.path}\` lie in an item that is itself picked by anchors`,
        'use `foreach`',
      );
    if (
      hasAnchor(merged, '+') &&
      Object.keys(unnamed).some((key) => key.startsWith('+(')) &&
      hasAnchor(item, '') &&
      !isAnyName(item)
    )
      throw new Untranslatable(
        `Kyverno decides the \`+()\` beside a condition by the first of \`${place.path}\`, even if that does not meet it`,
        'use `foreach` with a precondition',
      );
    const elementOf = (name: string): SymbolicValue => list.source!.itemAt(computed(word(name)));

    const loop = this.values.loopNamedBy(wanted);
    // All containers of a Pod have different names.
    if (loop && loop.path !== place.path && holdsContainers(loop.path) && holdsContainers(place.path)) return;
    if (loop?.path === place.path)
      return this.mergeIntoElement(
        { ...target, value: elementOf(loop.name) },
        loop.name,
        conditionsHold(unnamed, elementOf(loop.name), scope),
        merged,
      );

    const isUnique = typeof wanted === 'string' && /^[a-z0-9-]+$/.test(wanted);
    if (!isUnique && hasAnchor(merged, ''))
      throw new Untranslatable(`it has conditions both in \`${place.path}\` and in a list below it`, 'use `foreach`');
    const picks = (element: SymbolicValue): Formula => conditionsHold(isAnyName(item) ? unnamed : item, element, scope);
    const adds =
      isUnique || !hasAnchor(merged, '+')
        ? undefined
        : this.decidedBy(
            itemAt(
              derivedList(list, (one) => one, picks),
              0,
            ),
            merged,
            target,
          );
    const body = block.inner();
    const name = body.claim(singular(place.field));
    const test = picks(elementOf(name));
    if (isOrdered(place.path) && typeof test !== 'boolean') {
      const part = (formula: Formula): string =>
        `...${place.items}.filter((${name}) => ${oneLine(formulaCode(formula))})`;
      block.when(place.is.isLoose ? word(place.is.read) : true, (then) =>
        then.add(`${place.slot} = [${part(test)}, ${part(not(test))}]`),
      );
    }
    if (!isOrdered(place.path) && typeof test !== 'boolean') block.differences.add('item-order');
    body.when(testCode(test), (then) =>
      this.merge({ block: then, place: place.item(name), value: elementOf(name), adds, path: [] }, merged),
    );
    block.nest(`for (const ${name} of ${place.items.replace(/^\((.*)\)$/, '$1')})`, body);
  }

  /** The element of a `foreach` is the very item to merge into. */
  private mergeIntoElement({ block, place, value }: MergeTarget, name: string, test: Formula, patch: Json): void {
    const reorders =
      test !== true || this.values.loops.some((loop) => loop.name === name && (loop.isFiltered || !loop.isDescending));
    if (reorders) block.differences.add('item-order');
    if (reorders && isOrdered(place.path))
      this.warn(
        `Kyverno also moves the items of ${place.path} that this rule patches to the front, and the step keeps their order`,
        'check that nothing relies on the move',
      );
    const element = listIn(value)?.source?.itemAt(computed(word(name))) ?? value;
    block.when(testCode(test), (then) =>
      this.merge({ block: then, place: place.item(name, true), value: element }, patch),
    );
  }

  /** Kyverno resolves each `+()` once, for the first item, and then sets the field in all items or in none. */
  private decidedBy(first: SymbolicValue, patch: Json, { block, place }: MergeTarget): MergeTarget['adds'] {
    this.warn(
      `as in Kyverno, the first of ${place.path} decides for all of them whether a \`+()\` sets its field`,
      'if each was meant to keep its own value, write `??=` in the step',
    );
    const tests = new Map<string, TypeScriptCode>();
    const visit = (inner: Json, path: readonly string[]): void => {
      for (const [written, below] of Object.entries(isJsonObject(inner) ? inner : {})) {
        const { anchor, key } = patchAnchorOf(written);
        if (anchor !== '+') visit(below, [...path, key]);
        else
          tests.set(
            [...path, key].join(),
            block.constant(`first lacks ${key}`, formulaCode([...path, key].reduce(memberOf, first).isNull)),
          );
      }
    };
    visit(patch, []);
    return (path) => tests.get(path.join())!;
  }
}

/** Whether the only condition is one that every name meets. */
function isAnyName({ '(name)': name, ...rest }: JsonObject): boolean {
  return (name === '*' || name === '?*') && !hasAnchor(rest, '');
}

const singular = (field: string): string =>
  field === 'env' ? 'variable' : field.replace(/^.*(?=Containers$)/, '').replace(/s$/, '');
