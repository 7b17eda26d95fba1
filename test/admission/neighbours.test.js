import test from 'ava';
import { policy as definePolicy, resource } from 'vapc';
import { Deployment, Pod } from 'vapc/k8s';
import { admit } from 'vapc/testing';
import { audit } from '#commands/audit';
import { makeProject } from '../support/project.js';
import { binding, cart, GROUP, object, policy, requestFor, rule } from './support.js';

const handWritten = (spec, bindingSpec) => [
  policy({ name: 'hand', ...spec }),
  binding({ policyName: 'hand', ...bindingSpec }),
];
const typeScript = (name, kind, check, more) =>
  definePolicy({ name, resources: [kind], rules: { r: { check } }, ...more });
const kindOf = (kind, spec) =>
  resource({
    group: GROUP,
    version: 'v1',
    kind,
    plural: `${kind.toLowerCase()}s`,
    scope: 'Namespaced',
    schema: { type: 'object', required: ['spec'], properties: { spec: { type: 'object', ...spec } } },
  });
const cartWithDefault = (n) => kindOf('Cart', { properties: { n: { type: 'integer', default: n } } });

/** Whether `own` admits the request: alone, after a neighbour that admits everything, and before it. */
async function verdicts(own, neighbour, request, options) {
  const allowed = [];
  for (const policies of [[own], [neighbour, own], [own, neighbour]]) {
    allowed.push((await admit(policies, request, options)).allowed);
  }
  return allowed;
}

const POD = object('v1', 'Pod', { name: 'a', namespace: 'eu' }, { spec: { containers: [{ name: 'a', image: 'a' }] } });
const ON_PODS = { resourceRules: [rule({ apiGroups: [''], resources: ['pods'] })] };

test.serial('a review is completed for the policies that vapc compiled, and for no other', async (t) => {
  const validations = ['object.spec.containers.all(c, has(c.resources))'];
  const hand = handWritten({ matchConstraints: ON_PODS, validations });
  for (const kind of [Deployment, Pod]) {
    t.deepEqual(
      await verdicts(
        hand,
        typeScript('other', kind, () => true),
        requestFor(POD),
      ),
      [false, false, false],
    );
  }
  const own = typeScript('own', Pod, ({ object }) => object.spec.containers.every((c) => !c.resources.limits));
  const lenient = handWritten({ matchConstraints: ON_PODS, validations: ['true'] });
  t.deepEqual(await verdicts(own, lenient, requestFor(POD)), [true, true, true]);
});

test.serial('a manifest beside a TypeScript policy does not change the release', async (t) => {
  // A Pod has a `generation` from 1.33.
  const own = typeScript('own', Pod, ({ object }) => object.metadata.generation === 1);
  const neighbour = handWritten({ validations: ['true'] });
  t.deepEqual(await verdicts(own, neighbour, POD), [true, true, true]);
  t.deepEqual(await verdicts(own, neighbour, POD, { kubernetes: '1.30' }), [false, false, false]);
});

test.serial("an object gets the defaults of the policy's own schema", async (t) => {
  const own = typeScript('own', cartWithDefault(1), ({ object }) => object.spec.n === 1);
  const neighbour = typeScript('other', cartWithDefault(2), ({ object }) => object.spec.n === 2);
  t.deepEqual(await verdicts(own, neighbour, cart()), [true, true, true]);
  t.deepEqual(await verdicts(own, neighbour, requestFor(cart())), [true, true, true]);
  const hand = handWritten({ validations: ['!has(object.spec.n)'] });
  t.true((await admit([neighbour, hand], cart())).allowed);
});

test.serial('a kind that a neighbour declares is not served for this policy', async (t) => {
  const hand = handWritten(
    { paramKind: { apiVersion: `${GROUP}/v1`, kind: 'Limit' }, validations: ['true'] },
    { paramRef: { name: 'l', parameterNotFoundAction: 'Allow' } },
  );
  const neighbour = typeScript('other', kindOf('Limit', {}), () => true);
  t.deepEqual(await verdicts(hand, neighbour, requestFor(cart())), [false, false, false]);
});

test.serial("an audited manifest gets the defaults of each policy's own schema", async (t) => {
  const module = (n) => `import { policy, resource } from 'vapc';
const Cart = resource<{ spec: { n: number } }>(${JSON.stringify(cartWithDefault(n))});
export default policy({ name: 'is-${n}', resources: [Cart], rules: { r: { check: ({ object }) => object.spec.n === ${n} } } });`;
  const hand = handWritten({ validations: ['has(object.spec.n)'] }).map((each) => JSON.stringify(each));
  const policies = makeProject(t, { 'one.ts': module(1), 'two.ts': module(2), 'hand.jsonl': hand.join('\n') });
  const paths = [makeProject(t, { 'cart.json': JSON.stringify(cart()) })];
  const refusing = async (path) => (await audit({ policies: [path], paths })).findings.map(({ policy }) => policy);
  t.deepEqual(await refusing(`${policies}/hand.jsonl`), ['hand']);
  t.deepEqual(await refusing(policies), ['hand']);
});
