/** What must hold for any tree and any text. The tests try a few, and the fuzz script many. */
import assert from 'node:assert/strict';
import fc from 'fast-check';
import { CompileError, describeValue, nodesOf, parse, print } from '#cel';
import { programOf } from './evaluate.js';
import { SAMPLE } from './random-expressions.js';

/** A tree as plain data, without its positions. */
export function structureOf(value) {
  if (Array.isArray(value)) return value.map(structureOf);
  if (typeof value !== 'object' || value === null || value instanceof Uint8Array) return value;
  const entries = Object.entries(value).filter(([key]) => key !== 'start' && key !== 'end');
  return Object.fromEntries(entries.map(([key, member]) => [key, structureOf(member)]));
}

const node = (kind, fields) => fc.record({ kind: fc.constant(kind), ...fields });
const literal = (type, value) => node('literal', { type: fc.constant(type), value });
const name = fc.constantFrom('a', 'b', 'r', 'e1', 'u', '_', 'inner', 'x0');
const field = fc.oneof(name, fc.constantFrom('namespace', 'if', '__proto__'));
const awkward = fc.constantFrom("'", '"', '\\', '\n', '\r', '`', '//', ' ', 'a', '\u2028', '\0', '🐳');
const few = (item, minLength = 0) => fc.array(item, { minLength, maxLength: 3 });

const leaf = fc.oneof(
  node('identifier', { name }),
  literal('null', fc.constant(null)),
  literal('bool', fc.boolean()),
  literal('int', fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n })),
  literal('uint', fc.bigInt({ min: 0n, max: 2n ** 64n - 1n })),
  literal('double', fc.double({ noNaN: true, noDefaultInfinity: true })),
  literal('string', fc.oneof(fc.string({ unit: 'binary' }), fc.string({ unit: awkward }))),
  literal('bytes', fc.uint8Array({ maxLength: 4 })),
);

const { tree } = fc.letrec((tie) => {
  const [expr, optional, of] = [tie('tree'), fc.boolean(), fc.constantFrom];
  const macro = (macros, variables, more) =>
    node('comprehension', { macro: of(...macros), range: expr, variables: of(variables), body: expr, ...more });
  return {
    tree: fc.oneof(
      { maxDepth: 4 },
      { arbitrary: leaf, weight: 4 },
      node('select', { operand: expr, field, optional }),
      node('has', { operand: expr, field }),
      node('index', { operand: expr, index: expr, optional }),
      node('unary', { operator: of('!', '-'), operand: expr }),
      node('binary', { operator: of('==', '<', 'in', '+', '-', '*', '%'), left: expr, right: expr }),
      node('logical', { operator: of('&&', '||'), operands: few(expr, 2) }),
      node('conditional', { condition: expr, then: expr, otherwise: expr }),
      node('call', { name, args: few(expr) }),
      node('call', { target: expr, name: field, args: few(expr) }),
      node('list', { elements: few(fc.record({ value: expr, optional })) }),
      node('map', { entries: few(fc.record({ key: expr, value: expr, optional })) }),
      macro(['all', 'exists_one', 'map', 'optMap'], ['x']),
      macro(['transformList', 'transformMap'], ['k', 'v'], { filter: expr }),
    ),
  };
});

/** Printing and parsing give the same tree at any width, and each node's range holds that node's own text. */
export const roundTrip = fc.property(tree, fc.constantFrom(undefined, 1, 30, 80), (expr, width) => {
  const text = print(expr, { width });
  const parsed = parse(text);
  assert.deepEqual(structureOf(parsed), structureOf(expr));
  assert.doesNotMatch(text, / $/m);
  for (const part of nodesOf(parsed)) {
    assert.deepEqual(structureOf(parse(text.slice(part.start, part.end))), structureOf(part));
  }
});

/** Any text compiles or is refused, and never crashes. Says whether it compiled. */
export function exercise(text) {
  let program;
  try {
    program = programOf(text);
  } catch (error) {
    if (error instanceof CompileError) return false;
    throw error;
  }
  const answerOf = ({ evaluate }, observe) => {
    const { value, cost } = evaluate({ object: { spec: SAMPLE }, oldObject: null }, observe);
    return { text, shown: describeValue(value), cost };
  };
  const answer = answerOf(program);
  assert.deepEqual(
    answerOf(program, (_, value) => assert.notEqual(value, undefined)),
    answer,
  );
  assert.deepEqual(answerOf(programOf(print(program.expr, { width: 40 }))), answer);
  return true;
}
