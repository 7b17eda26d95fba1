import test from 'ava';
import { Catalogue } from '#k8s/schema';
import { writeModule } from '#tools/import';
import { bindingOf, policyOf, rule } from './support.js';

const KNOWN = { catalogue: new Catalogue(), definitions: [] };

const moduleOf = (policy, bindings = []) => writeModule({ policy, bindings, paramObjects: [] }, KNOWN, () => undefined);

/** The body of the rule for `expression`, on one line, or the reason why it stays CEL. `s` is short for `object.spec`. */
function translate(expression, spec, rules) {
  const validations = [{ expression: expression.replace(/\bs\./g, 'object.spec.') }];
  const { code, fallback } = moduleOf(policyOf('p', { validations, ...spec }, rules)).expressions.at(-1);
  const body = code
    .replace(/^check: \(.*?\) =>\s*/, '')
    .replace(/([([])\n\s*|,?\n\s*([)\]])/g, '$1$2')
    .replace(/\s+/g, ' ');
  return fallback ? `CEL: ${fallback.reason}` : body.replaceAll('object.spec.', 's.');
}

function table(title, rows, spec, rules) {
  test(title, (t) => {
    const lines = rows.trim().split('\n');
    for (const [cel, expected] of lines.map((line) => line.trim().split(' ~> ')))
      t.is(translate(cel, spec, rules), expected, cel);
  });
}

table(
  'under Fail, what would be an error is false',
  `
  s.hostPID == false ~> s.hostPID === false
  s.hostPID != true ~> s.hostPID !== undefined && s.hostPID !== true
  s.hostname.startsWith('a') ~> s.hostname !== undefined && s.hostname.startsWith('a')
  !has(s.affinity.nodeAffinity) ~> s.affinity !== undefined && s.affinity.nodeAffinity === undefined
  s.priority > 1 || s.containers.size() > 1 ~> (s.priority !== undefined && s.priority > 1) || s.containers.length > 1
  oldObject.spec.restartPolicy != 'Never' ~> oldObject?.spec.restartPolicy !== undefined && oldObject.spec.restartPolicy !== 'Never'`,
);

table(
  'under Ignore, what would be an error is true',
  `
  s.hostPID == false ~> s.hostPID === undefined || s.hostPID === false
  s.hostPID != true ~> s.hostPID !== true
  s.volumes.exists(v, has(v.secret)) ~> s.volumes === undefined || s.volumes.some((v) => v.secret !== undefined)`,
  { failurePolicy: 'Ignore' },
);

table(
  'guards and optionals become ?. and ??',
  `
  has(s.os) && has(s.os.name) && s.os.name == 'linux' ~> s.os?.name === 'linux'
  !has(s.affinity) || !has(s.affinity.podAffinity) ~> s.affinity?.podAffinity === undefined
  (has(s.priority) ? s.priority : 0) < 5 ~> (s.priority ?? 0) < 5
  s.?os.name.orValue('linux') == 'linux' ~> (s.os?.name ?? 'linux') === 'linux'
  object.metadata.?labels[?'a'].hasValue() ~> object.metadata.labels?.['a'] !== undefined
  !(has(s.os) && has(s.os.name)) ~> s.os?.name === undefined
  !has(s.volumes) || s.volumes.all(v, v.name != 'a') ~> (s.volumes ?? []).every((v) => v.name !== 'a')
  has(s.volumes) && s.volumes.exists(v, v.name == 'a') ~> (s.volumes ?? []).some((v) => v.name === 'a')
  (s.?hostname.or(s.?nodeName)).orValue('') == 'a' ~> (s.hostname ?? s.nodeName ?? '') === 'a'
  has(s.containers) ~> true`,
);

