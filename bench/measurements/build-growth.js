import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { seconds, vapc } from '../support/timing.js';

const [POLICIES, FIXTURES_EACH] = [30, 20];

export function measure({ race, scratch }) {
  const side = (policies) => {
    const cwd = projectOf(join(scratch, `growth-${policies}`), policies);
    const before = () => rmSync(join(cwd, 'node_modules'), { recursive: true, force: true });
    return { command: vapc('build', '--no-solver'), cwd, before };
  };
  const times = race({ small: side(POLICIES), large: side(10 * POLICIES) }, { rounds: 3 });
  return [
    {
      work: `\`vapc build\`, ${10 * POLICIES} policies on one kind with ${FIXTURES_EACH} fixtures each`,
      measured: `${seconds(times.large)}; a tenth of them ${seconds(times.small)}`,
      figure: times.large / times.small,
      unit: '× the time',
      atMost: 10,
    },
  ];
}

/** All policies match the same requests, which is the worst case for the check of each against the others. */
function projectOf(directory, count) {
  mkdirSync(join(directory, 'policies'), { recursive: true });
  for (let n = 0; n < count; n++) {
    writeFileSync(
      join(directory, `policies/keys-${n}.ts`),
      `import { policy } from 'vapc';
import { ConfigMap } from 'vapc/k8s';
export default policy({
  name: 'keys-${n}',
  resources: [ConfigMap],
  rules: { reserved: { check: ({ object }) => !object.data?.['key-${n}']?.startsWith('reserved'), message: 'reserved' } },
});\n`,
    );
    const fixture = (i) => ({
      name: `case ${i}`,
      object: {
        apiVersion: 'v1',
        kind: 'ConfigMap',
        metadata: { name: `c${i}` },
        data: { [`key-${n}`]: i % 2 ? 'reserved' : 'free' },
      },
      ...(i % 2 ? { deny: 'reserved' } : { expect: 'allow' }),
    });
    mkdirSync(join(directory, `fixtures/keys-${n}`), { recursive: true });
    const fixtures = Array.from({ length: FIXTURES_EACH }, (_, i) => fixture(i));
    writeFileSync(join(directory, `fixtures/keys-${n}/cases.json`), JSON.stringify({ fixtures }));
  }
  return directory;
}
