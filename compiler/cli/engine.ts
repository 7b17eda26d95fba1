import { setFlagsFromString } from 'node:v8';

/**
 * A build runs much code, and little of it for long. Node 20 optimises it so eagerly that this takes two fifths of all
 * the CPU time, for no gain. Later releases have no such flag, and would complain of it.
 */
export function optimiseOnlyHotCode(): void {
  if (process.versions.v8.startsWith('11.')) setFlagsFromString('--interrupt-budget=1000000');
}
