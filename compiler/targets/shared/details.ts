/** The description, severity and link of a policy and its rules. They go into annotations, so YAML and clusters have them too. */
import { suggestName } from '#base';
import type { AnyPolicyManifest } from '#k8s/api';
import type { Details, Labelled, PolicySeverity } from '#authoring';

export const DETAIL_KEYS = ['description', 'severity', 'link'] as const;

/** From least to most grave. */
export const POLICY_SEVERITIES = ['info', 'low', 'medium', 'high', 'critical'] as const satisfies PolicySeverity[];

const PREFIX = 'vapc/';

/** On a policy that was emitted for a rule with `actions` of its own: the name of the policy that the rule is written in. */
export const PART_OF_ANNOTATION = `${PREFIX}part-of`;

/** All annotations together may have 256 KiB, and `kubectl apply` adds one that holds the whole manifest again. */
export const MOST_DETAIL_BYTES = 64 * 1024;

/** Of a rule, or of a mutation's step. */
export interface RuleDetails extends Details {
  /** Absent if the manifest does not record it. */
  readonly name?: string;
}

export interface PolicyDetails extends Details {
  /** The policy as it was written, if this manifest holds only one of its rules. */
  readonly partOf?: string;
  /** One for each of the manifest's validations or mutations. A rule with no severity or link has the policy's. */
  readonly rules: readonly RuleDetails[];
}

/** Anyone who may edit a policy may have edited its annotations, so what is not valid is left out. */
export function detailsOf({ kind, metadata, spec }: AnyPolicyManifest): PolicyDetails {
  const annotation = (key: string): string | undefined => metadata.annotations?.[PREFIX + key];
  const own = validDetails(Object.fromEntries(DETAIL_KEYS.map((key) => [key, annotation(key)])));
  const inherited = validDetails({ severity: own.severity, link: own.link });
  const [list, field] = kind === 'MutatingAdmissionPolicy' ? ['steps', 'mutations'] : ['rules', 'validations'];
  const count = (Reflect.get(spec, field) as unknown[] | undefined)?.length ?? 0;
  const listed = readList(annotation(list), count);
  const rules = Array.from({ length: count }, (_, i) => ({ ...inherited, ...listed[i] }));
  const partOf = metadata.annotations?.[PART_OF_ANNOTATION];
  return { ...own, ...(typeof partOf === 'string' && { partOf }), rules };
}

/** Empty unless the list has an entry for each rule, since entries are told apart only by their order. */
function readList(text: string | undefined, count: number): RuleDetails[] {
  try {
    const entries = JSON.parse(text ?? '[]') as { name: string }[];
    if (entries.length !== count || !entries.every(({ name }) => typeof name === 'string')) return [];
    return entries.map((entry) => ({ name: entry.name, ...validDetails(entry) }));
  } catch {
    return [];
  }
}

function validDetails(owner: object): Details {
  const entries = DETAIL_KEYS.map((key) => [key, Reflect.get(owner, key) as unknown] as const);
  return Object.fromEntries(entries.filter(([key, value]) => value !== undefined && !problemWithDetail(key, value)));
}

/**
 * Nothing where no details are given, except that a policy which is emitted for one rule always names it.
 * @param parts The rules or steps by name, in the manifest's order.
 */
export function detailAnnotations(
  policy: Details & Labelled,
  list: 'rules' | 'steps',
  parts: Readonly<Record<string, object>>,
): Record<string, string> {
  const own = Object.entries(validDetails(policy)).map(([key, value]) => [PREFIX + key, value as string] as const);
  const entries = Object.entries(parts).map(([name, part]) => ({ name, ...validDetails(part) }));
  const isForOneRule = policy.annotations?.[PART_OF_ANNOTATION] !== undefined;
  if (!isForOneRule && own.length === 0 && entries.every((entry) => Object.keys(entry).length === 1)) return {};
  // A line for each rule keeps a pull request's diff small.
  const lines = entries.map((entry) => JSON.stringify(entry));
  return { ...Object.fromEntries(own), [PREFIX + list]: `[\n  ${lines.join(',\n  ')}\n]` };
}

/** Why a value cannot be a description, a severity or a link. */
export function problemWithDetail(key: keyof Details, value: unknown): { message: string; help?: string } | undefined {
  if (key === 'severity') {
    if (POLICY_SEVERITIES.some((severity) => severity === value)) return undefined;
    const message = `\`severity\` is one of ${POLICY_SEVERITIES.join(', ')}`;
    return { message, help: typeof value === 'string' ? suggestName(value, POLICY_SEVERITIES) : undefined };
  }
  if (key === 'description')
    return typeof value === 'string' && value.trim() !== ''
      ? undefined
      : { message: '`description` has to be some text' };
  // Reports show it as a link, so it must not be `javascript:` or the like.
  const isUrl = typeof value === 'string' && /^https?:\/\/[^\s\p{C}]+$/iu.test(value) && URL.canParse(value);
  return isUrl ? undefined : { message: '`link` has to be a URL that starts with https:// or http://, with no spaces' };
}
