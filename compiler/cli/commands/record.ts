import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import { loadProject } from '../../commands/build/project.js';
import { writeNewFile } from '../../tools/cluster/record/files.js';
import { Recorder } from '../../tools/cluster/record/recorder.js';
import { readAuditLog } from '../../tools/cluster/sources/audit-log.js';
import { manifestsAmong, sightingsOf } from '../../tools/cluster/sources/manifests.js';
import { creationOf, type Sighting } from '../../tools/cluster/sources/sighting.js';
import { PolicyError } from '../../base/diagnostics/diagnostic.js';
import { displayPath } from '../../base/diagnostics/paths.js';
import { fixtureDocument } from '../../analysis/fixtures/write.js';
import { readDocuments } from '../../base/input/read.js';
import { stringifyYamlDocuments } from '../../base/input/write-yaml.js';
import { policySetOf } from '../../analysis/project/policy-set.js';
import { outcomeOf } from '../../analysis/prove/outcome.js';
import { policiesNamed } from '../../commands/policy-names.js';
import { startProgress } from '../progress.js';
import { addSourceOptions, checkSources, collect, liveClusterFor, surroundingsOf, userOf, warn } from '../sources.js';
import type { SourceOptions } from '../sources.js';
import { printResult, printStatus } from '../terminal.js';

interface Options extends SourceOptions {
  readonly policy?: readonly string[];
  readonly stdout?: boolean;
}

export function define(command: Command): void {
  command
    .argument('[sources...]', 'manifests (- is stdin), or live objects such as deployment/web')
    .option('--policy <name>', 'record for this policy alone (repeatable; default: each that matches)', collect)
    .option('--stdout', 'print the fixtures, and write no file');
  addSourceOptions(command).action((sources: string[], options: Options) => {
    if (sources.length > 0 === (options.auditLog !== undefined))
      command.error('error: give either sources or --audit-log');
    return record(sources, options);
  });
}

/** A mistyped file name is not taken for a live object, and so does not lead to the cluster. */
function isReference(source: string): boolean {
  return /^[a-z][\w.-]*\/[^/]+$/i.test(source) && !/\.(ya?ml|jsonl?)$/i.test(source) && !existsSync(source);
}

async function record(sources: readonly string[], options: Options): Promise<void> {
  checkSources(sources, options);
  const userInfo = userOf(options);
  const references = sources.filter(isReference);
  const manifests = manifestsAmong(
    readDocuments(
      sources.filter((source) => !isReference(source)),
      { warn },
    ),
    warn,
  );
  const project = await loadProject({ kubernetes: options.kubernetes });
  const policies = policiesNamed(project.policies, options.policy ?? []);
  const existing = project.fixtureFiles.read(policies);
  const live = await liveClusterFor(options, references.length > 0);
  const shared = [...new Set([...existing.values()].flatMap(({ cluster }) => cluster))];
  const set = policySetOf(policies);
  const origin = await surroundingsOf({ ...set, objects: live ? set.objects : shared }, live, manifests, options);
  const recorders = new Map(
    policies.map((policy) => {
      const { name } = policy.definition;
      return [name, new Recorder({ policy, fixtureCluster: existing.get(name)!.cluster, origin, outcomeOf })];
    }),
  );

  const objects: Sighting[] = [...sightingsOf(manifests, origin, options.namespace ?? 'default', warn)];
  for (const reference of references) {
    const { object, resource } = await live!.get(reference, options.namespace);
    objects.push({ request: creationOf(object, resource) });
  }
  for (const { request } of objects)
    recorders.forEach((recorder) => recorder.addObject({ request: { ...request, userInfo } }));

  const progress = startProgress();
  let [read, incomplete] = [0, 0];
  try {
    for await (const sighting of readAuditLog(options.auditLog ?? [], origin)) {
      progress.update(`${++read} requests`);
      if (options.namespace !== undefined && sighting.request.namespace !== options.namespace) continue;
      if (sighting.lacks) incomplete++;
      else recorders.forEach((recorder) => recorder.addRequest(sighting));
    }
  } finally {
    progress.stop();
  }
  if (incomplete > 0) {
    const message = `${incomplete} of ${read} requests are left out, since the log lacks their object or its earlier state`;
    warn({
      id: 'log-lacks-object',
      severity: 'warning',
      message,
      help: 'log these resources at level RequestResponse',
    });
  }
  for (const gap of live?.gaps ?? []) warn({ ...gap, severity: 'warning' });
  deliver(recorders, (name) => project.fixtureFiles.directoryOf(name), options);
}

function deliver(
  recorders: ReadonlyMap<string, Recorder>,
  directoryOf: (policy: string) => string,
  options: Options,
): void {
  const recorded = [...recorders].filter(([, { drafts }]) => drafts.length > 0);
  if (recorded.length === 0) {
    throw new PolicyError({
      id: 'nothing-recorded',
      message: 'no policy runs a rule on any of this, so there is no fixture to write',
    });
  }
  recorded.forEach(([policy, { drafts }], at) => {
    const text = stringifyYamlDocuments(drafts.map(fixtureDocument));
    const title = drafts.length === 1 ? drafts[0]!.name : '';
    if (options.stdout) printResult(`${at > 0 ? '---\n' : ''}# policy: ${policy}\n${text}`);
    else printResult(displayPath(writeNewFile(directoryOf(policy), title, text)));
  });
  printStatus('Each fixture expects what its policy does now. Check that this is what you mean.');
}
