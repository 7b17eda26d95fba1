/** Reads the Pod spec in the same way for a Pod and for every kind that has a Pod template. */
import type { Editable, ObjectOf, Writable } from '../vapc.js';
import {
  CronJob,
  DaemonSet,
  Deployment,
  Job,
  Pod,
  PodEphemeralContainers,
  PodTemplate,
  ReplicaSet,
  ReplicationController,
  StatefulSet,
  type Container,
  type PodSpec,
  type TemplateMeta,
} from '../k8s.js';
import { keysOf, valueUnder, type Path } from './paths.js';

/** Pods, the subresource that adds ephemeral containers to them, and every built-in kind with a Pod template. */
export const workloads = [
  Pod,
  PodEphemeralContainers,
  PodTemplate,
  ReplicationController,
  Deployment,
  ReplicaSet,
  StatefulSet,
  DaemonSet,
  Job,
  CronJob,
] as const;

export type Workload = ObjectOf<(typeof workloads)[number]>;

/** The `object` of a step. The functions below give writable parts of it. */
type EditedWorkload = Workload & Editable;

/** A Pod is its own template. */
export function podTemplate(
  workload: Workload,
): { readonly metadata?: TemplateMeta; readonly spec?: PodSpec } | undefined {
  if (workload.kind === 'Pod') return workload;
  if (workload.kind === 'PodTemplate') return workload.template;
  if (workload.kind === 'CronJob') return workload.spec.jobTemplate.spec.template;
  return workload.spec.template;
}

/** The spec of a Pod, or of the Pods that a workload makes. For any other kind, give the path to it. */
export function podSpec(object: EditedWorkload): Writable<PodSpec> | undefined;
export function podSpec<T extends Editable>(object: T, path: Path<NoInfer<T>>): Writable<PodSpec> | undefined;
export function podSpec(object: Workload): PodSpec | undefined;
export function podSpec<T>(object: T, path: Path<NoInfer<T>>): PodSpec | undefined;
export function podSpec(object: unknown, path?: string): PodSpec | undefined {
  return path === undefined
    ? podTemplate(object as Workload)?.spec
    : (valueUnder(object, keysOf(path)) as PodSpec | undefined);
}

/** The labels and annotations of a Pod, or of the Pods that a workload makes. For any other kind, give the path. */
export function podMetadata<T extends Editable>(object: T, path: Path<NoInfer<T>>): Writable<TemplateMeta> | undefined;
export function podMetadata(object: EditedWorkload): Writable<TemplateMeta> | undefined;
export function podMetadata<T>(object: T, path: Path<NoInfer<T>>): TemplateMeta | undefined;
export function podMetadata(object: Workload): TemplateMeta | undefined;
export function podMetadata(object: unknown, path?: string): TemplateMeta | undefined {
  return path === undefined
    ? podTemplate(object as Workload)?.metadata
    : (valueUnder(object, keysOf(path)) as TemplateMeta | undefined);
}

interface ContainerOptions {
  /** `false` leaves out ephemeral containers, which can have no resources, ports or probes. */
  readonly ephemeral?: boolean;
}

/** Every container of `podSpec(object, path)`: ordinary, init and ephemeral. */
export function containers<T extends Editable>(
  object: T,
  options: ContainerOptions & { readonly path: Path<NoInfer<T>> },
): Writable<Container>[];
export function containers(object: EditedWorkload, options?: ContainerOptions): Writable<Container>[];
export function containers<T>(object: T, options: ContainerOptions & { readonly path: Path<NoInfer<T>> }): Container[];
export function containers(object: Workload, options?: ContainerOptions): Container[];
export function containers(
  object: unknown,
  { path, ephemeral = true }: ContainerOptions & { readonly path?: string } = {},
): Container[] {
  const spec = path === undefined ? podSpec(object as Workload) : podSpec(object, path);
  return [
    ...(spec?.containers ?? []),
    ...(spec?.initContainers ?? []),
    ...(ephemeral ? (spec?.ephemeralContainers ?? []) : []),
  ];
}
