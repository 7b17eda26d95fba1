/** Policy modules run in this process, and nothing that they do may spoil a result or pass for success. */
import { causeOf } from '#base';
import { printDiagnostics } from './terminal.js';

/** Node's exit code where nothing is left that could end an `await`. */
const NEVER_SETTLED = 13;

/** Call the result once the command has ended of its own accord. */
export function watchForStrays(): () => void {
  console.log = console.info = console.debug = (...values: unknown[]) => console.error(...values);

  const onExit = (code: number): void => {
    if (code === 0 || code === NEVER_SETTLED)
      fail(
        'the command ended before it was done',
        'a policy module may not call `process.exit`, or await what never comes',
      );
  };
  process.on('exit', onExit);
  process.on('uncaughtException', (error) => {
    if (process.env['VAPC_DEBUG']) throw error;
    fail(`an error was thrown that nothing awaits: ${causeOf(error)}`, 'set VAPC_DEBUG=1 to see where it arose');
    process.exit();
  });
  return () => process.off('exit', onExit);
}

function fail(message: string, help?: string): void {
  printDiagnostics([{ id: 'stray', severity: 'error', message, help }]);
  process.exitCode = 2;
}
