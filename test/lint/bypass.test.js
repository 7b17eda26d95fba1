import test from 'ava';
import { crd, rule, table } from './support.js';

const INIT = 'bypass-init-containers';
const EPHEMERAL = 'bypass-ephemeral-containers';
const trusted = (...lists) =>
  `(${['object.spec.containers', ...lists.map((list) => `object.spec.?${list}.orValue([])`)].join(' + ')}).all(c, c.image.startsWith('a/'))`;
const debugged = rule(['pods', 'pods/ephemeralcontainers']);
const deployments = rule('apps:deployments');
const scale = rule('apps:deployments/scale', ['UPDATE']);
const few = 'object.spec.?replicas.orValue(0) <= 5';
const labelled = 'has(object.metadata.labels)';

table(test, /^bypass/, [
  [
    'containers alone',
    { check: trusted() },
    `${INIT}: validation 0 checks \`image\` of \`containers\`, but not of \`initContainers\``,
    EPHEMERAL,
  ],
  ['no ephemeral containers', { on: debugged, check: trusted('initContainers') }, EPHEMERAL],
  [
    'ephemeral containers, but not their subresource',
    { check: trusted('initContainers', 'ephemeralContainers') },
    EPHEMERAL,
  ],
  ['all three lists', { on: debugged, check: trusted('initContainers', 'ephemeralContainers') }],
  [
    'a template, which has no ephemeral containers',
    { on: deployments, check: "object.spec.template.spec.containers.all(c, c.image != '')" },
    INIT,
  ],
  [
    'a list in a rule of its own',
    {
      on: debugged,
      check: [trusted('ephemeralContainers'), "object.spec.?initContainers.orValue([]).all(c, c.image != '')"],
    },
  ],
  [
    'lists that are forbidden',
    { on: debugged, check: [trusted(), '!has(object.spec.initContainers) && !has(object.spec.ephemeralContainers)'] },
  ],
  [
    'one rule that forgets',
    {
      on: debugged,
      check: [trusted('initContainers', 'ephemeralContainers'), 'object.spec.containers.all(c, !has(c.env))'],
    },
    `${INIT}: validation 1`,
    EPHEMERAL,
  ],
  ['a forbidden container', { check: '!object.spec.containers.exists(c, has(c.resources.claims))' }, INIT],
  ['a required container', { check: "object.spec.containers.exists(c, c.image == 'proxy')" }],
  ['probes', { check: 'object.spec.containers.all(c, has(c.livenessProbe))' }],
  ['the number of containers', { check: 'object.spec.containers.size() < 5' }],

  [
    'replicas',
    { on: deployments, check: few },
    'bypass-scale: validation 0 checks `spec.replicas`, but not when `kubectl scale` or an autoscaler sets it through `deployments/scale`',
  ],
  ['replicas and scale', { on: [deployments, scale], check: few }],
  [
    'scale in another policy',
    [
      { on: deployments, check: few },
      { name: 'q', on: scale, check: few },
    ],
  ],
  [
    'a CRD that scales',
    {
      on: rule('example.com:widgets'),
      check: few,
      objects: [crd({ properties: { replicas: { type: 'integer' } } }, { subresources: { scale: {} } })],
    },
    'bypass-scale',
  ],
  [
    'a CRD that does not scale',
    { on: rule('example.com:widgets'), check: few, objects: [crd({ properties: { replicas: { type: 'integer' } } })] },
  ],

  [
    'CREATE alone',
    { on: rule('configmaps', ['CREATE']), check: labelled },
    'bypass-update: `object.metadata.labels` is checked on CREATE of configmaps, but an UPDATE can change it unchecked',
  ],
  [
    'CREATE alone, of an unknown CRD',
    { on: rule('example.com:widgets', ['CREATE']), check: 'object.spec.size < 3' },
    'bypass-update',
  ],
  ['UPDATE in another rule', { on: [rule('configmaps', ['CREATE']), rule('configmaps', ['UPDATE'])], check: labelled }],
  [
    'UPDATE in another policy',
    [
      { on: rule('configmaps', ['CREATE']), check: labelled },
      { name: 'q', on: rule('configmaps', ['UPDATE']), check: labelled },
    ],
  ],
  ['a name, which cannot change', { on: rule('configmaps', ['CREATE']), check: "object.metadata.name != 'a'" }],
  ['a part of a Pod that cannot change', { on: rule('pods', ['CREATE']), check: '!has(object.spec.hostNetwork)' }],
  [
    "a Pod's image, which can",
    {
      on: [rule('pods', ['CREATE']), rule('pods/ephemeralcontainers')],
      check: trusted('initContainers', 'ephemeralContainers'),
    },
    'bypass-update',
  ],
  ['who creates', { on: rule('configmaps', ['CREATE']), check: "request.userInfo.username == 'a'" }],
]);

