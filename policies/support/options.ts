/** A pack's settings, of which a user gives any part. */
export type PackOptions<S> = { readonly [K in keyof S]?: K extends 'fields' ? Partial<S[K]> : S[K] };

/**
 * Field names that a user can change. Each is typed as its default name, so that TypeScript can check
 * `spec[field.parameters]` against the kind even if the user calls that field `inputs`.
 */
export type FieldNames<F> = { readonly [K in keyof F]: K };

export const asDefaults = <F>(fields: F): FieldNames<F> => fields as FieldNames<F>;

/** Fills in what `options` leaves out. A misspelt option would quietly guard the wrong thing, so it is an error. */
export function settle<S extends object>(defaults: S, options: PackOptions<S>): S {
  const settings = { ...defaults } as Record<string, unknown>;
  for (const [key, value] of Object.entries(options)) {
    if (!Object.hasOwn(defaults, key)) {
      throw new TypeError(`there is no option "${key}": use ${Object.keys(defaults).join(', ')}`);
    }
    if (value === undefined) continue;
    settings[key] = key === 'fields' ? settle(settings[key] as object, value as object) : value;
  }
  return settings as S;
}
