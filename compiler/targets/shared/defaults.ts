/** Adds the config's `defaults` to a definition. They only ever narrow what it matches, and replace nothing of its own. */
import type { Problem, Span } from '#base';
import { isResource, usualOperationsOf, type LabelSelector, type Target } from '#k8s/api';
import { describeSelector, selectorOf, selects, type Selector } from '#k8s/admission';
import type { DefaultsToSkip, Matching, PolicyBase, PolicyDefaults } from '#authoring';

/** The config's `defaults`, with what the compiler needs to know of where they came from. */
export interface ProjectDefaults extends PolicyDefaults {
  /** Where the config names each condition. */
  readonly spans: Readonly<Record<string, Span | undefined>>;
  /** The text of the config and of each project file that it imports, by path. */
  readonly sources: ReadonlyMap<string, string>;
}

/** What a definition has got from the defaults. */
export interface AppliedDefaults {
  /** Where the config names each condition, by its name in the policy: `defaults.NAME`. */
  readonly conditions: Readonly<Record<string, Span | undefined>>;
  /** The requirements that were added to the end of each selector's `matchExpressions`. */
  readonly namespaceSelector: Selector;
  readonly objectSelector: Selector;
}

/** The defaults that are not conditions. */
export const DEFAULT_SETTINGS = ['exemptNamespaces', 'namespaceSelector', 'objectSelector'];

const SELECTORS = ['namespaceSelector', 'objectSelector'] as const;
const NAMESPACE_NAME = 'kubernetes.io/metadata.name';
/** Admission sees another object than the parent for these, such as a Scale, which has none of the parent's labels. */
const UNLABELLED_SUBRESOURCES = ['scale', 'eviction', 'binding', 'token'];

const NONE: AppliedDefaults = { conditions: {}, namespaceSelector: [], objectSelector: [] };

export function appliedDefaultsOf(definition: PolicyBase): AppliedDefaults {
  return (definition as { appliedDefaults?: AppliedDefaults }).appliedDefaults ?? NONE;
}

export function isDefaultCondition(definition: PolicyBase, name: string): boolean {
  return Object.hasOwn(appliedDefaultsOf(definition).conditions, name);
}

export function withDefaults<D extends PolicyBase>(definition: D, defaults: ProjectDefaults | undefined): D {
  if (!defaults) return definition;
  const { skip = {} } = defaults;
  const skipped = [definition.skipDefaults, Object.hasOwn(skip, definition.name) ? skip[definition.name] : undefined];
  const gets = (name: string): boolean => !skipped.some((names) => isAmong(name, names));

  const own: unknown[] = Object.values(definition.when ?? {});
  const conditions = Object.entries(defaults.when ?? {}).filter(([name, fn]) => gets(name) && !own.includes(fn));
  const exempt = gets('exemptNamespaces') ? (defaults.exemptNamespaces ?? []) : [];
  const forNamespaces: Selector = [
    ...(gets('namespaceSelector') ? selectorOf(defaults.namespaceSelector) : []),
    ...(exempt.length > 0 ? [{ key: NAMESPACE_NAME, operator: 'NotIn' as const, values: exempt }] : []),
  ];
  const applied: AppliedDefaults = {
    conditions: Object.fromEntries(conditions.map(([name]) => [`defaults.${name}`, defaults.spans[name]])),
    // The server would test a Namespace's own labels, so a policy that guards those labels would never see them missing.
    namespaceSelector: definition.resources.every(isClusterScoped) ? [] : forNamespaces,
    objectSelector: gets('objectSelector') ? selectorOf(defaults.objectSelector) : [],
  };
  return {
    ...definition,
    when: { ...definition.when, ...Object.fromEntries(conditions.map(([name, fn]) => [`defaults.${name}`, fn])) },
    namespaceSelector: narrowed(definition.namespaceSelector, applied.namespaceSelector),
    objectSelector: narrowed(definition.objectSelector, applied.objectSelector),
    appliedDefaults: applied,
  };
}

function isAmong(name: string, names: DefaultsToSkip | undefined): boolean {
  return names === true || (names?.includes(name) ?? false);
}

