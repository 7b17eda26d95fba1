import type { Command } from 'commander';
import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { causeOf, InputError, PolicyError } from '../../base/diagnostics/diagnostic.js';
import { suggestName } from '../../base/diagnostics/suggest.js';
import { documentOf, type Document } from '../../base/input/document.js';
import { readDocuments } from '../../base/input/read.js';
import { readText } from '../../base/input/text.js';
import { definitionsOf, type Definition } from '../../k8s/schema/typescript/definitions.js';
import { GENERATED_HEADER, printModule } from '../../k8s/schema/typescript/module.js';
import { addClusterOptions, type ClusterOptions } from '../cluster-options.js';
import { printDiagnostics, printResult, printStatus } from '../terminal.js';

interface Options extends ClusterOptions {
  readonly fromCluster?: boolean;
  readonly only?: readonly string[];
  readonly out?: string;
  readonly check?: boolean;
}

export function define(command: Command): void {
  command
    .argument('[paths...]', 'files or directories with CRDs; - is stdin')
    .option('--from-cluster', 'read the CRDs of a live cluster')
    .option('--only <name>', 'take only this CRD, kind or API group (repeatable)', (name, names: string[] = []) => [
      ...names,
      name,
    ])
    .option('--out <file>', 'write the module to this file, and not to stdout')
    .option('--check', 'write nothing, and fail if the file of --out is not up to date');
  addClusterOptions(command).action(async (paths: string[], options: Options) => {
    const fromCluster = Boolean(options.fromCluster ?? options.kubeconfig ?? options.context);
    if (fromCluster === paths.length > 0) command.error('error: give either files with CRDs or --from-cluster');
    if (options.check && options.out === undefined) command.error('error: --check needs --out');

    const documents = fromCluster
      ? await readCluster(options)
      : readDocuments(paths, { warn: (d) => printDiagnostics([d]) });
    const definitions = select(definitionsOf(documents), options.only, fromCluster ? 'the cluster' : paths.join(', '));
    const text = printModule(definitions);
    if (options.out === undefined) printResult(text);
    else if (options.check) checkModule(options.out, text);
    else writeModule(options.out, text);
  });
}

async function readCluster(options: ClusterOptions): Promise<Document[]> {
  const { connect, listObjects } = await import('../../tools/cluster/connection/index.js');
  const connection = await connect(options);
  const documents: Document[] = [];
  for await (const value of listObjects(connection, '/apis/apiextensions.k8s.io/v1/customresourcedefinitions')) {
    documents.push({ ...documentOf(null, { file: connection.context }), value });
  }
  return documents;
}

function select(
  all: readonly Definition[],
  only: readonly string[] | undefined,
  source: string,
): readonly Definition[] {
  if (all.length === 0)
    throw new InputError({ id: 'no-crds', message: `no served CustomResourceDefinition is in ${source}` });
  if (only === undefined) return all;
  const namesOf = ({ name, kind, group }: Definition): string[] => [name, kind, group];
  const known = [...new Set(all.flatMap(namesOf))];
  const unknown = only.find((name) => !known.includes(name));
  if (unknown === undefined) return all.filter((definition) => namesOf(definition).some((name) => only.includes(name)));
  const message = `no CRD, kind or group in ${source} is called \`${unknown}\``;
  throw new InputError({ id: 'no-crds', message, help: suggestName(unknown, known) });
}

function checkModule(file: string, text: string): void {
  if (existsSync(file) && readText(file).replaceAll('\r\n', '\n') === text) return;
  const help = 'run this command without --check';
  throw new PolicyError({ id: 'drift', message: 'these types are not what the CRDs give', span: { file }, help });
}

function writeModule(file: string, text: string): void {
  const old = existsSync(file) ? readText(file) : '';
  if (old.trim() !== '' && !old.includes(GENERATED_HEADER)) {
    const message = '`vapc types` did not write this file, and will not replace it';
    throw new InputError({ id: 'not-generated', message, span: { file }, help: 'delete it, or choose another name' });
  }
  const draft = `${file}.${process.pid}.tmp`;
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(draft, text);
    renameSync(draft, file);
  } catch (error) {
    if (existsSync(draft)) rmSync(draft);
    throw new InputError({ id: 'unwritable', message: `cannot write this file: ${causeOf(error)}`, span: { file } });
  }
  printStatus(`wrote ${file}`);
}
