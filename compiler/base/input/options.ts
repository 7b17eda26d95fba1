import { InputError, type Diagnostic } from '../diagnostics/diagnostic.js';

export interface ReadOptions {
  /** Hears of what is read otherwise than its author may expect. */
  readonly warn?: (diagnostic: Diagnostic) => void;
  /** Hears of each file or YAML document that cannot be read, which is then left out. Without it, that throws. */
  readonly onUnreadable?: (error: InputError) => void;
  /** Makes a repeated key in YAML a warning, not an error. The last one counts, as for kubectl. */
  readonly allowsRepeatedKeys?: boolean;
}

/** What `read` gives; or nothing, if its input is bad and the caller wants to go on without it. */
export function orSkipped<T>({ onUnreadable }: ReadOptions, read: () => T[]): T[] {
  try {
    return read();
  } catch (error) {
    if (!onUnreadable || !(error instanceof InputError)) throw error;
    onUnreadable(error);
    return [];
  }
}
