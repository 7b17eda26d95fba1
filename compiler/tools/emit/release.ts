import type { JsonObject } from '#base';
import type { AnyBindingManifest, AnyPolicyManifest, ManifestMetadata } from '#k8s/api';
import type { Environment } from '#authoring';
import { appliesEverywhere, isInOtherPart, withAllParts, withExceptionsOf, type CompiledPolicy } from '#targets';
import {
  EXCEPTIONS_ANNOTATION,
  GENERATED_LABEL,
  paramObjectsOf,
  writeExceptions,
  type AnyException,
  type Config,
} from '#analysis/project';
import { inEnvironment, overrideFor } from './environment.js';
import { paramCrdOf } from './param-crd.js';

export interface Manifest {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: ManifestMetadata & { readonly namespace?: string };
}

export type AnyManifest = Manifest & JsonObject;

/** A policy with what is applied for it, in the order to apply it in. */
export interface Unit {
  readonly policy: CompiledPolicy;
  /** An object that several policies share is with the first of them. */
  readonly params: readonly AnyManifest[];
  readonly manifest: AnyPolicyManifest;
  readonly bindings: readonly AnyBindingManifest[];
}

/** All the objects that one cluster gets. Units are in the order of their names. */
export interface Release {
  readonly crds: readonly AnyManifest[];
  readonly units: readonly Unit[];
}

/** Argo CD applies a later wave once the earlier ones are healthy, and prunes it first. */
const AFTER_POLICY = { 'argocd.argoproj.io/sync-wave': '1' };

/** The policies as they are written, or as the named environment has them. */
export function releaseOf(policies: readonly CompiledPolicy[], config: Config, environmentName?: string): Release {
  const environment = (environmentName !== undefined && config.environments[environmentName]) || {};
  const sorted = withAllParts(policies).toSorted((a, b) =>
    a.manifest.metadata.name < b.manifest.metadata.name ? -1 : 1,
  );
  const replacements = byIdentity(sorted.flatMap((policy) => environmentParams(policy, environment)));
  const placed = new Set<string>();

  const units = sorted.map((policy): Unit => {
    const params = [...ownParams(policy), ...environmentParams(policy, environment)]
      .filter((object) => !placed.has(identityOf(object)) && placed.add(identityOf(object)))
      .map((object) => stamped(replacements.get(identityOf(object)) ?? object, config));
    const here = withExceptionsOf(policy, environmentName);
    const { manifest, bindings } = inEnvironment(here, environment);
    const written: readonly AnyException[] = here.definition.exceptions ?? [];
    const exceptions = written.filter(
      (one) => appliesEverywhere(one) && !('rule' in one && isInOtherPart(policy, one.rule)),
    );
    const recorded = exceptions.length > 0 ? { [EXCEPTIONS_ANNOTATION]: writeExceptions(exceptions) } : undefined;
    return {
      policy,
      params,
      manifest: stamped(manifest, config, recorded),
      bindings: bindings.map((binding) => stamped(binding, config, AFTER_POLICY)),
    };
  });
  const crds = byIdentity(sorted.flatMap((policy) => emittedCrdOf(policy, config) ?? []));
  return { crds: [...crds.values()].map((crd) => stamped(crd, config)), units };
}

export function objectsOf({ params, manifest, bindings }: Unit): Manifest[] {
  return [...params, manifest, ...bindings];
}

export function identityOf({ apiVersion, kind, metadata }: Manifest): string {
  return [apiVersion, kind, metadata.namespace, metadata.name].join(' ');
}

export function byIdentity<T extends Manifest>(objects: readonly T[]): Map<string, T> {
  return new Map(objects.map((object) => [identityOf(object), object]));
}

export function ownParams({ definition }: CompiledPolicy): AnyManifest[] {
  return paramObjectsOf(definition) as AnyManifest[];
}

export function environmentParams(policy: CompiledPolicy, environment: Environment): AnyManifest[] {
  return paramObjectsOf(policy.definition, overrideFor(environment, policy).paramObjects ?? []) as AnyManifest[];
}

/** A kind is taken to be the project's own if the project has objects of it, in any environment. */
export function emittedCrdOf(policy: CompiledPolicy, config: Config): AnyManifest | undefined {
  const hasObjects = [
    policy.definition,
    ...Object.values(config.environments).map((one) => overrideFor(one, policy)),
  ].some(({ paramObjects = [] }) => paramObjects.length > 0);
  const crd = hasObjects ? (paramCrdOf(policy) as AnyManifest | undefined) : undefined;
  return crd && !config.externalCrds.includes(crd.metadata.name) ? crd : undefined;
}

function stamped<T extends Manifest>(object: T, config: Config, annotations?: Readonly<Record<string, string>>): T {
  const { name, namespace, labels, annotations: own, ...rest } = object.metadata;
  const metadata = {
    name,
    ...(namespace !== undefined && { namespace }),
    labels: { ...config.labels, ...labels, [GENERATED_LABEL]: 'true' },
    ...((annotations ?? own) && { annotations: { ...annotations, ...own } }),
    ...rest,
  };
  return { ...object, metadata };
}
