/** Runs `audit` or `status` on several clusters. One that fails or hangs is reported, and the others go on. */
import { setMaxListeners } from 'node:events';
import { causeOf, InputError, suggestName, VapcError, type Diagnostic } from '#base';
import { contextNames } from '#tools/cluster';
import type { CommandOptions } from '../options.js';

export interface FleetOptions extends CommandOptions {
  /** The default is KUBECONFIG, `~/.kube/config`, or a Pod's service account. */
  readonly kubeconfig?: string;
  /** One context or several. The default is the kubeconfig's current context. */
  readonly context?: string | readonly string[];
  /** Takes every context of the kubeconfig. */
  readonly allContexts?: boolean;
  /** `NAME`, or `CONTEXT=NAME` for the contexts that match. In `CONTEXT`, `*` stands for any text. */
  readonly environment?: string | readonly string[];
  /** The seconds that one cluster may take. With several contexts the default is 600, and with one there is no limit. */
  readonly contextTimeout?: number;
}

/** One cluster, and the environment that it should have. */
export interface ContextChoice {
  /** Undefined for the current context. */
  readonly context: string | undefined;
  readonly environment: string | undefined;
}

/** What the work on one cluster is given. `signal` is aborted when its time is up. */
export interface ContextRun extends ContextChoice, Pick<CommandOptions, 'onWarning' | 'onProgress'> {
  readonly signal?: AbortSignal;
}

/** It has either a `report` or `errors`. */
export interface ContextResult<R> {
  readonly context: string;
  readonly environment?: string;
  readonly report?: R;
  readonly errors: readonly Diagnostic[];
}

const AT_ONCE = 8;
const DEFAULT_TIMEOUT_SECONDS = 600;
/** Node runs a timer that is longer than this at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Whether the result is that of several clusters. `allContexts` always gives that form, so scripts can rely on it. */
export function isFleet({ context = [], allContexts }: FleetOptions): boolean {
  return allContexts === true || new Set([context].flat()).size > 1;
}

export function chooseContexts(options: FleetOptions): ContextChoice[] {
  const { kubeconfig, allContexts, contextTimeout = DEFAULT_TIMEOUT_SECONDS } = options;
  const named = [...new Set([options.context ?? []].flat())];
  if (allContexts && named.length > 0) throw usageError('give either --context or --all-contexts');
  // A script whose list of clusters came out empty must not go on with whatever context is current.
  if (options.context !== undefined && named.length === 0) throw usageError('`context` is an empty list');
  if (!(contextTimeout > 0)) throw usageError('--context-timeout has to be more than 0 seconds');
  const contexts = allContexts ? contextNames({ kubeconfig }) : named;
  if (allContexts && contexts.length === 0)
    throw new InputError({ id: 'kubeconfig', message: 'the kubeconfig has no context' });

  const environmentOf = environmentsFor(contexts, [options.environment ?? []].flat());
  return (contexts.length > 0 ? contexts : [undefined]).map((context) => ({
    context,
    environment: environmentOf(context),
  }));
}

/** A context's own name counts first, then the first pattern that matches it, and then a plain `NAME`. */
function environmentsFor(
  contexts: readonly string[],
  given: readonly string[],
): (context: string | undefined) => string | undefined {
  const plain = [...new Set(given.filter((text) => !text.includes('=')))];
  if (plain.length > 1)
    throw usageError('several environments are given for every context', 'write `--environment CONTEXT=NAME`');
  const pairs = given
    .filter((text) => text.includes('='))
    .map((text) => {
      // A context's name can have a `=`, and an environment's cannot.
      const [pattern, name] = [text.slice(0, text.lastIndexOf('=')), text.slice(text.lastIndexOf('=') + 1)];
      const literals = pattern.split('*').map((part) => part.replace(/[^\w]/g, '\\$&'));
      const matcher = new RegExp(`^${literals.join('.*')}$`, 's');
      if (contexts.some((context) => matcher.test(context))) return { pattern, matcher, name };
      const help = contexts.length > 0 ? suggestName(pattern, contexts) : 'name the context with --context';
      throw usageError(`\`--environment ${text}\` matches none of the contexts`, help);
    });
  return (context = '') => {
    const pair = pairs.find(({ pattern }) => pattern === context) ?? pairs.find(({ matcher }) => matcher.test(context));
    if (pair) return pair.name || undefined;
    if (pairs.length === 0 || plain.length > 0) return plain[0];
    throw usageError(
      `no environment is given for context \`${context}\``,
      `add \`--environment NAME\` for all the others, or \`--environment ${context}=\` for the policies as written`,
    );
  };
}

