/**
 * Makes a parent kustomization's `namePrefix` and `nameSuffix` safe. They rename params, and kustomize does not know
 * that a binding's `paramRef.name` has to follow. A `configurations` file tells it, and reaches every parent.
 */
import { LOCAL_CONFIG, stringifyYaml } from '#base';
import { splitApiVersion } from '#k8s/admission';
import { validating } from '#targets';
import { FOR_KUSTOMIZE } from '../directory/changes.js';
import type { Release } from '../release.js';
import { joinDocuments } from '../yaml.js';
import { paramLinksOf } from './param-links.js';
import { shortHash, type File } from './tree.js';

export interface ReferenceFiles {
  /** To list under `configurations`. */
  readonly configurations: readonly File[];
  /** To list under `resources`. */
  readonly standIns: readonly File[];
}

const STAND_IN_KIND = 'VapcParamName';
const ABOUT_REFERENCES = '# If a parent kustomization renames an object, these fields follow it.\n';
const ABOUT_STAND_INS = `# kustomize lets a binding follow only objects that have no namespace, so each of these stands in for params that have one.
# They are renamed as the params are, and are left out of kustomize's output.
`;

/** The files that `release` needs, less what it gets from `base`. A release with nothing to follow needs none. */
export function referenceFiles(release: Release, base?: Release): ReferenceFiles {
  const [own, inherited] = [needsOf(release), base && needsOf(base)];
  const [references, standIns] = (['references', 'standIns'] as const).map((key) =>
    [...new Set(own[key])].filter((yaml) => !inherited?.[key].includes(yaml)),
  ) as [string[], string[]];
  const file = (name: string, entries: readonly string[], text: string): File[] =>
    entries.length > 0 ? [[name + FOR_KUSTOMIZE, text]] : [];
  return {
    configurations: file('references', references, `${ABOUT_REFERENCES}nameReference:\n${references.join('')}`),
    standIns: file('param-names', standIns, ABOUT_STAND_INS + joinDocuments(standIns)),
  };
}

/** Each entry is YAML, so that equal ones are easy to find. */
function needsOf(release: Release): { references: string[]; standIns: string[] } {
  const [references, standIns]: [string[], string[]] = [[], []];
  const follow = (target: object, kind: string, path: string): unknown =>
    references.push(stringifyYaml([{ ...target, fieldSpecs: [{ kind, path }] }]));

  for (const { binding, paramRef, param } of paramLinksOf(release)) {
    if (paramRef.name === undefined) continue;
    if (param.metadata.namespace === undefined) {
      const group = splitApiVersion(param.apiVersion).group || undefined;
      follow({ group, kind: param.kind }, binding.kind, 'spec/paramRef/name');
      continue;
    }
    follow({ kind: STAND_IN_KIND }, binding.kind, 'spec/paramRef/name');
    // Two projects under one parent may have params of one name, and kustomize refuses two objects with one identity.
    const apiVersion = `${shortHash(binding.metadata.name)}.vapc/v1`;
    const metadata = { name: paramRef.name, annotations: { [LOCAL_CONFIG]: 'true' } };
    standIns.push(stringifyYaml({ apiVersion, kind: STAND_IN_KIND, metadata }));
  }
  // kustomize knows `policyName` only for validating policies, and only from 5.4.3 on.
  const isNeededAnyway = references.length > 0;
  for (const { manifest, bindings } of release.units) {
    if (bindings[0] && (isNeededAnyway || manifest.kind !== validating.policyKind))
      follow({ kind: manifest.kind }, bindings[0].kind, 'spec/policyName');
  }
  return { references, standIns };
}
