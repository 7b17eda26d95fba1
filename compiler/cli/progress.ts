import { printable } from '#base';
import type { CommandOptions } from '#commands/options';
import { printPluginOutput, printWarning } from './terminal.js';

export interface Progress {
  update(text: string): void;
  /** Clears the line. Call it before anything else is printed; a later `update` draws it again. */
  stop(): void;
}

const REDRAW_MS = 80;
const LONGEST_PAUSE_MS = 1000;
const CLEAR_LINE = '\r\x1b[K';

/** One line that is drawn over itself. Anything but a terminal gets nothing. */
export function startProgress(stream: NodeJS.WriteStream = process.stderr): Progress {
  const isTerminal = stream.isTTY && process.env['TERM'] !== 'dumb';
  let latest = '';
  let shown = '';
  let pause: NodeJS.Timeout | undefined;
  let drawnAt = 0;

  const draw = (): void => {
    clearTimeout(pause);
    pause = undefined;
    if (latest === shown) return;
    shown = latest;
    const line = printable(shown).replace(/\s/g, ' ');
    stream.write(CLEAR_LINE + line.slice(0, (stream.columns || 80) - 1));
    drawnAt = Date.now();
    pause = setTimeout(draw, REDRAW_MS).unref();
  };
  return {
    update(text) {
      latest = text;
      // Work that never waits lets no timer fire.
      if (isTerminal && (pause === undefined || Date.now() - drawnAt > LONGEST_PAUSE_MS)) draw();
    },
    stop() {
      clearTimeout(pause);
      if (shown !== '') stream.write(CLEAR_LINE);
      [latest, shown, pause] = ['', '', undefined];
    },
  };
}

/** Shows a progress line while `work` runs. */
export async function withProgress<Result>(work: (update: (text: string) => void) => Promise<Result>): Promise<Result> {
  const progress = startProgress();
  try {
    return await work((text) => progress.update(text));
  } finally {
    progress.stop();
  }
}

/** Gives a command its listeners: progress goes to one line, which is cleared before each warning is printed. */
export async function withProgressAndWarnings<Result>(
  work: (listeners: Pick<CommandOptions, 'onProgress' | 'onWarning' | 'onPluginOutput'>) => Promise<Result>,
): Promise<Result> {
  const progress = startProgress();
  try {
    return await work({
      onProgress: (text) => progress.update(text),
      onWarning(warning) {
        progress.stop();
        printWarning(warning);
      },
      onPluginOutput(text) {
        progress.stop();
        printPluginOutput(text);
      },
    });
  } finally {
    progress.stop();
  }
}
