/** `validate.podSecurity`, by way of the rules of `vapc/packs/pod-security`. */
import type { JsonObject } from '#base';
import { Untranslatable } from '../format.js';
import { data, record, word, type TypeScriptCode } from '../translate/code.js';
import { malformed, objectsAt, requireKnownKeys, textAt, textsAt } from './fields.js';
import { or } from './symbolic/logic.js';
import { formulaCode } from './symbolic/print.js';
import { computedText, matchesWildcard } from './symbolic/scalars.js';
import { textTerm } from './symbolic/values.js';

/** The standards that Kyverno 1.17 takes for `latest`. */
const LATEST = 34;

/** The pack's rules for each of Kyverno's controls, and whether its fields are the Pod's, the containers' or both. */
const CONTROLS: Readonly<Record<string, readonly [of: 'pod' | 'containers' | 'both', ...rules: string[]]>> = {
  'Host Namespaces': ['pod', 'hostNamespaces'],
  'HostPath Volumes': ['pod', 'hostPathVolumes'],
  Sysctls: ['pod', 'sysctls'],
  'Volume Types': ['pod', 'volumeTypes'],
  'Privileged Containers': ['containers', 'privileged'],
  'Host Ports': ['containers', 'hostPorts'],
  '/proc Mount Type': ['containers', 'procMount'],
  'Privilege Escalation': ['containers', 'privilegeEscalation'],
  Capabilities: ['containers', 'capabilities', 'dropCapabilities', 'addCapabilities'],
  HostProcess: ['both', 'hostProcess'],
  SELinux: ['both', 'seLinux'],
  AppArmor: ['both', 'appArmor'],
  Seccomp: ['both', 'seccomp', 'seccompRequired'],
  'Running as Non-root': ['both', 'runAsNonRoot'],
  'Running as Non-root user': ['both', 'runAsUser'],
};

/** The argument of `podSecurityStandard`. */
export function podSecurityOptions(podSecurity: JsonObject): TypeScriptCode {
  requireKnownKeys(podSecurity, '`podSecurity`', 'level version exclude');
  const [level = '', version = 'latest'] = [textAt(podSecurity, 'level'), textAt(podSecurity, 'version')];
  if (!['privileged', 'baseline', 'restricted'].includes(level))
    throw malformed(`\`${level}\` is no level of Pod Security`);
  const minor = Math.min(Number(/^v1\.(\d+)$/.exec(version)?.[1] ?? (version === 'latest' ? LATEST : NaN)), LATEST);
  // The standards of 1.29 and 1.30 are the same.
  if (!(minor >= 29))
    throw new Untranslatable(
      `vapc has the Pod Security Standards from v1.29 on, and it asks for ${version}`,
      'raise its `version`',
    );
  const without: string[] = [];
  const exempt: [string, TypeScriptCode][] = [];
  const exclusions = objectsAt(podSecurity, 'exclude');
  for (const control of new Set(exclusions.map((one) => textAt(one, 'controlName') ?? ''))) {
    if (!Object.hasOwn(CONTROLS, control)) throw malformed(`\`${control}\` is no control of Pod Security`);
    const [of, ...rules] = CONTROLS[control]!;
    const own = exclusions.filter((one) => one['controlName'] === control);
    for (const one of own) requireKnownKeys(one, 'the `exclude` of `podSecurity`', 'controlName images');
    const images = own.flatMap((one) => textsAt(one, 'images'));
    const [coversPod, coversContainers] = [
      own.some((one) => textsAt(one, 'images').length === 0),
      images.includes('*'),
    ];
    if ((of === 'containers' || coversPod) && (of === 'pod' || coversContainers)) without.push(...rules);
    else if (of === 'containers' && images.length > 0) {
      const fits = or(...images.map((image) => matchesWildcard(computedText(word('image')), textTerm(image))));
      exempt.push(
        ...rules.map((rule): [string, TypeScriptCode] => [rule, word('(image) => ', formulaCode(fits).layout)]),
      );
    } else throw new Untranslatable(`it excludes only a part of the control ${control}`);
  }
  return record([
    // Kyverno applies every check at any level but baseline.
    ['level', data(level === 'baseline' ? level : 'restricted')],
    ['version', data(`1.${Math.max(minor, 30)}`)],
    // Kyverno runs a check even for versions that came before it.
    ...(minor < 34 ? [['also', data(['probeHosts'])] as const] : []),
    ...(without.length > 0 ? [['without', data(without)] as const] : []),
    ...(exempt.length > 0 ? [['exemptImages', record(exempt)] as const] : []),
  ]);
}
