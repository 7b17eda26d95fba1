import { BlockList, isIP } from 'node:net';

/** The proxy that the environment names for a server, by the rules that kubectl follows. */
export function proxyFor(server: URL, env: NodeJS.ProcessEnv): string | undefined {
  const variable = (name: string): string | undefined => env[name.toUpperCase()] || env[name];
  const proxy = variable(server.protocol === 'https:' ? 'https_proxy' : 'http_proxy');
  const exempt = ['localhost', '127.0.0.0/8', '::1', ...(variable('no_proxy')?.split(',') ?? [])];
  if (!proxy || exempt.some((pattern) => covers(pattern.trim().toLowerCase(), server))) return undefined;
  return proxy.includes('://') ? proxy : `http://${proxy}`;
}

function covers(pattern: string, server: URL): boolean {
  const host = server.hostname.replace(/^\[|\]$/g, '');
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
