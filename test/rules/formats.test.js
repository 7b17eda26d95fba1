import test from 'ava';
import fc from 'fast-check';
import { Duration, formats, succeeds } from '#k8s/values';
import { compile, object, refusal } from './support.js';

const pieces = (...parts) => fc.array(fc.constantFrom(...parts), { maxLength: 6 }).map((all) => all.join(''));
const names = pieces('a', 'Z', '0', '-', '_', '.', '/', '\n', 'é', 'a'.repeat(62), 'b'.repeat(190));
const durations = pieces(
  '1',
  '0',
  '.',
  '.5',
  '90',
  '2562047',
  '9999999999',
  '+',
  '-',
  'h',
  'm',
  's',
  'ns',
  'µs',
  '1h',
  'd',
);
const serverTakes = (format) => (text) => formats[format](text).length === 0;

/** Each function, the inputs to try, and what the server's own parser says. */
const FORMATS = {
  isDnsSubdomain: [names, serverTakes('dns1123Subdomain')],
  isLabelKey: [names, serverTakes('qualifiedName')],
  isLabelValue: [names, serverTakes('labelValue')],
  isPositiveDuration: [
    durations,
    (text) => succeeds(() => Duration.parse(text)) && Duration.parse(text).nanoseconds > 0n,
  ],
};

const policies = await compile(`
import { policy } from 'vapc';
import { ConfigMap } from 'vapc/k8s';
import { ${Object.keys(FORMATS)} } from 'vapc/rules';
export default [${Object.keys(FORMATS).map(
  (name) => `
  policy({ name: '${name.toLowerCase()}', resources: [ConfigMap], rules: {
    valid: { check: ({ object }) => ${name}(object.data?.['text'] ?? ''), message: 'invalid' },
  } })`,
)}];
`);

for (const [name, [inputs, isValid]] of Object.entries(FORMATS)) {
  test(`${name} agrees with the server's parser, and never fails`, (t) => {
    const texts = fc.sample(inputs, { seed: 1, numRuns: 1500 });
    const answer = (text) =>
      refusal(policies, name.toLowerCase(), { object: object('v1', 'ConfigMap', { data: { text } }) });
    t.true(texts.filter(isValid).length > 20);
    t.deepEqual(
      texts.filter((text) => answer(text) !== (isValid(text) ? undefined : 'invalid')),
      [],
    );
  });
}
