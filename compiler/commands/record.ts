/** `vapc record` as a function. */
import { existsSync } from 'node:fs';
import { InputError, PolicyError, stringifyYamlDocuments } from '#base';
import type { Cluster } from '#k8s/admission';
import { isCompiledMutation } from '#targets';
import { fieldCheckOf, policySetOf } from '#analysis/project';
import { fixtureDocument } from '#analysis/fixtures';
import {
  creationOf,
  readAuditLog,
  readManifests,
  Recorder,
  sightingOf,
  writeNewFile,
  type ApiObject,
  type Sighting,
} from '#tools/cluster';
import { loadProject } from './build/project.js';
import {
  checkSources,
  liveClusterFor,
  liveRelease,
  surroundingsOf,
  userOf,
  type RequestSourceOptions,
} from './cluster/sources.js';
import { policiesNamed } from './policy-names.js';

export interface RecordOptions extends RequestSourceOptions {
  /** Manifests, or live objects such as `deployment/web`. Give these or `auditLog`. */
  readonly sources?: readonly string[];
  /** The names of the policies to record for. The default is each that matches. */
  readonly policy?: readonly string[];
  /** Only returns the fixtures, and writes no file. */
  readonly stdout?: boolean;
}

/** The new fixtures of one policy. */
export interface Recording {
  readonly policy: string;
  /** The fixtures as YAML. */
  readonly text: string;
  /** The file that was written, unless `stdout` is set. */
  readonly file?: string;
}

export async function record(options: RecordOptions): Promise<Recording[]> {
  const { sources = [], namespace, onWarning: warn } = options;
  if (sources.length > 0 === (options.auditLog !== undefined))
    throw new InputError({ id: 'usage', message: 'give either sources or --audit-log' });
  checkSources(sources, options);
  const userInfo = userOf(options);
  const references = sources.filter(isReference);
  const files = sources.filter((source) => !references.includes(source));
  const manifests = readManifests(files, { warn }).flatMap(({ documents }) => documents);

  const project = await loadProject(options);
  const policies = policiesNamed(project.policies, options.policy ?? []);
  const existing = project.fixtureFiles.read(policies);
  const live = await liveClusterFor(options, references.length > 0);
  const shared = [...new Set([...existing.values()].flatMap(({ cluster }) => cluster))];
  const set = policySetOf(policies, [], { kubernetes: await liveRelease(live, options) });
  const { cluster: origin, known } = await surroundingsOf(
    live ? set : { ...set, objects: shared },
    live,
    manifests,
    options,
    { warn },
  );
  const recorders = policies.map(
    (policy) => new Recorder({ policy, fixtureCluster: existing.get(policy.definition.name)!.cluster, origin }),
  );

  const fields = fieldCheckOf(set, known);
  for (const document of manifests) {
    fields.checkWritten(document.value, (path) => document.span(path, 'key'));
    const { apiVersion, kind } = document.value as ApiObject;
    if (known.byKind(apiVersion, kind)) continue;
    const message = `the kind ${kind} of ${apiVersion} is unknown, so its resource and scope are guessed`;
    warn?.({
      id: 'unknown-kind',
      severity: 'warning',
      message,
      span: document.span(['kind']),
      help: 'give its CRD with --cluster',
    });
  }
  const objects: Sighting[] = manifests.map((document) => sightingOf(document, origin, namespace ?? 'default'));
  for (const reference of references) {
    const { object, resource } = await live!.get(reference, namespace);
    objects.push({ request: creationOf(object, resource) });
  }
  for (const { request } of objects)
    recorders.forEach((recorder) => recorder.addObject({ request: { ...request, userInfo } }));
  await recordLog(recorders, origin, options);
  for (const warning of fields.warnings) warn?.(warning);
  for (const gap of live?.gaps ?? []) warn?.({ ...gap, severity: 'warning' });

  const recordings = recorders.flatMap(({ drafts }, at): Recording[] => {
    if (drafts.length === 0) return [];
    const policy = policies[at]!.definition.name;
    const text = stringifyYamlDocuments(drafts.map(fixtureDocument));
    if (options.stdout) return [{ policy, text }];
    const title = drafts.length === 1 ? drafts[0]!.name : '';
    return [{ policy, text, file: writeNewFile(project.fixtureFiles.directoryOf(policy), title, text) }];
  });
  if (recordings.length > 0) return recordings;
  throw new PolicyError({
    id: 'nothing-recorded',
    message: `no policy runs ${policies.some(isCompiledMutation) ? 'a rule or a step' : 'a rule'} on any of this, so there is no fixture to write`,
  });
}

/** A mistyped file name is not taken for a live object, and so does not lead to the cluster. */
function isReference(source: string): boolean {
  return /^[a-z][\w.-]*\/[^/]+$/i.test(source) && !/\.(ya?ml|jsonl?)$/i.test(source) && !existsSync(source);
}

async function recordLog(recorders: readonly Recorder[], origin: Cluster, options: RecordOptions): Promise<void> {
  let [read, incomplete] = [0, 0];
  for await (const sighting of readAuditLog(options.auditLog ?? [], origin)) {
    read++;
    options.onProgress?.(`${read} requests`);
    if (options.namespace !== undefined && sighting.request.namespace !== options.namespace) continue;
    if (sighting.lacks) incomplete++;
    else recorders.forEach((recorder) => recorder.addRequest(sighting));
  }
  if (incomplete === 0) return;
  options.onWarning?.({
    id: 'log-lacks-object',
    severity: 'warning',
    message: `${incomplete} of ${read} requests are left out, since the log lacks their object or its earlier state`,
    help: 'log these resources at level RequestResponse',
  });
}
