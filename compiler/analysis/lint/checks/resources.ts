/** Resource rules that name something which is not there, or which admission never sees. */
import { editDistance, nearestName } from '#base';
import {
  apiVersionOf,
  isAtLeast,
  STATIC_POLICIES_SINCE,
  STATIC_SUFFIX,
  type KubernetesVersion,
  type ResourceRule,
} from '#k8s/api';
import { builtinData, type ServedResource } from '#k8s/schema';
import { isExempt, resourceOf, splitApiVersion } from '#k8s/admission';
import type { LintFinding } from '../finding.js';
import { covers, resourceName } from '../request-kinds.js';
import type { LintedPolicy } from '../linted-policy.js';

type Wording = Omit<LintFinding, 'span'>;

export function checkResources(linted: LintedPolicy): LintFinding[] {
  const inRules = linted.matches.flatMap(({ owner, path, match }) =>
    (['resourceRules', 'excludeResourceRules'] as const).flatMap((list) =>
      (match?.[list] ?? []).flatMap((rule, index) =>
        rule.resources.flatMap((pattern, at) => {
          const wording = problemWith(pattern, rule, linted, list === 'resourceRules');
          return wording ? { ...wording, span: owner.span([...path, list, index, 'resources', at]) } : [];
        }),
      ),
    ),
  );
  return [...inRules, ...checkParamKind(linted)];
}

function isBuiltinGroup(group: string): boolean {
  return builtinData().resources.some((served) => served.group === group);
}

/** A CRD's group has a dot, and neither it nor a plural has capitals or slashes. */
function canBeCustom(group: string): boolean {
  return group === '*' || (/^[a-z0-9-]+(\.[a-z0-9-]+)+$/.test(group) && !isBuiltinGroup(group));
}

function unknown(message: string, help: string, isCertain: boolean): Wording {
  return { id: 'unknown-resource', severity: isCertain ? 'error' : 'warning', message, help };
}

function problemWith(
  pattern: string,
  rule: ResourceRule,
  { resources: all, kubernetes, isStatic }: LintedPolicy,
  isMatched: boolean,
): Wording | undefined {
  const [plural = '', subresource] = pattern.split('/');
  const lists = (items: readonly string[], item: string): boolean => items.includes('*') || items.includes(item);
  const inGroups = all.filter(({ group }) => lists(rule.apiGroups, group));
  const named = inGroups.filter((served) => plural === '*' || served.plural === plural);
  if (named.length === 0) return unknownPlural(plural, rule, inGroups, all);
  // Another group's resource of the same name may be meant, and nothing is known of that.
  if (
    plural === '*' ||
    rule.apiGroups.some((group) => group !== '*' && canBeCustom(group) && !named.some((one) => one.group === group))
  ) {
    return undefined;
  }

  const inVersions = named.filter(({ version }) => lists(rule.apiVersions, version));
  if (inVersions.length === 0) {
    const served = [...new Set(named.map(({ version }) => version))];
    const message = `\`${plural}\` is not served as ${rule.apiVersions.join(' or ')}`;
    return unknown(
      message,
      `use ${served.join(' or ')}`,
      isBuiltinGroup(named[0]!.group) && !mayBeGated(rule.apiVersions),
    );
  }
  if (inVersions.every((served) => isRemoved(served, kubernetes))) {
    const current = [
      ...new Set(named.filter((served) => !isRemoved(served, kubernetes)).map(({ version }) => version)),
    ];
    const message = `Kubernetes ${kubernetes} no longer serves \`${plural}\` as ${rule.apiVersions.join(' or ')}`;
    return unknown(message, `add ${current.join(' or ') || 'what replaces it'}`, false);
  }
  const meant = inVersions.filter((served) => subresource === '*' || served.subresource === subresource);
  if (meant.length === 0) {
    if (!isBuiltinGroup(named[0]!.group) && named[0]!.schema === undefined) return undefined;
    const choices = [...new Set(inVersions.map(resourceName))];
    const near = nearestName(pattern, choices);
    return unknown(
      `\`${plural}\` has no subresource \`${subresource}\``,
      near ? `did you mean \`${near}\`?` : `use one of: ${choices.join(', ')}`,
      true,
    );
  }
  return isMatched ? neverMatched(pattern, rule, meant, isStatic) : undefined;
}

function isRemoved({ until }: ServedResource, kubernetes: KubernetesVersion): boolean {
  return until !== undefined && !isAtLeast(until, kubernetes);
}

