/** A text that does not parse, or a result out of range. The message is the API server's. */
export class ValueError extends Error {
  override readonly name = 'ValueError';
}

/** What `run` fails with, if it fails as a value can. */
export function failureOf(run: () => unknown): string | undefined {
  try {
    run();
    return undefined;
  } catch (error) {
    if (error instanceof ValueError) return error.message;
    throw error;
  }
}

export function succeeds(run: () => unknown): boolean {
  return failureOf(run) === undefined;
}

/** Runs `run`, and puts `context` before the message of its failure. */
export function withContext<T>(context: () => string, run: () => T): T {
  try {
    return run();
  } catch (error) {
    throw error instanceof ValueError ? new ValueError(`${context()}: ${error.message}`) : error;
  }
}
