import type { KubeConfig } from '@kubernetes/client-node';
import { isJsonObject, type JsonObject } from '#base';
import { Connection } from './connection.js';
import { Credentials } from './credentials.js';
import { ClusterError } from './error.js';
import type { Impersonation } from './http.js';
import { listOf, textOf } from './fields.js';
import { chooseContext, type ChosenContext, type KubeconfigChoice } from './kubeconfig.js';

export interface ConnectOptions extends KubeconfigChoice {
  /** How long the server may be silent. */
  readonly timeoutMs?: number;
  readonly env?: NodeJS.ProcessEnv;
  /** Where a Pod's `/var/run/secrets` is looked for, if not at the root. */
  readonly podRoot?: string;
}

/** Reads the kubeconfig. Nothing is sent before the first request. */
export async function connect(options: ConnectOptions = {}): Promise<Connection> {
  const { env = process.env, timeoutMs = 30_000 } = options;
  const chosen = chooseContext(options, env);
  const client = new (await import('@kubernetes/client-node')).KubeConfig();
  const context = chosen === 'in-cluster' ? podContext(client, options.podRoot) : chosen;
  const url = serverUrl(context);
  const endpoint = {
    context: context.name,
    namespace: context.namespace,
    url,
    as: impersonated(context.user),
    timeoutMs,
  };
  return new Connection(endpoint, new Credentials(client, context, url, env));
}

function podContext(client: KubeConfig, root: string | undefined): ChosenContext {
  client.loadFromCluster(root);
  const { server = '', caFile = '' } = client.getCurrentCluster() ?? {};
  return {
    name: 'in-cluster',
    namespace: client.getContextObject(client.getCurrentContext())?.namespace?.trim() ?? 'default',
    cluster: { server, 'certificate-authority': caFile },
    user: { 'auth-provider': client.getCurrentUser()?.authProvider as JsonObject },
  };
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
