/** Compares what a cluster holds with what was emitted. It only reads. */
import {
  describePath,
  isJsonObject,
  valueAt,
  type Diagnostic,
  type Document,
  type Json,
  type JsonObject,
  type Span,
} from '#base';
import { NEWEST_KUBERNETES, type KubernetesVersion } from '#k8s/api';
import { Catalogue, withDefaults, type DefaultingOptions } from '#k8s/schema';
import { PART_OF_ANNOTATION, TARGETS, validating, type PolicyTarget } from '#targets';
import { daysLeft, describeException, EXCEPTIONS_ANNOTATION, GENERATED_LABEL, readExceptions } from '#analysis/project';
import { listOf, textOf } from './connection/fields.js';
import {
  ClusterError,
  discover,
  listObjects,
  resourcePath,
  type Connection,
  type Discovery,
} from './connection/index.js';
import { describeDifference, differencesOf, type Difference } from './differences.js';
import { findLockOuts } from './lock-outs.js';
import { mutationHelpFor, policyPathOf, servedApiVersionOf } from './policy-api.js';

export interface ObjectStatus {
  readonly kind: string;
  /** With its namespace, if it has one. */
  readonly name: string;
  /** `extra` is in the cluster, from vapc, and no longer emitted. */
  readonly state: 'in-sync' | 'differs' | 'missing' | 'extra';
  readonly emitted?: Document;
  /** Why it is not in sync, the server's type-check warnings, and exceptions that have ended. */
  readonly diagnostics: readonly Diagnostic[];
}

export interface ComparisonOptions {
  /** The release whose defaults the server adds. */
  readonly kubernetes?: KubernetesVersion;
  /** The project's common labels, which tell its objects from another project's. */
  readonly labels: Readonly<Record<string, string>>;
  readonly now?: Date;
  readonly warn?: (diagnostic: Diagnostic) => void;
  readonly onProgress?: (text: string) => void;
}

const SHOWN_DIFFERENCES = 10;

export async function compareWithCluster(
  connection: Connection,
  emitted: readonly Document[],
  options: ComparisonOptions,
): Promise<ObjectStatus[]> {
  const { labels, kubernetes, now = new Date(), onProgress } = options;
  const catalogue = new Catalogue(emitted.map(({ value }) => value));
  const { listed, unserved } = await listPolicies(connection, emitted, options);
  const bound = new Set(
    [...listed.values()].map((object) => `${targetOfKind(object)?.policyKind} ${textOf(object['spec'], 'policyName')}`),
  );
  const expired = (live: JsonObject | undefined, source?: Document): Diagnostic[] =>
    live && bound.has(titleOf(live)) ? expiredExceptions(live, now, source) : [];

  let discovered: Promise<Discovery> | undefined;
  const discovery = (): Promise<Discovery> => (discovered ??= discover(connection));
  const lockOuts = await findLockOuts([...listed.values()], { connection, discovery });
  const lockOutOf = (live: JsonObject | undefined, span?: Span): Diagnostic[] => {
    const found = live && lockOuts.get(live);
    return found ? [{ ...found, span }] : [];
  };

  const fetch = fetcher(connection, catalogue, discovery);
  const statuses: ObjectStatus[] = [];
  for (const document of emitted) {
    const { value } = document;
    const kind = textOf(value, 'kind') ?? '';
    onProgress?.(`reading ${titleOf(value)}`);
    const target = targetOfKind(value);
    const live = target ? listed.get(titleOf(value)) : await fetch(value);
    const { state, diagnostics } =
      target && unserved.has(target)
        ? missing(document, `, which does not serve ${kind}`, mutationHelpFor(kubernetes ?? NEWEST_KUBERNETES))
        : compare(document, live, { catalogue, kubernetes });
    const more = [
      ...lockOutOf(live, document.span(['metadata', 'name'])),
      ...typeCheckWarnings(live, document),
      ...expired(live, document),
    ];
    statuses.push({ kind, name: nameOf(value), state, emitted: document, diagnostics: [...diagnostics, ...more] });
    listed.delete(titleOf(value));
  }

  const ownLabels = Object.entries({ ...labels, [GENERATED_LABEL]: 'true' });
  for (const [title, live] of listed) {
    if (!ownLabels.every(([key, value]) => valueAt(live, ['metadata', 'labels', key]) === value)) {
      // Another project's lock-out is worth knowing of, but is not this one's failure.
      for (const found of lockOutOf(live)) options.warn?.({ ...found, severity: 'warning' });
      continue;
    }
    const message = `${title} is in the cluster, but is not emitted any more`;
    const help = helpForExtra(live, statuses);
    const diagnostics: Diagnostic[] = [
      { id: 'cluster-extra', severity: 'error', message, help },
      ...lockOutOf(live),
      ...expired(live),
    ];
    statuses.push({ kind: textOf(live, 'kind') ?? '', name: nameOf(live), state: 'extra', diagnostics });
  }
  return statuses;
}

