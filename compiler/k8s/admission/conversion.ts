/** Converts an object to another version of its kind, as `matchPolicy: Equivalent` and `paramKind` can ask. */
import { isJsonObject, ownValue, valueAt, type Json, type JsonObject } from '#base';

/** A core Event's names for the fields that events.k8s.io renamed. */
const EVENT_FIELDS = Object.entries({
  involvedObject: 'regarding',
  message: 'note',
  source: 'deprecatedSource',
  firstTimestamp: 'deprecatedFirstTimestamp',
  lastTimestamp: 'deprecatedLastTimestamp',
  count: 'deprecatedCount',
  reportingComponent: 'reportingController',
});

const DEFAULT_CPU_UTILIZATION = 80;

const CONVERTERS: Readonly<Record<string, (object: JsonObject) => JsonObject>> = {
  'Event v1 events.k8s.io/v1': (event) => {
    const renamed = rename(event, EVENT_FIELDS);
    return Object.fromEntries(Object.entries(renamed).filter(([, value]) => value !== ''));
  },
  'Event events.k8s.io/v1 v1': (event) => ({
    reportingComponent: '',
    reportingInstance: '',
    ...rename(
      event,
      EVENT_FIELDS.map(([core, other]) => [other, core]),
    ),
  }),
  'HorizontalPodAutoscaler autoscaling/v1 autoscaling/v2': autoscalerToV2,
  'HorizontalPodAutoscaler autoscaling/v2 autoscaling/v1': autoscalerToV1,
};

/** For every other kind, as for a CRD with no conversion webhook, only `apiVersion` changes. */
export function convertObject(object: JsonObject, kind: string, from: string, to: string): JsonObject {
  if (from === to) return object;
  const convert = CONVERTERS[`${kind} ${from} ${to}`];
  return { ...(convert ? convert(object) : object), apiVersion: to };
}

function rename(object: JsonObject, names: readonly (readonly [string, string])[]): JsonObject {
  const renamed = new Map(names);
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [renamed.get(key) ?? key, value]));
}

function fieldsOf(value: Json | undefined): Partial<JsonObject> {
  return isJsonObject(value) ? value : {};
}

function autoscalerToV2(autoscaler: JsonObject): JsonObject {
  const { targetCPUUtilizationPercentage: target, ...spec } = fieldsOf(autoscaler['spec']);
  const { currentCPUUtilizationPercentage: current, currentReplicas, ...status } = fieldsOf(autoscaler['status']);
  const cpu = (measure: JsonObject): Json => [{ type: 'Resource', resource: { name: 'cpu', ...measure } }];
  const metrics = cpu({ target: { type: 'Utilization', averageUtilization: target ?? DEFAULT_CPU_UTILIZATION } });
  const currentMetrics = current === undefined ? null : cpu({ current: { averageUtilization: current } });
  return {
    ...autoscaler,
    spec: { ...spec, metrics },
    status: { ...status, ...(Boolean(currentReplicas) && { currentReplicas }), currentMetrics },
  };
}

/** The server also keeps what v1 has no field for in `autoscaling.alpha.kubernetes.io/` annotations; this does not. */
function autoscalerToV1(autoscaler: JsonObject): JsonObject {
  const without = (part: string, ...names: string[]): JsonObject =>
    Object.fromEntries(
      Object.entries(fieldsOf(autoscaler[part])).filter(([key]) => !names.includes(key)),
    ) as JsonObject;
  const cpu = (part: string, list: string, measure: string): Json | undefined =>
    [ownValue(autoscaler[part], list)]
      .flat()
      .filter((metric) => valueAt(metric, ['resource', 'name']) === 'cpu')
      .map((metric) => valueAt(metric, ['resource', measure, 'averageUtilization']))
      .find((utilization) => utilization !== undefined);
  const [target, current] = [cpu('spec', 'metrics', 'target'), cpu('status', 'currentMetrics', 'current')];
  return {
    ...autoscaler,
    spec: {
      ...without('spec', 'metrics', 'behavior'),
      ...(target !== undefined && { targetCPUUtilizationPercentage: target }),
    },
    status: {
      currentReplicas: 0,
      ...without('status', 'currentMetrics', 'conditions'),
      ...(current !== undefined && { currentCPUUtilizationPercentage: current }),
    },
  };
}
