import type * as JsYaml from 'js-yaml';
import { requireCached } from '../loading/require-cached.js';
import { WholeDouble } from '../json.js';
import { MAX_YAML_DEPTH } from './limits.js';
import { resolvePlainScalar } from './yaml-scalars.js';

/** An unquoted `<<` comes out as a string that starts so, which no file can foresee. */
export const MERGE_KEY = `<<${Math.random()}#`;

interface TreeOptions {
  readonly listener?: JsYaml.LoadOptions['listener'];
  /** Otherwise a repeated key is an error. */
  readonly lastKeyWins?: boolean;
}

let parser: { readonly library: typeof JsYaml; readonly schema: JsYaml.Schema } | undefined;
let mergeKeys = 0;

/**
 * Parses one YAML document with kubectl's scalars. Aliases are shared and merge keys are left in place.
 * The parser is js-yaml, which is several times as fast as `yaml` and, like kubectl, does not mind how the later lines
 * of a bracketed or quoted value are indented.
 */
export function parseYamlTree(text: string, { listener, lastKeyWins }: TreeOptions = {}): unknown {
  if (parser === undefined) {
    const library = requireCached('js-yaml', import.meta.url) as typeof JsYaml;
    parser = { library, schema: kubectlSchema(library) };
  }
  const options = { schema: parser.schema, listener, json: lastKeyWins, maxDepth: MAX_YAML_DEPTH + 2 };
  return parser.library.load(text, options);
}

function kubectlSchema({ FAILSAFE_SCHEMA, Type }: typeof JsYaml): JsYaml.Schema {
  const scalar = (tag: string, read: (text: string) => unknown, multi = false): JsYaml.Type =>
    new Type(tag, {
      kind: 'scalar',
      multi,
      resolve: (text: string | null) => read(text ?? '') !== undefined,
      construct: (text: string | null) => read(text ?? ''),
    });
  const standard = (name: string, read: (text: string) => unknown): JsYaml.Type =>
    scalar(`tag:yaml.org,2002:${name}`, read);
  const resolvedAs =
    (...types: string[]) =>
    (text: string): unknown => {
      const value = resolvePlainScalar(text);
      return types.includes(typeof value) ? value : undefined;
    };
  return FAILSAFE_SCHEMA.extend({
    implicit: [scalar('plain', (text) => (text === '<<' ? MERGE_KEY + mergeKeys++ : resolvePlainScalar(text)))],
    explicit: [
      standard('null', () => null),
      standard('bool', resolvedAs('boolean')),
      standard('int', resolvedAs('number', 'bigint')),
      standard('float', readDouble),
      standard('timestamp', (text) => text),
      standard('binary', (text) => Buffer.from(text, 'base64').toString()),
      scalar('!', (text) => text, true),
      new Type('!', { kind: 'sequence', multi: true }),
      new Type('!', { kind: 'mapping', multi: true }),
    ],
  });
}

/** `!!float 1` is the only way for YAML to hold a double that has no fraction. */
function readDouble(text: string): unknown {
  const value = resolvePlainScalar(text);
  if (value instanceof WholeDouble) return value;
  if (typeof value !== 'number' && typeof value !== 'bigint') return undefined;
  return Number.isInteger(Number(value)) ? new WholeDouble(Number(value)) : value;
}
