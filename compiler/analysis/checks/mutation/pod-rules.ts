/** Rules of the server's own validation of Pods that a mutation easily breaks, and that no schema states. */
import {
  changesBetween,
  isJsonObject,
  ownValue,
  sameJson,
  valueAt,
  withValueAt,
  type Json,
  type JsonObject,
  type Path,
} from '#base';
import { Quantity, succeeds } from '#k8s/values';
import type { ObjectFlaw } from '../generate/flaws.js';

const CONTAINER_LISTS = ['initContainers', 'containers', 'ephemeralContainers'];

const itemsAt = (value: Json | undefined, ...path: string[]): Json[] => {
  const found = valueAt(value, path);
  return Array.isArray(found) ? found : [];
};

/** The first of them that a Pod's spec breaks. The path starts in the spec. */
export function podSpecFlawOf(spec: Json): ObjectFlaw | undefined {
  const volumes = itemsAt(spec, 'volumes').map((volume) => ownValue(volume, 'name'));
  const names = new Set<Json | undefined>();
  for (const list of CONTAINER_LISTS) {
    for (const [index, container] of itemsAt(spec, list).entries()) {
      const isNamesake = names.size === names.add(ownValue(container, 'name')).size;
      const [flaw] = isNamesake
        ? [{ path: ['name'], why: 'is the name of another container too' }]
        : containerFlaws(container, volumes);
      if (flaw) return { ...flaw, path: [list, index, ...flaw.path] };
    }
  }
  return undefined;
}

function* containerFlaws(container: Json, volumes: readonly (Json | undefined)[]): Generator<ObjectFlaw> {
  const requests = valueAt(container, ['resources', 'requests']);
  for (const [resource, request] of Object.entries(isJsonObject(requests) ? requests : {})) {
    const [wanted, limit] = [request, valueAt(container, ['resources', 'limits', resource])].map(quantityOf);
    if (wanted && limit && wanted.isGreaterThan(limit))
      yield { path: ['resources', 'requests', resource], why: 'is above its limit' };
  }
  for (const [index, variable] of itemsAt(container, 'env').entries()) {
    if (ownValue(variable, 'value') && ownValue(variable, 'valueFrom'))
      yield { path: ['env', index], why: 'has both `value` and `valueFrom`' };
  }
  for (const [index, mount] of itemsAt(container, 'volumeMounts').entries()) {
    if (!volumes.includes(ownValue(mount, 'name')))
      yield { path: ['volumeMounts', index, 'name'], why: 'names no volume' };
  }
  const context = ownValue(container, 'securityContext');
  const escalates =
    ownValue(context, 'privileged') === true || itemsAt(context, 'capabilities', 'add').includes('CAP_SYS_ADMIN');
  if (escalates && ownValue(context, 'allowPrivilegeEscalation') === false) {
    const why = 'cannot be false in a container that is privileged or adds CAP_SYS_ADMIN';
    yield { path: ['securityContext', 'allowPrivilegeEscalation'], why };
  }
}

function quantityOf(text: Json | undefined): Quantity | undefined {
  return typeof text === 'string' && succeeds(() => Quantity.parse(text)) ? Quantity.parse(text) : undefined;
}

/** The first field of a Pod's spec that an UPDATE changes, although the server does not let it. */
export function immutablePodFieldOf(oldPod: JsonObject, pod: JsonObject): Path | undefined {
  const old = oldPod['spec'] ?? {};
  let spec = pod['spec'] ?? {};
  const permit = (path: Path, isPermitted = true): void => {
    if (isPermitted && !sameJson(valueAt(spec, path), valueAt(old, path)))
      spec = withValueAt(spec, path, valueAt(old, path)) ?? {};
  };
  const keeps = (kept: readonly Json[], among: readonly Json[]): boolean =>
    kept.every((item) => among.some((other) => sameJson(item, other)));

  for (const list of ['initContainers', 'containers']) {
    const count = Math.min(itemsAt(old, list).length, itemsAt(spec, list).length);
    for (let index = 0; index < count; index++) permit([list, index, 'image']);
  }
  const [oldDeadline, deadline] = [old, spec].map((each) =>
    Number(ownValue(each, 'activeDeadlineSeconds') ?? Infinity),
  );
  permit(['activeDeadlineSeconds'], deadline! <= oldDeadline!);
  const grace = 'terminationGracePeriodSeconds';
  permit([grace], Number(ownValue(old, grace)) < 0 && ownValue(spec, grace) === 1);
  const [oldTolerations = [], tolerations = []] = [old, spec].map((each) =>
    itemsAt(each, 'tolerations').map((item) => withValueAt(item, ['tolerationSeconds'], undefined) ?? null),
  );
  permit(['tolerations'], keeps(oldTolerations, tolerations));
  permit(['schedulingGates'], keeps(itemsAt(spec, 'schedulingGates'), itemsAt(old, 'schedulingGates')));
  // While a gate holds a Pod back from the scheduler, its choice of nodes can still be narrowed.
  if (itemsAt(old, 'schedulingGates').length > 0) {
    const [oldSelector = [], selector = []] = [old, spec].map(
      (each) => Object.entries(ownValue(each, 'nodeSelector') ?? {}) as Json[],
    );
    permit(['nodeSelector'], keeps(oldSelector, selector));
    permit(
      ['affinity'],
      ['podAffinity', 'podAntiAffinity'].every((key) =>
        sameJson(valueAt(old, ['affinity', key]), valueAt(spec, ['affinity', key])),
      ),
    );
  }
  const [change] = changesBetween(old, spec);
  return change && ['spec', ...change.path];
}
