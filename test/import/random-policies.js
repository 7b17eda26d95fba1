/** Random validations on a custom resource of which any field may be absent, before and after import. */
import { admissionEnvironment, BOOL, compile, DYN, STRING } from '#cel';
import { admissionOf, policySetOf } from '#analysis/project';
import { forms, picker } from '../cel/support/random-expressions.js';
import { bindingOf, documentsOf, importAndRecompile, policyOf, rule } from './support.js';

const [string, integer, boolean] = ['string', 'integer', 'boolean'].map((type) => ({ type }));
const listOf = (items) => ({ type: 'array', items });
const objectOf = (properties) => ({ type: 'object', properties });
const PART = objectOf({ name: string, count: integer, on: boolean, tags: listOf(string) });

const SPEC = objectOf({
  name: string,
  note: { ...string, nullable: true },
  count: integer,
  on: boolean,
  port: { 'x-kubernetes-int-or-string': true },
  tags: listOf(string),
  labels: { type: 'object', additionalProperties: string },
  main: PART,
  parts: listOf(PART),
});

const CRD = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'widgets.example.com' },
  spec: {
    group: 'example.com',
    scope: 'Cluster',
    names: { kind: 'Widget', plural: 'widgets' },
    versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: objectOf({ spec: SPEC }) } }],
  },
};

const GRAMMAR = {
  leaves: {
    bool: 'has(o.main); has(o.main.name); has(o.tags); has(o.note); has(o.labels.a); o.on == true; o.note == null; o.port == 1; variables.marked; variables.either',
    string: `'a'; 'a/b'; '1Gi'; o.name; o.main.name; o.note; o.labels.a; o.port; variables.label`,
    int: '0; 1; 2; o.count; o.main.count; o.port',
    list: `['a', '2']; o.tags; o.main.tags; variables.tags`,
  },
  branches: {
    bool: `
      $bool && $bool; $bool || $bool; $bool || $bool || $bool; !$bool; $bool ? $bool : $bool; $bool == $bool
      $string == $string; $string != $string; $int < $int; $int >= $int; $int == $int; $string in $list; $string in o.labels
      has(o.main) && has(o.main.on) && o.main.on == true; !has(o.main) || !has(o.main.name) || $bool; has(o.name) && $bool
      'a' in o.labels && o.labels['a'] == 'a'; !('a' in o.labels) || o.labels.a != '2' || $bool; $bool && has(o.labels) && 'b' in o.labels && o.labels['b'] == 'a'
      has(o.main) && has(o.main.tags) && o.main.tags.exists(x, x == $string); !has(o.tags) || o.tags.all(x, x != $string); 'name' in o.main
      sets.contains($list, $list); $string in o.?labels.orValue([]); {'a': 'a', '2': 'b'}[$string] == $string; [].exists(x, $bool); o.main in o.parts
      $string.startsWith($string); $string.contains($string); $string.matches('^a.b$'); $list == $list
      $list.all(x, x != $string); $list.exists(x, $bool || x == 'a'); $list.exists_one(x, x == $string)
      o.parts.all(p, p.count > $int || $bool); o.parts.exists(p, !has(p.on) || p.on && $bool); o.labels.all(k, o.labels[k] != $string)
      o.?main.on.orValue($bool) == true; o.?main.tags[?0].hasValue(); quantity($string).isGreaterThan(quantity('1'))`,
    string: `
      $string + $string; $bool ? $string : $string; $list[$int]; o.labels[$string]; o.?note.orValue($string); string($int)
      has(o.name) ? o.name : $string; $string.split('/')[0]; $string.substring($int); $list.join(','); $string.upperAscii()
      o.?name.or(o.?main.?name).orValue($string); $string.find('[a-z]+')`,
    int: '$int + $int; $int / $int; $int % $int; size($list); size($string); int($string); o.?count.orValue($int)',
    list: `
      $list + $list; $string.split('/'); o.parts.map(p, p.name); $list.filter(x, x != $string); o.?tags.orValue([])
      o.parts.map(p, has(p.name), p.name + $string); $bool ? $list : $list`,
  },
};

const VARIABLES = [
  { name: 'label', expression: `object.spec.labels['b'] + ''` },
  { name: 'tags', expression: 'has(object.spec.main) ? object.spec.main.tags : []' },
  { name: 'marked', expression: `'a' in object.spec.labels && object.spec.labels['a'] == 'a'` },
  { name: 'either', expression: '!variables.marked || object.spec.count > 0' },
];

function randomCel(type, depth, pick) {
  if (depth === 0 || pick([true, false, false, false])) return pick(forms(GRAMMAR.leaves[type]));
  return `(${pick(forms(GRAMMAR.branches[type])).replace(/\$(\w+)/g, (_, hole) => randomCel(hole, depth - 1, pick))})`;
}

