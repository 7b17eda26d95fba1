import test from 'ava';
import { documentOf } from '#base';
import { admissionOf, policySetOf } from '#analysis/project';
import { crd, findings, manifests, rule, table } from './support.js';

const unique = (list, key = '.name') => `${list}.all(a, ${list}.exists_one(b, a${key} == b${key}))`;
const names = (maxItems) => ({
  on: rule('example.com:widgets'),
  objects: [
    crd({ required: ['names'], properties: { names: { type: 'array', maxItems, items: { type: 'string' } } } }),
  ],
  check: unique('object.spec.names', ''),
});
const may = (verb) => `authorizer.group('').resource('pods').check('${verb}').allowed()`;
const searchOf = (pattern, guard = '') => ({
  on: rule(':configmaps'),
  check: `!has(object.data) || object.data.all(k, ${guard}!object.data[k].matches('${pattern}'))`,
});
const FAILS = "cost-limit: validation 0 can pass the server's cost limit, and then fails";

table(test, /^cost/, [
  ['one loop', { check: "object.spec.containers.all(c, c.image.matches('^[a-z./]+:[0-9.]+$'))" }],
  [
    'a loop over a part of each item',
    { check: "object.spec.containers.all(c, c.?env.orValue([]).all(e, e.name != 'A'))" },
  ],
  [
    'a long pattern on a whole file',
    searchOf('password|secret|token|credential|private-key|passphrase'),
    `${FAILS} from 698 KiB`,
  ],
  ['a short pattern on a whole file', searchOf('password')],
  [
    'a long pattern on a short file',
    searchOf('password|secret|token|credential|private-key|passphrase', 'size(object.data[k]) < 50000 && '),
  ],
  ['a list that the schema bounds', names(100)],
  ['a bound that is too high', names(2000), `${FAILS} from`],
  ['a bound in the rule', { check: `object.spec.containers.size() <= 50 && ${unique('object.spec.containers')}` }],
  ['a bound in another rule', { check: ['object.spec.containers.size() <= 50', unique('object.spec.containers')] }],
  [
    'an inner loop that only some values reach',
    {
      check: `object.spec.containers.all(c, c.image.startsWith('a.example.com/') && object.spec.containers.exists_one(d, d.name == c.name))`,
    },
    `${FAILS} from`,
  ],
  ['a variable', { variables: { ok: unique('object.spec.containers') }, check: 'variables.ok' }, `${FAILS} from`],
  [
    'old against new',
    {
      on: rule('example.com:widgets', ['UPDATE']),
      check: 'oldObject.spec.names.all(n, object.spec.names.exists(m, m == n))',
    },
    `${FAILS} from`,
  ],
  ['the authorizer in a loop', { check: `object.spec.containers.all(c, ${may('get')})` }, `${FAILS} from 3 containers`],
  ['two authorizer checks', { check: `${may('get')} || ${may('list')}` }],
  [
    'three authorizer checks',
    { check: `${may('get')} || ${may('list')} || ${may('watch')}` },
    `${FAILS} whatever the object`,
  ],
]);

const many = (size, make) => Array.from({ length: size }, (_, index) => make(`n${index}`));
const exact = [
  ['containers', unique('object.spec.containers'), (size) => ({ containers: many(size, (name) => ({ name })) })],
  [
    'env',
    `object.spec.containers.all(c, !has(c.env) || ${unique('c.env')})`,
    (size) => ({ containers: [{ env: many(size, (name) => ({ name })) }] }),
  ],
  [
    'containers and as many volumes',
    'object.spec.containers.all(c, object.spec.?volumes.orValue([]).filter(v, v.name == c.name && has(v.nfs)).size() >= 0)',
    (size) => ({ containers: many(size, (name) => ({ name })), volumes: many(size, (name) => ({ name, nfs: {} })) }),
  ],
];
for (const [lists, check, specOf] of exact) {
  test(`the size that is named for ${lists} is the first that admission fails`, (t) => {
    const { message } = findings({ check }).find(({ id }) => id === 'cost-limit');
    const size = Number(new RegExp(`fails from (\\d+) ${lists}$`).exec(message)[1]);
    const admission = admissionOf(
      policySetOf(
        [],
        manifests({ check }).map((one) => documentOf(one, { file: 'p.yaml' })),
      ),
    );
    const admit = (spec) =>
      admission.admit({
        kind: { group: '', version: 'v1', kind: 'Pod' },
        resource: { group: '', version: 'v1', resource: 'pods' },
        operation: 'CREATE',
        namespace: 'default',
        object: { spec },
      });
    t.true(admit(specOf(size - 1)).allowed);
    t.regex(admit(specOf(size)).status.message, /cost limit exceeded/);
  });
}
