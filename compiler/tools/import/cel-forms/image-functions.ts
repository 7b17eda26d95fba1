/** Kyverno's `image(name).registry()` and its like, in the API server's CEL. They only parse the name. */
import { parse, print, quoteString, type Expr } from '#cel';

const HAS_REGISTRY = '^[^/]*[.:][^/]*/';
const HOST = String.raw`(\[[0-9a-fA-F:]+\]|[\w.~!$&'()*+,;=-]*)(:\d*)?`;
const REST = String.raw`[a-z0-9_./-]{2,255}(:[\w.-]{1,128})?(@sha256:[a-f0-9]{64})?$`;
const OFFICIAL_IMAGE = String.raw`^((index\.)?docker\.io/)?[^/]*$`;

const matches = (name: string, pattern: string): string => `${name}.matches(${quoteString(pattern)})`;
const isValid = (name: string): string =>
  `${matches(name, HAS_REGISTRY)} ? ${matches(name, `^${HOST}/${REST}`)} : ${matches(name, `^${REST}`)}`;
const tagOf = (name: string): string => `${matches(name, ':[^/]*$')} ? ${name}.find('[^:]*$') : 'latest'`;

/** By method. `name` is the CEL of a valid name. */
const PARTS = new Map<string, (name: string) => string>([
  [
    'registry',
    (name) =>
      `${matches(name, HAS_REGISTRY)} && !${name}.startsWith('docker.io/') ? ${name}.split('/')[0] : 'index.docker.io'`,
  ],
  [
    'repository',
    (name) =>
      `(${matches(name, OFFICIAL_IMAGE)} ? 'library/' : '') + (${matches(name, HAS_REGISTRY)} ? ${name}.split('/', 2)[1] : ${name}).find('^[^:@]*')`,
  ],
  ['tag', (name) => `${name}.contains('@') ? '' : ${tagOf(name)}`],
  ['digest', (name) => `${name}.contains('@') ? ${name}.split('@')[1] : ''`],
  ['identifier', (name) => `${name}.contains('@') ? ${name}.split('@')[1] : ${tagOf(name)}`],
  ['containsDigest', (name) => `${name}.contains('@')`],
]);

export const imageTest = (name: Expr): Expr => parse(isValid(`(${print(name)})`));

/** Kyverno fails on a name that is not valid, and so does the index into a list that is then empty. */
export function imagePart(name: Expr, method: string): Expr | undefined {
  const part = PARTS.get(method);
  return part && parse(`[${print(name)}].map(name, ${isValid('name')}, ${part('name')})[0]`);
}