table(
  'functions and macros',
  String.raw`
  'a' in request.userInfo.groups ~> request.userInfo.groups.includes('a')
  s.containers.exists_one(c, c.name == 'a') ~> s.containers.filter((c) => c.name === 'a').length === 1
  s.containers.all(i, c, i > 0 || c.name == 'a') ~> s.containers.every((c, i) => i > 0 || c.name === 'a')
  s.containers.map(c, c.image) != [] ~> s.containers.every((c) => c.image !== undefined) && !equal(s.containers.map((c) => c.image!), [])
  object.metadata.name.matches(r'(?i)^a.\s/\z') ~> /^a[^\n][\t\n\f\r ]\/$/i.test(object.metadata.name)
  size(s.containers) / 2 == 1 ~> Math.trunc(s.containers.length / 2) === 1
  quantity(object.metadata.name).isInteger() ~> isQuantity(object.metadata.name) && quantity(object.metadata.name).isInteger()
  authorizer.requestResource.check('get').allowed() ~> authorizer.requestResource.check('get').allowed()
  object.metadata.name.matches(s.hostname) ~> s.hostname !== undefined && matchesRe2(object.metadata.name, s.hostname)
  'hostname' in object.spec ~> s.hostname !== undefined
  object.metadata.?labels.orValue([]).exists(k, k == 'a') ~> Object.keys(object.metadata.labels ?? []).some((k) => k === 'a')
  [].exists(x, x.name == s.hostname) ~> false
  has({'a': 1}.b) ~> false
  size(s.containers + s.?initContainers.orValue([]) + s.?ephemeralContainers.orValue([])) > 1 ~> containers(object).length > 1
  size(s.?initContainers.orValue([]) + s.containers) > 1 ~> [...(s.initContainers ?? []), ...s.containers].length > 1
  s.containers.all(object, object.name != '') ~> s.containers.every((object2) => object2.name !== '')`,
);

table(
  'tests of the kind narrow the object',
  `
  object.kind != 'Pod' || s.containers.size() == 1 ~> object.kind !== 'Pod' || s.containers.length === 1
  ['Job', 'Deployment'].all(k, object.kind != k) || has(s.selector) ~> !isKind(object, ['Job', 'Deployment']) || s.selector !== undefined
  object.kind == 'Secret' ~> false
  has(s.replicas) ~> 'replicas' in object.spec`,
  {},
  [rule('', ['pods']), rule('apps', ['deployments']), rule('batch', ['jobs'])],
);

table(
  'says why an expression stays CEL',
  String.raw`
  s.nope == 1 ~> CEL: ${'`object.spec` has no field `nope` that vapc knows of'}
  object.metadata.name.findAll(s.hostname) == [] ~> CEL: a regular expression is not constant
  object.metadata.name.find(r'\pL') == '' ~> CEL: a regular expression uses syntax that only RE2 has
  request.options.a.size() > 1 ~> CEL: ${'`request.options.a` has no known type'}`,
);

test('a match condition that can fail throws under Fail, and is false under Ignore', (t) => {
  const spec = { matchConditions: [{ name: 'not-x', expression: `request.name != 'x'` }], validations: [] };
  t.regex(
    moduleOf(policyOf('p', spec)).expressions[0].code,
    /if \(request\.name === undefined\) throw new Error\(.*\);\s+return request\.name !== 'x';/,
  );
  const { code } = moduleOf(policyOf('p', { ...spec, failurePolicy: 'Ignore' })).expressions[0];
  t.is(code, `'not-x': ({ request }) => request.name !== undefined && request.name !== 'x'`);
});

test('a message that can fail gives the fixed one', (t) => {
  const validations = [{ expression: 'false', message: 'no', messageExpression: `'on ' + object.spec.nodeName` }];
  const { code } = moduleOf(policyOf('p', { validations })).expressions[1];
  t.is(code, "message: ({ object }) => object.spec.nodeName !== undefined ? `on ${object.spec.nodeName}` : 'no'");
});

test('infers the type of params whose CRD is missing', (t) => {
  const validations = [{ expression: 'params.names.exists(n, n.startsWith("a")) && params.limits.most > 1' }];
  const { text } = moduleOf(policyOf('p', { paramKind: { apiVersion: 'a.example/v1', kind: 'Rules' }, validations }));
  t.true(
    text.includes('Rules extends KubernetesObject {\n  names?: string[];\n  limits?: {\n    most?: number;\n  };\n}'),
    text,
  );
});

test('names kinds where it can, and keeps patterns where it cannot', (t) => {
  const rules = [
    { ...rule('', ['pods', 'deployments']), apiGroups: ['', 'apps'] },
    rule('', ['secrets'], { resourceNames: ['a'], apiVersions: ['*'] }),
    rule('', ['pods/*']),
    rule('', ['nodes'], { scope: 'Namespaced' }),
  ];
  const { text } = moduleOf(policyOf('p', { validations: [] }, rules), [bindingOf('p')]);
  const resources = `
  resources: [
    Pod,
    Deployment,
    only(Secret, { names: ['a'], versions: ['*'] }),
    { apiGroups: [''], apiVersions: ['v1'], resources: ['pods/*'] },
    { apiGroups: [''], apiVersions: ['v1'], resources: ['nodes'], scope: 'Namespaced' },
  ],`;
  t.true(text.includes(resources), text);
});