function unknownPlural(
  plural: string,
  rule: ResourceRule,
  inGroups: readonly ServedResource[],
  all: readonly ServedResource[],
): Wording | undefined {
  const groups = rule.apiGroups.map((group) => `\`${group === '' ? '""' : group}\``).join(' or ');
  const byKind = inGroups.find(({ kind, subresource }) => kind.toLowerCase() === plural.toLowerCase() && !subresource);
  const near =
    byKind?.plural ??
    nearestName(
      plural,
      inGroups.map((served) => served.plural),
    );
  const elsewhere = all.find((served) => served.plural === plural);
  if (rule.apiGroups.some(canBeCustom) && /^(\*|[a-z0-9-]+)$/.test(plural) && byKind === undefined) {
    // It may be a CRD that was not given, so only a very near miss counts.
    const isMisspeltGroup = (group: string): boolean =>
      group.endsWith('.k8s.io') || editDistance(group, elsewhere!.group) <= 1;
    const isMisspelt = near !== undefined && editDistance(plural, near) <= 1 && !rule.apiGroups.includes('*');
    if (!isMisspelt && !(elsewhere && rule.apiGroups.some(isMisspeltGroup))) return undefined;
  }
  const help = elsewhere
    ? `\`${plural}\` is in the group \`${elsewhere.group || '""'}\``
    : near
      ? `did you mean \`${near}\`?`
      : 'write the whole plural in lower case, as `kubectl api-resources` lists it';
  const message =
    plural === '*' ? `there is no API group ${groups}` : `there is no resource \`${plural}\` in ${groups}`;
  const isCertain =
    !rule.apiGroups.some(canBeCustom) &&
    (elsewhere !== undefined || near !== undefined || !mayBeGated(rule.apiVersions));
  return unknown(
    message,
    plural === '*' ? 'the core group is `""`, and a group has no version in it' : help,
    isCertain,
  );
}

/** The catalogue has only what a server serves by default, and a feature gate can add an alpha or beta version. */
function mayBeGated(versions: readonly string[]): boolean {
  return versions.some((version) => /alpha|beta|\*/.test(version));
}

function neverMatched(
  pattern: string,
  rule: ResourceRule,
  meant: readonly ServedResource[],
  isStatic: boolean,
): Wording | undefined {
  const never = (why: string, help: string): Wording => ({
    id: 'never-matches',
    severity: 'warning',
    message: `this never matches \`${pattern}\`: ${why}`,
    help,
  });
  const operations = [...new Set(meant.flatMap((served) => served.operations))];
  if (meant.every((served) => isExempt(resourceOf(served), true)))
    return never('the server lets no policy see it', 'guard it with RBAC');
  if (meant.every((served) => isExempt(resourceOf(served), isStatic))) {
    const help = `guard it with RBAC, or from Kubernetes ${STATIC_POLICIES_SINCE} with a policy whose name ends in \`${STATIC_SUFFIX}\``;
    return never('the server lets no policy see it, except one that it reads from a file', help);
  }
  if (operations.length === 0) return never('admission sees no reads', 'guard it with RBAC');
  if (meant.some((served) => served.operations.some((operation) => covers(rule, served, operation)))) return undefined;
  return operations.some((operation) => rule.operations.includes(operation) || rule.operations.includes('*'))
    ? never(`its scope is not ${rule.scope}`, 'remove `scope`')
    : never(`admission sees it only on ${operations.join(', ')}`, `add ${operations.join(' or ')} to \`operations\``);
}

function checkParamKind({ manifest, params, policy, resources }: LintedPolicy): LintFinding[] {
  const { paramKind } = manifest.spec;
  if (!paramKind || params.served) return [];
  const { group, version } = splitApiVersion(paramKind.apiVersion);
  if (canBeCustom(group)) return [];
  const near = nearestName(
    paramKind.kind,
    resources.map(({ kind }) => kind),
  );
  const meant = resources.find(({ kind }) => kind === near);
  const help = meant
    ? `did you mean ${meant.kind} of \`${apiVersionOf(meant)}\`?`
    : 'name a built-in kind, or that of a CRD';
  const message = `there is no kind ${paramKind.kind} in \`${paramKind.apiVersion}\`, so the policy cannot run`;
  return [{ ...unknown(message, help, !mayBeGated([version])), span: policy.span(['spec', 'paramKind']) }];
}