function isClusterScoped(target: Target): boolean {
  const isNamespaces = !isResource(target) && target.resources.every((name) => /^namespaces(\/|$)/.test(name));
  return target.scope === 'Cluster' || isNamespaces;
}

function narrowed(own: LabelSelector | undefined, added: Selector): LabelSelector | undefined {
  return added.length === 0 ? own : { ...own, matchExpressions: [...(own?.matchExpressions ?? []), ...added] };
}

/** A selector without the requirements that the defaults added to it. */
export function ownSelectorOf(definition: PolicyBase, key: (typeof SELECTORS)[number]): Selector {
  const all = selectorOf(definition[key]);
  return all.slice(0, all.length - appliedDefaultsOf(definition)[key].length);
}

export interface DefaultsConflict extends Pick<Problem, 'message' | 'help'> {
  /** The key in the definition that it is about. */
  readonly property: string;
}

/** Where the defaults would switch off something that a definition asks for by name. */
export function conflictsWithDefaults(definition: PolicyBase): DefaultsConflict[] {
  const own = SELECTORS.flatMap((key) => selectorConflicts(definition, key, ownSelectorOf(definition, key)));
  const ofBindings = (definition.bindings ?? []).flatMap((binding) => bindingConflicts(definition, binding));
  return [...own, ...ofBindings, ...unlabelledConflicts(definition)];
}

export function bindingConflicts(definition: PolicyBase, binding: Matching): DefaultsConflict[] {
  return SELECTORS.flatMap((key) => selectorConflicts(definition, key, selectorOf(binding[key])));
}

function selectorConflicts(definition: PolicyBase, key: (typeof SELECTORS)[number], own: Selector): DefaultsConflict[] {
  return appliedDefaultsOf(definition)[key].flatMap((added) =>
    own.flatMap((asked) => {
      const lost = asked.key === added.key ? lostPart(asked, added) : undefined;
      if (!lost) return [];
      const isExemption = added.key === NAMESPACE_NAME && added.operator === 'NotIn';
      return {
        property: key,
        message: `${definition.name} selects \`${describeSelector([lost])}\`, which the config's \`defaults\` leave out`,
        help: howToSkip(isExemption ? 'exemptNamespaces' : key),
      };
    }),
  );
}

type Requirement = Selector[number];

/** Of two requirements on one label: the values that `asked` names and `added` refuses, or all of it if nothing meets both. */
function lostPart(asked: Requirement, added: Requirement): Requirement | undefined {
  const labelled = (value: string): Record<string, string> => ({ [asked.key]: value });
  const { values = [] } = asked;
  if (asked.operator === 'In') {
    const refused = values.filter((value) => !selects([added], labelled(value)));
    return refused.length > 0 ? { ...asked, values: refused } : undefined;
  }
  const candidates = [{}, ...[...(added.values ?? []), 'any other value'].map(labelled)];
  return candidates.some((labels) => selects([asked, added], labels)) ? undefined : asked;
}

/** The server matches no object selector at all on CONNECT, whose options have no metadata. */
function unlabelledConflicts(definition: PolicyBase): DefaultsConflict[] {
  const { objectSelector } = appliedDefaultsOf(definition);
  if (objectSelector.length === 0) return [];
  const isUnlabelled = (target: Target): boolean =>
    isResource(target) && UNLABELLED_SUBRESOURCES.includes(target.subresource ?? '') && !selects(objectSelector, {});
  const lost = definition.resources.find(
    (target) => isUnlabelled(target) || usualOperationsOf(target).includes('CONNECT'),
  );
  const what =
    lost && isResource(lost)
      ? `${lost.plural}/${lost.subresource}`
      : definition.operations.includes('CONNECT') && 'CONNECT';
  if (!what) return [];
  const message = `${definition.name} would never see ${what}: the config's default \`objectSelector\` finds no labels in such a request`;
  return [{ property: 'resources', message, help: howToSkip('objectSelector') }];
}

function howToSkip(setting: string): string {
  return `give the policy \`skipDefaults: ['${setting}']\`, or name it under \`defaults.skip\` in the config`;
}
