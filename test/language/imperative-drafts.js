/** Everyday rules as a TypeScript developer first writes them: with `let`, loops and `push`. Each takes a Pod. */
import { quantity } from 'vapc';

const REGISTRIES = ['ghcr.io/acme/', 'registry.acme.example/'];
const REQUIRED_LABELS = ['team', 'app', 'env'];
const ALLOWED_CAPABILITIES = new Set(['NET_BIND_SERVICE', 'CHOWN']);

function allContainers(pod) {
  const containers = [...pod.spec.containers];
  if (pod.spec.initContainers) containers.push(...pod.spec.initContainers);
  if (pod.spec.ephemeralContainers) containers.push(...pod.spec.ephemeralContainers);
  return containers;
}

function checkProbes(container, problems) {
  if (!container.livenessProbe) problems.push(`${container.name} has no liveness probe`);
  if (!container.readinessProbe) problems.push(`${container.name} has no readiness probe`);
}

export const RULES = {
  trustedRegistries(pod) {
    for (const c of allContainers(pod)) {
      let trusted = false;
      for (const registry of REGISTRIES) {
        if (c.image?.startsWith(registry)) {
          trusted = true;
          break;
        }
      }
      if (!trusted) return false;
    }
    return true;
  },
  requiredLabels(pod) {
    const missing = [];
    for (const label of REQUIRED_LABELS) if (!pod.metadata.labels?.[label]) missing.push(label);
    return missing.length === 0;
  },
  totalCpu(pod) {
    let total = quantity('0');
    for (const c of pod.spec.containers) {
      const cpu = c.resources?.requests?.cpu;
      if (cpu) total = total.add(quantity(cpu));
    }
    return !total.isGreaterThan(quantity('1'));
  },
  totalMemory: (pod) =>
    allContainers(pod)
      .reduce((sum, c) => sum.add(quantity(c.resources?.limits?.memory ?? '0')), quantity('0'))
      .compareTo(quantity('2Gi')) <= 0,
  uniqueHostPorts(pod) {
    const used = new Set();
    for (const c of pod.spec.containers) {
      for (const port of c.ports ?? []) {
        if (port.hostPort === undefined) continue;
        if (used.has(port.hostPort)) return false;
        used.add(port.hostPort);
      }
    }
    return true;
  },
  uniqueEnvNames(pod) {
    for (const c of pod.spec.containers) {
      const seen = {};
      for (const { name } of c.env || []) {
        if (seen[name]) return false;
        seen[name] = true;
      }
    }
    return true;
  },
  uniquePortAndProtocol(pod) {
    const seen = new Set();
    let duplicate = false;
    pod.spec.containers.forEach((c) => {
      c.ports?.forEach((p) => {
        const key = `${p.containerPort}/${p.protocol ?? 'TCP'}`;
        if (seen.has(key)) duplicate = true;
        seen.add(key);
      });
    });
    return !duplicate;
  },
  uniqueMountPaths(pod) {
    return pod.spec.containers.every((c) => {
      const paths = [];
      for (const mount of c.volumeMounts ?? []) {
        if (paths.includes(mount.mountPath)) return false;
        paths.push(mount.mountPath);
      }
      return true;
    });
  },
  hostPathsAreReadOnly(pod) {
    const volumes = new Map((pod.spec.volumes ?? []).map((v) => [v.name, v]));
    for (const c of allContainers(pod)) {
      for (const mount of c.volumeMounts ?? []) {
        const volume = volumes.get(mount.name);
        if (volume?.hostPath && !mount.readOnly) return false;
      }
    }
    return true;
  },
  everyVolumeIsMounted(pod) {
    const mounted = new Set();
    for (const c of allContainers(pod)) for (const m of c.volumeMounts ?? []) mounted.add(m.name);
    return (pod.spec.volumes ?? []).every((v) => mounted.has(v.name));
  },
  noUnusedVolumes(pod) {
    const unused = new Set(pod.spec.volumes?.map((v) => v.name));
    for (const c of pod.spec.containers) for (const m of c.volumeMounts ?? []) unused.delete(m.name);
    return unused.size === 0;
  },
  atMostTwoSidecars(pod) {
    let sidecars = 0;
    for (const c of pod.spec.initContainers ?? []) if (c.restartPolicy === 'Always') sidecars += 1;
    return sidecars <= 2;
  },
  onePrivilegedAtMost(pod) {
    let count = 0;
    for (let i = 0; i < pod.spec.containers.length; i++) {
      if (pod.spec.containers[i].securityContext?.privileged === true && ++count > 1) return false;
    }
    return true;
  },
  probes(pod) {
    const problems = [];
    for (const c of pod.spec.containers) checkProbes(c, problems);
    return problems.length === 0;
  },
  runsAsNonRoot(pod) {
    let ok = true;
    for (const c of allContainers(pod)) {
      let nonRoot = pod.spec.securityContext?.runAsNonRoot ?? false;
      if (c.securityContext?.runAsNonRoot !== undefined) nonRoot = c.securityContext.runAsNonRoot;
      ok = ok && nonRoot;
    }
    return ok;
  },
  pinnedTag(pod) {
    for (const c of pod.spec.containers) {
      let image = c.image ?? '';
      if (image.includes('@')) continue;
      const slash = image.lastIndexOf('/');
      if (slash >= 0) image = image.slice(slash + 1);
      let tag = 'latest';
      if (image.includes(':')) tag = image.split(':').pop();
      if (tag === 'latest') return false;
    }
    return true;
  },
  capabilities(pod) {
    const added = [];
    pod.spec.containers.forEach((c) => added.push(...(c.securityContext?.capabilities?.add ?? [])));
    return added.filter((name) => !ALLOWED_CAPABILITIES.has(name)).length === 0;
  },
  highestPort(pod) {
    let highest = 0;
    for (const c of pod.spec.containers) for (const p of c.ports ?? []) highest = Math.max(highest, p.containerPort);
    return highest < 9000;
  },
  annotationSize(pod) {
    let size = 0;
    for (const [key, value] of Object.entries(pod.metadata.annotations ?? {})) size += key.length + value.length;
    return size <= 20;
  },
  logLevel(pod) {
    return pod.spec.containers.every((c) => {
      const env = Object.fromEntries((c.env ?? []).map((e) => [e.name, e.value]));
      return env.LOG_LEVEL !== 'debug';
    });
  },
  envByLoop(pod) {
    const env = {};
    for (const e of pod.spec.containers[0].env ?? []) env[e.name] = e.value ?? '';
    return !('DEBUG' in env) || env.LOG_LEVEL === 'debug';
  },
  mainContainerHasLimits(pod) {
    let main = null;
    for (const c of pod.spec.containers) {
      if (c.name === 'app') {
        main = c;
        break;
      }
    }
    if (!main) return false;
    return main.resources?.limits?.memory !== undefined;
  },
  limitByEnvironment(pod) {
    let most;
    switch (pod.metadata.labels?.env) {
      case 'prod':
        most = 3;
        break;
      case 'staging':
        most = 2;
        break;
      default:
        most = 1;
    }
    return pod.spec.containers.length <= most;
  },
  riskScore(pod) {
    let score = 0;
    if (pod.spec.hostNetwork) score += 5;
    if (pod.spec.hostPID) score += 5;
    for (const c of pod.spec.containers) {
      if (c.securityContext?.privileged) score += 10;
      else if (c.securityContext?.allowPrivilegeEscalation !== false) score += 2;
    }
    return score < 7;
  },
  noForbiddenFlag(pod) {
    containers: for (const c of pod.spec.containers) {
      for (const e of c.env ?? []) if (e.name === 'DEBUG') continue containers;
      const args = c.args ?? [];
      for (let i = 0; i < args.length; i++) if (args[i].startsWith('--insecure')) return false;
    }
    return true;
  },
  imagesAreUsedTwiceAtMost(pod) {
    const counts = new Map();
    for (const c of pod.spec.containers) counts.set(c.image, (counts.get(c.image) ?? 0) + 1);
    for (const count of counts.values()) if (count > 2) return false;
    return true;
  },
  oneRegistry(pod) {
    const registries = new Set();
    for (const c of allContainers(pod)) registries.add((c.image ?? '').split('/')[0]);
    return registries.size <= 1;
  },
  samePullPolicy(pod) {
    let policy;
    for (const c of pod.spec.containers) {
      if (policy === undefined) policy = c.imagePullPolicy;
      else if (policy !== c.imagePullPolicy) return false;
    }
    return true;
  },
  violations(pod) {
    const violations = [];
    for (const c of allContainers(pod)) {
      if (c.securityContext?.privileged) violations.push({ container: c.name, reason: 'privileged' });
      if (!c.resources?.limits) violations.push({ container: c.name, reason: 'no limits' });
    }
    return !violations.some((v) => v.container !== 'istio-proxy');
  },
  result(pod) {
    const result = { allowed: true, reasons: [] };
    for (const volume of pod.spec.volumes ?? []) {
      if (volume.hostPath) {
        result.allowed = false;
        result.reasons.push(volume.name);
      }
    }
    return result.allowed;
  },
  largestRequest(pod) {
    let largest = quantity('0');
    for (const c of pod.spec.containers) {
      const memory = quantity(c.resources?.requests?.memory ?? '0');
      if (memory.isGreaterThan(largest)) largest = memory;
    }
    return largest.isLessThan(quantity('1Gi'));
  },
  message(pod) {
    let message = '';
    for (const c of pod.spec.containers) {
      if (c.image?.endsWith(':latest')) {
        if (message) message += ', ';
        message += c.name;
      }
    }
    return message === '' || message === 'app, proxy';
  },
  stats(pod) {
    const stats = { privileged: 0, total: 0 };
    for (const c of pod.spec.containers) {
      stats.total++;
      if (c.securityContext?.privileged) stats.privileged++;
    }
    return stats.privileged * 2 <= stats.total;
  },
};
