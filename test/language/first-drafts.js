/** Rules that take text apart, as a TypeScript developer first writes them. Each is a function of one text. */
export const DRAFTS = {
  'an image has a tag other than latest': (image) => {
    const match = image.match(/:([^:/@]+)(@.*)?$/);
    return match !== null && match[1] !== 'latest';
  },
  'an image comes from a known registry': (image) => {
    const registry = /^([^/]+\.[^/]+)\//.exec(image)?.[1] ?? 'docker.io';
    return ['ghcr.io', 'quay.io'].includes(registry);
  },
  'an image is pinned, by named groups': (image) => {
    const { repo, tag, digest } = image.match(/^(?<repo>[^:@]+)(?::(?<tag>[^@]+))?(?:@(?<digest>.+))?$/)?.groups ?? {};
    return !!repo && (digest?.startsWith('sha256:') || /^v?\d/.test(tag ?? ''));
  },
  'an ECR image is from our account': (image) => {
    const [, account, region] = image.match(/^(\d{12})\.dkr\.ecr\.([a-z0-9-]+)\.amazonaws\.com\//) || [];
    return account === '123456789012' && region.startsWith('eu-');
  },
  'an image is not on a list, whatever its tag': (image) =>
    !['busybox', 'nginx'].includes(image.replace(/[:@][^/]*$/, '').replace(/^.*\//, '')),
  'an image name, by the last slash': (image) => {
    const name = image.substring(image.lastIndexOf('/') + 1).split(/[:@]/)[0];
    return name.length > 0 && name === name.toLowerCase();
  },
  'a version is 1.22 or later': (version) => {
    const m = /^v?(\d+)\.(\d+)(?:\.(\d+))?/.exec(version);
    if (!m) return false;
    const [major, minor] = m.slice(1, 3).map(Number);
    return major > 1 || (major === 1 && minor >= 22);
  },
  'a version is no pre-release': (version) => {
    const parsed = version.match(/^(?<core>\d+\.\d+\.\d+)(?:-(?<pre>[0-9A-Za-z.-]+))?(?:\+.+)?$/);
    return Boolean(parsed) && parsed.groups.pre === undefined;
  },
  'a version, without its prefix and suffix': (version) =>
    parseInt(version.replace(/^v/i, '').split(/[.+-]/)[0], 10) >= 1,
  'a version, by its runs of digits': (version) => {
    const [major = 0, minor = 0] = (version.match(/\d+/g) ?? []).map(Number);
    return major * 100 + minor >= 122;
  },
  'a host is a DNS name': (host) => /^(?=.{1,253}$)(?!-)[a-z0-9-]{1,63}(\.[a-z0-9-]{1,63})+$/i.test(host),
  'no label of a host starts or ends with a dash': (host) =>
    /^(?!-)[a-z0-9-]{1,63}(?<!-)(\.(?!-)[a-z0-9-]{1,63}(?<!-))*$/.test(host),
  'a host belongs to a team': (host) =>
    host.replace(/^\*\./, '').match(/^(?:.+\.)?([^.]+)\.example\.com$/)?.[1] === 'web',
  'an address has a high port': (address) => {
    const [, host, port = '443'] = /^(\[.+\]|[^:]+)(?::(\d+))?$/.exec(address) ?? [];
    return host !== undefined && +port >= 443;
  },
  'an address is private': (address) => {
    const octets = address.match(/^(\d{1,3})\.(\d{1,3})\.(\d{1,3})\.(\d{1,3})$/);
    return !!octets && (octets[1] === '10' || (octets[1] === '172' && (Number(octets[2]) & 0xf0) === 16));
  },
  'a link is to our site': (link) => /^https:\/\/([^/:?#]+)/.exec(link)?.[1].endsWith('.example.com') ?? false,
  'a list of owners holds only our addresses': (owners) =>
    owners
      .split(/\s*[,;]\s*/)
      .filter(Boolean)
      .every((owner) => /^[^@\s]+@example\.com$/.test(owner)),
  'a list of pairs names a team': (pairs) =>
    [...pairs.matchAll(/(?<key>\w+)=(?<value>[^,]*)/g)].some(({ groups }) => groups.key === 'team' && groups.value),
  'a time to live is a day at most': (ttl) => {
    const seconds = { s: 1, m: 60, h: 3600, d: 86400 };
    const match = ttl.trim().match(/^(\d+)\s*([smhd])$/);
    return match ? parseInt(match[1]) * seconds[match[2]] <= 86400 : false;
  },
  'a ticket is of our project': (text) => text.match(/\b([A-Z]{2,})-(\d+)\b/)?.[1] === 'OPS',
  'a display name gives a short slug': (name) =>
    name.trim().toLowerCase().replace(/\W+/g, '-').replace(/^-|-$/g, '') === 'my-app',
  'a snippet has no dangerous directive': (snippet) =>
    !snippet.split(/\r?\n/).some((line) => /^(alias|root)\b/.test(line.replace(/#.*/, '').trim())),
  'a service account is of a system namespace': (user) =>
    /^system:serviceaccount:(?<namespace>[^:]+):(?<name>[^:]+)$/.exec(user)?.groups?.namespace?.startsWith('kube-') ===
    true,
  'a schedule does not run every minute': (schedule) => {
    const [minute, ...rest] = schedule.trim().split(/\s+/);
    return rest.length === 4 && minute !== '*';
  },
  'a schedule has a step of five minutes or more': (schedule) => {
    const step = schedule
      .replace(/^(CRON_)?TZ=\S+\s+/, '')
      .split(/ +/)[0]
      .match(/^(?:\*|\d+-\d+)\/(\d+)$/);
    return !step || Number(step[1]) >= 5;
  },
  'a schedule runs at night': (schedule) => {
    const fields = schedule.match(/^(\S+)\s+(\S+)\s+(\S+)\s+(\S+)\s+(\S+)$/);
    if (!fields) return /^@(daily|midnight)$/.test(schedule);
    return fields[2].split(',').every((hour) => /^\d+$/.test(hour) && Number(hour) < 6);
  },
  'a size has a number before its unit': (size) => Number(size.match(/\d+(?=Gi)/)?.[0] ?? 0) <= 10,
  'a tag follows the colon': (image) => image.match(/(?<=:)[\w.-]+$/)?.[0] !== 'latest',
};
