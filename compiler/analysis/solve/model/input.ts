/**
 * An unknown JSON value of some shape. Its parts are made when an expression first reads them, and every choice in it
 * is a free boolean, so that any values of its variables give a value of the shape.
 */
import { ANY, isFreeForm, type Field, type ObjectShape, type Shape } from '#k8s/schema';
import { isDemanded } from '#analysis/checks';
import { countOf } from '../cel/collections.js';
import { succeeds } from '../cel/formulas.js';
import { INT_RANGE } from '../cel/operators.js';
import { MOST_REPEATS, type Usage } from '../cel/usage.js';
import { always, ERROR, isDefined, NULL_VALUE, only, scalar, text, union } from '../cel/value.js';
import type { SymbolicMap, SymbolicEntry, SymbolicItem, SymbolicList, Purpose, SymbolicValue } from '../cel/value.js';
import { atMost, equal, integer, sum, within } from '../logic/arithmetic.js';
import { and, every, implies, not, some } from '../logic/boolean.js';
import { FALSE, TRUE, variable, type Term } from '../logic/term.js';
import { Excerpt, omittedCount, pin, type Remainder } from '../proof/excerpt.js';
import { ofLength } from '../text/language.js';
import { is, isIn, isOneOf, same } from '../text/terms.js';
import { guaranteesOf, type FieldGuarantees } from './enforced.js';
import { exampleText, isSeldomEmpty, realisticTexts } from './examples.js';

export type InputStep = string | number;

/** Members that the request decides, such as an object's name. One that is an error is absent. */
export type Given = ReadonlyMap<string, SymbolicValue | Given>;

export interface InputPlace {
  /** It names the variables. A number is a slot of a list, or of a map's unnamed keys. */
  readonly path: readonly InputStep[];
  readonly usage: Usage;
  readonly given?: Given;
  /** Set in a field of a built-in type. */
  readonly builtin?: FieldGuarantees;
}

const STRING: Shape = { kind: 'string' };
const INT32_RANGE = [-(2n ** 31n), 2n ** 31n - 1n] as const;
const FREE_FORMS: readonly Shape[] = [
  STRING,
  { kind: 'map', values: ANY },
  { kind: 'bool' },
  { kind: 'list', items: ANY },
  { kind: 'number' },
];

const nameOf = (path: readonly InputStep[], aspect: string): string => `${JSON.stringify(path)} ${aspect}`;
const flag = (path: readonly InputStep[], aspect: string): Term => variable(nameOf(path, aspect));

export function textVariable(path: readonly InputStep[], format?: string): Term {
  return variable(nameOf(path, 'text'), {
    example: exampleText(path, format),
    realistic: realisticTexts(path, format),
  });
}

/** One of the values. The first is taken unless something speaks against it. */
function oneOfValues(path: readonly InputStep[], aspect: string, values: readonly SymbolicValue[]): SymbolicValue {
  let isLeft = TRUE;
  return union(
    values.map((value, i) => {
      const isPassed = i < values.length - 1 ? flag(path, `${aspect} ${i}`) : FALSE;
      const chosen = only(and(isLeft, not(isPassed)), value);
      isLeft = and(isLeft, isPassed);
      return chosen;
    }),
    TRUE,
  );
}

export function input(shape: Shape, place: InputPlace, isNullable = false): SymbolicValue {
  const { path, usage, builtin } = place;
  const { assumptions, preferences } = usage.footprint;
  const choice = (values: readonly SymbolicValue[]): SymbolicValue => oneOfValues(path, shape.kind, values);
  if (isNullable || shape.kind === 'any') {
    const forms = (shape.kind === 'any' ? (shape.among ?? FREE_FORMS) : [shape]).map((form) => input(form, place));
    return oneOfValues(path, 'form', isNullable || isFreeForm(shape) ? [...forms, NULL_VALUE] : forms);
  }
  switch (shape.kind) {
    case 'bool':
      return scalar(builtin?.isNeverEmpty ? TRUE : flag(path, 'truth'));
    case 'int': {
      if (shape.enum?.length) return choice(shape.enum.map((value) => scalar(integer(value))));
      // Only a built-in type is decoded into 32 bits. In a CRD, `format: int32` is not checked.
      const range = builtin && shape.format === 'int32' ? INT32_RANGE : INT_RANGE;
      const term = variable(nameOf(path, `int${range[1]}`), { example: 1n, range });
      if (builtin?.isNeverEmpty) assumptions.push(not(equal(term, integer(0))));
      if (builtin)
        preferences.push(atMost(integer(0), term), path.includes('status') ? TRUE : atMost(integer(1), term));
      if (builtin && /port$/i.test(String(path.at(-1)))) preferences.push(within(term, [1n, 65535n]));
      return scalar(term);
    }
    case 'number':
      return choice([input({ kind: 'int' }, place), scalar(variable(nameOf(path, 'double'), { example: 0.5 }))]);
    case 'intOrString':
      return choice([input({ kind: 'int' }, place), input(STRING, place)]);
    case 'string': {
      if (shape.enum?.length && builtin?.keepsToEnum !== false) return choice(shape.enum.map(text));
      const term = textVariable(path, shape.format);
      if (shape.maxLength !== undefined) assumptions.push(isIn(term, ofLength(0, shape.maxLength)));
      if (builtin?.isNeverEmpty) assumptions.push(not(is(term, '')));
      if (builtin && shape.format === 'quantity') assumptions.push(succeeds(['quantity(', term, ')']));
      if (builtin && shape.format === 'date-time') preferences.push(succeeds(['timestamp(', term, ')']));
      if (shape.enum?.length) preferences.push(isOneOf(term, shape.enum));
      return scalar(term);
    }
    case 'list':
      return always({ kind: 'list', list: new InputList(shape, place) });
    default:
      return always({ kind: 'map', map: new InputMap(shape, place) });
  }
}