test('a policy that only warns keeps Fail, which would not be its default in TypeScript', (t) => {
  const policy = policyOf('p', { paramKind: { apiVersion: 'v1', kind: 'ConfigMap' }, validations: [] });
  t.regex(moduleOf(policy, [bindingOf('p', { validationActions: ['Warn'] })]).text, /failurePolicy: 'Fail'/);
  t.notRegex(moduleOf(policy, [bindingOf('p')]).text, /failurePolicy/);
});

test('lists each version that a wildcard matches, for its type', (t) => {
  const rules = [rule('autoscaling', ['horizontalpodautoscalers'], { apiVersions: ['*'] })];
  const { text } = moduleOf(policyOf('p', { validations: [] }, rules));
  t.regex(
    text,
    /resources: \[only\(HorizontalPodAutoscaler(V1)?, \{ versions: \['\*'\] \}\), HorizontalPodAutoscaler(V1)?\]/,
  );
});

table(
  'the list functions of 1.35 become array methods, where TypeScript has them',
  `
  s.containers.slice(0, 1).all(c, c.name == 'a') ~> 1 <= s.containers.length && s.containers.slice(0, 1).every((c) => c.name === 'a')
  'a' in s.containers.map(c, [c.name]).flatten() ~> s.containers.map((c) => [c.name]).flat().includes('a')
  s.containers.map(c, c.name).distinct().size() == 1 ~> [...new Set(s.containers.map((c) => c.name))].length === 1
  s.containers.distinct().size() == 1 ~> CEL: this use of \`distinct\` has no translation
  s.containers.sortBy(c, c.name)[0].name == 'a' ~> CEL: \`c.name\` is not sure to be of the type int
  s.containers.sortBy(c, size(c.name)) == [] ~> equal(s.containers.toSorted((a, b) => a.name.length - b.name.length), [])
  s.containers.map(c, c.name).sort().reverse() == [] ~> equal(s.containers.map((c) => c.name).toSorted().toReversed(), [])
  lists.range(size(s.containers)).all(i, i < 3) ~> [...s.containers.keys()].every((i) => i < 3)
  size(s.containers) in lists.range(3) ~> [0, 1, 2].includes(s.containers.length)
  has(object.metadata.labels) && has(object.metadata.labels.\`a/b\`) ~> object.metadata.labels?.['a/b'] !== undefined`,
);

const custom = (expression, rules = [rule('example.com', ['httproutes'])]) =>
  moduleOf(policyOf('p', { validations: [{ expression, message: 'An HTTPRoute needs it' }] }, rules));

test('infers the type of a kind whose CRD is missing, and its name from the text of the policy', (t) => {
  const { text, hasInferredKinds } = custom(
    `object.spec.keys.all(k, object.spec.keys[k].startsWith('a')) && object.spec.on == true && object.spec.note != null &&
      object.spec.note.endsWith('.') && (object.spec.port == 80 || object.spec.port == 'http')`,
  );
  const fields = ['keys?: Record<string, string>;', 'on?: boolean;', 'note?: string | null;', 'port?: unknown;'];
  t.true(
    text.includes(`HTTPRoute extends KubernetesObject {\n  spec?: {\n    ${fields.join('\n    ')}\n  };\n}`),
    text,
  );
  t.regex(text, /resources: \[HTTPRoute\]/);
  t.true(hasInferredKinds);
});

test('keeps a pattern where a guessed kind or scope could change a verdict', (t) => {
  const typed = /resourcePattern<MatchedObject>\(\{/;
  t.regex(custom(`object.kind.endsWith('Route') && has(object.spec)`).text, typed);
  t.regex(custom('namespaceObject == null && has(object.spec)').text, typed);
  t.regex(custom('has(object.spec)', [rule('*', ['*'])]).text, typed);
  t.like(custom(`object.metadata.name == 'a'`), { hasInferredKinds: false });
});

test('a conversion whose meaning depends on a guessed type stays CEL', (t) => {
  t.is(
    custom('int(object.spec.size) > 1').expressions[0].fallback.reason,
    'nothing shows the type of `object.spec.size`',
  );
});

test('names a rule after its message, what sets it apart, or the field that it reads', (t) => {
  const validations = [
    { expression: 'true', message: 'If it is set, spec.type must be present and allowed' },
    { expression: 'true', message: 'runAsUser must be set on containers in Pods' },
    { expression: 'true', message: 'runAsUser must be set on containers in CronJobs' },
    { expression: 'true', messageExpression: `"Can't create " + object.metadata.name` },
    { expression: 'object.spec.priority < 5' },
  ];
  t.deepEqual(moduleOf(policyOf('p', { validations })).ruleNames, [
    'typeMustBePresent',
    'runAsUserMustBeSetInPods',
    'runAsUserMustBeSetInCronJobs',
    'cannotCreate',
    'validPriority',
  ]);
});
