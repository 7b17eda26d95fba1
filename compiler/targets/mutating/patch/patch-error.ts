import type { StepFailure } from '../trace.js';

/** Thrown while a step's value is turned into a patch or applied. It ends that step. */
export class PatchError extends Error implements StepFailure {
  constructor(
    message: string,
    readonly kind: StepFailure['kind'] = 'error',
  ) {
    super(message);
  }
}

/** Where the server's Go code panics. `cause` says what in the patch leads to that. */
export function crash(cause: string): PatchError {
  return new PatchError(`the API server's handler crashes and drops the connection: ${cause}`, 'crash');
}

export function internalError(message: string): PatchError {
  return new PatchError(`Internal error occurred: ${message}`, 'internal');
}