abstract class InputCollection {
  readonly sources: readonly Usage[];
  private made?: { readonly state: string; readonly items: readonly SymbolicEntry[] };

  constructor(
    readonly place: InputPlace,
    private readonly kind: 'list' | 'map',
    /** The most items, or keys that the shape does not list, that it can have. */
    private readonly most: number,
  ) {
    this.sources = [place.usage];
  }

  get remainders(): readonly Remainder[] {
    const { path, usage } = this.place;
    if (!usage.footprint.isProof || this.most <= usage.slots) return [];
    const name = nameOf(path, this.kind);
    const excerpt = usage.footprint.excerpt(name, () => new Excerpt(name, this.kind, usage, usage.slots));
    return [{ excerpt, count: excerpt.omitted, isWhole: true }];
  }

  get isSealed(): boolean {
    return !this.place.usage.isRead;
  }

  /** The slots that the encoding has used. */
  get slots(): readonly SymbolicEntry[] | undefined {
    return this.made?.items;
  }

  protected use(purpose: Purpose): void {
    this.place.usage.mark(purpose === 'compare' ? 'isCompared' : 'isRead');
    if (purpose === 'count') this.place.usage.mark('isCounted');
  }

  /** `keyOf` gives a slot's key, and what has to hold for the slot to be filled. */
  protected makeSlots(
    shape: Shape,
    isNullable: boolean,
    keyOf: (slot: number) => [SymbolicValue, Term],
  ): readonly SymbolicEntry[] {
    const { most } = this;
    const { path, usage } = this.place;
    const { isProof, assumptions, preferences } = usage.footprint;
    const state = [usage.slots, usage.isRead, usage.isCounted, usage.fields.size].join();
    if (this.made?.state === state) return this.made.items;
    // What is only ever compared needs no more than an identity.
    const member = this.isSealed && isFreeForm(shape) ? STRING : shape;
    const count = Math.min(usage.slots, most);
    let when = TRUE;
    const items = Array.from({ length: count }, (_, slot): SymbolicEntry => {
      const [key, isFree] = keyOf(slot);
      when = and(when, flag([...path, slot], 'filled'), isFree);
      const value = input(
        member,
        {
          path: this.kind === 'list' ? [...path, slot] : [...path, slot, 'value'],
          usage: usage.part(),
          builtin: this.memberGuarantees,
        },
        isNullable,
      );
      return {
        when,
        key,
        value,
        excerpt: this.remainders[0]?.excerpt,
        repeats: !isProof && usage.isCounted && slot === count - 1 ? this.repeats(most - count) : undefined,
      };
    });
    if (items[0] && isSeldomEmpty(path)) preferences.push(items[0].when);
    if (isProof && usage.isCounted && most < Infinity)
      assumptions.push(atMost(sum([countOf(items), omittedCount(this.remainders)]), integer(most)));
    this.made = { state, items };
    return items;
  }

  protected get memberGuarantees(): FieldGuarantees | undefined {
    const { builtin } = this.place;
    return builtin && { ...builtin, isNeverEmpty: false };
  }

  /** Where the server never sends it empty, one of `presences` holds. A proof then has to keep such an item. */
  protected assumeNotEmpty(presences: () => readonly Term[]): void {
    const { builtin, usage, path } = this.place;
    if (!builtin?.isNeverEmpty || (usage.footprint.isProof && this.isSealed)) return;
    usage.footprint.assumptions.push(some(presences()));
    pin(this.remainders, this.kind === 'list' ? 'item 0' : nameOf(path, 'any key'));
  }

  private repeats(room: number): Term {
    const most = BigInt(Math.min(room, MOST_REPEATS));
    const repeats = variable(nameOf(this.place.path, `repeats ${most}`), { example: 0n, range: [0n, most] });
    this.place.usage.footprint.preferences.push(equal(repeats, integer(0)));
    return repeats;
  }
}

export class InputList extends InputCollection implements SymbolicList {
  readonly isDense = true;

