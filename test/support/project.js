import { spawn } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const VAPC = join(ROOT, 'bin/vapc.js');

export function writeFiles(directory, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, name)), { recursive: true });
    writeFileSync(join(directory, name), content);
  }
}

/** A directory outside the checkout that holds `files` (path → content) until the test ends. */
export function makeProject(t, files = {}) {
  const directory = realpathSync(mkdtempSync(join(tmpdir(), 'vapc-test-')));
  t.teardown(() => rmSync(directory, { recursive: true, force: true }));
  writeFiles(directory, files);
  return directory;
}

/** Runs a program to its end, and resolves to `{ code, stdout, stderr }` whatever the code. */
export function run(program, args, { cwd = ROOT, input = '', env = {} } = {}) {
  return new Promise((resolve, reject) => {
    const child = spawn(program, args, { cwd, env: { ...process.env, ...env } });
    const output = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr']) child[name].setEncoding('utf8').on('data', (s) => (output[name] += s));
    child.on('error', reject).on('close', (code) => resolve({ code, ...output }));
    child.stdin.on('error', () => {}).end(input); // A program may end without reading its input.
  });
}

export function vapc(args, options) {
  return run(process.execPath, [VAPC, ...args], options);
}