/** Does the work on one cluster, within `contextTimeout` if that is given. */
export async function inContext<R>(
  choice: ContextChoice,
  { contextTimeout: seconds, onWarning, onProgress }: FleetOptions,
  work: (run: ContextRun) => Promise<R>,
): Promise<R> {
  if (seconds === undefined) return work({ ...choice, onWarning, onProgress });
  const limit = new AbortController();
  setMaxListeners(0, limit.signal); // Each request listens, and discovery sends many at once.
  let timer: NodeJS.Timeout | undefined;
  const timeUp = new Promise<never>((_, reject) => {
    const message = `the cluster was not done after ${seconds} s`;
    const error = new InputError({ id: 'context-timeout', message, help: 'allow more with --context-timeout' });
    timer = setTimeout(() => reject(error), Math.min(seconds * 1000, LONGEST_TIMER_MS));
  });
  try {
    return await Promise.race([work({ ...choice, onWarning, onProgress, signal: limit.signal }), timeUp]);
  } finally {
    clearTimeout(timer);
    limit.abort();
  }
}

/** Does the work on each cluster, a few at a time. The results are in the order of `choices`. */
export async function inEachContext<R>(
  choices: readonly ContextChoice[],
  options: FleetOptions,
  work: (run: ContextRun) => Promise<R>,
): Promise<ContextResult<R>[]> {
  const resultOf = async ({ context = '', environment }: ContextChoice): Promise<ContextResult<R>> => {
    const own: FleetOptions = {
      contextTimeout: options.contextTimeout ?? DEFAULT_TIMEOUT_SECONDS,
      onWarning: (warning) => options.onWarning?.(saidOf([context], warning)),
      onProgress: (text) => options.onProgress?.(`${context}: ${text}`),
    };
    try {
      return { context, environment, report: await inContext({ context, environment }, own, work), errors: [] };
    } catch (error) {
      if (error instanceof VapcError) return { context, environment, errors: error.diagnostics };
      const help = 'this is a fault in vapc; run this context alone with VAPC_DEBUG=1 to see where it arose';
      return { context, environment, errors: [{ id: 'internal', severity: 'error', message: causeOf(error), help }] };
    }
  };
  const results: ContextResult<R>[] = [];
  const waiting = choices.entries();
  const takeTurns = async (): Promise<void> => {
    for (const [index, choice] of waiting) results[index] = await resultOf(choice);
  };
  await Promise.all(Array.from({ length: AT_ONCE }, takeTurns));
  return results;
}

/** The diagnostics of all contexts. What several of them say alike is said once. */
export function diagnosticsOfContexts<R>(
  results: readonly ContextResult<R>[],
  diagnosticsOf: (report: R) => readonly Diagnostic[],
): Diagnostic[] {
  const alike = new Map<string, { diagnostic: Diagnostic; contexts: string[] }>();
  for (const { context, report, errors } of results) {
    for (const diagnostic of report ? diagnosticsOf(report) : errors) {
      const key = JSON.stringify(diagnostic);
      alike.set(key, { diagnostic, contexts: [...(alike.get(key)?.contexts ?? []), context] });
    }
  }
  return [...alike.values()].map(({ diagnostic, contexts }) => saidOf(contexts, diagnostic));
}

export function saidOf(contexts: readonly string[], diagnostic: Diagnostic): Diagnostic {
  const where = `${contexts.length > 1 ? 'contexts' : 'context'} ${contexts.join(', ')}`;
  return { ...diagnostic, message: `${where}: ${diagnostic.message}` };
}

/** What JSON says of each of several contexts. */
export interface ContextSummary {
  readonly context: string;
  readonly environment?: string;
  readonly ok: boolean;
  /** False if the cluster, or a part of it, could not be read. */
  readonly complete: boolean;
  /** Why there is no result for it. */
  readonly error?: string;
}

export function summaryOfContext(
  { context, environment, errors }: ContextResult<unknown>,
  state: Pick<ContextSummary, 'ok' | 'complete'> = { ok: false, complete: false },
): ContextSummary {
  return { context, environment, ...state, error: errors[0]?.message };
}

function usageError(message: string, help?: string): InputError {
  return new InputError({ id: 'usage', message, help });
}
