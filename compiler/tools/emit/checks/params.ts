import { isDeepStrictEqual } from 'node:util';
import { describePath, suggestName, valueAt, type Diagnostic, type Span } from '#base';
import { mismatches, shapeOfSchema } from '#k8s/schema';
import type { CompiledPolicy } from '#targets';
import { spanInConfig, type Config, type ConfigFault } from '#analysis/project';
import { paramCrdOf } from '../param-crd.js';
import { emittedCrdOf, environmentParams, identityOf, ownParams, type AnyManifest } from '../release.js';
import { brokenLimits } from './schema-limits.js';

/** An object, the policy that it came with, and where it was written. */
interface Written {
  readonly object: AnyManifest;
  readonly policy: CompiledPolicy;
  readonly span: () => Span | undefined;
}

const NAME = /^(?=.{1,253}$)[a-z0-9](?:[a-z0-9.-]*[a-z0-9])?$/;

/** Finds what the server would refuse or drop. Its binding would be applied all the same, and deny everything. */
export function checkParams(policies: readonly CompiledPolicy[], config: Config): Diagnostic[] {
  const inPolicies = (objectsOf: (policy: CompiledPolicy) => AnyManifest[] | AnyManifest | undefined): Written[] =>
    policies.flatMap((policy) =>
      [objectsOf(policy) ?? []].flat().map((object) => ({ object, policy, span: () => policy.source })),
    );
  const inEnvironments = Object.entries(config.environments).map(([name, environment]) =>
    inPolicies((policy) => environmentParams(policy, environment)).map((written): Written => {
      const path = ['environments', name, 'policies', written.policy.definition.name, 'paramObjects'];
      return { ...written, span: () => spanInConfig(config.file, path) };
    }),
  );
  const groups = [inPolicies(ownParams), ...inEnvironments];
  const crds = inPolicies((policy) => emittedCrdOf(policy, config));
  return [...groups.flat().flatMap((written) => checkObject(written, config)), ...[...groups, crds].flatMap(conflicts)];
}

function checkObject({ object, policy, span }: Written, config: Config): Diagnostic[] {
  const schema = valueAt(paramCrdOf(policy), ['spec', 'versions', 0, 'schema', 'openAPIV3Schema']);
  const shape = schema && emittedCrdOf(policy, config) ? shapeOfSchema(schema) : policy.shapes.params;
  const misfits = (shape ? mismatches(object, shape) : []).map((mismatch): ConfigFault =>
    mismatch.problem === 'type'
      ? { path: mismatch.path, message: `must be ${mismatch.expected}` }
      : {
          path: mismatch.path,
          message: 'is no field',
          help: suggestName(String(mismatch.path.at(-1)), mismatch.known),
        },
  );
  const faults = [
    ...placeFaults(object, policy),
    ...misfits,
    ...(misfits.length > 0 ? [] : brokenLimits(object, schema)),
  ];
  return faults.map(({ path, message, help }) => ({
    id: 'param-object',
    severity: 'error',
    message: `${object.kind} ${object.metadata.name}: \`${describePath(path)}\` ${message}`,
    span: span(),
    help,
  }));
}

function placeFaults({ metadata: { name, namespace } }: AnyManifest, { definition }: CompiledPolicy): ConfigFault[] {
  const faults: ConfigFault[] = [];
  // RBAC's kinds, for one, allow more in a name.
  if (typeof name !== 'string' || (!NAME.test(name) && !definition.params?.group.endsWith('.k8s.io'))) {
    faults.push({ path: ['metadata', 'name'], message: 'must be a name of lower-case letters, digits, `-` and `.`' });
  }
  const isNamespaced = definition.params?.scope === 'Namespaced';
  if (isNamespaced !== (namespace !== undefined)) {
    const message = isNamespaced
      ? 'is needed, as the kind is namespaced'
      : 'must be left out, as the kind is cluster-scoped';
    faults.push({ path: ['metadata', 'namespace'], message });
  }
  return faults;
}

/** Policies may share an object, but a cluster can hold only one version of it. */
function conflicts(group: readonly Written[]): Diagnostic[] {
  const firsts = new Map(group.toReversed().map((written) => [identityOf(written.object), written]));
  return group.flatMap(({ object, policy, span }): Diagnostic | [] => {
    const first = firsts.get(identityOf(object));
    if (first === undefined || isDeepStrictEqual(first.object, object)) return [];
    return {
      id: 'param-conflict',
      severity: 'error',
      message: `${policy.definition.name} has another version of ${object.kind} ${object.metadata.name}`,
      span: span(),
      notes: [{ message: `the first is that of ${first.policy.definition.name}`, span: first.span() }],
      help: 'define it once, and give the same value to each policy',
    };
  });
}
