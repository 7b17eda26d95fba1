/** A constraint's `match`, as resource rules, selectors and match conditions. */
import { valueAt, type Document } from '#base';
import type { MatchResources, ResourceRule } from '#k8s/api';
import type { Catalogue } from '#k8s/schema';
import { quoteString } from '#cel';
import { itemsAt, mapAt, stringAt, stringsAt, type CelCondition } from '../cel-forms/cel-policy.js';
import { Untranslatable, type ImportContext } from '../format.js';
import { identityOf } from '../translations.js';

/** The subresources that Gatekeeper's webhook gets on a create or update, unless its installation says otherwise. */
const SUBRESOURCES = [
  ...['ephemeralcontainers', 'resize', 'eviction', 'binding'].map((name) => `pods/${name}`),
  ...['deployments', 'replicasets', 'statefulsets', 'replicationcontrollers'].map((plural) => `${plural}/scale`),
  'services/status',
];

const KNOWN_FIELDS = 'kinds scope namespaces excludedNamespaces labelSelector namespaceSelector name source'.split(' ');

type Operations = ResourceRule['operations'];
type RuleWithoutOperations = Omit<ResourceRule, 'operations'>;

/** An entry of `kinds`. An absent list stands for all. */
interface KindFilter {
  readonly groups?: readonly string[];
  readonly kinds?: readonly string[];
}

/** `used` are the Config objects whose excluded namespaces went into the conditions. */
export function constraintMatch(
  constraint: Document,
  templateOperations: readonly string[],
  { documents, known }: ImportContext,
): { match: MatchResources; conditions: CelCondition[]; used: Document[] } {
  const at = ['spec', 'match'];
  refuseUnknownMatch(constraint);
  const listed = (entry: Document, key: string): string[] | undefined => {
    const list = stringsAt(entry, key);
    return list.length === 0 || list.includes('*') ? undefined : list;
  };
  const entries = itemsAt(constraint, ...at, 'kinds');
  const filters: KindFilter[] = entries.map((one) => ({
    groups: listed(one, 'apiGroups'),
    kinds: listed(one, 'kinds'),
  }));
  const found = (filters.length > 0 ? filters : [{}]).map((filter) => rulesFor(filter, known.catalogue));
  const scope = (['Cluster', 'Namespaced'] as const).find((one) => one === stringAt(constraint, ...at, 'scope'));
  const operations = (templateOperations.length > 0 ? templateOperations : ['CREATE', 'UPDATE']) as Operations;

  const configs = documents.filter((one) => valueAt(one.value, ['apiVersion']) === 'config.gatekeeper.sh/v1alpha1');
  const exempt = configs.flatMap((config) =>
    itemsAt(config, 'spec', 'match')
      .filter((entry) => stringsAt(entry, 'processes').some((process) => process === '*' || process === 'webhook'))
      .flatMap((entry) => stringsAt(entry, 'excludedNamespaces')),
  );
  const included = stringsAt(constraint, ...at, 'namespaces');
  const excluded = [...stringsAt(constraint, ...at, 'excludedNamespaces'), ...exempt];
  const name = stringAt(constraint, ...at, 'name');
  // A cluster-scoped object passes both tests of the namespace, and a Namespace is tested by its own name.
  const namespace = "request.?namespace.orValue('')";
  const texts = {
    ofKind: found.every(({ isExact }) => isExact) ? undefined : filters.map(kindTest).join(' || '),
    inNamespaces: included.length === 0 ? undefined : `${namespace} == '' || ${globsTest(namespace, included)}`,
    notExcluded: excluded.length === 0 ? undefined : `${namespace} == '' || !(${globsTest(namespace, excluded)})`,
    named: name && nameTest(name),
  };
  return {
    match: {
      resourceRules: found.flatMap(({ rules }) => rules).map((rule) => ({ ...rule, operations, scope })),
      namespaceSelector: mapAt(constraint, ...at, 'namespaceSelector'),
      objectSelector: mapAt(constraint, ...at, 'labelSelector'),
    },
    conditions: Object.entries(texts).flatMap(([key, text]) =>
      text ? { name: key, text, span: () => constraint.span(at) } : [],
    ),
    used: configs.filter((config) => identityOf(config).kind === 'Config'),
  };
}

