/** A misspelt name in `skipDefaults` or `defaults.skip` would leave a policy with a default that it must not have. */
import { suggestName, type Diagnostic, type Span } from '#base';
import type { DefaultsToSkip } from '#authoring';
import { DEFAULT_SETTINGS, type CompiledPolicy } from '#targets';
import { spanInConfig, type Config } from '#analysis/project';

/** The conditions of `vapc/rules`. A pack that guards finalizers skips them, whether or not a project has them as defaults. */
const USUAL_CONDITIONS = ['notOnlyCleaningUp', 'notOnlyRemovingFinalizers', 'notOnlyOrphaning'];

export function checkSkippedDefaults(policies: readonly CompiledPolicy[], { defaults, file }: Config): Diagnostic[] {
  if (!defaults) return [];
  const known = [...DEFAULT_SETTINGS, ...USUAL_CONDITIONS, ...Object.keys(defaults.when ?? {})];
  const policyNames = policies.map(({ definition }) => definition.name);
  // Only a warning, since a package's policy may name a condition that this project does not have.
  const unknownDefaults = (policy: string, names: DefaultsToSkip | undefined, span?: Span): Diagnostic[] =>
    (names === true ? [] : (names ?? []))
      .filter((name) => !known.includes(name))
      .map((name) => ({
        id: 'defaults',
        severity: 'warning',
        message: `${policy} skips the default \`${name}\`, but the config has none of that name`,
        span,
        help: suggestName(name, known),
      }));
  return [
    ...policies.flatMap(({ definition, source }) => unknownDefaults(definition.name, definition.skipDefaults, source)),
    ...Object.entries(defaults.skip ?? {}).flatMap(([name, names]): Diagnostic[] => {
      const span = spanInConfig(file, ['defaults', 'skip', name]);
      if (policyNames.includes(name)) return unknownDefaults(name, names, span);
      const message = `\`defaults.skip\`: there is no policy \`${name}\``;
      return [{ id: 'defaults', severity: 'error', message, span, help: suggestName(name, policyNames) }];
    }),
  ];
}
