/** A `kyverno-test.yaml`: some objects, and a list of results, each for one rule of one policy. */
import { basename, resolve, sep } from 'node:path';
import { isJsonObject, ownValue, subdocument, valueAt, type Document, type Json, type JsonObject } from '#base';
import { itemsAt, malformed, mapAt, stringAt, stringsAt } from '../cel-forms/cel-policy.js';
import type { OriginalPolicy } from '../format.js';
import { kyvernoKindOf } from '../kyverno/other-kinds.js';
import { identityOf } from '../translations.js';
import {
  documentsBeside,
  pathFrom,
  testLeftOut,
  type OriginalCase,
  type RuleResult,
  type TestContext,
  type TestFormat,
} from './original-case.js';

export const KYVERNO_TEST_FILE = /^kyverno-test\.ya?ml$/;

/** `warn` is a failure of a policy that is not scored. An error refuses a request too. */
const VERDICTS = new Map<string, RuleResult['verdict']>([
  ['pass', 'pass'],
  ['skip', 'skip'],
  ['fail', 'fail'],
  ['warn', 'fail'],
  ['error', 'fail'],
]);

/** Kyverno cuts the name of a generated rule to this length. */
const LONGEST_RULE_NAME = 63;

export const kyvernoTests: TestFormat = {
  // Older tests have no `kind`.
  isTest: ({ value, file }) =>
    kyvernoKindOf(value) === 'Test' ||
    (KYVERNO_TEST_FILE.test(basename(file)) && ownValue(value, 'results') !== undefined),
  casesOf(test, context) {
    const paths = stringsAt(test, 'policies').map((path) => pathFrom(test, path));
    const originals = context.originals.filter(
      ({ file, imported }) =>
        imported.length > 0 && paths.some((path) => `${resolve(file)}${sep}`.startsWith(path + sep)),
    );
    if (originals.length === 0) return [];
    if (itemsAt(test, 'checks').length > 0)
      context.warn(testLeftOut('`checks`', 'only `results` become fixtures', test.span(['checks'])));
    const resources = documentsBeside(test, stringsAt(test, 'resources'));
    const setting = settingOf(test, context);
    return originals.flatMap((original) =>
      [...resultsByResource(test, original, resources, context)].map(([resource, { results, entry }]): OriginalCase => {
        const { kind, name, namespace } = identityOf(resource);
        return {
          original,
          name: `${kind} ${namespace ? `${namespace}/` : ''}${name}`,
          fixtureFile: 'kyverno.yaml',
          results,
          span: () => entry.span(),
          ...requestOf(resource, original, setting),
        };
      }),
    );
  },
};

/** `entry` is the first of the test's results that names the resource. */
function resultsByResource(
  test: Document,
  original: OriginalPolicy,
  resources: readonly Document[],
  { warn }: TestContext,
): Map<Document, { results: RuleResult[]; entry: Document }> {
  const found = new Map<Document, { results: RuleResult[]; entry: Document }>();
  for (const entry of itemsAt(test, 'results')) {
    if (stringAt(entry, 'policy')?.split('/').at(-1) !== original.name) continue;
    const written = /^(Cluster)?Policy$/.test(original.kind) ? stringAt(entry, 'rule') : undefined;
    if (original.leftOut.some(({ rule }) => isRuleNamed(rule, written))) continue;
    const rule = original.imported.find((one) => isRuleNamed(one.rule, written))?.rule;
    if (written !== undefined && rule === undefined) {
      warn(testLeftOut('this result', `${original.name} has no rule ${written}`, entry.span(['rule'])));
      continue;
    }
    const verdict = VERDICTS.get(stringAt(entry, 'result') ?? stringAt(entry, 'status') ?? '');
    if (!verdict) throw malformed(entry, ['result'], 'pass, fail, skip, warn or error');
    const patchedFile = stringAt(entry, 'patchedResources') ?? stringAt(entry, 'patchedResource');
    const patchedObjects = documentsBeside(test, patchedFile ? [patchedFile] : []);
    for (const resource of resourcesOf(entry, resources, warn)) {
      const { kind, name, namespace = 'default' } = identityOf(resource);
      const namesakes = patchedObjects.filter((one) => identityOf(one).kind === kind && identityOf(one).name === name);
      const patched = namesakes.find((one) => (identityOf(one).namespace ?? 'default') === namespace) ?? namesakes[0];
      if (!found.has(resource)) found.set(resource, { results: [], entry });
      found.get(resource)!.results.push({ rule, verdict, patched: patched?.value as JsonObject | undefined });
    }
  }
  return found;
}

function isRuleNamed(rule: string | undefined, written: string | undefined): boolean {
  if (rule === undefined) return false;
  return [
    rule,
    ...['autogen', 'autogen-cronjob'].map((prefix) => `${prefix}-${rule}`.slice(0, LONGEST_RULE_NAME)),
  ].includes(written ?? '');
}

