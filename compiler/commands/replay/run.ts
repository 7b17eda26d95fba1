import { setImmediate as nextTurn } from 'node:timers/promises';
import { InputError, nameOf, readDocuments, streamBatches, stringifyJson, type Diagnostic } from '#base';
import type { AnyBindingManifest, AnyPolicyManifest } from '#k8s/api';
import {
  admissionOf,
  clusterDocumentsOf,
  derivedRolesWarnings,
  loadPolicySetToRun,
  manifestsToRun,
  type LoadedGroup,
} from '#analysis/project';
import type { ReplayOptions, ReplayOutput } from '../replay.js';
import { replayBatch, type BatchResult } from './batch.js';
import type { Threads } from './threads.js';
import type { Setup } from './worker.entry.js';
import { namedRelease } from '../release.js';

export interface ReplayCounts {
  readonly allowed: number;
  readonly denied: number;
}

/** Reading waits when this many batches are not yet written, which keeps the memory flat. */
const MOST_UNWRITTEN = 32;

export async function replayAll(options: ReplayOptions, output: ReplayOutput, threads: Threads): Promise<ReplayCounts> {
  const { paths, onWarning: warn = () => {} } = options;
  const set = await loadPolicySetToRun(options.policies, { kubernetes: namedRelease(options), warn });
  const clusterObjects = readDocuments(options.cluster ?? [], { warn });
  // A project's own target is only the oldest release that it runs on, so that keeps the later, higher costs.
  const defaultCostGate = options.kubernetes !== undefined;
  const admission = admissionOf(set, clusterObjects, defaultCostGate);
  for (const warning of [...[set, set.mutating].flatMap(unboundWarnings), ...derivedRolesWarnings(set)]) warn(warning);
  const { format } = output;
  threads.setUp(() =>
    stringifyJson({
      manifests: manifestsToRun(set),
      objects: clusterDocumentsOf(set, clusterObjects).map(({ value }) => value),
      kubernetes: set.kubernetes,
      defaultCostGate,
      format,
    } satisfies Setup),
  );

  output.onLoaded?.();
  const writer = new OrderedWriter(output.write, warn);
  try {
    for await (const batch of streamBatches(paths, { warn })) {
      await writer.add(threads.offer(batch) ?? replayBatch(admission, batch, format));
      // Reading a file never waits, so the threads' messages would not be heard otherwise.
      await nextTurn();
    }
  } finally {
    await writer.finish();
  }
  const { allowed, denied } = writer;
  if (allowed + denied === 0) {
    warn({ id: 'no-reviews', severity: 'warning', message: `there is no review in ${paths.map(nameOf).join(', ')}` });
  }
  return { allowed, denied };
}

/** Writes the results of batches in the order of the input, whenever each is ready. */
class OrderedWriter {
  allowed = 0;
  denied = 0;
  private readonly unwritten: Promise<void>[] = [];

  private readonly warned = new Set<string>();

  constructor(
    private readonly write: ReplayOutput['write'],
    private readonly warn: (warning: Diagnostic) => void,
  ) {}

  async add(result: BatchResult | Promise<BatchResult>): Promise<void> {
    const isInTurn = this.unwritten.length === 0 && !(result instanceof Promise);
    if (isInTurn) return this.deliver(result);
    const written = Promise.all([result, this.unwritten.at(-1)]).then(async ([ready]) => {
      await this.deliver(ready);
      void this.unwritten.shift();
    });
    // A failure stays in the queue, and is thrown by whoever next waits for it.
    written.catch(() => {});
    if (this.unwritten.push(written) >= MOST_UNWRITTEN) await this.unwritten[0];
  }

  async finish(): Promise<void> {
    await this.unwritten.at(-1);
  }

  private async deliver({ output, allowed, denied, diagnostics, warnings }: BatchResult): Promise<void> {
    // Several threads may meet the same field.
    for (const warning of warnings) {
      if (!this.warned.has(warning.message)) this.warn(warning);
      this.warned.add(warning.message);
    }
    this.allowed += allowed;
    this.denied += denied;
    await this.write(output);
    if (diagnostics) throw new InputError(diagnostics);
  }
}

/** Both are valid in a cluster, and both make every request pass for a reason that is easy to miss. */
function unboundWarnings({ policies, bindings }: LoadedGroup<AnyPolicyManifest, AnyBindingManifest>): Diagnostic[] {
  const names = new Set(policies.map(({ manifest }) => manifest.metadata.name));
  const bound = new Set(bindings.map(({ manifest }) => manifest.spec.policyName));
  const unbound = policies.filter(({ manifest }) => !bound.has(manifest.metadata.name));
  const dangling = bindings.filter(({ manifest }) => !names.has(manifest.spec.policyName));
  const more = (all: readonly unknown[]): string => (all.length > 1 ? ` (and ${all.length - 1} more like it)` : '');
  return [
    ...unbound.slice(0, 1).map((policy) => ({
      id: 'no-binding' as const,
      message: `policy ${policy.manifest.metadata.name} has no binding, so it decides nothing${more(unbound)}`,
      span: policy.span(['metadata', 'name']),
    })),
    ...dangling.slice(0, 1).map((binding) => ({
      id: 'no-such-policy' as const,
      message: `there is no policy ${binding.manifest.spec.policyName}, so this binding decides nothing${more(dangling)}`,
      span: binding.span(['spec', 'policyName']),
    })),
  ].map((warning) => ({ ...warning, severity: 'warning' }));
}
