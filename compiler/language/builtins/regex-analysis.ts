/** Questions about a pattern on whose answers it depends whether RE2 finds what JavaScript finds. */
import { visitRegExpAST, type AST } from '@eslint-community/regexpp';

/** UTF-16 writes a character beyond U+FFFF as two units of this range. */
export const SURROGATES = { first: 0xd800, last: 0xdfff };

type Piece = AST.Element | AST.Pattern;

/** Whether a match can be empty somewhere. Trying the pattern on `''` would miss `\b`, which needs a word beside it. */
export function canMatchEmpty(node: Piece): boolean {
  if (node.type === 'Assertion' || node.type === 'Backreference') return true;
  if (node.type === 'Quantifier') return node.min === 0 || canMatchEmpty(node.element);
  return 'alternatives' in node && node.alternatives.some(({ elements }) => elements.every(canMatchEmpty));
}

/**
 * Whether an empty match can be tried before a longer one, as in `(|a)` or `a*?`. When that is repeated, JavaScript
 * rejects the empty round and takes the longer match, while RE2 stops there.
 */
export function triesEmptyEarly(node: Piece): boolean {
  if (!canMatchEmpty(node) || node.type === 'Assertion') return false;
  if (node.type === 'Quantifier') return (!node.greedy && node.max > node.min) || triesEmptyEarly(node.element);
  if (!('alternatives' in node)) return false;
  return node.alternatives.some(
    ({ elements }, i) =>
      elements.every(canMatchEmpty) && (i < node.alternatives.length - 1 || elements.some(triesEmptyEarly)),
  );
}

/** Whether the pattern has `^`, `$`, `\b` or the like, so that the same text may match in one place and not in another. */
export function hasAssertion(pattern: AST.Pattern): boolean {
  let found = false;
  visitRegExpAST(pattern, { onAssertionEnter: () => (found = true) });
  return found;
}

export function isSurrogate(code: number): boolean {
  return code >= SURROGATES.first && code <= SURROGATES.last;
}

/** How many of the surrogates the members of a class match, in a pattern without the flag `u`. */
export function surrogatesIn(members: readonly AST.CharacterClassElement[]): 'none' | 'some' | 'all' {
  const ranges = members
    .flatMap((member): [number, number][] => {
      if (member.type === 'Character') return [[member.value, member.value]];
      if (member.type === 'CharacterClassRange') return [[member.min.value, member.max.value]];
      return member.type === 'CharacterSet' && member.negate ? [[SURROGATES.first, SURROGATES.last]] : [];
    })
    .filter(([from, to]) => to >= SURROGATES.first && from <= SURROGATES.last)
    .sort(([a], [b]) => a - b);
  const firstMissing = ranges.reduce(
    (next, [from, to]) => (from <= next ? Math.max(next, to + 1) : next),
    SURROGATES.first,
  );
  return ranges.length === 0 ? 'none' : firstMissing > SURROGATES.last ? 'all' : 'some';
}

/** A node and all that it holds, in the order of the source. */
export function descendantsOf(node: AST.Node): AST.Node[] {
  const children: readonly AST.Node[] =
    'alternatives' in node
      ? node.alternatives
      : 'elements' in node
        ? node.elements
        : 'element' in node
          ? [node.element]
          : [];
  return [node, ...children.flatMap(descendantsOf)];
}

/** The capturing groups, from number 1 on. */
export function groupsOf(node: AST.Node): AST.CapturingGroup[] {
  return descendantsOf(node).filter((each) => each.type === 'CapturingGroup');
}

export function sourceOf(nodes: readonly AST.Node[]): string {
  return nodes.map(({ raw }) => raw).join('');
}

/** How many characters the nodes match, if that is always the same. */
export function fixedLengthOf(nodes: readonly AST.Element[]): number | undefined {
  const lengthOf = (node: AST.Element): number => {
    if (node.type === 'Assertion') return 0;
    if (node.type === 'Quantifier') return node.min === node.max ? node.min * lengthOf(node.element) : NaN;
    if (!('alternatives' in node)) return 1;
    const [first, ...others] = node.alternatives.map(({ elements }) => fixedLengthOf(elements) ?? NaN);
    return others.every((other) => other === first) ? first! : NaN;
  };
  const length = nodes.reduce((sum, node) => sum + lengthOf(node), 0);
  return Number.isNaN(length) ? undefined : length;
}

/** For a node that matches one character, the source of one that matches all the others. */
export function complementOf(node: AST.Element): string | undefined {
  if (node.type === 'CharacterClass') {
    if (node.negate) return node.raw[2] === '^' ? `[\\${node.raw.slice(2)}` : `[${node.raw.slice(2)}`;
    return `[^${node.raw.slice(1)}`;
  }
  if (node.type === 'CharacterSet' && node.kind !== 'any' && node.kind !== 'property')
    return node.negate ? node.raw.toLowerCase() : node.raw.toUpperCase();
  return node.type === 'Character' && /^\\?[ -/:-@_|]$|^\w$|^\\[nrt]$/.test(node.raw) ? `[^${node.raw}]` : undefined;
}

/** Whether each alternative begins with `^`, or ends with `$`. */
export function isAnchoredAt({ alternatives }: AST.Pattern, anchor: '^' | '$'): boolean {
  return alternatives.every(({ elements }) => elements.at(anchor === '^' ? 0 : -1)?.raw === anchor);
}

/** Whether every match is one or more decimal digits, so that reading it as a number cannot fail. */
export function matchesOnlyDigits(node: AST.Pattern | AST.CapturingGroup): boolean {
  const isDigits = (each: AST.Node): boolean => {
    if (each.type === 'Character') return each.value >= 0x30 && each.value <= 0x39;
    if (each.type === 'CharacterSet') return each.raw === '\\d';
    return each.type === 'CharacterClass' ? !each.negate : each.type !== 'ExpressionCharacterClass';
  };
  return !canMatchEmpty(node) && descendantsOf(node).every(isDigits);
}
