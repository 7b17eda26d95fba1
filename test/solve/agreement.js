// Random expressions and objects, and the property that holds their encoding against the evaluator.
import fc from 'fast-check';
import { Admission, validatePolicy } from '#targets';
import { and, isFalse, isTrue, not, or, search, some } from '#analysis/solve';
import { subject } from './support.js';

const word = fc.constantFrom('', 'a', 'b', 'ab', 'A/b', 'a/b/c', '7', 'é😀');
const key = fc.constantFrom('a', 'b', 'c');
const scalar = fc.oneof(word, fc.integer({ min: -2, max: 3 }), fc.constantFrom(null, true, false, 1.5));
const nested = (inner) =>
  fc.oneof(scalar, fc.array(inner, { maxLength: 2 }), fc.dictionary(key, inner, { maxKeys: 2 }));
const spec = fc.dictionary(key, nested(nested(scalar)), { minKeys: 2 });

function literal(json) {
  if (Array.isArray(json)) return `dyn([${json.map(literal)}])`;
  if (json === null || typeof json !== 'object') return `dyn(${JSON.stringify(json)})`;
  return `dyn({${Object.entries(json).map(([name, value]) => `'${name}': ${literal(value)}`)}})`;
}

/** Each `V` in a form is a value, `B` a boolean, `K` a key and `S` a string. `x` is what the nearest loop binds. */
const VALUES = [
  ...[
    'V.K',
    'V.K',
    'V[V]',
    'V[0]',
    'V[1]',
    'V.?K.orValue(V)',
    'V.?K.K.orValue(V)',
    'V[?V].or(V.?K).orValue(V)',
    '(B ? V : V)',
  ],
  ...[
    '(V + V)',
    '(V - V)',
    '(V * 2)',
    '(V / 2)',
    '(V % 2)',
    '(-V)',
    'size(V)',
    'string(V)',
    'int(V)',
    'double(V)',
    '(double(V) * 1.5)',
    '(0.5 - double(V))',
    'V.charAt(1)',
    '[size(V), size(V)].max()',
    'V.map(x, size(x)).min()',
    '[V, V]',
    '[?V.?K]',
  ],
  ...[
    "{'K': V}",
    '{string(V): V}',
    'V.map(x, V)',
    'V.filter(x, B)',
    'V.map(x, B, V)',
    'V.transformMap(i, x, V)',
    'V.transformList(i, x, i)',
  ],
  ...[
    'V.lowerAscii()',
    'V.substring(1)',
    'V.substring(1, 2)',
    'V.indexOf(V)',
    "V.split('/')",
    "V.split('/')[1]",
    'V.?K.optMap(x, V).orValue(V)',
    'V.last().orValue(V)',
    "[S, string(V)].join('/')",
  ],
];
const BOOLEANS = [
  ...[
    'V == V',
    'V != V',
    'V < V',
    'V >= V',
    'V in V',
    'S in V',
    'has(V.K)',
    'has(V.?K.K)',
    'V.?K.hasValue()',
    'V.?K == V.?K',
    'V == true',
  ],
  ...[
    'B && B',
    'B || B',
    '!B',
    'V.all(x, B)',
    'V.exists(x, B)',
    'V.exists_one(x, B)',
    'V.all(i, x, B)',
    'type(V) == type(V)',
    'type(V) == map',
  ],
  ...[
    'V.startsWith(S)',
    'V.endsWith(V)',
    'V.contains(V)',
    "V.matches('^a|b$')",
    "V.matches('(?i)\\\\bB')",
    'sets.contains(V, V)',
  ],
  ...[
    'sets.intersects(V, V)',
    'optional.ofNonZeroValue(V).hasValue()',
    'size(V) > 1',
    'V.trim() == S',
    'isQuantity(V)',
  ],
];

function expression(kind, depth, isInLoop) {
  if (kind === 'K') return key;
  if (kind === 'S') return word.map((text) => JSON.stringify(text));
  const field = key.map((name) => `object.spec.${name}`);
  const leaf = fc.oneof(field, field, isInLoop ? fc.constant('dyn(x)') : field, nested(scalar).map(literal));
  if (kind === 'V' && depth <= 0) return leaf;
  const forms = kind === 'V' ? VALUES : BOOLEANS.filter((form) => depth > 0 || !/\bB\b/.test(form));
  const compound = fc.constantFrom(...forms).chain((form) => {
    const pieces = form.split(/(?<!\\b)\b([VBKS])\b/);
    const inLoop = (i) => isInLoop || (pieces.slice(0, i).join('').includes('x, ') && !form.includes('optMap'));
    const parts = pieces.map((piece, i) => (i % 2 ? expression(piece, depth - 1, inLoop(i)) : fc.constant(piece)));
    return fc.tuple(...parts).map((texts) => `${kind === 'V' ? 'dyn' : ''}(${texts.join('')})`);
  });
  return kind === 'V' ? fc.oneof(leaf, compound) : compound;
}

const resultIn = (trace) => trace.policies[0].bindings[0]?.evaluations[0]?.validations[0];

function evaluate(policy, object) {
  const [kind, resource] = [{ kind: 'Widget' }, { resource: 'widgets' }].map((more) => ({
    group: 'example.com',
    version: 'v1',
    ...more,
  }));
  const admission = new Admission({ policies: [policy.manifest], bindings: policy.bindings });
  return resultIn(admission.trace({ kind, resource, operation: 'CREATE', object })).value;
}

/** Whether the encoding lets the expression give `result`, which is undefined for an error. */
function canGive(policy, result) {
  const gives = (value) =>
    result === undefined ? not(or(isTrue(value), isFalse(value))) : result ? isTrue(value) : isFalse(value);
  return search(
    {
      subjects: [policy],
      goal: ([{ runs }]) => some(runs.map(({ when, validations }) => and(when, gives(validations[0])))),
      holds: ([trace]) => resultIn(trace) !== undefined && resultIn(trace).value === result,
    },
    {},
  );
}

/**
 * With the object pinned, the encoding has to allow the evaluator's result. Pinned or not, whatever the encoding
 * allows, the evaluator has to confirm. `onAnswer` hears of each answer.
 */
export function agreement(onAnswer) {
  return fc.asyncProperty(expression('B', 3, false), spec, async (text, values) => {
    const free = subject(text);
    fc.pre(validatePolicy(free.manifest, '1.34').length === 0);
    const pinned = subject(text, {
      matchConditions: [{ name: 'pin', expression: `object.spec == ${literal(values)}` }],
    });
    const truth = evaluate(free, { spec: JSON.parse(JSON.stringify(values)) });
    for (const [policy, result] of [[pinned, truth], ...[true, false, undefined].map((each) => [free, each])]) {
      const answer = await canGive(policy, result);
      onAnswer(answer);
      if (result === truth && answer.status === 'never') throw new Error(`the encoding rules out ${truth}`);
      if (answer.summary?.includes('does not confirm')) throw new Error(`the encoding wrongly allows ${result}`);
    }
  });
}
