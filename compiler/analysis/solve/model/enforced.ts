/**
 * What the server enforces of a built-in field before validating admission runs. A proof may assume this, and nothing
 * else: a schema also lists values that are only documented, such as those of a Pod's `status.phase`.
 */
import { builtinShapeNamed, builtinStruct, type Shape } from '#k8s/schema';

/** The fields in which the server refuses any value that its schema does not list. A test asks a server about each. */
export const VALIDATED_ENUMS: ReadonlySet<string> = new Set([
  'AppArmorProfile.type',
  'Container.imagePullPolicy',
  'Container.terminationMessagePolicy',
  'ContainerPort.protocol',
  'CronJobSpec.concurrencyPolicy',
  'HTTPGetAction.scheme',
  'HTTPIngressPath.pathType',
  'HostPathVolumeSource.type',
  'JobSpec.completionMode',
  'NetworkPolicyPort.protocol',
  'NetworkPolicySpec.policyTypes',
  'PersistentVolumeClaimSpec.accessModes',
  'PersistentVolumeClaimSpec.volumeMode',
  'PodSpec.dnsPolicy',
  'PodSpec.restartPolicy',
  'SeccompProfile.type',
  'SecurityContext.procMount',
  'ServicePort.protocol',
  'ServiceSpec.sessionAffinity',
  'ServiceSpec.type',
  'StatefulSetSpec.podManagementPolicy',
  'Toleration.effect',
  'Toleration.operator',
]);

/** A StatefulSet's claim templates are validated only in part. */
const UNVALIDATED_BELOW = ['volumeClaimTemplates'];

/** Lists that validation refuses to have empty. */
const NEVER_EMPTY = ['PodSpec.containers'];

export interface FieldGuarantees {
  /** If it is there, it is not `''`, `0`, `false`, `[]` or `{}`. Go leaves most such values out. */
  readonly isNeverEmpty: boolean;
  /** Its value is one of those that the schema lists. */
  readonly keepsToEnum: boolean;
}

/** Undefined unless `owner` is a built-in type. `path` leads to the field. */
export function guaranteesOf(owner: Shape, field: string, path: readonly unknown[]): FieldGuarantees | undefined {
  if (owner.kind !== 'object' || owner.name === undefined || builtinShapeNamed(owner.name) !== owner) return undefined;
  const { pointer, kept, type } = builtinStruct(owner.name)![field]!;
  const name = `${owner.name}.${field}`;
  const isPlain = typeof type !== 'string' || ['string', 'boolean', 'int32', 'int64'].includes(type);
  return {
    isNeverEmpty: (isPlain && !pointer && !kept) || NEVER_EMPTY.includes(name),
    keepsToEnum: VALIDATED_ENUMS.has(name) && !UNVALIDATED_BELOW.some((step) => path.includes(step)),
  };
}