const onInit = (test = "c.image.startsWith('a/')") => `object.spec.?initContainers.orValue([]).all(c, ${test})`;
const withSibling = (sibling) => [{ check: trusted() }, { name: 'q', check: onInit(), ...sibling }];

table(test, /^bypass-init/, [
  ['another policy with the same test', withSibling()],
  ['another policy that forbids the list', withSibling({ check: '!has(object.spec.initContainers)' })],
  ['another policy with another test', withSibling({ check: onInit("!c.image.endsWith(':latest')") }), INIT],
  [
    'another policy that only counts',
    withSibling({ check: 'size(object.spec.?initContainers.orValue([])) < 3' }),
    INIT,
  ],
  ['another policy that only warns', withSibling({ binding: { validationActions: ['Warn'] } }), INIT],
  [
    'another policy for fewer namespaces',
    withSibling({ match: { namespaceSelector: { matchLabels: { a: 'b' } } } }),
    INIT,
  ],
  ['another policy with a condition', withSibling({ when: "request.namespace == 'a'" }), INIT],
  ['another policy for another kind', withSibling({ on: rule('secrets'), check: 'true' }), INIT],
]);

table(test, /^bypass-eph/, [
  [
    'another policy for the subresource',
    withSibling({ on: rule('pods/ephemeralcontainers', ['UPDATE']), check: onInit().replace('init', 'ephemeral') }),
  ],
]);

const deleting = (more, resource = 'configmaps') => rule(resource, ['DELETE'], more);
const named = { resourceNames: ['keep'] };
const COLLECTION = 'bypass-delete-collection';

table(test, /^bypass-delete/, [
  ['a name in the policy', { on: deleting(named), check: 'false' }, COLLECTION],
  [
    'a name in the binding',
    { on: deleting(), check: 'false', binding: { matchResources: { resourceRules: [deleting(named)] } } },
    COLLECTION,
  ],
  [
    'a name in a condition',
    { on: deleting(), check: 'false', when: "has(request.name) && request.name == 'keep'" },
    COLLECTION,
  ],
  ["the stored object's name", { on: deleting(), check: "oldObject.metadata.name != 'keep'" }],
  ['a request with no name that is denied', { on: deleting(), check: "has(request.name) && request.name != 'keep'" }],
  ['a namespace, which has no such request', { on: deleting(named, 'namespaces'), check: 'false' }],
  ['a name on UPDATE', { on: rule('configmaps', ['UPDATE'], named), check: 'false' }],
]);

const fewer = (field) => `size(object.metadata.?${field}.orValue([])) < size(oldObject.?metadata.${field}.orValue([]))`;
const DYING = 'has(object.metadata.deletionTimestamp)';
const state = { on: rule('services'), check: '!has(object.spec.externalIPs)' };

table(test, /^bypass-cleanup/, [
  ['any object that is being deleted', { ...state, when: `!${DYING}` }, 'bypass-cleanup'],
  ['the same in the rule', { ...state, check: `${DYING} || ${state.check}` }, 'bypass-cleanup'],
  ['any update that drops a finalizer', { ...state, when: `!(${DYING} && ${fewer('finalizers')})` }, 'bypass-cleanup'],
  ['any update that drops an owner', { ...state, when: `!(${fewer('ownerReferences')})` }, 'bypass-cleanup'],
  [
    'an unchanged spec, for a rule on labels',
    { ...state, check: labelled, when: `!(${DYING} && object.spec == oldObject.spec)` },
    'bypass-cleanup',
  ],
  ['an unchanged spec, for a rule on the spec', { ...state, when: `!(${DYING} && object.spec == oldObject.spec)` }],
  ['a rule on what never changes', { ...state, check: "object.metadata.name != 'a'", when: `!${DYING}` }],
  ['a rule against finalizers', { ...state, check: '!has(object.metadata.finalizers)' }],
]);

const bounded = (list, bound) => ({
  name: `p${bound}`,
  check: `object.spec.?${list}.orValue([]).all(c, quantity(c.resources.limits.cpu).isLessThan(quantity('${bound}')))`,
});

table(test, /^bypass-init/, [
  ['another policy with another bound', [bounded('containers', 1), bounded('initContainers', 2)], INIT],
  ['another policy with the same bound', [bounded('containers', 1), { ...bounded('initContainers', 1), name: 'q' }]],
]);
