import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { vapc } from './timing.js';

/** Up to the quote that opens a rule's message, which may be a function's result. */
export const MESSAGE = /message: (\(.*\) =>\s*)?['`]/;

let edits = 0;

/** Gives a function that adds something new after `pattern` in the file at each call, so that no cache has seen the result. */
export function editor(file, pattern = MESSAGE, addition = (n) => `(${n}) `) {
  const original = readFileSync(file, 'utf8');
  assert.match(original, pattern);
  return () => writeFileSync(file, original.replace(pattern, `$&${addition(++edits)}`));
}

/** For each edit, the wall seconds from the save to the end of the run of `vapc test --watch` that follows. */
export async function secondsInWatch(cwd, flags, edits) {
  const [program, ...args] = vapc('test', '--watch', ...flags);
  const child = spawn(program, args, { cwd, stdio: ['ignore', 'ignore', 'pipe'] });
  const lines = createInterface(child.stderr)[Symbol.asyncIterator]();
  const runEnds = async () => {
    for (let line = await lines.next(); !line.done; line = await lines.next()) {
      assert.doesNotMatch(line.value, /error\[/);
      if (line.value.startsWith('waiting')) return;
    }
    throw new Error('vapc test --watch has ended');
  };
  try {
    const times = [];
    await runEnds();
    for (const edit of edits) {
      // Nobody saves at the instant that a run ends.
      await new Promise((resolve) => setTimeout(resolve, 1000));
      const start = performance.now();
      edit();
      await runEnds();
      times.push((performance.now() - start) / 1000);
    }
    return times.sort((a, b) => a - b);
  } finally {
    if (child.kill()) await once(child, 'exit');
  }
}