/** A result that names no resource is for all of its kind. */
function resourcesOf(entry: Document, resources: readonly Document[], warn: TestContext['warn']): Document[] {
  const kind = stringAt(entry, 'kind')?.split('/').at(-1);
  const ofKind = resources.filter((one) => kind === undefined || identityOf(one).kind === kind);
  const names = [
    ...stringsAt(entry, 'resources'),
    stringAt(entry, 'resource') ?? [],
    ...itemsAt(entry, 'resourceSpecs').map((one) =>
      [stringAt(one, 'namespace') ?? [], stringAt(one, 'name')].flat().join('/'),
    ),
  ].flat();
  if (names.length === 0) return ofKind;
  return names.flatMap((written) => {
    const [name, namespace = stringAt(entry, 'namespace')] = written.split('/').reverse();
    // The CLI goes by the name, even where the result has the wrong kind.
    const [named = []] = [ofKind, resources]
      .map((some) =>
        some.filter((one) => {
          const identity = identityOf(one);
          return identity.name === name && (namespace === undefined || namespace === (identity.namespace ?? 'default'));
        }),
      )
      .filter((some) => some.length > 0);
    if (named.length === 0) warn(testLeftOut(`the result for ${written}`, 'the test has no such object', entry.span()));
    return named;
  });
}

/** What a test gives beside its objects. */
interface TestSetting {
  readonly values?: Document;
  readonly user?: JsonObject;
  readonly cluster: readonly Json[];
  readonly mocks: readonly string[];
}

function settingOf(test: Document, { inputFiles }: TestContext): TestSetting {
  const fileAt = (key: string): Document | undefined => documentsBeside(test, [stringAt(test, key) ?? []].flat())[0];
  const values = mapAt(test, 'values') ? subdocument(test, ['values']) : fileAt('variables');
  const info = fileAt('userinfo');
  const labelled = (values ? itemsAt(values, 'namespaceSelector') : []).map((one) => ({
    metadata: { name: stringAt(one, 'name') ?? '', labels: mapAt(one, 'labels') ?? {} },
  }));
  const whole = (values ? itemsAt(values, 'namespaces') : []).map((one) => ({
    metadata: mapAt(one, 'metadata') ?? {},
  }));
  const others = documentsBeside(test, [...stringsAt(test, 'paramResources'), ...stringsAt(test, 'clusterResources')]);
  const hasRoles = info && itemsAt(info, 'roles').length + itemsAt(info, 'clusterRoles').length > 0;
  const unread = stringsAt(test, 'exceptions').filter((path) => !inputFiles.has(pathFrom(test, path)));
  return {
    values,
    user: info && mapAt(info, 'userInfo'),
    cluster: [
      ...[...labelled, ...whole].map((namespace) => ({ apiVersion: 'v1', kind: 'Namespace', ...namespace })),
      ...others.map(({ value }) => value).filter((value) => kyvernoKindOf(value) === undefined),
    ],
    mocks: [...(hasRoles ? ["the user's roles"] : []), ...unread.map((path) => `the exceptions in ${path}`)],
  };
}

function requestOf(
  resource: Document,
  original: OriginalPolicy,
  setting: TestSetting,
): Pick<OriginalCase, 'request' | 'mocks'> {
  const { name, namespace = 'default' } = identityOf(resource);
  const {
    'request.operation': operation = 'CREATE',
    'request.namespace': requestNamespace,
    'request.userInfo.username': username,
    ...mocked
  } = valuesFor(setting.values, original.name, name);
  const user = { ...setting.user, ...(username !== undefined && { username }) };
  const cluster = setting.cluster.filter(
    (one) =>
      ownValue(one, 'kind') !== 'Namespace' || valueAt(one, ['metadata', 'name']) === (requestNamespace ?? namespace),
  );
  return {
    request: {
      ...(Object.keys(user).length > 0 && { as: { username: 'someone', ...user } }),
      ...((operation === 'UPDATE' || operation === 'DELETE') && { operation }),
      ...(requestNamespace !== undefined && { request: { namespace: requestNamespace } }),
      object: resource.value,
      ...(cluster.length > 0 && { cluster }),
    },
    mocks: [...setting.mocks, ...Object.keys(mocked).map((key) => `the value of ${key}`)],
  };
}

/** The global values, then those of the policy's rules, then those of the resource. */
function valuesFor(values: Document | undefined, policy: string, resource: string): JsonObject {
  if (!values) return {};
  const layers = itemsAt(values, 'policies')
    .filter((one) => stringAt(one, 'name') === policy)
    .flatMap((one) => [
      ...itemsAt(one, 'rules'),
      ...itemsAt(one, 'resources').filter((item) => stringAt(item, 'name') === resource),
    ])
    .map((one) => ownValue(one.value, 'values'));
  return Object.fromEntries(
    [ownValue(values.value, 'globalValues'), ...layers].filter(isJsonObject).flatMap(Object.entries),
  );
}
