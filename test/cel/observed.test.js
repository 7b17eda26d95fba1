/** The code for an expression takes shortcuts unless it is observed. */
import test from 'ava';
import { admissionEnvironment, compile } from '#cel';

const object = { items: [{ a: { b: 1 } }, { a: null }, {}, { a: [2] }, { constructor: 3, a: 'text' }, 'text', null] };

const RANGES = ['object.items', 'object.items.map(i, optional.of(i))', '[optional.none(), optional.of(object.?none)]'];
const BODIES = [
  'c.a',
  'has(c.a)',
  'has(c.?a.b)',
  'c.constructor',
  'c.?a.orValue(0)',
  'c.?a.b.orValue(object.none)',
  'c.?a[0].orValue(0)',
  'c.a.orValue(0)',
  "c.?a.or(c[?'z']).orValue(0)",
  '(has(c.a) ? c.?a : c.?z).b.orValue(0)',
];

for (const kubernetes of ['1.30', '1.34', '1.37']) {
  test(`an observer changes neither a value nor its cost, in ${kubernetes}`, (t) => {
    for (const range of RANGES) {
      for (const body of BODIES) {
        const program = compile(
          `[dyn(${range})[params]].map(c, ${body})`,
          admissionEnvironment({ kubernetes, params: true }),
        );
        object.items.forEach((_, params) =>
          t.deepEqual(
            program.evaluate({ object, params }),
            program.evaluate({ object, params }, () => {}),
            `${program.text} at ${params}`,
          ),
        );
      }
    }
  });
}