function refuseUnknownMatch(constraint: Document): void {
  const at = ['spec', 'match'];
  const unknown = Object.keys(mapAt(constraint, ...at) ?? {}).find((key) => !KNOWN_FIELDS.includes(key));
  if (unknown !== undefined)
    throw new Untranslatable(`vapc does not know \`match.${unknown}\``, undefined, constraint.span([...at, unknown]));
  if (stringAt(constraint, ...at, 'source') === 'Generated') {
    const reason = 'it tests only the objects that Gatekeeper expands from workloads';
    throw new Untranslatable(reason, 'keep it in Gatekeeper', constraint.span([...at, 'source']));
  }
}

/** Without `isExact` the rules match more, since a kind's resource is not known, and a condition has to test the kind. */
function rulesFor(
  { groups, kinds }: KindFilter,
  catalogue: Catalogue,
): { rules: RuleWithoutOperations[]; isExact: boolean } {
  const served = catalogue.resources.flatMap(({ group, plural, subresource, kind, objectApiVersion }) => {
    const resource = subresource === undefined ? plural : `${plural}/${subresource}`;
    const kindGroup = objectApiVersion === undefined ? group : (objectApiVersion.split('/').at(-2) ?? '');
    const isSent = subresource === undefined || SUBRESOURCES.includes(resource);
    const isWanted = (groups?.includes(kindGroup) ?? true) && (kinds?.includes(kind) ?? true);
    return isSent && isWanted ? { group, resource, kind, subresource } : [];
  });
  const rulesOf = (some: typeof served): RuleWithoutOperations[] =>
    [...new Map(some.map((one) => [`${one.group} ${one.resource}`, one])).values()].map(({ group, resource }) => ({
      apiGroups: [group],
      apiVersions: ['*'],
      resources: [resource],
    }));
  const isBuiltIn = (group: string): boolean =>
    group === 'extensions' || catalogue.resources.some((one) => one.group === group && !one.schema);
  const isKnown = (group: string, kind: string): boolean =>
    isBuiltIn(group) || served.some((one) => one.group === group && one.kind === kind);
  if (served.length > 0 && groups?.every((group) => kinds?.every((kind) => isKnown(group, kind))))
    return { rules: rulesOf(served), isExact: true };
  const wide = { apiGroups: groups ?? ['*'], apiVersions: ['*'], resources: ['*'] };
  return { rules: [wide, ...rulesOf(served.filter(({ subresource }) => subresource))], isExact: kinds === undefined };
}

const oneOf = (subject: string, values: readonly string[]): string =>
  values.length === 1
    ? `${subject} == ${quoteString(values[0]!)}`
    : `${subject} in [${values.map((value) => quoteString(value)).join(', ')}]`;

function kindTest({ groups, kinds }: KindFilter): string {
  const tests = [groups && oneOf('request.kind.group', groups), kinds && oneOf('request.kind.kind', kinds)];
  return tests.filter(Boolean).join(' && ') || 'true';
}

/** Gatekeeper's globs have a `*` only at their ends. */
function globsTest(subject: string, globs: readonly string[]): string {
  const exact = globs.filter((glob) => !/^\*|\*$/.test(glob));
  const loose = globs
    .filter((glob) => !exact.includes(glob))
    .map((glob) => {
      const method = !glob.startsWith('*') ? 'startsWith' : glob.endsWith('*') ? 'contains' : 'endsWith';
      return `${subject}.${method}(${quoteString(glob.replace(/^\*|\*$/g, ''))})`;
    });
  return [...(exact.length > 0 ? [oneOf(subject, exact)] : []), ...loose].join(' || ');
}

/** A glob that ends in `*` also matches an object's `generateName`. */
function nameTest(glob: string): string {
  const subjects = ["request.?name.orValue('')"];
  if (glob.endsWith('*')) subjects.push("(object != null ? object : oldObject).?metadata.?generateName.orValue('')");
  return subjects.map((subject) => globsTest(subject, [glob])).join(' || ');
}
