/** The small changes that are made to what a policy or a binding matches, one at a time. */
import type { LabelSelector, MatchResources, ResourceRule } from '#k8s/api';

export interface MatchChange {
  readonly match: MatchResources;
  readonly description: string;
}

const LISTS = {
  operations: 'operation',
  resources: 'resource',
  apiGroups: 'group',
  apiVersions: 'version',
  resourceNames: 'name',
} as const;

export function matchChangesOf(match: MatchResources): MatchChange[] {
  const rules = (['resourceRules', 'excludeResourceRules'] as const).flatMap((key) => {
    const all = match[key] ?? [];
    const verb = key === 'resourceRules' ? 'matches' : 'excludes';
    return all.flatMap((rule, index) => {
      const subject = rule.resources.join(', ');
      const changes = ruleChanges(rule).map(({ changed, what }) => ({
        list: all.with(index, changed),
        description: `${verb} ${subject} ${what}`,
      }));
      // With no rule left, a binding would match everything and a policy would be refused.
      const canGo = rule.resources.length === 1 && (all.length > 1 || key === 'excludeResourceRules');
      if (canGo) changes.push({ list: all.toSpliced(index, 1), description: `no longer ${verb} ${subject}` });
      return changes.map(({ list, description }) => ({ match: { ...match, [key]: list }, description }));
    });
  });
  const selectors = (['namespaceSelector', 'objectSelector'] as const).flatMap((key) =>
    selectorChanges(match[key] ?? {}).map(({ changed, what }) => ({
      match: { ...match, [key]: changed },
      description: `has its \`${key}\` ${what}`,
    })),
  );
  return [...rules, ...selectors];
}

function ruleChanges(rule: ResourceRule): { changed: ResourceRule; what: string }[] {
  const narrowed = Object.entries(LISTS).flatMap(([key, noun]) => {
    const values: readonly string[] = rule[key as keyof typeof LISTS] ?? [];
    if (values.length < 2) return [];
    const isIdle = (value: string): boolean =>
      key === 'operations' && value !== 'UPDATE' && rule.resources.every(isOnlyUpdated);
    return values.flatMap((value, index) =>
      isIdle(value)
        ? []
        : {
            changed: { ...rule, [key]: values.toSpliced(index, 1) },
            what: `without the ${noun} '${value}'`,
          },
    );
  });
  return rule.resourceNames?.length
    ? [...narrowed, { changed: { ...rule, resourceNames: [] }, what: 'of any name' }]
    : narrowed;
}

export function isOnlyUpdated(resource: string): boolean {
  return /\/(status|scale)$/.test(resource);
}

function selectorChanges(selector: LabelSelector): { changed: LabelSelector; what: string }[] {
  const { matchLabels = {}, matchExpressions = [] } = selector;
  const labels = Object.entries(matchLabels);
  return [
    ...labels.map(([key], index) => ({
      changed: { ...selector, matchLabels: Object.fromEntries(labels.toSpliced(index, 1)) },
      what: `without the label '${key}'`,
    })),
    ...matchExpressions.flatMap((requirement, index) => {
      const { key, values = [] } = requirement;
      const fewer = (values.length < 2 ? [] : values).map((value, at) => ({
        changed: {
          ...selector,
          matchExpressions: matchExpressions.with(index, { ...requirement, values: values.toSpliced(at, 1) }),
        },
        what: `without the value '${value}' of '${key}'`,
      }));
      return [
        {
          changed: { ...selector, matchExpressions: matchExpressions.toSpliced(index, 1) },
          what: `without the label '${key}'`,
        },
        ...fewer,
      ];
    }),
  ];
}
