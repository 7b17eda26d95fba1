import { createRequire } from 'node:module';
import type * as TsMorph from 'ts-morph';

const require = createRequire(import.meta.url);

/** ts-morph takes half a second to load, so it is loaded at its first use, and a cached build does without. */
export function tsMorph(): typeof TsMorph {
  return require('ts-morph') as typeof TsMorph;
}
