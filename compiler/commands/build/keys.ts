/** What each remembered result is made from. */
import { keyOf, type Key } from '#base';
import type { CompiledPolicy } from '#targets';

const policyKeys = new WeakMap<CompiledPolicy, Key>();

/** The fingerprint stands for the functions, what they capture and the shapes. All else of a policy is data. */
export function policyKey(policy: CompiledPolicy): Key {
  const { fingerprint } = policy;
  if (!policyKeys.has(policy))
    policyKeys.set(policy, fingerprint && keyOf(fingerprint, dataText({ ...policy, shapes: undefined })));
  return policyKeys.get(policy);
}

export function policiesKey(policies: readonly CompiledPolicy[]): Key {
  const keys = policies.map(policyKey);
  return keys.includes(undefined) ? undefined : keyOf(keys.join());
}

/** JSON that also tells apart what `JSON.stringify` would drop or refuse. Data that holds itself has none. */
export function dataText(value: unknown): string | undefined {
  const spelt = (_: string, member: unknown): unknown =>
    typeof member === 'bigint' || (typeof member === 'number' && !Number.isFinite(member))
      ? { [`\0${typeof member}`]: String(member) }
      : member;
  try {
    return JSON.stringify(value, spelt);
  } catch {
    return undefined;
  }
}
