/** Turns a context into TLS settings and headers, with client-node's help. */
import type { KubeConfig } from '@kubernetes/client-node';
import { readFileSync } from 'node:fs';
import type { Agent, OutgoingHttpHeaders } from 'node:http';
import type { RequestOptions } from 'node:https';
import { causeOf, isJsonObject, stringifyJson, type JsonObject } from '#base';
import { ClusterError } from './error.js';
import { listOf, textOf } from './fields.js';
import type { ChosenContext } from './kubeconfig.js';
import { runPlugin, type PluginCredential, type PluginListener } from './plugin.js';
import { mendProxyAgent, proxyUrlOf } from './proxy.js';
import { Secrets } from './secrets.js';

export interface Access {
  readonly agent: Agent;
  readonly headers: OutgoingHttpHeaders;
  /** When a plugin's credential ends, in milliseconds since 1970. */
  readonly expires?: number;
}

export interface CredentialSources {
  readonly newClient: () => KubeConfig;
  readonly env: NodeJS.ProcessEnv;
  readonly onPluginOutput?: PluginListener;
  readonly signal?: AbortSignal;
}

/** A user with one of these is signed in by it, and the plugin is not run. */
const BEFORE_PLUGIN = ['token', 'username', 'client-certificate', 'client-certificate-data'];

export class Credentials {
  readonly #context: ChosenContext;
  readonly #server: URL;
  readonly #sources: CredentialSources;
  readonly #secrets = new Secrets();
  readonly #agents: Agent[] = [];
  #access?: Promise<Access>;
  /** An `auth-provider`'s settings as it last left them. OIDC replaces its refresh token when it uses it. */
  #provider?: JsonObject;

  constructor(context: ChosenContext, server: URL, sources: CredentialSources) {
    this.#context = context;
    this.#server = server;
    this.#sources = sources;
    const { user } = context;
    const pluginSettings = listOf(user['exec'], 'env').filter((v) =>
      /secret|token|key|pass/i.test(textOf(v, 'name') ?? ''),
    );
    const values = pluginSettings.map((setting) => textOf(setting, 'value'));
    this.#secrets.remember(textOf(user, 'token'), textOf(user, 'password'), ...values);
  }

  /** Asked for once, since a plugin can take seconds, and again when it has expired or the server has `refused` it. */
  async access(refused?: Access): Promise<Access> {
    const current = this.#access;
    if (current === undefined) return (this.#access = this.#obtain());
    const access = await current;
    if (access !== refused && (access.expires ?? Infinity) > Date.now()) return access;
    // Of several requests that find it useless at once, only the first asks for another.
    if (this.#access === current) this.#access = this.#obtain();
    return this.#access!;
  }

  /** For another host, to which the server has redirected: the same CA and proxy, but no token or client certificate. */
  anonymousAccess(host: URL): Promise<Access> {
    return this.#accessTo(host, { ...this.#context.cluster, 'tls-server-name': '' }, {});
  }

  redact(text: string): string {
    return this.#secrets.redact(text);
  }

  close(): void {
    for (const agent of this.#agents.splice(0)) agent.destroy();
  }

  async #obtain(): Promise<Access> {
    try {
      const { user, expires } = await this.#currentUser();
      return { ...(await this.#accessTo(this.#server, this.#context.cluster, user)), expires };
    } catch (error) {
      throw error instanceof ClusterError ? error : this.#failure(error);
    }
  }

  /** The context's user, with what its token file or its plugin gives now. */
  async #currentUser(): Promise<PluginCredential> {
    const { user, cluster } = this.#context;
    // Over plain HTTP, as to `kubectl proxy`, credentials are sent only if the kubeconfig says that it is insecure.
    if (this.#server.protocol === 'http:' && cluster['insecure-skip-tls-verify'] !== true) return { user: {} };
    // Connection sends `as` itself, with the groups that client-node leaves out.
    const fixed = {
      ...user,
      as: null,
      exec: null,
      'token-file': null,
      ...(this.#provider && { 'auth-provider': this.#provider }),
    };
    const tokenFile = textOf(user, 'tokenFile') || textOf(user, 'token-file');
    if (tokenFile) return { user: { ...fixed, token: readFileSync(tokenFile, 'utf8').trim() } };
    if (!isJsonObject(user['exec']) || BEFORE_PLUGIN.some((field) => textOf(user, field))) return { user: fixed };
    return runPlugin(this.#context, this.#secrets, this.#sources.onPluginOutput, this.#sources.signal);
  }

  async #accessTo(server: URL, cluster: JsonObject, user: JsonObject): Promise<Access> {
    const proxy = proxyUrlOf(cluster, server, this.#sources.env);
    // client-node takes plain HTTP only from a cluster that is marked as insecure.
    const isInsecure = server.protocol === 'http:' || cluster['insecure-skip-tls-verify'] === true;
    const settings = { ...cluster, server: server.href, 'proxy-url': proxy, 'insecure-skip-tls-verify': isInsecure };
    const client = this.#sources.newClient();
    client.loadFromString(
      stringifyJson({
        clusters: [{ name: 'chosen', cluster: settings }],
        users: [{ name: 'chosen', user }],
        contexts: [{ name: 'chosen', context: { cluster: 'chosen', user: 'chosen' } }],
        'current-context': 'chosen',
      }),
    );
    const options: RequestOptions = {};
    await client.applyToHTTPSOptions(options);
    if (user['auth-provider']) this.#provider = client.getCurrentUser()?.authProvider as JsonObject;

    const headers = { ...options.headers } as Record<string, string>;
    if (options.auth) headers['Authorization'] = `Basic ${Buffer.from(options.auth).toString('base64')}`;
    if (headers['Authorization']) headers['Authorization'] = headers['Authorization'].trim();
    this.#secrets.remember(headers['Authorization']?.replace(/^\w+ /, ''));
    const agent = Object.assign(options.agent as Agent, { keepAlive: true });
    if (proxy) mendProxyAgent(agent, proxy, server, textOf(cluster, 'tls-server-name'));
    this.#agents.push(agent);
    return { agent, headers };
  }

  #failure(error: unknown): ClusterError {
    const { name } = this.#context;
    const { syscall, code, path } = error as NodeJS.ErrnoException;
    if (syscall && path) return new ClusterError(`cannot read ${path}, which context \`${name}\` names (${code})`);
    // A parser's complaint quotes what it read, which is the credential.
    const isUnreadable = error instanceof SyntaxError || error instanceof TypeError;
    const cause = isUnreadable ? 'it gave no valid credential' : this.#secrets.redactProse(causeOf(error).trim());
    return new ClusterError(`signing in failed for context \`${name}\`: ${cause || 'it gave no reason'}`);
  }
}
