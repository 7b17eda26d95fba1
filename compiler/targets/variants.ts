/**
 * An exception for some environments changes the CEL, so the policy is compiled once more for each set of exceptions that
 * an environment has. A definition's own CEL has only those exceptions that name no environment.
 */
import { keyOf } from '#base';
import type { Exception, StepException } from '#authoring';
import type { AnyDefinition, CompiledPolicy } from './compiled.js';
import { partsOf } from './parts.js';

type AnyException = Exception | StepException;

function exceptionsOf({ exceptions = [] }: AnyDefinition): readonly AnyException[] {
  return exceptions;
}

export function appliesEverywhere({ environments }: AnyException): boolean {
  return environments === undefined;
}

/** The environments that exceptions name, with those that have the same exceptions in one group. */
export function environmentGroupsOf(definition: AnyDefinition): string[][] {
  const exceptions = exceptionsOf(definition);
  const groups = new Map<string, string[]>();
  for (const name of new Set(exceptions.flatMap(({ environments = [] }) => environments))) {
    const key = exceptions.map(({ environments }) => environments?.includes(name)).join();
    groups.set(key, [...(groups.get(key) ?? []), name]);
  }
  return [...groups.values()];
}

/** The definition as if it had been written for this environment alone. */
export function definitionIn<D extends AnyDefinition>(definition: D, environment: string): D {
  const exceptions = exceptionsOf(definition)
    .filter(({ environments }) => environments?.includes(environment) ?? true)
    .map((exception) => ({ ...exception, environments: undefined }));
  return { ...definition, exceptions };
}

const known = new WeakMap<object, CompiledPolicy>();

/** A policy, or a part of one, with the exceptions of an environment. It is `policy` itself if there are none. */
export function withExceptionsOf(policy: CompiledPolicy, environment: string | undefined): CompiledPolicy {
  const variant = policy.variants?.find(({ environments }) => environments.includes(environment ?? ''));
  if (!variant) return policy;
  const { environments, ...compiled } = variant;
  const whole = known.get(variant) ?? {
    ...policy,
    ...compiled,
    definition: definitionIn(policy.definition, environments[0]!),
    fingerprint: policy.fingerprint && keyOf(policy.fingerprint, ...environments),
    variants: undefined,
  };
  known.set(variant, whole);
  return partsOf(whole).find(({ manifest }) => manifest.metadata.name === policy.manifest.metadata.name)!;
}