/** One that the server accepts. */
function randomValidation(pick) {
  const expression = randomCel('bool', pick([1, 2, 3]), pick).replace(/\bo\./g, 'object.spec.');
  const variables = new Map(Object.entries({ label: STRING, tags: DYN, marked: BOOL, either: BOOL }));
  try {
    compile(expression, admissionEnvironment({ kubernetes: '1.30', variables }), [BOOL]);
    return { expression };
  } catch {
    return randomValidation(pick);
  }
}

function randomValue(schema, pick) {
  if (schema.nullable && pick([true, false, false])) return null;
  if (schema.type === 'array') return Array.from({ length: pick([0, 1, 2, 2]) }, () => randomValue(schema.items, pick));
  const samples = { string: ['a', 'a/b', '2', '1Gi', ''], integer: [0, 1, 2, -3], boolean: [true, false] };
  if (schema.type !== 'object') return pick(samples[schema.type] ?? [1, 2, 'a']);
  const fields = Object.entries(schema.properties ?? { a: string, b: string }).filter(() =>
    pick([true, true, true, false]),
  );
  return Object.fromEntries(fields.map(([key, field]) => [key, randomValue(field, pick)]));
}

/** A policy for each condition, so that one which fails hides no other. */
function conditionPolicies(count, pick) {
  return Array.from({ length: count }, (_, i) => {
    let { expression } = randomValidation(pick);
    while (expression.includes('variables.')) ({ expression } = randomValidation(pick));
    const spec = { matchConditions: [{ name: 'it', expression }], validations: [{ expression: 'false' }] };
    return [policyOf(`condition-${i}`, spec, [rule('example.com', ['widgets'])]), bindingOf(`condition-${i}`)];
  }).flat();
}

/** Skipped, failed in its condition, or evaluated. */
const conditionOutcome = ({ bindings: [{ evaluations }] }) =>
  evaluations[0].conditions.map(({ value, error }) => (error === undefined ? value : 'error')).join();

/**
 * Gives how many expressions were translated, and each one whose verdict on some object changed. Without `hasCrd` the
 * import has to infer the type.
 */
export async function compareRandomPolicies({ seed, count, directory, hasCrd = true, conditions = 0 }) {
  const pick = picker(seed);
  const manifests = ['Fail', 'Ignore'].flatMap((failurePolicy) => {
    const spec = {
      failurePolicy,
      variables: VARIABLES,
      validations: Array.from({ length: count / 2 }, () => randomValidation(pick)),
    };
    const name = failurePolicy.toLowerCase();
    return [policyOf(name, spec, [rule('example.com', ['widgets'])]), bindingOf(name)];
  });
  const original = policySetOf(
    [],
    documentsOf([...(hasCrd ? [CRD] : []), ...manifests, ...conditionPolicies(conditions, pick)]),
  );
  const { imported, recompiled } = await importAndRecompile(original, directory);
  const admissions = [original, recompiled].map((set) => admissionOf(set));

  const changed = new Map();
  for (let i = 0; i < 200; i++) {
    const object = {
      apiVersion: 'example.com/v1',
      kind: 'Widget',
      metadata: { name: 'w' },
      spec: randomValue(SPEC, pick),
    };
    const where = { group: 'example.com', version: 'v1' };
    const request = {
      operation: 'CREATE',
      kind: { ...where, kind: 'Widget' },
      resource: { ...where, resource: 'widgets' },
      object,
    };
    const [before, after] = admissions.map((admission) => admission.trace(request).policies);
    for (const [p, { policy, bindings }] of before.entries()) {
      const [condition] = policy.spec.matchConditions ?? [];
      if (condition && conditionOutcome(before[p]) !== conditionOutcome(after[p]))
        changed.set(condition.expression, {
          condition,
          spec: object.spec,
          became: after[p].policy.spec.matchConditions,
        });
      if (condition) continue;
      const admits = ({ value, error }) => (error === undefined ? value : policy.spec.failurePolicy === 'Ignore');
      const now = after[p].bindings[0].evaluations[0].validations;
      for (const [v, outcome] of bindings[0].evaluations[0].validations.entries()) {
        const { expression } = policy.spec.validations[v];
        if (admits(outcome) !== admits(now[v]))
          changed.set(expression, {
            expression,
            policy: policy.metadata.name,
            spec: object.spec,
            outcomes: [outcome, now[v]],
            became: after[p].policy.spec.validations[v].expression,
          });
      }
    }
  }
  return { imported, changed: [...changed.values()] };
}
