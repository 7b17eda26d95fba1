/**
 * RE2 has no look-arounds. One that stands right at `^` or `$` says something about the whole text, though, and can be a
 * test of its own: `/^(?!kube-)\w+$/` is `!/^kube-/` and `/^\w+$/`.
 */
import type { AST } from '@eslint-community/regexpp';
import { canMatchEmpty, descendantsOf, sourceOf } from './regex-analysis.js';
import { parseRegex } from './regex-syntax.js';

export interface SeparatedPattern {
  /** The pattern without those look-arounds. */
  readonly core: RegExp;
  readonly conditions: readonly { readonly pattern: RegExp; readonly isNegated: boolean }[];
}

export function withoutLookarounds(regex: RegExp): SeparatedPattern {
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
  return assertions.filter((node): node is AST.LookaroundAssertion => node.type === 'Assertion' && node.kind === kind);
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