/** An object under a parent's `namePrefix` looks left over, but is the only copy in force, so deleting it is bad advice. */
function helpForExtra(live: JsonObject, statuses: readonly ObjectStatus[]): string {
  const [original] = statuses
    .filter(({ kind, name, state }) => state === 'missing' && kind === live['kind'] && nameOf(live).includes(name))
    .toSorted((a, b) => b.name.length - a.name.length);
  if (original)
    return `it may be ${original.name}, renamed by a parent kustomization; if so, keep it, and give \`vapc status\` the output of \`kubectl kustomize\` as a file`;
  const whole = textOf(valueAt(live, ['metadata', 'annotations']), PART_OF_ANNOTATION);
  return whole === undefined
    ? "delete it; if it is another project's, tell the two apart by `labels` in vapc.config.ts"
    : `it was made for a rule of ${whole} that had \`actions\` of its own; delete it and its bindings, or apply with pruning`;
}

function targetOfKind(object: Json): PolicyTarget | undefined {
  return TARGETS.find(({ policyKind, bindingKind }) =>
    [policyKind, bindingKind].includes(textOf(object, 'kind') ?? ''),
  );
}

/** The cluster's policies and bindings by title, and the kinds of policy that it does not serve. */
async function listPolicies(
  connection: Connection,
  emitted: readonly Document[],
  { onProgress, warn }: ComparisonOptions,
): Promise<{ listed: Map<string, JsonObject>; unserved: Set<PolicyTarget> }> {
  const [listed, unserved] = [new Map<string, JsonObject>(), new Set<PolicyTarget>()];
  const needed = new Set([validating, ...emitted.map(({ value }) => targetOfKind(value))]);
  for (const target of TARGETS) {
    try {
      const apiVersion = await servedApiVersionOf(connection, target);
      if (apiVersion === undefined) {
        unserved.add(target);
        continue;
      }
      for (const kind of [target.policyKind, target.bindingKind]) {
        onProgress?.(`listing ${kind}`);
        for await (const object of listObjects(connection, policyPathOf(target, apiVersion, kind)))
          listed.set(titleOf(object), object);
      }
    } catch (error) {
      // A project without mutations needs no right to read them.
      if (needed.has(target) || !(error instanceof ClusterError) || error.status !== 403) throw error;
      const message = `you may not list ${target.resources.policy}, so one that is no longer emitted would go unnoticed`;
      warn?.({ id: 'cluster-unlisted', severity: 'warning', message });
    }
  }
  return { listed, unserved };
}

function missing(emitted: Document, why = '', help?: string): Pick<ObjectStatus, 'state' | 'diagnostics'> {
  const message = `${titleOf(emitted.value)} is not in the cluster${why}`;
  const span = emitted.span(['metadata', 'name']);
  return { state: 'missing', diagnostics: [{ id: 'cluster-missing', severity: 'error', message, span, help }] };
}

function nameOf(object: Json): string {
  const metadata = valueAt(object, ['metadata']);
  return [textOf(metadata, 'namespace'), textOf(metadata, 'name')].filter(Boolean).join('/');
}

function titleOf(object: Json): string {
  return `${textOf(object, 'kind')} ${nameOf(object)}`;
}

