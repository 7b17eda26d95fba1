/** `vapc record` as a function. */
import { InputError, PolicyError, stringifyYamlDocuments, type Diagnostic } from '#base';
import { isCompiledMutation } from '#targets';
import { everyPolicyOf, policySetOf } from '#analysis/project';
import { fixtureDocument } from '#analysis/fixtures';
import {
  creationOf,
  isAuditLog,
  readManifests,
  Recorder,
  sightingOf,
  writeNewFile,
  type ApiObject,
  type Sighting,
} from '#tools/cluster';
import { loadProject } from './build/project.js';
import { checkSources, liveClusterFor, isObjectReference, openSurroundings, userOf } from './cluster/sources.js';
import { policiesNamed } from './policy-names.js';
import { recordLog, type LogRecordingOptions } from './record/log.js';

export interface RecordOptions extends LogRecordingOptions {
  /** Manifests, audit logs, or live objects such as `deployment/web`. Give these or `auditLog`. */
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
  /** False if a part of the log could not be read. `onWarning` has heard of each such part, as an error. */
  readonly complete: boolean;
}

export async function record(options: RecordOptions): Promise<Recording[]> {
  const { sources = [], namespace, onWarning: warn } = options;
  if (sources.length > 0 === (options.auditLog !== undefined))
    throw new InputError({ id: 'usage', message: 'give either sources or --audit-log' });
  checkSources(sources, options);
  const userInfo = userOf(options);
  const references = sources.filter(isObjectReference);
  const auditLog = [...(options.auditLog ?? [])];
  for (const source of sources) if (await isAuditLog(source)) auditLog.push(source);
  if (options.auditId !== undefined && auditLog.length === 0)
    throw new InputError({ id: 'usage', message: '--audit-id needs --audit-log' });
  const files = sources.filter((source) => !references.includes(source) && !auditLog.includes(source));
  const manifests = readManifests(files, { warn }).flatMap(({ documents }) => documents);

  const project = await loadProject(options);
  const policies = policiesNamed(project.policies, options.policy ?? []);
  const existing = project.fixtureFiles.read(policies);
  const live = await liveClusterFor(options, references.length > 0);
  const shared = [...new Set([...existing.values()].flatMap(({ cluster }) => cluster))];
  const surroundings = await openSurroundings(options, {
    live,
    prefersLive: true,
    manifests,
    reading: { warn },
    policiesFor: (kubernetes) => ({ ...policySetOf(policies, [], { kubernetes }), ...(!live && { objects: shared }) }),
  });
  const { cluster: origin, known, fields } = surroundings;
  live?.requireParamGroups(everyPolicyOf(policySetOf(policies)));
  const recorders = policies.map(
    (policy) => new Recorder({ policy, fixtureCluster: existing.get(policy.definition.name)!.cluster, origin }),
  );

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
  const unreadable: Diagnostic[] = [];
  const byPolicy = new Map(recorders.map((recorder, at) => [policies[at]!.definition.name, recorder]));
  const reading = { onUnreadable: (error: InputError) => void unreadable.push(...error.diagnostics) };
  await recordLog({ recorders: byPolicy, surroundings, live, reading }, { ...options, auditLog });
  const complete = unreadable.length === 0;
  if (!complete && recorders.every(({ drafts }) => drafts.length === 0)) throw new InputError(unreadable);
  for (const error of unreadable) warn?.(error);
  for (const warning of fields.warnings) warn?.(warning);
  for (const gap of live?.gaps ?? []) warn?.({ ...gap, severity: 'warning' });

  const recordings = recorders.flatMap(({ drafts }, at): Recording[] => {
    if (drafts.length === 0) return [];
    const policy = policies[at]!.definition.name;
    const text = stringifyYamlDocuments(drafts.map(fixtureDocument));
    if (options.stdout) return [{ policy, text, complete }];
    const title = drafts.length === 1 ? drafts[0]!.name : '';
    return [{ policy, text, complete, file: writeNewFile(project.fixtureFiles.directoryOf(policy), title, text) }];
  });
  if (recordings.length > 0) return recordings;
  throw new PolicyError({
    id: 'nothing-recorded',
    message: `no policy runs ${policies.some(isCompiledMutation) ? 'a rule or a step' : 'a rule'} on any of this, so there is no fixture to write`,
  });
}
