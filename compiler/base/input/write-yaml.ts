import type * as Yaml from 'yaml';
import { requireCached } from '../loading/require-cached.js';
import { WholeDouble } from '../json.js';
import { spellDouble } from './json.js';
import { resolvePlainScalar } from './yaml-scalars.js';

/** What only an escape can spell: controls, lone surrogates, and what YAML 1.1 takes for a line break or a mark. */
const UNPRINTABLE = /[^\P{Cc}\n\t]|[\p{Cs}\u2028\u2029\uFEFF\uFFFE\uFFFF]/u;

/** Plain to the library, but not to every reader: YAML 1.1's special keys and floats, and white space that some trim. */
const DOUBTFUL = /^(?:<<|=|[\d._]+)$|^\s|\s$|[\n\t]/;

let yaml: typeof Yaml | undefined;

/** One document in block style, which readers of YAML 1.1 and 1.2 read alike. Undefined members are left out. */
export function stringifyYaml(value: unknown): string {
  yaml ??= requireCached('yaml', import.meta.url) as typeof Yaml;
  return yaml.stringify(value, {
    compat: 'yaml-1.1',
    lineWidth: 0,
    aliasDuplicateObjects: false,
    doubleQuotedAsJSON: true,
    customTags: (tags) => [...NUMBER_TAGS, ...tags.map((tag) => (isStringTag(tag) ? withOurStyles(tag) : tag))],
  });
}

export function stringifyYamlDocuments(values: readonly unknown[]): string {
  return values.map(stringifyYaml).join('---\n');
}

const FLOAT = { tag: 'tag:yaml.org,2002:float', resolve: Number };

/** A whole double needs its tag, or kubectl's rules make an int of it. */
const NUMBER_TAGS: Yaml.ScalarTag[] = [
  {
    ...FLOAT,
    identify: (value) => value instanceof WholeDouble,
    stringify: ({ value }) => spellDouble((value as WholeDouble).value),
  },
  {
    ...FLOAT,
    default: true,
    test: /^-?\d\.\d+e[-+]\d+$/,
    identify: (value) => typeof value === 'number' && String(value).includes('e'),
    stringify: ({ value }) => spellDouble(value as number),
  },
];

function isStringTag(tag: Yaml.Tags[number]): tag is Yaml.ScalarTag {
  return typeof tag === 'object' && tag.tag === 'tag:yaml.org,2002:str';
}

/** Chooses the style in which CEL needs the fewest escapes. The library does the writing. */
function withOurStyles(tag: Yaml.ScalarTag): Yaml.ScalarTag {
  const stringify: Yaml.ScalarTag['stringify'] = (scalar, context) => {
    const text = scalar.value as string;
    const options = { ...context.options, singleQuote: !text.includes("'") };
    const written = (type: Yaml.Scalar.Type): string =>
      tag.stringify!({ value: text, type } as Yaml.Scalar, { ...context, options });

    if (UNPRINTABLE.test(text)) return written('QUOTE_DOUBLE').replace(new RegExp(UNPRINTABLE, 'gu'), escape);
    const quotes = /['\n\t]/.test(text) ? 'QUOTE_DOUBLE' : 'QUOTE_SINGLE';
    const inline = written(DOUBTFUL.test(text) || resolvePlainScalar(text) !== undefined ? quotes : 'PLAIN');
    const isEscaped = inline.startsWith('"') && inline.includes('\\');
    const fitsBlock = !context.implicitKey && context.indent !== '' && !/^\s|[ \t](?:\n|$)|\n\n$/.test(text);
    return isEscaped && fitsBlock ? written('BLOCK_LITERAL') : inline;
  };
  return { ...tag, stringify };
}

function escape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}
