import type * as TsMorph from 'ts-morph';
import { requireCached } from '#base';

let loaded: typeof TsMorph | undefined;

/** ts-morph is slow to load, so it is loaded at its first use, and a cached build does without. */
export function tsMorph(): typeof TsMorph {
  return (loaded ??= requireCached('ts-morph', import.meta.url) as typeof TsMorph);
}
