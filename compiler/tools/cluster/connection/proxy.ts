import type { Agent } from 'node:http';
import { BlockList, isIP, isIPv6 } from 'node:net';
import { checkServerIdentity, type ConnectionOptions } from 'node:tls';
import type { JsonObject } from '#base';
import { textOf } from './fields.js';

/** The cluster's own `proxy-url`, or else the environment's. */
export function proxyUrlOf(cluster: JsonObject, server: URL, env: NodeJS.ProcessEnv): string | undefined {
  const proxy = textOf(cluster, 'proxy-url') || proxyFor(server, env);
  // kubectl lets a SOCKS proxy look the server's name up, which may be known only behind it. Here that is `socks5h`.
  return proxy?.replace(/^socks5:/, 'socks5h:');
}

interface AgentInternals {
  readonly options: ConnectionOptions;
  createConnection: (options: ConnectionOptions, callback: unknown) => unknown;
}

/** Corrects client-node's proxy agents for a server that is known by its IP address. */
export function mendProxyAgent(agent: Agent, proxy: string, server: URL, tlsServerName: string | undefined): void {
  const internals = agent as unknown as AgentInternals;
  const host = hostOf(server);
  // The SOCKS agent does not tell TLS the address, so the certificate would be checked against `localhost`.
  internals.options.checkServerIdentity = (_, certificate) => checkServerIdentity(tlsServerName || host, certificate);
  if (proxy.startsWith('socks') || !isIPv6(host)) return;
  // The HTTP agent would ask for `CONNECT fd00::1:6443`, without the brackets.
  const connect = internals.createConnection.bind(agent);
  internals.createConnection = (options, callback) => connect({ ...options, host: server.hostname }, callback);
}

function hostOf(server: URL): string {
  return server.hostname.replace(/^\[|\]$/g, '');
}

/** The proxy that the environment names for a server, by the rules that kubectl follows. */
export function proxyFor(server: URL, env: NodeJS.ProcessEnv): string | undefined {
  const variable = (name: string): string | undefined => env[name.toUpperCase()] || env[name];
  const proxy = variable(server.protocol === 'https:' ? 'https_proxy' : 'http_proxy');
  const exempt = ['localhost', '127.0.0.0/8', '::1', ...(variable('no_proxy')?.split(',') ?? [])];
  if (!proxy || exempt.some((pattern) => covers(pattern.trim().toLowerCase(), server))) return undefined;
  return proxy.includes('://') ? proxy : `http://${proxy}`;
}

function covers(pattern: string, server: URL): boolean {
  const host = hostOf(server);
  if (pattern === '*' || pattern === host || pattern === server.host) return true;
  if (isIP(host) === 0) return pattern !== '' && host.endsWith(`.${pattern.replace(/^\*?\./, '')}`);

  const [network = '', bits = ''] = pattern.split('/');
  const family = isIP(host) === 4 ? 'ipv4' : 'ipv6';
  if (isIP(network) !== isIP(host) || !/^\d+$/.test(bits) || Number(bits) > (family === 'ipv4' ? 32 : 128))
    return false;
  const range = new BlockList();
  range.addSubnet(network, Number(bits), family);
  return range.check(host, family);
}
