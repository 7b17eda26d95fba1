/** What a server before 1.33 does to Pods on their way to admission. A fixture's defaults leave this out. */
import { cloneJson, isJsonObject, ownValue, valueAt, type Json, type JsonObject } from '#base';
import { isAtLeast, type KubernetesVersion } from '#k8s/api';
import { APPARMOR_ANNOTATION } from '#k8s/schema';
import type { AdmissionRequest } from '#k8s/admission';

const POD_SPECS = [
  ['spec'],
  ['template', 'spec'],
  ['spec', 'template', 'spec'],
  ['spec', 'jobTemplate', 'spec', 'template', 'spec'],
];

export function asSeenBy(kubernetes: KubernetesVersion, request: AdmissionRequest): AdmissionRequest {
  if (isAtLeast(kubernetes, '1.33') || !['', 'apps', 'batch'].includes(request.kind.group ?? '')) return request;
  const seen = (object: JsonObject | null | undefined): typeof object => {
    const copy = object && cloneJson(object);
    for (const spec of POD_SPECS.map((path) => valueAt(copy, path)).filter(isJsonObject)) dropGatedFields(spec);
    if (copy?.['kind'] === 'Pod') annotateAppArmor(copy);
    return copy;
  };
  return { ...request, object: seen(request.object), oldObject: seen(request.oldObject) };
}

function containersOf(spec: Json | undefined): JsonObject[] {
  return ['initContainers', 'containers', 'ephemeralContainers']
    .flatMap((list) => ownValue(spec, list) ?? [])
    .filter(isJsonObject);
}

/** The gates UserNamespacesSupport and ProcMountType are off. */
function dropGatedFields(spec: JsonObject): void {
  delete spec['hostUsers'];
  for (const { securityContext } of containersOf(spec)) {
    if (isJsonObject(securityContext) && securityContext['procMount']) securityContext['procMount'] = 'Default';
  }
}

/** Each profile is repeated in an annotation, for kubelets that do not know the field. */
function annotateAppArmor({ metadata, spec }: JsonObject): void {
  const profileOf = (holder: Json | undefined): Json | undefined =>
    valueAt(holder, ['securityContext', 'appArmorProfile']);
  for (const container of containersOf(spec)) {
    const profile = (profileOf(container) ?? profileOf(spec)) as
      { type: string; localhostProfile?: string } | undefined;
    if (profile === undefined || !isJsonObject(metadata)) continue;
    const name = { Unconfined: 'unconfined', RuntimeDefault: 'runtime/default' }[profile.type];
    const annotations = (metadata['annotations'] ??= {}) as JsonObject;
    annotations[APPARMOR_ANNOTATION + (container['name'] as string)] ??=
      name ?? `localhost/${profile.localhostProfile}`;
  }
}
