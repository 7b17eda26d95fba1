import { escapePointerKey } from '#base';
import { celOnly } from '../declare.js';
import type { CelLibrary } from '../library.js';
import { STRING } from '../types.js';
import { call, scanning } from './shared.js';

const ESCAPE_KEY = call('string_jsonpatch_escapeKey_string', [STRING], STRING, escapePointerKey);

/** Only the steps of a mutating policy have it. */
export const jsonPatchLibrary = {
  functions: [scanning(1, celOnly('jsonpatch.escapeKey', 'never', ESCAPE_KEY))],
} satisfies CelLibrary;
