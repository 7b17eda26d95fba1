/** Has client-node turn a context into TLS settings and headers, and keeps what is secret in them out of messages. */
import type { KubeConfig } from '@kubernetes/client-node';
import type { Agent, OutgoingHttpHeaders } from 'node:http';
import type { RequestOptions } from 'node:https';
import { causeOf, isJsonObject, stringifyJson, type JsonObject } from '#base';
import { ClusterError } from './error.js';
import { listOf, textOf } from './fields.js';
import type { ChosenContext } from './kubeconfig.js';
import { proxyFor } from './proxy.js';

export interface Access {
  readonly agent: Agent;
  readonly headers: OutgoingHttpHeaders;
}

/** What looks like a token: long, unbroken, and with digits among its letters. */
const TOKEN_LIKE = /(?<![\w+=.~-])(?=[\w+=.~-]*\d)[\w+=.~-]{32,}/g;

export class Credentials {
  readonly #client: KubeConfig;
  readonly #context: ChosenContext;
  readonly #secrets = new Set<string>();
  #access?: Promise<Access>;

  constructor(client: KubeConfig, context: ChosenContext, server: URL, env: NodeJS.ProcessEnv) {
    this.#client = client;
    this.#context = context;
    const { user } = context;
    const pluginSettings = listOf(user['exec'], 'env').filter((v) =>
      /secret|token|key|pass/i.test(textOf(v, 'name') ?? ''),
    );
    this.#remember(textOf(user, 'token'), textOf(user, 'password'), ...pluginSettings.map((v) => textOf(v, 'value')));
    client.loadFromString(stringifyJson(clientKubeconfig(context, server, env)));
  }

  /** Asked for once, since a plugin can take seconds, and again only when the server no longer takes `stale`. */
  access(stale?: Promise<Access>): Promise<Access> {
    if (this.#access === undefined || this.#access === stale) this.#access = this.#obtain();
    return this.#access;
  }

  redact(text: string): string {
    return [...this.#secrets].reduce((rest, secret) => rest.replaceAll(secret, '[redacted]'), text);
  }

  close(): void {
    this.#access?.then(({ agent }) => agent.destroy()).catch(() => undefined);
  }

  async #obtain(): Promise<Access> {
    const options: RequestOptions = {};
    try {
      await this.#client.applyToHTTPSOptions(options);
    } catch (error) {
      throw this.#failure(error);
    }
    const headers = { ...options.headers } as Record<string, string>;
    if (options.auth) headers['Authorization'] = `Basic ${Buffer.from(options.auth).toString('base64')}`;
    if (headers['Authorization']) headers['Authorization'] = headers['Authorization'].trim(); // A token file's newline.
    this.#remember(headers['Authorization']?.replace(/^\w+ /, ''));
    return { agent: Object.assign(options.agent as Agent, { keepAlive: true }), headers };
  }

  #remember(...secrets: readonly (string | undefined)[]): void {
    // Hiding a very short one would garble ordinary words.
    for (const secret of secrets) if (secret !== undefined && secret.length > 5) this.#secrets.add(secret);
  }

  #failure(error: unknown): ClusterError {
    const { name, user } = this.#context;
    const plugin = textOf(user['exec'], 'command');
    const { syscall, code, path } = error as NodeJS.ErrnoException;
    if (syscall?.startsWith('spawn')) {
      const help = textOf(user['exec'], 'installHint');
      return new ClusterError(`cannot run \`${plugin}\`, the credential plugin of context \`${name}\` (${code})`, {
        help,
      });
    }
    if (syscall && path) return new ClusterError(`cannot read ${path}, which context \`${name}\` names (${code})`);
    // A parser's complaint quotes what the plugin printed, which is the credential.
    const isUnreadable = error instanceof SyntaxError || error instanceof TypeError;
    const cause = isUnreadable
      ? 'it gave no valid credential'
      : this.redact(causeOf(error).trim()) || 'it gave no reason';
    const source = plugin ? `the credential plugin \`${plugin}\`` : 'signing in';
    return new ClusterError(`${source} failed for context \`${name}\`: ${cause.replace(TOKEN_LIKE, '[redacted]')}`);
  }
}

/** One context, spelled so that client-node does with it what kubectl would. */
function clientKubeconfig({ cluster, user }: ChosenContext, server: URL, env: NodeJS.ProcessEnv): object {
  // Over plain HTTP, as to `kubectl proxy`, credentials are sent only if the kubeconfig says that it is insecure.
  const isPlain = server.protocol === 'http:' && cluster['insecure-skip-tls-verify'] !== true;
  const connection = {
    ...cluster,
    'proxy-url': textOf(cluster, 'proxy-url') ?? proxyFor(server, env),
    ...(isPlain && { 'insecure-skip-tls-verify': true }),
  };
  return {
    clusters: [{ name: 'chosen', cluster: connection }],
    users: [{ name: 'chosen', user: isPlain ? {} : clientUser(user, cluster) }],
    contexts: [{ name: 'chosen', context: { cluster: 'chosen', user: 'chosen' } }],
    'current-context': 'chosen',
  };
}

function clientUser(user: JsonObject, cluster: JsonObject): object {
  const { exec } = user;
  const tokenFile = textOf(user, 'tokenFile') ?? textOf(user, 'token-file');
  return {
    ...user,
    as: undefined, // Connection sends it, with the groups that client-node leaves out.
    'token-file': undefined,
    ...(tokenFile && { 'auth-provider': { name: 'tokenFile', config: { tokenFile } } }),
    ...(isJsonObject(exec) && { exec: { ...exec, env: [...listOf(exec, 'env'), execInfo(exec, cluster)] } }),
  };
}

/** Plugins read this variable to learn which version of ExecCredential to print. */
function execInfo(exec: JsonObject, cluster: JsonObject): JsonObject {
  const spec = { interactive: false, cluster: exec['provideClusterInfo'] === true ? cluster : undefined };
  const value = stringifyJson({ kind: 'ExecCredential', apiVersion: exec['apiVersion'], spec });
  return { name: 'KUBERNETES_EXEC_INFO', value };
}
