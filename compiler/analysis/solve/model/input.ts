/**
 * An unknown JSON value of some shape. Its parts are made when an expression first reads them, and every choice in it
 * is a free boolean, so that any values of its variables give a value of the shape.
 */
import { isDemanded } from '../../prove/generate/values.js';
import { ANY, isFreeForm, type Field, type ObjectShape, type Shape } from '../../../k8s/schema/shape.js';
import { INT_RANGE } from '../cel/operators.js';
import { MOST_REPEATS, type Usage } from '../cel/usage.js';
import { always, ERROR, NULL_VALUE, only, scalar, text, union } from '../cel/value.js';
import type { Dictionary, Entry, Item, List, Purpose, Value } from '../cel/value.js';
import { equal, integer } from '../logic/arithmetic.js';
import { and, every, implies, not } from '../logic/boolean.js';
import { FALSE, TRUE, variable, type Term } from '../logic/term.js';
import { ofLength } from '../text/language.js';
import { is, isIn, isOneOf, same } from '../text/terms.js';
import { exampleText, isNeverEmpty, realisticTexts } from './examples.js';

export type Step = string | number;

/** Members that the request decides, such as an object's name. One that is an error is absent. */
export type Given = ReadonlyMap<string, Value | Given>;

export interface Place {
  /** It names the variables. A number is a slot of a list, or of a map's unnamed keys. */
  readonly path: readonly Step[];
  readonly usage: Usage;
  readonly given?: Given;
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

const nameOf = (path: readonly Step[], aspect: string): string => `${JSON.stringify(path)} ${aspect}`;
const flag = (path: readonly Step[], aspect: string): Term => variable(nameOf(path, aspect));

export function textVariable(path: readonly Step[], format?: string): Term {
  return variable(nameOf(path, 'text'), {
    example: exampleText(path, format),
    realistic: realisticTexts(path, format),
  });
}

/** One of the values. The first is taken unless something speaks against it. */
function oneOfValues(path: readonly Step[], aspect: string, values: readonly Value[]): Value {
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

export function input(shape: Shape, place: Place, isNullable = false): Value {
  const { path, usage } = place;
  const choice = (values: readonly Value[]): Value => oneOfValues(path, shape.kind, values);
  if (isNullable || shape.kind === 'any') {
    const forms = (shape.kind === 'any' ? (shape.among ?? FREE_FORMS) : [shape]).map((form) => input(form, place));
    return oneOfValues(path, 'form', isNullable || isFreeForm(shape) ? [...forms, NULL_VALUE] : forms);
  }
  switch (shape.kind) {
    case 'bool':
      return scalar(flag(path, 'truth'));
    case 'int': {
      if (shape.enum?.length) return choice(shape.enum.map((value) => scalar(integer(value))));
      const range = shape.format === 'int32' ? INT32_RANGE : INT_RANGE;
      return scalar(variable(nameOf(path, `int${range[1]}`), { example: 1n, range }));
    }
    case 'number':
      return choice([input({ kind: 'int' }, place), scalar(variable(nameOf(path, 'double'), { example: 0.5 }))]);
    case 'intOrString':
      return choice([input({ kind: 'int' }, place), input(STRING, place)]);
    case 'string': {
      if (shape.enum?.length) return choice(shape.enum.map(text));
      const term = textVariable(path, shape.format);
      if (shape.maxLength !== undefined) usage.footprint.assumptions.push(isIn(term, ofLength(0, shape.maxLength)));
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
  private made?: { readonly state: string; readonly items: readonly Entry[] };

  constructor(readonly place: Place) {
    this.sources = [place.usage];
  }

  get isSealed(): boolean {
    return !this.place.usage.isRead;
  }

  /** The slots that the encoding has used. */
  get slots(): readonly Entry[] | undefined {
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
    most: number,
    keyOf: (slot: number) => [Value, Term],
  ): readonly Entry[] {
    const { path, usage } = this.place;
    const state = [usage.slots, usage.isRead, usage.isCounted, usage.fields.size].join();
    if (this.made?.state === state) return this.made.items;
    // What is only ever compared needs no more than an identity.
    const member = this.isSealed && isFreeForm(shape) ? STRING : shape;
    const count = Math.min(usage.slots, most);
    let when = TRUE;
    const items = Array.from({ length: count }, (_, slot): Entry => {
      const [key, isFree] = keyOf(slot);
      when = and(when, flag([...path, slot], 'filled'), isFree);
      const value = input(member, { path: [...path, slot], usage: usage.part() }, isNullable);
      return {
        when,
        key,
        value,
        repeats: usage.isCounted && slot === count - 1 ? this.repeats(most - count) : undefined,
      };
    });
    if (items[0] && isNeverEmpty(path)) usage.footprint.preferences.push(items[0].when);
    this.made = { state, items };
    return items;
  }

  private repeats(room: number): Term {
    const most = BigInt(Math.min(room, MOST_REPEATS));
    const repeats = variable(nameOf(this.place.path, `repeats ${most}`), { example: 0n, range: [0n, most] });
    this.place.usage.footprint.preferences.push(equal(repeats, integer(0)));
    return repeats;
  }
}

export class InputList extends InputCollection implements List {
  readonly isDense = true;

  constructor(
    readonly shape: Extract<Shape, { kind: 'list' }>,
    place: Place,
  ) {
    super(place);
  }

  items(purpose: Purpose): readonly Item[] {
    this.use(purpose);
    const { items, nullableItems = false, maxItems = Infinity } = this.shape;
    return this.makeSlots(items, nullableItems, maxItems, () => [ERROR, TRUE]);
  }
}

export class InputMap extends InputCollection implements Dictionary {
  /** The members that have been asked for. */
  readonly members = new Map<string, Value>();
  private readonly fields: ObjectShape['fields'];
  /** What a key that the shape does not list holds. */
  private readonly other?: Field;

  constructor(
    readonly shape: Extract<Shape, { kind: 'map' | 'object' }>,
    place: Place,
  ) {
    super(place);
    this.fields = shape.kind === 'object' ? shape.fields : new Map();
    if (shape.kind === 'map') this.other = { shape: shape.values, required: false, nullable: !!shape.nullableValues };
    else if (shape.open) this.other = { shape: ANY, required: false, nullable: false };
  }

  get(name: string, purpose?: Purpose): Value {
    const { path, usage, given } = this.place;
    const isSpare = purpose === 'compare' && this.spares().includes(name);
    const inner = isSpare ? usage.part(`spare ${name}`) : usage.field(name);
    const known = this.members.get(name) ?? given?.get(name);
    if (Array.isArray(known)) return known as Value;
    const field = this.fields.get(name) ?? this.other;
    if (field === undefined) return ERROR;
    const place = { path: [...path, name], usage: inner, given: known as Given | undefined };
    const isThere = field.required || known ? TRUE : flag(place.path, 'present');
    const value = input(field.shape, place, field.nullable && !known);
    if (this.shape.kind === 'object' && isDemanded(this.shape, name)) usage.footprint.preferences.push(isThere);
    // The server leaves out most strings that are empty.
    if (!field.required && this.shape.kind === 'object' && field.shape.kind === 'string' && !field.shape.enum) {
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

  others(purpose: Purpose): readonly Entry[] {
    const names = [...new Set([...this.names(purpose), ...this.fields.keys()])];
    if (this.other === undefined) return [];
    const keyAt = (slot: number): Term => textVariable([...this.place.path, slot, 'key']);
    const most = (this.shape.kind === 'map' ? this.shape.maxProperties : undefined) ?? Infinity;
    return this.makeSlots(this.other.shape, this.other.nullable, most, (slot) => {
      const earlier = Array.from({ length: slot }, (_, i) => not(same(keyAt(i), keyAt(slot))));
      const key = always({ kind: 'string', term: keyAt(slot), isNoneOf: names });
      return [key, every([not(isOneOf(keyAt(slot), names)), ...earlier])];
    });
  }
}