  constructor(
    readonly shape: Extract<Shape, { kind: 'list' }>,
    place: InputPlace,
  ) {
    super(place, 'list', shape.maxItems ?? Infinity);
  }

  items(purpose: Purpose): readonly SymbolicItem[] {
    this.use(purpose);
    const items = this.makeSlots(this.shape.items, this.shape.nullableItems ?? false, () => [ERROR, TRUE]);
    this.assumeNotEmpty(() => [items[0]!.when]);
    return items;
  }

  omittedAt(index: Term): SymbolicValue {
    const { path, usage } = this.place;
    const place = { path: [...path, `omitted at ${index.id}`], usage: usage.part(), builtin: this.memberGuarantees };
    return input(this.shape.items, place, this.shape.nullableItems);
  }
}

export class InputMap extends InputCollection implements SymbolicMap {
  /** The members that have been asked for. */
  readonly members = new Map<string, SymbolicValue>();
  private readonly fields: ObjectShape['fields'];
  /** What a key that the shape does not list holds. */
  private readonly other?: Field;

  constructor(
    readonly shape: Extract<Shape, { kind: 'map' | 'object' }>,
    place: InputPlace,
  ) {
    super(place, 'map', shape.kind === 'map' ? (shape.maxProperties ?? Infinity) : shape.open ? Infinity : 0);
    this.fields = shape.kind === 'object' ? shape.fields : new Map();
    if (shape.kind === 'map') this.other = { shape: shape.values, required: false, nullable: !!shape.nullableValues };
    else if (shape.open) this.other = { shape: ANY, required: false, nullable: false };
  }

  get(name: string, purpose?: Purpose): SymbolicValue {
    const { path, usage, given } = this.place;
    const isSpare = purpose === 'compare' && this.spares().includes(name);
    const inner = isSpare ? usage.part(`spare ${name}`) : usage.field(name);
    const known = this.members.get(name) ?? given?.get(name);
    if (Array.isArray(known)) return known as SymbolicValue;
    const field = this.fields.get(name) ?? this.other;
    if (field === undefined) return ERROR;
    const builtin = this.shape.kind === 'map' ? this.memberGuarantees : guaranteesOf(this.shape, name, path);
    const place = { path: [...path, name], usage: inner, given: known as Given | undefined, builtin };
    const isThere = field.required || known ? TRUE : flag(place.path, 'present');
    const value = input(field.shape, place, field.nullable && !known);
    if (this.shape.kind === 'object' && isDemanded(this.shape, name)) usage.footprint.preferences.push(isThere);
    // Only a subresource can add these to a Pod.
    if (builtin && name === 'ephemeralContainers') usage.footprint.preferences.unshift(not(isThere));
    // An empty string is seldom valid, and makes a poor example.
    if (this.shape.kind === 'object' && field.shape.kind === 'string' && !field.shape.enum) {
      usage.footprint.preferences.push(implies(isThere, not(is(textVariable(place.path, field.shape.format), ''))));
    }
    this.members.set(name, only(isThere, value));
    return this.members.get(name)!;
  }

  names(purpose: Purpose): readonly string[] {
    const { usage, given } = this.place;
    for (const name of [...(given?.keys() ?? []), ...(purpose === 'compare' ? [] : this.fields.keys())])
      usage.field(name);
    this.use(purpose);
    return [...usage.fields.keys()];
  }

  /** One field with endless values can differ for all that nothing reads. Without such a field, all are needed. */
  spares(): readonly string[] {
    if (this.other) return [];
    const unread = [...this.fields].filter(([name]) => !this.place.usage.fields.has(name));
    const isPlain = ({ shape }: Field): boolean => shape.kind === 'string' && !shape.enum && !shape.format;
    const best =
      unread.find(([, field]) => isPlain(field)) ??
      unread.find(([, { shape }]) => shape.kind === 'map' || shape.kind === 'list' || shape.kind === 'any');
    return (best ? [best] : unread).map(([name]) => name);
  }

  isItemOfListForm(key: Term): boolean {
    const { path, usage } = this.place;
    return Array.from({ length: usage.slots }, (_, slot) => textVariable([...path, slot])).includes(key);
  }

  others(purpose: Purpose): readonly SymbolicEntry[] {
    const names = [...new Set([...this.names(purpose), ...this.fields.keys()])];
    if (this.other === undefined) return [];
    const keyAt = (slot: number): Term => textVariable([...this.place.path, slot, 'key']);
    const keyOf = this.remainders[0]?.excerpt;
    const entries = this.makeSlots(this.other.shape, this.other.nullable, (slot) => {
      const earlier = Array.from({ length: slot }, (_, i) => not(same(keyAt(i), keyAt(slot))));
      const key = always({ kind: 'string', term: keyAt(slot), isNoneOf: names, keyOf });
      return [key, every([not(isOneOf(keyAt(slot), names)), ...earlier])];
    });
    this.assumeNotEmpty(() => [entries[0]!.when, ...names.map((name) => isDefined(this.get(name)))]);
    return entries;
  }
}
