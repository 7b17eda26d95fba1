/** Ready steps for `mutation()`. Each changes nothing when it runs a second time. */
import type { KubernetesObject, MutatingOperation, Step, Unfilled, Writable } from '../vapc.js';
import type { Container, TemplateMeta, Toleration, Volume } from '../k8s.js';
import { HOST, OFFICIAL_IMAGE, parseImage } from './images.js';
import { containers, podSpec, podTemplate, type Workload } from './workloads.js';

/** A step for a Pod, or for any kind that has a Pod template. */
export type WorkloadStep = Step<Workload, MutatingOperation>;

type Labels = Readonly<Record<string, string>>;

function fillLabels(metadata: { labels?: Record<string, string> }, labels: Labels): void {
  const present = (metadata.labels ??= {});
  for (const [key, value] of Object.entries(labels)) present[key] ??= value;
}

/** Gives the object each of these labels that it lacks. */
export function defaultLabels(labels: Labels): Step<KubernetesObject, MutatingOperation> {
  return ({ object }) => fillLabels(object.metadata, labels);
}

/** Gives a Pod, or the Pods that a workload makes, each of these labels that it lacks. */
export function defaultPodLabels(labels: Labels): WorkloadStep {
  return ({ object }) => {
    const template = podTemplate(object) as { metadata?: Writable<TemplateMeta> } | undefined;
    if (template) fillLabels((template.metadata ??= {}), labels);
  };
}

/**
 * Pulls each image of a registry from its mirror: `{ 'docker.io': 'mirror.example.com/hub' }` turns `nginx:1` into
 * `mirror.example.com/hub/library/nginx:1`.
 */
export function registryMirror(mirrors: Labels): WorkloadStep {
  const entries = Object.entries(mirrors).map(([registry, mirror]) => [registry, mirror.replace(/\/$/, '')] as const);
  for (const [registry, mirror] of entries) {
    if (parseImage(`${registry}/a/b`).registry !== registry)
      throw new TypeError(`registryMirror: ${registry} is not the host of a registry, such as docker.io or ghcr.io`);
    const { registry: host } = parseImage(`${mirror}/a/b`);
    if (Object.hasOwn(mirrors, host))
      throw new TypeError(`registryMirror: ${mirror} lies in ${host}, so a second run would move its images again`);
  }
  const mirrored = (image: string): string | undefined => {
    for (const [registry, mirror] of entries) {
      if (registry === 'docker.io' && !image.includes('/')) return `${mirror}/library/${image}`;
      if (registry === 'docker.io' && !HOST.test(image)) return `${mirror}/${image}`;
      if (registry === 'docker.io' && /^(index\.)?docker\.io\//.test(image))
        return (OFFICIAL_IMAGE.test(image) ? `${mirror}/library` : mirror) + image.slice(image.indexOf('/'));
      if (registry !== 'docker.io' && image.startsWith(`${registry}/`)) return mirror + image.slice(registry.length);
    }
    return undefined;
  };
  return ({ object }) => {
    for (const container of containers(object)) {
      const image = container.image ? mirrored(container.image) : undefined;
      if (image !== undefined) container.image = image;
    }
  };
}

/**
 * Gives each container these requests where it has neither a request nor a limit: a limit is the request unless there
 * is another, and a default above it would be refused. A Pod with `resources` of its own is left alone.
 */
export function defaultRequests(requests: Labels): WorkloadStep {
  return ({ object }) => {
    if (podSpec(object)?.resources) return;
    for (const { resources } of containers(object, { ephemeral: false })) {
      const present = (resources.requests ??= {});
      for (const [name, amount] of Object.entries(requests)) {
        if (resources.limits?.[name] === undefined) present[name] ??= amount;
      }
    }
  };
}

/** Adds each toleration, unless the Pod has one with the same key and effect. */
export function defaultTolerations(tolerations: readonly Toleration[]): WorkloadStep {
  return ({ object }) => {
    const spec = podSpec(object);
    if (!spec) return;
    const present = (spec.tolerations ??= []);
    for (const wanted of tolerations) {
      // The server leaves out an empty key or effect.
      const [key, effect] = [wanted.key || undefined, wanted.effect || undefined];
      if (!present.some((each) => each.key === key && each.effect === effect)) present.push(wanted);
    }
  };
}

/** Adds each of these Secrets to `imagePullSecrets`, unless it is there. */
export function pullSecrets(names: readonly string[]): WorkloadStep {
  return ({ object }) => {
    const spec = podSpec(object);
    if (!spec) return;
    const present = (spec.imagePullSecrets ??= []);
    for (const name of names) if (!present.some((secret) => secret.name === name)) present.push({ name });
  };
}

export interface SidecarOptions {
  /** Added with the container, unless the Pod has a volume of that name. */
  readonly volumes?: readonly Unfilled<Volume>[];
}

/**
 * Adds a container, unless the Pod has one of that name. With `restartPolicy: 'Always'` it is a native sidecar: it goes
 * first among the init containers, so it starts before the others and lets a Job finish.
 */
export function sidecar(container: Unfilled<Container>, { volumes = [] }: SidecarOptions = {}): WorkloadStep {
  return ({ object }) => {
    const spec = podSpec(object);
    if (!spec || containers(object).some(({ name }) => name === container.name)) return;
    if (container.restartPolicy === 'Always') (spec.initContainers ??= []).unshift(container);
    else spec.containers.push(container);
    for (const volume of volumes) {
      const present = (spec.volumes ??= []);
      if (!present.some(({ name }) => name === volume.name)) present.push(volume);
    }
  };
}

export interface HardeningOptions {
  /** The user of a Pod that names none. Without it, an image whose user is root is admitted, and then does not start. */
  readonly runAsUser?: number;
}

/**
 * Sets what the `restricted` Pod Security Standard asks for, where the Pod does not say otherwise. What a Pod asks for
 * in so many words, such as `privileged` or the user 0, stays, for a validating policy to judge.
 */
export function restrictedDefaults({ runAsUser }: HardeningOptions = {}): WorkloadStep {
  return ({ object }) => {
    const spec = podSpec(object);
    if (!spec) return;
    const pod = spec.securityContext;
    const asksForRoot = pod.runAsUser === 0 || containers(object).some((c) => c.securityContext?.runAsUser === 0);
    if (!asksForRoot) pod.runAsNonRoot ??= true;
    // The server refuses the rest in a Windows Pod.
    if (spec.os?.name === 'windows') return;
    if (runAsUser !== undefined) pod.runAsUser ??= runAsUser;
    pod.seccompProfile ??= { type: 'RuntimeDefault' };
    for (const container of containers(object)) {
      const context = (container.securityContext ??= {});
      // The server refuses `allowPrivilegeEscalation: false` beside either of these.
      if (!context.privileged && !context.capabilities?.add?.includes('CAP_SYS_ADMIN'))
        context.allowPrivilegeEscalation ??= false;
      const dropped = ((context.capabilities ??= {}).drop ??= []);
      if (!dropped.includes('ALL')) dropped.push('ALL');
    }
  };
}
