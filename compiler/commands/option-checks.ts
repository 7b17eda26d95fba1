/**
 * Checks what a script passes to a command, as the command line checks its flags. JavaScript has no compiler to do it,
 * and a key that is passed over does harm: `build({ chek: true })` would write, and `audit({ path })` would audit a cluster.
 */
import { InputError, suggestName } from '#base';

const isList = (value: unknown): boolean => Array.isArray(value) && value.every((item) => typeof item === 'string');

const OPTION_TYPES = {
  string: { wanted: 'a string', fits: (value) => typeof value === 'string' },
  stringOrFalse: { wanted: 'a string or false', fits: (value) => typeof value === 'string' || value === false },
  number: { wanted: 'a number', fits: (value) => Number.isFinite(value) },
  boolean: { wanted: 'true or false', fits: (value) => typeof value === 'boolean' },
  function: { wanted: 'a function', fits: (value) => typeof value === 'function' },
  signal: { wanted: 'an AbortSignal', fits: (value) => value instanceof AbortSignal },
  list: { wanted: 'an array of strings', fits: isList },
  stringOrList: {
    wanted: 'a string, or an array of strings',
    fits: (value) => typeof value === 'string' || isList(value),
  },
} satisfies Record<string, { wanted: string; fits: (value: unknown) => boolean }>;

/** Has to name every option of `O`, so that a new one cannot be forgotten. */
type OptionTypes<O> = Readonly<Record<keyof O, keyof typeof OPTION_TYPES>>;

/** The same command, which first checks its options. */
export function checking<C extends (options: never) => Promise<unknown>>(
  command: C,
  types: OptionTypes<NonNullable<Parameters<C>[0]>>,
  required: readonly (keyof NonNullable<Parameters<C>[0]> & string)[] = [],
): C {
  const checked = async (options: unknown = {}): Promise<unknown> => {
    checkOptions<Record<string, unknown>>(options as Record<string, unknown>, types, required);
    return command(options as never);
  };
  return checked as unknown as C;
}

export function checkOptions<O>(options: O, types: OptionTypes<O>, required: readonly (keyof O & string)[]): void {
  if (typeof options !== 'object' || options === null || Array.isArray(options))
    throw new InputError({ id: 'usage', message: 'the options must be one object' });
  for (const [key, value] of Object.entries(options)) {
    if (!Object.hasOwn(types, key)) {
      const help = suggestName(key, Object.keys(types));
      throw new InputError({ id: 'usage', message: `there is no option \`${key}\``, help });
    }
    const { wanted, fits } = OPTION_TYPES[types[key as keyof O]];
    if (value !== undefined && !fits(value))
      throw new InputError({ id: 'usage', message: `\`${key}\` must be ${wanted}` });
  }
  const missing = required.find((key) => options[key] === undefined);
  if (missing !== undefined) throw new InputError({ id: 'usage', message: `the option \`${missing}\` is required` });
}
