import { existsSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { documentOf, InputError, readDocuments, unwrapLists, type Document } from '#base';
import { OLDEST_KUBERNETES, type KubernetesVersion } from '#k8s/api';
import { isPolicy, type Policy } from '#authoring';
import type { CompiledPolicy } from '#targets';
import {
  CONFIG_FILE,
  everyPolicyOf,
  listPolicyFiles,
  loadConfig,
  policySetToRun,
  projectRootAbove,
  readPolicySources,
  rootOwning,
  type PolicySet,
  type PolicySources,
} from '#analysis/project';

/** The path or URL of a file or directory, or else an object itself. */
export type Source = string | URL | object;

/** A test file asks about the same policies many times, and compiling them takes far longer than admitting. */
const read = new Map<string, Promise<PolicySources>>();
const compiledValues = new WeakMap<Policy, readonly CompiledPolicy[]>();

export async function policySetFrom(sources: readonly Source[], kubernetes?: KubernetesVersion): Promise<PolicySet> {
  const parts: PolicySources[] = [];
  for (const source of sources) parts.push(await policySourcesOf(source, kubernetes));
  const [compiled, documents] = [parts.flatMap((part) => part.compiled), parts.flatMap((part) => part.documents)];
  const set = policySetToRun({ compiled, documents }, { kubernetes });
  const isInForce = ({ policies, bindings }: PolicySet | PolicySet['mutating']): boolean =>
    policies.some(({ manifest }) => bindings.some((each) => each.manifest.spec.policyName === manifest.metadata.name));
  if (isInForce(set) || isInForce(set.mutating)) return set;
  const missing = everyPolicyOf(set).length === 0 ? 'no policy is given' : 'no policy has a binding';
  throw new InputError({ id: 'no-policies', message: `${missing}, so every request would be admitted` });
}

async function policySourcesOf(source: Source, kubernetes: KubernetesVersion | undefined): Promise<PolicySources> {
  const path = pathOf(source);
  if (path !== undefined) return readOnce(path, kubernetes);
  if (isPolicy(source)) return { compiled: await compileOnce(source, kubernetes ?? OLDEST_KUBERNETES), documents: [] };
  return { compiled: [], documents: documentsOf(source, '<policies>') };
}

export function clusterFrom(sources: readonly Source[]): Document[] {
  return sources.flatMap((source) => {
    const path = pathOf(source);
    return path === undefined ? documentsOf(source, '<cluster>') : readDocuments(path);
  });
}

function pathOf(source: Source): string | undefined {
  if (source instanceof URL) return fileURLToPath(source);
  return typeof source === 'string' ? resolve(source) : undefined;
}

function documentsOf(value: unknown, name: string): Document[] {
  return unwrapLists(documentOf(value, { file: name }));
}

/** A file that changes is read again. What a module imports is taken to stay as it is, as with `import`. */
function readOnce(path: string, kubernetes: KubernetesVersion | undefined): Promise<PolicySources> {
  const listing = listPolicyFiles(path);
  const roots = new Set([process.cwd(), ...listing.files.flatMap((file) => projectRootAbove(file) ?? [])]);
  const configs = [...roots].map((root) => resolve(root, CONFIG_FILE)).filter((file) => existsSync(file));
  const stamps = [...listing.files, ...listing.kustomizeFiles, ...configs].map((file) => {
    const { mtimeMs, size } = statSync(file);
    return [file, mtimeMs, size];
  });
  const key = JSON.stringify([kubernetes, stamps]);
  if (!read.has(key)) read.set(key, readPolicySources(listing, { kubernetes }));
  return read.get(key)!;
}

async function compileOnce(policy: Policy, kubernetes: KubernetesVersion): Promise<readonly CompiledPolicy[]> {
  let compiled = compiledValues.get(policy);
  if (compiled?.[0]?.kubernetes !== kubernetes) {
    const { compilePolicies } = await import('#targets/compile');
    const { spanOfDefinition } = await import('#language/load');
    const current = await loadConfig();
    const root = rootOwning(spanOfDefinition(policy).file, current);
    const { defaults } = root === current.root ? current : await loadConfig(root);
    compiledValues.set(policy, (compiled = await compilePolicies([policy], { kubernetes, defaults })));
  }
  return compiled;
}
