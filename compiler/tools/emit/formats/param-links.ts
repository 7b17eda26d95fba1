/** Which emitted params each binding depends on. A tool that parts the two can make the binding deny everything. */
import type { AnyBindingManifest, ParamRef } from '#k8s/api';
import { labelsOf, selectorOf, selects } from '#k8s/admission';
import type { AnyManifest, Release } from '../release.js';

export interface ParamLink {
  readonly binding: AnyBindingManifest;
  readonly paramRef: ParamRef;
  readonly param: AnyManifest;
  /** Whether the server denies every request that the binding matches while the params are missing. */
  readonly deniesWithout: boolean;
}

export function paramLinksOf({ units }: Release): ParamLink[] {
  const params = units.flatMap((unit) => unit.params);
  return units.flatMap(({ manifest: { spec }, bindings }) => {
    const ofKind = params.filter(
      ({ apiVersion, kind }) => apiVersion === spec.paramKind?.apiVersion && kind === spec.paramKind.kind,
    );
    return bindings.flatMap((binding) => {
      const { paramRef } = binding.spec;
      if (!paramRef) return [];
      const deniesWithout = paramRef.parameterNotFoundAction === 'Deny' && spec.failurePolicy !== 'Ignore';
      return ofKind
        .filter((param) => refersTo(paramRef, param))
        .map((param) => ({ binding, paramRef, param, deniesWithout }));
    });
  });
}

/** Whether the binding has this one object for every request, and does not look for params by label or by namespace. */
export function isFixed({ paramRef, param }: ParamLink): boolean {
  return paramRef.name !== undefined && (paramRef.namespace !== undefined || param.metadata.namespace === undefined);
}

function refersTo({ name, namespace, selector }: ParamRef, param: AnyManifest): boolean {
  if (namespace !== undefined && namespace !== param.metadata.namespace) return false;
  return name === undefined ? selects(selectorOf(selector), labelsOf(param)) : name === param.metadata.name;
}
