/** Runs a kubeconfig's `exec` credential plugin, as client-go does. client-node's runner hides the plugin's prompts. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { isatty } from 'node:tty';
import { InputError, ownValue, parseDocuments, stringifyJson, type Json, type JsonObject } from '#base';
import { ClusterError } from './error.js';
import { listOf, textOf } from './fields.js';
import type { ChosenContext } from './kubeconfig.js';
import type { Secrets } from './secrets.js';

/** Hears what a credential plugin prints to stderr, such as a link to sign in with, as it comes. */
export type PluginListener = (text: string) => void;

export interface PluginCredential {
  /** The fields that a kubeconfig's user would have for this credential. */
  readonly user: JsonObject;
  /** In milliseconds since 1970. */
  readonly expires?: number;
}

/** The entry of a cluster's `extensions` that is meant for the plugin. */
const PLUGIN_EXTENSION = 'client.authentication.k8s.io/exec';
/** How long an unfinished line waits for its end. A prompt such as `Password: ` never gets one. */
const PROMPT_DELAY_MS = 300;
const LONGEST_REASON = 2000;

export async function runPlugin(
  { name, cluster, user: { exec } }: ChosenContext,
  secrets: Secrets,
  listener: PluginListener | undefined,
  signal?: AbortSignal,
): Promise<PluginCredential> {
  const command = textOf(exec, 'command') ?? '';
  const failure = (cause: string): ClusterError =>
    new ClusterError(`the credential plugin \`${command}\` failed for context \`${name}\`: ${cause}`);
  // Without a listener nobody would see the question that the plugin waits on.
  const mode = textOf(exec, 'interactiveMode');
  const interactive = mode !== 'Never' && listener !== undefined && isatty(0);
  if (mode === 'Always' && !interactive) throw failure('it needs a terminal (`interactiveMode: Always`)');

  const spec = { interactive, cluster: ownValue(exec, 'provideClusterInfo') ? clusterInfoOf(cluster) : undefined };
  const info = stringifyJson({ kind: 'ExecCredential', apiVersion: textOf(exec, 'apiVersion'), spec });
  const env: NodeJS.ProcessEnv = { ...process.env };
  for (const variable of listOf(exec, 'env')) env[textOf(variable, 'name') ?? ''] = textOf(variable, 'value') ?? '';
  const child = spawn(command, listOf(exec, 'args') as string[], {
    env: { ...env, KUBERNETES_EXEC_INFO: info },
    stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'pipe'],
    signal,
    killSignal: 'SIGKILL',
  });
  const [stdout, stderr] = await Promise.all([
    text(child.stdout),
    relay(child.stderr, (said) => listener?.(secrets.redactProse(said))),
    once(child, 'close'),
  ]).catch((error: NodeJS.ErrnoException) => {
    // A process that the plugin has started may still hold the pipes, and would keep vapc from ending.
    for (const pipe of [child.stdout, child.stderr]) pipe.destroy();
    signal?.throwIfAborted();
    const message = `cannot run \`${command}\`, the credential plugin of context \`${name}\` (${error.code})`;
    throw new ClusterError(message, { help: textOf(exec, 'installHint') });
  });

  if (child.exitCode !== 0)
    throw failure(secrets.redactProse(stderr).trim().slice(-LONGEST_REASON) || 'it gave no reason');
  const credential = credentialIn(stdout);
  if (credential === undefined) throw failure('it gave no valid credential');
  return credential;
}

/** What `provideClusterInfo` asks for. The CA is always given as data, even where the kubeconfig names a file. */
function clusterInfoOf(cluster: JsonObject): object {
  const copied = ['server', 'tls-server-name', 'insecure-skip-tls-verify', 'proxy-url', 'disable-compression'];
  const file = textOf(cluster, 'certificate-authority');
  const extension = listOf(cluster, 'extensions').find((each) => textOf(each, 'name') === PLUGIN_EXTENSION);
  return {
    ...Object.fromEntries(copied.map((field) => [field, cluster[field] || undefined])),
    'certificate-authority-data':
      textOf(cluster, 'certificate-authority-data') || (file ? readFileSync(file, 'base64') : undefined),
    config: ownValue(extension, 'extension') ?? null,
  };
}

/** Passes a stream on in whole lines where it can, so that no token is cut in two and missed. Returns all of it. */
async function relay(stream: Readable, say: (text: string) => void): Promise<string> {
  let [whole, waiting] = ['', ''];
  let timer: NodeJS.Timeout | undefined;
  const flush = (length = waiting.length): void => {
    if (length > 0) say(waiting.slice(0, length));
    waiting = waiting.slice(length);
  };
  for await (const chunk of stream.setEncoding('utf8') as AsyncIterable<string>) {
    clearTimeout(timer);
    whole += chunk;
    waiting += chunk;
    flush(waiting.lastIndexOf('\n') + 1);
    timer = setTimeout(flush, PROMPT_DELAY_MS);
  }
  clearTimeout(timer);
  flush();
  return whole;
}

function credentialIn(output: string): PluginCredential | undefined {
  let status: Json | undefined;
  try {
    status = ownValue(parseDocuments(output, 'plugin')[0]?.value, 'status');
  } catch (error) {
    if (error instanceof InputError) return undefined; // The parser's complaint would quote the credential.
    throw error;
  }
  const [token = '', certificate = '', key = ''] = ['token', 'clientCertificateData', 'clientKeyData'].map((field) =>
    textOf(status, field),
  );
  if (!(token || certificate) || Boolean(certificate) !== Boolean(key)) return undefined;
  const base64 = (pem: string): string => Buffer.from(pem).toString('base64');
  return {
    user: { token, 'client-certificate-data': base64(certificate), 'client-key-data': base64(key) },
    expires: Date.parse(textOf(status, 'expirationTimestamp') ?? '') || undefined,
  };
}
