import type { CelLibrary } from '../library.js';
import { ARITHMETIC } from './arithmetic.js';
import { COMPARISON } from './comparison.js';
import { CONTAINERS } from './containers.js';
import { CONVERSIONS } from './conversions.js';
import { OPTIONAL_TYPE_NAME, OPTIONALS } from './optionals.js';
import { STRINGS } from './strings.js';

/** CEL's own operators and functions. Those on time and regular expressions are among the libraries. */
export const STANDARD_LIBRARIES = [
  ARITHMETIC,
  COMPARISON,
  CONTAINERS,
  CONVERSIONS,
  OPTIONALS,
  OPTIONAL_TYPE_NAME,
  STRINGS,
] as const satisfies readonly CelLibrary[];
