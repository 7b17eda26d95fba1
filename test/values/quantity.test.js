import test from 'ava';
import fc from 'fast-check';
import { Quantity } from '#k8s/values';

const CANONICAL = {
  0.5: '500m',
  '1.5Gi': '1536Mi',
  '1024Ki': '1Mi',
  '0.5Ki': '512',
  '0.1Ki': '102400m',
  '1000m': '1',
  2000: '2k',
  '0Gi': '0',
  '1e4': '10e3',
  '1.5e0': '1500e-3',
  '-0.0000000001': '-1n',
  '+1': '+1',
  '16Ei': '9223372036854775807',
};

for (const [text, canonical] of Object.entries(CANONICAL)) {
  test(`the server stores ${text} as ${canonical}`, (t) => t.is(Quantity.parse(text).canonical(), canonical));
}

test('the canonical and the exact spelling keep the amount', (t) => {
  const suffix = fc.constantFrom('', 'n', 'm', 'k', 'G', 'Ki', 'Gi', 'e2', 'e-5');
  const quantity = fc.tuple(fc.integer(), fc.nat(999), suffix).map(([whole, part, unit]) => `${whole}.${part}${unit}`);
  const keeps = (text) => {
    const amount = Quantity.parse(text);
    return [amount.canonical(), amount.exactText()].every((spelled) => Quantity.parse(spelled).equals(amount));
  };
  t.notThrows(() => fc.assert(fc.property(quantity, keeps), { seed: 1 }));
});

test('a huge exponent is never written out', (t) => {
  const [huge, tiny] = [Quantity.parse('1e2000000000'), Quantity.parse('1e-2000000000')];
  t.true(huge.isGreaterThan(tiny));
  t.true(Quantity.parse('-1e2000000000').isLessThan(Quantity.parse('-1')));
  t.is(tiny.canonical(), '1e-9');
  t.false(huge.isInteger());
  t.throws(() => huge.add(1), { message: 'quantities are too far apart to add' });
});
