import type { CelLibrary } from '../library.js';
import { authorizerLibrary, selectorLibrary } from './authorizer.js';
import { cidrLibrary } from './cidr.js';
import { formatLibrary } from './format.js';
import { ipLibrary } from './ip.js';
import { listExtensionLibrary } from './list-extensions.js';
import { includesLibrary, listLibrary } from './lists.js';
import { quantityLibrary } from './quantity.js';
import { regexLibrary } from './regex.js';
import { semverLibrary } from './semver.js';
import { setLibrary } from './sets.js';
import { stringFormatLibrary } from './string-format/index.js';
import { stringLibrary } from './strings.js';
import { timeLibrary } from './time.js';
import { urlLibrary } from './url.js';

/** What the API server loads beside CEL's core, in its order. */
export const LIBRARIES = [
  timeLibrary,
  urlLibrary,
  regexLibrary,
  listLibrary,
  authorizerLibrary,
  quantityLibrary,
  stringLibrary,
  stringFormatLibrary,
  setLibrary,
  ipLibrary,
  cidrLibrary,
  formatLibrary,
  selectorLibrary,
  semverLibrary,
  listExtensionLibrary,
  includesLibrary,
] as const satisfies readonly CelLibrary[];
