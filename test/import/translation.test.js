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
  object.metadata.name.matches(s.hostname) ~> CEL: a regular expression is not constant
  object.metadata.name.matches(r'\pL') ~> CEL: a regular expression uses syntax that only RE2 has
  request.options.a.size() > 1 ~> CEL: ${'`request.options.a` has no known type'}`,
);

test('a match condition that can fail stays CEL under Fail, and is false under Ignore', (t) => {
  const spec = { matchConditions: [{ name: 'not-x', expression: `request.name != 'x'` }], validations: [] };
  t.is(moduleOf(policyOf('p', spec)).expressions[0].code, `'not-x': () => cel\`request.name != 'x'\``);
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
  t.true(text.includes('type Rules = {\n  names?: string[];\n  limits?: {\n    most?: number;\n  };\n};'), text);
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
  s.containers.sortBy(c, c.name)[0].name == 'a' ~> CEL: \`sortBy\` has no translation
  has(object.metadata.labels) && has(object.metadata.labels.\`a/b\`) ~> object.metadata.labels?.['a/b'] !== undefined`,
);
