import { spawn, type ChildProcess } from 'node:child_process';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';

const LINES_SHOWN = 5;

/** A program that runs until it is killed, and logs to a file. */
export class Daemon {
  /** Resolves once the process is gone. */
  readonly ended: Promise<void>;
  readonly #name: string;
  readonly #log: string;
  readonly #child: ChildProcess;
  #end: string | undefined;

  constructor(program: string, flags: readonly string[], directory: string) {
    this.#name = basename(program);
    this.#log = join(directory, `${this.#name}.log`);
    const log = openSync(this.#log, 'w');
    // etcd takes its settings from ETCD_* too, and refuses to start if one repeats a flag.
    const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('ETCD_')));
    this.#child = spawn(program, flags, { env, stdio: ['ignore', log, log] });
    closeSync(log);
    this.ended = new Promise<string>((resolve) => {
      this.#child.on('error', ({ message }) => resolve(`could not be started: ${message}`));
      this.#child.on('exit', (code, signal) => resolve(`ended with ${signal ?? `exit code ${code}`}`));
    }).then((end) => void (this.#end = end));
  }

  /** How it ended, and its last words. Undefined while it runs. */
  failure(): string | undefined {
    return this.#end && `${this.#name} ${this.#end}\n${this.lastLines()}`.trimEnd();
  }

  lastLines(): string {
    const lines = readFileSync(this.#log, 'utf8').trimEnd().split('\n');
    return lines
      .slice(-LINES_SHOWN)
      .map((line) => line.slice(0, 400))
      .join('\n');
  }

  /** There is nothing to save, so it gets no time to shut down. */
  kill(): void {
    this.#child.kill('SIGKILL');
  }
}