/** Reads single objects. The server is asked what it serves only for a kind whose CRD is not emitted. */
function fetcher(
  connection: Connection,
  catalogue: Catalogue,
  discovery: () => Promise<Discovery>,
): (object: Json) => Promise<JsonObject | undefined> {
  return async (object) => {
    const [apiVersion = '', kind = ''] = [textOf(object, 'apiVersion'), textOf(object, 'kind')];
    const served =
      catalogue.byKind(apiVersion, kind) ??
      (await discovery()).resources.find(
        (resource) => resource.kind === kind && `${resource.group}/${resource.version}` === apiVersion,
      );
    if (!served && (await discovery()).unavailable.includes(apiVersion))
      throw new ClusterError(`${apiVersion} did not answer, so ${titleOf(object)} cannot be compared`);
    const metadata = valueAt(object, ['metadata']);
    const place = { namespace: textOf(metadata, 'namespace'), name: textOf(metadata, 'name') };
    return served && connection.get(resourcePath(served, place));
  };
}

function compare(
  emitted: Document,
  live: JsonObject | undefined,
  defaulting: DefaultingOptions,
): Pick<ObjectStatus, 'state' | 'diagnostics'> {
  const title = titleOf(emitted.value);
  if (live === undefined || !isJsonObject(emitted.value)) return missing(emitted);
  // A policy is listed in the newest version that the cluster serves, which may not be the emitted one.
  const differences = meaningfulDifferences(
    emitted.value,
    { ...live, apiVersion: emitted.value['apiVersion'] ?? null },
    defaulting,
  );
  if (differences[0] === undefined) return { state: 'in-sync', diagnostics: [] };

  const isSecret = live['kind'] === 'Secret';
  const lines = differences
    .slice(0, SHOWN_DIFFERENCES)
    .map((difference) => (isSecret ? describePath(difference.path) : describeDifference(difference)));
  if (differences.length > lines.length) lines.push(`… and ${differences.length - lines.length} more`);
  const message = [`${title} is not as it was emitted`, ...lines].join('\n');
  const span = isSecret ? { file: emitted.file } : emitted.span(differences[0].path); // A line would be quoted.
  return { state: 'differs', diagnostics: [{ id: 'cluster-differs', severity: 'error', message, span }] };
}

/** Other tools add labels and annotations, and a CRD that is not at hand may add defaults. Neither is a difference. */
function meaningfulDifferences(emitted: JsonObject, live: JsonObject, defaulting: DefaultingOptions): Difference[] {
  const isKnown =
    defaulting.catalogue.byKind(textOf(live, 'apiVersion') ?? '', textOf(live, 'kind') ?? '') !== undefined;
  const expected = { ...withDefaults(emitted, defaulting), metadata: emitted['metadata'] ?? {} };
  return differencesOf(expected, live).filter(
    ({ path: [field], expected: wanted }) =>
      field !== 'status' && (wanted !== undefined || (isKnown && field !== 'metadata')),
  );
}

/** kube-controller-manager writes these, a moment after a policy is applied. */
function typeCheckWarnings(live: JsonObject | undefined, emitted: Document): Diagnostic[] {
  return listOf(valueAt(live, ['status', 'typeChecking']), 'expressionWarnings').map((warning) => {
    const field = textOf(warning, 'fieldRef') ?? '';
    const path = field.match(/\w+/g)?.map((step) => (/^\d+$/.test(step) ? Number(step) : step));
    const message = `the server's type check of ${nameOf(emitted.value)} warns of ${field}\n${textOf(warning, 'warning')?.trim()}`;
    return { id: 'cluster-type-check', severity: 'warning', message, span: emitted.span(path) };
  });
}

function expiredExceptions(live: JsonObject, now: Date, emitted: Document | undefined): Diagnostic[] {
  const path = ['metadata', 'annotations', EXCEPTIONS_ANNOTATION];
  const annotation = valueAt(live, path);
  if (typeof annotation !== 'string') return [];
  const span = emitted?.span(path, 'key');
  const exceptions = readExceptions(annotation);
  if (exceptions === undefined) {
    const message = `${nameOf(live)}: the cluster's record of its exceptions has been changed, and cannot be read`;
    return [{ id: 'exception-date', severity: 'error', message, span }];
  }
  return exceptions
    .filter((exception) => (daysLeft(exception, now) ?? 0) < 0)
    .map((exception) => ({
      id: 'exception-expired',
      severity: 'error',
      message: `${nameOf(live)}: ${describeException(exception)} ended on ${exception.until}, and is still in force`,
      span,
      help: 'remove it from the policy, build, and apply',
    }));
}
