/**
 * Finds the context to use as kubectl does. client-node's own loader differs: it refuses a name that two files share
 * and a listed file that is missing, lets the last file's context win, and falls back to localhost:8080.
 */
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import {
  displayPath,
  InputError,
  isJsonObject,
  ownValue,
  parseDocuments,
  readText,
  suggestName,
  type Json,
  type JsonObject,
} from '#base';
import { listOf, textOf } from './fields.js';

export interface KubeconfigChoice {
  readonly kubeconfig?: string;
  readonly context?: string;
}

/** A context's cluster and user, in the kubeconfig's own fields, with absolute paths. */
export interface ChosenContext {
  readonly name: string;
  readonly namespace: string;
  readonly cluster: JsonObject;
  readonly user: JsonObject;
}

interface Source {
  readonly file: string;
  readonly content: Json;
}

const PATH_FIELDS = ['certificate-authority', 'client-certificate', 'client-key', 'tokenFile', 'token-file'];

/** In a Pod, `pod` is used where the kubeconfig chooses no cluster: it is missing or empty, or sets only a namespace. */
export function chooseContext(choice: KubeconfigChoice, env: NodeJS.ProcessEnv, pod?: ChosenContext): ChosenContext {
  const sources = sourcesOf(choice, env);
  const name = choice.context ?? sources.map(({ content }) => textOf(content, 'current-context')).find(Boolean);
  if (name === undefined && pod) return pod;
  if (sources.length === 0) throw noKubeconfig(env);
  if (!name) throw refusal('the kubeconfig has no current context', 'name one with --context');
  const context = entry(sources, 'context', name);
  const namespace = textOf(context, 'namespace') || pod?.namespace || 'default';
  if (pod && !textOf(context, 'cluster')) return { ...pod, name, namespace };
  const user = textOf(context, 'user');
  return {
    name,
    namespace,
    cluster: entry(sources, 'cluster', textOf(context, 'cluster') ?? ''),
    user: user ? entry(sources, 'user', user) : {},
  };
}

/** The names of all the contexts, in the order that kubectl lists them. */
export function contextNames(choice: KubeconfigChoice, env = process.env): string[] {
  const sources = sourcesOf(choice, env);
  if (sources.length === 0) throw noKubeconfig(env);
  const contexts = sources.flatMap(({ content }) => listOf(content, 'contexts'));
  return [...new Set(contexts.flatMap((context) => textOf(context, 'name') || []))].sort();
}

function sourcesOf({ kubeconfig }: KubeconfigChoice, env: NodeJS.ProcessEnv): Source[] {
  return (kubeconfig ? [kubeconfig] : usualFiles(env).filter(existsSync)).map(readSource);
}

function usualFiles(env: NodeJS.ProcessEnv): string[] {
  const listed = env['KUBECONFIG']?.split(delimiter).filter(Boolean) ?? [];
  return listed.length > 0 ? listed : [join(env['HOME'] ?? homedir(), '.kube', 'config')];
}

function noKubeconfig(env: NodeJS.ProcessEnv): InputError {
  const looked = usualFiles(env).map(displayPath).join(', ');
  return refusal(`there is no kubeconfig at ${looked}`, 'name one with --kubeconfig or KUBECONFIG');
}

function readSource(file: string): Source {
  const text = readText(file);
  try {
    return { file, content: parseDocuments(text, file)[0]?.value ?? null };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    // Neither the parser's words nor a code frame may be shown: the broken line can be a token.
    const line = error.diagnostics[0]?.span?.line;
    throw refusal(`the kubeconfig ${displayPath(file)} is not valid YAML${line ? ` at line ${line}` : ''}`);
  }
}

/** The first file that has the name wins. */
function entry(sources: readonly Source[], kind: 'context' | 'cluster' | 'user', name: string): JsonObject {
  const entries = sources.flatMap(({ file, content }) =>
    listOf(content, `${kind}s`).map((item) => ({ file, name: textOf(item, 'name'), fields: ownValue(item, kind) })),
  );
  const found = entries.find((candidate) => candidate.name === name);
  if (found) return isJsonObject(found.fields) ? withAbsolutePaths(found.fields, dirname(found.file)) : {};
  const known = entries.flatMap((candidate) => candidate.name ?? []);
  throw refusal(`the kubeconfig has no ${kind} \`${name}\``, known.length > 0 ? suggestName(name, known) : undefined);
}

function withAbsolutePaths(fields: JsonObject, directory: string): JsonObject {
  const absolute = { ...fields };
  for (const field of PATH_FIELDS) {
    const path = textOf(fields, field);
    if (path) absolute[field] = resolve(directory, path);
  }
  const { exec } = fields;
  const command = textOf(exec, 'command');
  if (isJsonObject(exec) && command && /[\\/]/.test(command)) {
    absolute['exec'] = { ...exec, command: resolve(directory, command) };
  }
  return absolute;
}

function refusal(message: string, help?: string): InputError {
  return new InputError({ id: 'kubeconfig', message, help });
}
