import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { TYPES_FILE, WITH_INVARIANTS, WITHOUT_INVARIANTS, writeCrdProject } from '../support/crd-project.js';
import { editor } from '../support/editing.js';
import { seconds, vapc } from '../support/timing.js';

export function measure({ race, scratch }) {
  const cwd = writeCrdProject(join(scratch, 'crds'));
  const side = (before) => ({ command: vapc('build'), cwd, before });
  const times = race({
    cold: side(() => rmSync(join(cwd, 'node_modules'), { recursive: true, force: true })),
    with: side(editor(join(cwd, WITH_INVARIANTS))),
    without: side(editor(join(cwd, WITHOUT_INVARIANTS))),
  });
  const lines = readFileSync(join(cwd, TYPES_FILE), 'utf8').split('\n').length.toLocaleString('en');
  const row = (work, time) => ({
    work,
    measured: `${seconds(time)}; cold ${seconds(times.cold)}`,
    figure: time / times.cold,
    unit: '× the time',
    atMost: 0.25,
  });
  return [
    row(`\`vapc build\`, 19 policies and ${lines} lines of CRD types, after an edit of a message`, times.without),
    row('the same in a policy with invariants', times.with),
  ];
}
