import { InputError, suggestName } from '#base';
import type { CompiledPolicy } from '#targets';

/** The policies of exactly these names, or all of them if there are no names. */
export function policiesNamed(
  policies: readonly CompiledPolicy[],
  names: readonly string[],
): readonly CompiledPolicy[] {
  requirePolicyNames(
    names,
    policies.map(({ definition }) => definition.name),
  );
  return policies.filter(({ definition }) => names.length === 0 || names.includes(definition.name));
}

export function requirePolicyNames(names: readonly string[], known: readonly string[]): void {
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined) {
    throw new InputError({
      id: 'unknown-policy',
      message: `no policy is named \`${unknown}\``,
      help: suggestName(unknown, known),
    });
  }
}
