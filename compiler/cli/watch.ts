/** `vapc test --watch`: one run at once, and another after each change. */
import { readdirSync, watch, type FSWatcher } from 'node:fs';
import { join, resolve } from 'node:path';
import { causeOf, InputError, VapcError } from '#base';
import { loadConfig } from '#analysis/project';
import { printDiagnostics, printStatus } from './terminal.js';
import { runTests, type TestRun } from './test-run.js';

/** An editor's save is several events, a few milliseconds apart. A later one only starts another run. */
const QUIET_MILLISECONDS = 10;
const MOST_DIRECTORIES = 4000;
const IGNORED = /^\.|^node_modules$|~$|\.(swp|swx|tmp|log)$/;

export async function watchTests(run: TestRun): Promise<never> {
  for (;;) {
    const config = await loadConfig().catch(() => undefined); // The run reports what is wrong with it.
    const outputs = [resolve(run.coverageDir), config?.emitted ?? resolve('emitted')];
    const watchers = new Map<string, FSWatcher>();
    try {
      // Watching starts first, so that a change during the run is not missed.
      const changed = nextChange(
        [...(config ? [config.policies, config.fixtures] : []), process.cwd()],
        outputs,
        watchers,
      );
      if (process.stdout.isTTY && run.output === 'text') console.clear();
      await runTests(run).catch((error: unknown) => {
        if (!(error instanceof VapcError)) throw error;
        printDiagnostics(error.diagnostics);
      });
      await prepareForEdits();
      printStatus('waiting for a change (Ctrl-C ends)');
      await changed;
    } finally {
      for (const watcher of watchers.values()) watcher.close();
    }
  }
}

/** A run that the cache answered has loaded neither TypeScript nor the compiler, and the first edit would wait for them. */
async function prepareForEdits(): Promise<void> {
  (await import('#language/check')).startCheckThread();
  await import('#language');
}

/** Each directory has a watcher of its own: Node's recursive one would walk `node_modules`. */
function nextChange(
  roots: readonly string[],
  outputs: readonly string[],
  watchers: Map<string, FSWatcher>,
): Promise<void> {
  const isIgnored = (directory: string, name: string): boolean =>
    IGNORED.test(name) || outputs.includes(join(directory, name));
  let [timer, done]: [NodeJS.Timeout | undefined, () => void] = [undefined, () => {}];
  const settle = (): void => {
    clearTimeout(timer);
    timer = setTimeout(done, QUIET_MILLISECONDS);
  };
  const add = (directory: string): void => {
    if (watchers.has(directory) || watchers.size === MOST_DIRECTORIES) return;
    try {
      const watcher = watch(directory, (_, name) => {
        if (name === null || !isIgnored(directory, name)) settle();
      });
      watchers.set(directory, watcher.on('error', settle));
      for (const entry of readdirSync(directory, { withFileTypes: true })) {
        if (entry.isDirectory() && !isIgnored(directory, entry.name)) add(join(directory, entry.name));
      }
    } catch (error) {
      if (error instanceof VapcError) throw error;
      // A directory that is missing or closed to us holds nothing that a run could read.
      if (['ENOENT', 'ENOTDIR', 'EACCES'].includes((error as NodeJS.ErrnoException).code ?? '')) return;
      throw new InputError({ id: 'watch', message: `cannot watch this: ${causeOf(error)}`, span: { file: directory } });
    }
  };
  roots.forEach(add);
  return new Promise((resolved) => (done = resolved));
}
