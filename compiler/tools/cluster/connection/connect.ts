import { isJsonObject, type JsonObject } from '#base';
import { Connection } from './connection.js';
import { Credentials } from './credentials.js';
import { ClusterError } from './error.js';
import type { Impersonation } from './http.js';
import { listOf, textOf } from './fields.js';
import { chooseContext, type ChosenContext, type KubeconfigChoice } from './kubeconfig.js';
import type { PluginListener } from './plugin.js';
import { podContext } from './pod.js';

export interface ConnectOptions extends KubeconfigChoice {
  /** How long the server may be silent. */
  readonly timeoutMs?: number;
  readonly env?: NodeJS.ProcessEnv;
  /** Where a Pod's `/var/run/secrets` is looked for, if not at the root. */
  readonly podRoot?: string;
  readonly onPluginOutput?: PluginListener;
  /** Ends every request of the connection, and a credential plugin that is running. */
  readonly signal?: AbortSignal;
}

/** Reads the kubeconfig. Nothing is sent before the first request. */
export async function connect(options: ConnectOptions = {}): Promise<Connection> {
  const { env = process.env, timeoutMs = 30_000, onPluginOutput, signal } = options;
  const context = chooseContext(options, env, podContext(env, options.podRoot));
  const { KubeConfig } = await import('@kubernetes/client-node');
  const url = serverUrl(context);
  const endpoint = {
    context: context.name,
    namespace: context.namespace,
    url,
    as: impersonated(context.user),
    timeoutMs,
    signal,
  };
  return new Connection(
    endpoint,
    new Credentials(context, url, { newClient: () => new KubeConfig(), env, onPluginOutput, signal }),
  );
}

function serverUrl({ name, cluster }: ChosenContext): URL {
  const server = textOf(cluster, 'server') ?? '';
  const url = URL.parse(server.includes('://') ? server : `https://${server}`);
  if (url?.protocol === 'https:' || url?.protocol === 'http:') return url;
  throw new ClusterError(`the cluster of context \`${name}\` has no valid \`server\``);
}

function impersonated(user: JsonObject): Impersonation {
  const extra = user['as-user-extra'];
  return {
    username: textOf(user, 'as'),
    uid: textOf(user, 'as-uid'),
    groups: listOf(user, 'as-groups') as string[],
    extra: isJsonObject(extra) ? (extra as Record<string, string[]>) : undefined,
  };
}
