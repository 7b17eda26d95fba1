import type { Rule } from '../vapc.js';
import type { Container } from '../k8s.js';
import { containers, type Workload } from './workloads.js';

/**
 * Every image comes from one of `registries`, each a host or a host with a path. Only whole segments match, so
 * `example.com` does not let `example.com.evil.io` in. An image has to name its registry, Docker Hub included.
 */
export function allowedRegistries<T = Workload>(
  registries: readonly string[],
  containersOf = containers as (object: T) => readonly Container[],
): Rule<T> {
  if (registries.length === 0) throw new TypeError('allowedRegistries needs at least one registry');
  const prefixes = registries.map((registry) => (registry.endsWith('/') ? registry : `${registry}/`));
  const untrustedContainers = (object: T): string[] =>
    containersOf(object)
      .filter((container) => !prefixes.some((prefix) => container.image?.startsWith(prefix)))
      .map((container) => container.name);
  return {
    check: ({ object }) => untrustedContainers(object).length === 0,
    message: ({ object }) =>
      `the image of ${untrustedContainers(object).join(', ')} must come from ${registries.join(' or ')}`,
  };
}
