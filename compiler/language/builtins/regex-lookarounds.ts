/**
 * RE2 has no look-arounds. One that stands right at `^` or `$` says something about the whole text, though, and can be a
 * test of its own: `/^(?!kube-)\w+$/` is `!/^kube-/` and `/^\w+$/`.
 */
import type { AST } from '@eslint-community/regexpp';
import { canMatchEmpty, descendantsOf, fixedLengthOf, groupsOf, sourceOf } from './regex-analysis.js';
import { ANYTHING, CLOSE, holdsForEveryText, OPEN, searchFor } from './regex-automaton.js';
import { parseRegex } from './regex-syntax.js';

export interface SeparatedPattern {
  /** The pattern without those look-arounds. */
  readonly core: RegExp;
  readonly conditions: readonly { readonly pattern: RegExp; readonly isNegated: boolean }[];
}

const separated = new Map<string, SeparatedPattern>();

export function withoutLookarounds(regex: RegExp): SeparatedPattern {
  if (!/\(\?<?[=!]/.test(regex.source)) return { core: regex, conditions: [] };
  const key = String(regex);
  if (!separated.has(key)) {
    const outer = separatedAtAnchors(regex);
    const inner = separatedInside(withNarrowedClasses(outer.core));
    separated.set(key, { core: inner.core, conditions: [...outer.conditions, ...inner.conditions] });
  }
  return separated.get(key)!;
}

/** `/:(?!latest$)\w+$/` is `/:\w+$/` and not `/:latest$/`, since no text has the two at different colons. */
function separatedInside(regex: RegExp): SeparatedPattern {
  const pattern = parseRegex(regex);
  const [lookahead, ...others] = descendantsOf(pattern).filter(
    (node) => isLookaround(node, 'lookahead') || isLookaround(node, 'lookbehind'),
  );
  const unchanged = { core: regex, conditions: [] };
  if (lookahead?.kind !== 'lookahead' || !lookahead.negate || others.length > 0) return unchanged;
  const isPlain = !/[my]/.test(regex.flags) && !/\\[k\d]/.test(regex.source);
  if (!isPlain || pattern.alternatives.length > 1 || lookahead.parent !== pattern.alternatives[0]) return unchanged;
  const [before, after] = [
    pattern.raw.slice(0, lookahead.start - pattern.start),
    pattern.raw.slice(lookahead.end - pattern.start),
  ];
  const areNeverApart = (first: string, second: string): boolean =>
    holdsForEveryText({
      flags: regex.flags.replace(/[gd]/g, ''),
      sources: [
        `${ANYTHING}${OPEN}[^]+${CLOSE}${ANYTHING}`,
        searchFor(before + OPEN + first),
        searchFor(before + CLOSE + second),
      ],
      givenMarks: [[OPEN, CLOSE], [OPEN], [CLOSE]],
      holds: (results) => !results.every(({ matches }) => matches),
    });
  const excluded = insideOf(lookahead);
  if (!areNeverApart(after, excluded) || !areNeverApart(excluded, after)) return unchanged;
  const conditions = [{ pattern: new RegExp(before + excluded, regex.flags), isNegated: true }];
  return { core: new RegExp(before + after, regex.flags), conditions };
}

/**
 * `/(?<=:)\d+(?=Gi)/` as `/:(\d+)Gi/`, which matches the same texts, and has the match as its first group.
 * Gives nothing for a pattern that neither starts nor ends with such a neighbour.
 */
export function withNeighboursMatched(regex: RegExp): RegExp | undefined {
  const [only, ...others] = parseRegex(regex).alternatives;
  if (!only || others.length > 0 || only.elements.length < 2) return undefined;
  const neighbour = (
    node: AST.Element | undefined,
    kind: AST.LookaroundAssertion['kind'],
  ): AST.LookaroundAssertion | undefined =>
    isLookaround(node, kind) && !node.negate && groupsOf(node).length === 0 ? node : undefined;
  const [behind, ahead] = [neighbour(only.elements[0], 'lookbehind'), neighbour(only.elements.at(-1), 'lookahead')];
  // Otherwise the leftmost match with its neighbour need not be the leftmost without it.
  const lengths = new Set(behind?.alternatives.map(({ elements }) => fixedLengthOf(elements)));
  if ((!behind && !ahead) || lengths.size > 1 || lengths.has(undefined)) return undefined;
  const middle = sourceOf(only.elements.filter((node) => node !== behind && node !== ahead));
  const isPlain = !descendantsOf(only).some(({ type }) => type === 'Backreference');
  return isPlain
    ? new RegExp(`${behind ? insideOf(behind) : ''}(${middle})${ahead ? insideOf(ahead) : ''}`, regex.flags)
    : undefined;
}

function isLookaround(
  node: AST.Node | undefined,
  kind: AST.LookaroundAssertion['kind'],
): node is AST.LookaroundAssertion {
  return node?.type === 'Assertion' && node.kind === kind;
}

/** A look at one character of a run narrows its class: `(?!-)[a-z-]+` is `[a-z][a-z-]*`. */
function withNarrowedClasses(regex: RegExp): RegExp {
  if (/i.*[uv]|v/.test(regex.flags)) return regex;
  const pattern = parseRegex(regex);
  for (const node of descendantsOf(pattern)) {
    if (node.type !== 'Quantifier' || !node.greedy || node.min === 0 || node.parent.type !== 'Alternative') continue;
    const { elements } = node.parent;
    const [ahead, behind] = (['lookahead', 'lookbehind'] as const).map((kind, side) => {
      const beside = elements[elements.indexOf(node) + (side === 0 ? -1 : 1)];
      return isLookaround(beside, kind) && looksAtOneCharacter(beside) ? beside : undefined;
    });
    const { raw } = node.element;
    if ((!ahead && !behind) || node.max < 2 || !/^(\\[wd]|\[(?!\^)(\\[wd./-]|[ -[^-~])+\])$/.test(raw)) continue;
    const narrowed = (before = '', after = ''): string =>
      asciiClass(new RegExp(`^${before}${raw}${after}$`, regex.flags.replace(/[gy]/g, '')));
    const ends = ahead && behind ? 2 : 1;
    const run = `${raw}{${Math.max(0, node.min - ends)},${node.max === Infinity ? '' : node.max - ends}}`.replace(
      /\{0,\}$/,
      '*',
    );
    const long = (ahead ? narrowed(ahead.raw) : '') + run + (behind ? narrowed('', behind.raw) : '');
    const source = node.min < ends ? `(?:${long}|${narrowed(ahead?.raw, behind?.raw)})` : long;
    const [start, end] = [(ahead ?? node).start - pattern.start, (behind ?? node).end - pattern.start];
    return withNarrowedClasses(new RegExp(pattern.raw.slice(0, start) + source + pattern.raw.slice(end), regex.flags));
  }
  return regex;
}

function looksAtOneCharacter({ alternatives }: AST.LookaroundAssertion): boolean {
  return alternatives.every(({ elements }) => elements.length === 1 && elements[0]!.type.startsWith('Character'));
}

/** The class of the printable ASCII characters that `test` matches. */
function asciiClass(test: RegExp): string {
  const printable = Array.from({ length: 0x5f }, (_, i) => String.fromCharCode(0x20 + i));
  const runs =
    printable
      .map((character) => (test.test(character) ? character : '\n'))
      .join('')
      .match(/.+/g) ?? [];
  const escaped = (text: string): string => text.replace(/[\\\]^[-]/g, '\\$&');
  return `[${runs.map((run) => (run.length > 2 ? `${escaped(run[0]!)}-${escaped(run.at(-1)!)}` : escaped(run))).join('')}]`;
}

function separatedAtAnchors(regex: RegExp): SeparatedPattern {
  const pattern = parseRegex(regex);
  const [only, ...others] = pattern.alternatives;
  const refersBack = descendantsOf(pattern).some(({ type }) => type === 'Backreference');
  if (!only || others.length > 0 || regex.multiline || refersBack) return { core: regex, conditions: [] };
  const made = (source: string): RegExp => new RegExp(source, regex.flags);
  const { elements } = only;

  const everywhere = lookaheadAtEachCharacter(elements);
  if (everywhere) {
    const conditions = [{ pattern: made(insideOf(everywhere.lookahead)), isNegated: true }];
    return { core: made(`^${everywhere.repeated}$`), conditions };
  }
  const ahead = lookaroundsBeside('^', 'lookahead', elements);
  const behind = lookaroundsBeside('$', 'lookbehind', elements.toReversed());
  const taken: AST.Element[] = [...ahead, ...behind];
  const conditions = [
    ...ahead.map((node) => ({ pattern: made(`^${insideOf(node)}`), isNegated: node.negate })),
    ...behind.map((node) => ({ pattern: made(`${insideOf(node)}$`), isNegated: node.negate })),
  ];
  return {
    core: taken.length > 0 ? made(sourceOf(elements.filter((node) => !taken.includes(node)))) : regex,
    conditions,
  };
}

function insideOf({ alternatives }: AST.LookaroundAssertion): string {
  const source = alternatives.map(({ raw }) => raw).join('|');
  return alternatives.length > 1 ? `(?:${source})` : source;
}

/** The look-arounds among the assertions with which `elements` begin, if `anchor` is one of these too. */
function lookaroundsBeside(
  anchor: string,
  kind: AST.LookaroundAssertion['kind'],
  elements: readonly AST.Element[],
): AST.LookaroundAssertion[] {
  const end = elements.findIndex(({ type }) => type !== 'Assertion');
  const assertions = end < 0 ? elements : elements.slice(0, end);
  if (!assertions.some(({ raw }) => raw === anchor)) return [];
  return assertions.filter((node) => isLookaround(node, kind));
}

/** `/^((?!latest).)*$/`, the usual way to say that a text does not contain something. */
function lookaheadAtEachCharacter(
  elements: readonly AST.Element[],
): { lookahead: AST.LookaroundAssertion; repeated: string } | undefined {
  const [start, loop, end, ...others] = elements;
  if (start?.raw !== '^' || end?.raw !== '$' || others.length > 0 || loop?.type !== 'Quantifier') return undefined;
  const group = loop.element;
  if ((group.type !== 'Group' && group.type !== 'CapturingGroup') || group.alternatives.length > 1) return undefined;
  const [lookahead, character, ...rest] = group.alternatives[0]!.elements;
  if (lookahead?.type !== 'Assertion' || lookahead.kind !== 'lookahead' || !lookahead.negate) return undefined;
  const mayBeEmpty = lookahead.alternatives.some((each) => each.elements.every(canMatchEmpty));
  if (mayBeEmpty || rest.length > 0 || !character?.type.startsWith('Character')) return undefined;
  return { lookahead, repeated: loop.raw.replace(lookahead.raw, '') };
}
