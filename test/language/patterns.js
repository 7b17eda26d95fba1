/** Generates patterns and uses of them, and compares the text that CEL makes of each use with JavaScript's. */
import fc from 'fast-check';
import { bothWays, SPEC } from './support.js';

const ATOMS = ['a', 'b', ':', '\\/', '\\d', '\\w', '[^:]', '[^/]', '[ab]', '.', '\\s', '[a:]', '\\D', '1'];
const LOOKAHEADS = ['', '', '', '', ':(?!a$)', '(?!b)', '\\/(?!1|a:)'];
const COUNTS = ['', '', '', '+', '+', '*', '?', '+?', '*?', '{2}', '{1,2}', '??'];
const STARTS = ['', '', '^', '^', '^', '\\b', '(?:^|:)', '^(?!a:)', '(?<=:)', '(?!a)[ab1]+', '^(?=.*1)(?!(b|:))'];
const ENDS = ['', '', '$', '$', '$', '\\b', '(?::|$)', '(?<!:)$', '(?=:|1)', '(?!b)\\w{1,3}(?<!a)', '[a:]+(?<=:)'];

/** `@` is the pattern. Each use gives a text. */
const USES = [
  ...Array(4).fill('`${s.name.match(@)?.[1]}`'),
  ...Array(2).fill('`${@.exec(s.name)?.[2]}`'),
  '`${s.name.match(@)?.groups?.g1}`',
  "(([, a = 'x', b = 'y']) => `${a}|${b}`)(s.name.match(@) ?? [])",
  '`${s.name.match(@)?.index}|${s.name.search(@)}|${@.test(s.name)}`',
  "s.name.replace(@, '<$1$$$&>')",
  's.name.replace(@, (all, first) => `<${first}>`)',
  "s.name.replace(@g, '-')",
  "s.name.replace(@g, '')",
  "s.name.replaceAll(@g, '<$1|$&>')",
  's.name.replace(@g, (all) => all.toUpperCase())',
  "s.name.split(@).map((piece) => `<${piece}>`).join('')",
  "[...s.name.matchAll(@g)].map((match) => `<${match[1]}>`).join('')",
];

function useFrom(choices) {
  let [next, groups] = [0, 0];
  const pick = (options) => options[(choices[next++] ?? 0) % options.length];
  const use = pick(USES);
  const isSeparator = /split|replace(All)?\(@g/.test(use);
  const element = (depth) => {
    const kind = depth === 0 ? 'atom' : pick(['atom', 'group', 'group', 'optional', 'either']);
    if (kind === 'atom') return pick(ATOMS) + pick(COUNTS);
    if (kind === 'optional') return `(?:${pick(ATOMS)}${element(depth - 1)})?`;
    const opening = use.includes('split') ? '(?:' : pick(['(', `(?<g${++groups}>`]);
    return `${opening}${sequence(depth - 1, [1, 1, 2])}${kind === 'either' ? `|${sequence(0, [1, 2])}` : ''})`;
  };
  const sequence = (depth, lengths) => Array.from({ length: pick(lengths) }, () => element(depth)).join('');
  const source = isSeparator
    ? sequence(pick([0, 0, 1]), [1, 1, 2, 3])
    : pick(STARTS) + sequence(pick([1, 1, 2]), [1, 2, 3, 3]) + pick(LOOKAHEADS) + sequence(0, [0, 0, 1]) + pick(ENDS);
  return use.replaceAll('@', () => `/${source}/${pick(['', '', '', 'i', 's'])}`);
}

const texts = fc.string({ unit: fc.constantFrom(...'aaabb::://11 A\n'), maxLength: 7, size: 'max' });

/** The first of `names` for which the CEL of `source` gives another text than JavaScript does. */
export function firstDifference(source, names) {
  const native = new Function('s', `return ${source};`);
  const { inCel, cel } = bothWays(new Function('s', `return (${source}) === s.labels.expected;`));
  const name = names.find((each) => {
    const spec = { ...SPEC, name: each };
    return inCel({ ...spec, labels: { expected: native(spec) } }) !== true;
  });
  return name === undefined ? undefined : { source, name, cel };
}

export function comparePatterns({ seed, programs, inputs }) {
  const result = { pairs: 0, refused: new Map(), differences: [] };
  const streams = fc.sample(fc.array(fc.nat(5039), { minLength: 80, maxLength: 80 }), { seed, numRuns: programs });
  for (const [i, choices] of streams.entries()) {
    try {
      const difference = firstDifference(useFrom(choices), fc.sample(texts, { seed: seed + i, numRuns: inputs }));
      if (difference) result.differences.push(difference);
      result.pairs += inputs;
    } catch (error) {
      if (!/^(regex|unsupported)$/.test(error.diagnostics?.[0].id)) throw error;
      const [{ id }] = error.diagnostics;
      result.refused.set(id, (result.refused.get(id) ?? 0) + 1);
    }
  }
  return result;
}
