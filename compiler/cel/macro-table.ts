/** The one table of CEL's macros. A `switch` on a macro's name has no default, so a new macro fails to compile there. */
import type { KubernetesVersion } from '#k8s/api';

/** One way to call a macro. Its arguments are the variables, then the filter if it has one, and then the body. */
export interface MacroForm {
  readonly variables: 1 | 2;
  readonly hasFilter?: boolean;
  /** The first release that accepts it in a new policy, unless all do. */
  readonly since?: KubernetesVersion;
}

export interface MacroRow {
  readonly forms: readonly MacroForm[];
  /** Whether the body is a test of the item, or computes a value from it. */
  readonly body: 'condition' | 'value';
  /** `items` is a list of the range's own items. `list`, `map` and `optional` hold the body's values. */
  readonly result: 'bool' | 'items' | 'list' | 'map' | 'optional';
  /** Whether one item can decide the result, so that the errors of the others do not count. */
  readonly absorbsErrors: boolean;
  /** The array method that a rule writes for it. */
  readonly javascript: string | null;
}

export const TWO_VARIABLES_SINCE: KubernetesVersion = '1.33';

const ONE: MacroForm = { variables: 1 };
const TWO: MacroForm = { variables: 2, since: TWO_VARIABLES_SINCE };
const orFiltered = (form: MacroForm): MacroForm[] => [form, { ...form, hasFilter: true }];

const TEST = { body: 'condition', absorbsErrors: false } as const;
const TRANSFORM = { body: 'value', absorbsErrors: false } as const;

const TABLE = {
  all: { ...TEST, forms: [ONE, TWO], result: 'bool', absorbsErrors: true, javascript: 'every' },
  exists: { ...TEST, forms: [ONE, TWO], result: 'bool', absorbsErrors: true, javascript: 'some' },
  exists_one: { ...TEST, forms: [ONE, TWO], result: 'bool', javascript: null },
  existsOne: { ...TEST, forms: [TWO], result: 'bool', javascript: null },
  filter: { ...TEST, forms: [ONE], result: 'items', javascript: 'filter' },
  map: { ...TRANSFORM, forms: orFiltered(ONE), result: 'list', javascript: 'map' },
  transformList: { ...TRANSFORM, forms: orFiltered(TWO), result: 'list', javascript: 'map' },
  transformMap: { ...TRANSFORM, forms: orFiltered(TWO), result: 'map', javascript: null },
  transformMapEntry: { ...TRANSFORM, forms: orFiltered(TWO), result: 'map', javascript: null },
  sortBy: { ...TRANSFORM, forms: [{ variables: 1, since: '1.35' }], result: 'items', javascript: null },
  optMap: { ...TRANSFORM, forms: [ONE], result: 'optional', javascript: null },
  optFlatMap: { ...TRANSFORM, forms: [ONE], result: 'optional', javascript: null },
} satisfies Record<string, MacroRow>;

export type Macro = keyof typeof TABLE;

export const MACRO_TABLE: Readonly<Record<Macro, MacroRow>> = TABLE;

/** Undefined where the call is no macro: a macro's name with another number of arguments is an ordinary function's. */
export function macroFormOf(name: string, argumentCount: number): MacroForm | undefined {
  const forms = Object.hasOwn(MACRO_TABLE, name) ? MACRO_TABLE[name as Macro].forms : [];
  return forms.find(({ variables, hasFilter }) => variables + (hasFilter ? 2 : 1) === argumentCount);
}

/** Whether the macro works on an optional's value, and so is no loop. */
export function isOptionalMacro(macro: Macro): macro is 'optMap' | 'optFlatMap' {
  return MACRO_TABLE[macro].result === 'optional';
}
