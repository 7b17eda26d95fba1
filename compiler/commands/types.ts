import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import {
  causeOf,
  documentOf,
  InputError,
  PolicyError,
  readDocuments,
  readText,
  suggestName,
  type Document,
} from '#base';
import { definitionsOf, GENERATED_HEADER, printModule, type Definition } from '#k8s/schema';
import type { KubeconfigChoice } from '#tools/cluster';
import type { CommandOptions } from './options.js';

export interface TypesOptions extends CommandOptions, KubeconfigChoice {
  /** Files or directories with CRDs. */
  readonly paths?: readonly string[];
  readonly fromCluster?: boolean;
  /** Names of CRDs, kinds or API groups; all unless given. */
  readonly only?: readonly string[];
  readonly out?: string;
  /** Write nothing, and throw if the file `out` is not up to date. */
  readonly check?: boolean;
}

export interface TypesResult {
  /** The text of the TypeScript module. */
  readonly text: string;
  readonly written?: string;
}

export async function types(options: TypesOptions): Promise<TypesResult> {
  const { paths = [], out, check } = options;
  const fromCluster = Boolean(options.fromCluster ?? options.kubeconfig ?? options.context);
  if (fromCluster === paths.length > 0) {
    throw new InputError({ id: 'usage', message: 'give either files with CRDs or --from-cluster' });
  }
  if (check && out === undefined) throw new InputError({ id: 'usage', message: '--check needs --out' });

  const documents = fromCluster ? await readCluster(options) : readDocuments(paths, { warn: options.onWarning });
  const definitions = select(definitionsOf(documents), options.only, fromCluster ? 'the cluster' : paths.join(', '));
  const text = printModule(definitions);
  if (out === undefined) return { text };
  (check ? checkModule : writeModule)(out, text);
  return { text, written: check ? undefined : out };
}

async function readCluster(options: TypesOptions): Promise<Document[]> {
  const { connect, listObjects } = await import('#tools/cluster');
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
}
