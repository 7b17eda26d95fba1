/**
 * The groups of a match. CEL can find only a whole match, so a group is cut out by other means: for `/^v(\d+)\.(\d+)$/`,
 * group 1 is `text.find('\d+')` and group 2 is `text.split('.')[1]`. This file proposes such recipes, the short ones
 * first, and takes the first that `regex-automaton.ts` proves to give the group in every text that matches.
 */
import type { AST } from '@eslint-community/regexpp';
import type { Expr } from '#cel';
import * as ir from '../ir/build.js';
import {
  canMatchEmpty,
  complementOf,
  descendantsOf,
  fixedLengthOf,
  groupsOf,
  isAnchoredAt,
  isSurrogate,
  sourceOf,
} from './regex-analysis.js';
import { ANYTHING, CLOSE, holdsForEveryText, OPEN, searchFor, SKIPPED, type PatternResult } from './regex-automaton.js';
import { parseRegex } from './regex-syntax.js';

/** CEL for something about a text. `pattern` translates a JavaScript pattern's source to RE2. */
type TextRecipe = (text: Expr, pattern: (source: string) => Expr) => Expr;

export interface GroupRecipe {
  /** Whether the recipe reads the match alone, and not the whole text. */
  readonly readsMatch: boolean;
  /** Whether the group takes part in the match. If it does not, it is `undefined`. */
  readonly isPresent: TextRecipe;
  readonly text: TextRecipe;
}

/** A recipe, with a pattern that puts its marks where the recipe cuts the text. */
interface Proposal {
  readonly model: string;
  readonly recipe: TextRecipe;
  readonly startsAtOpen?: boolean;
}

/** The way through a pattern that leads through one group. */
interface GroupPath {
  readonly before: readonly AST.Element[];
  readonly inside: readonly AST.Element[];
  readonly after: readonly AST.Element[];
}

/** That the text does, or does not, match a pattern from end to end. */
type Premise = readonly [source: string, matches: boolean];

/** How many optional parts of a pattern may each get a `?:` of their own. */
const MOST_CASES = 3;
const MOST_PIECES = 8;

const recipes = new Map<string, GroupRecipe | undefined>();

/**
 * How to read a group, by its number, if a way can be proved.
 * @param hasText False where only the match is at hand, as for each match of `matchAll`.
 */
export function groupRecipe(regex: RegExp, number: number, hasText: boolean): GroupRecipe | undefined {
  const key = `${number} ${hasText} ${String(regex)}`;
  if (!recipes.has(key)) recipes.set(key, findRecipe(withoutEmptyOptions(regex), number, hasText));
  return recipes.get(key);
}

/** JavaScript never takes an optional part if it would be empty, so `(.*)?` is `(.+)?`. */
function withoutEmptyOptions(regex: RegExp): RegExp {
  const pattern = parseRegex(regex);
  const units = pattern.raw.split('');
  for (const node of descendantsOf(pattern)) {
    const [inner, ...others] =
      node.type === 'Quantifier' && node.min === 0 && node.max === 1 ? flattened([node.element]) : [];
    if (inner?.type === 'Quantifier' && inner.raw.endsWith('*') && others.length === 0)
      units[inner.end - pattern.start - 1] = '+';
  }
  return new RegExp(units.join(''), regex.flags);
}

function findRecipe(regex: RegExp, number: number, hasText: boolean): GroupRecipe | undefined {
  const pattern = parseRegex(regex);
  const group = groupsOf(pattern)[number - 1]!;
  const path = pathTo(group);
  if (!path || descendantsOf(pattern).some(isBeyondProof)) return undefined;
  const flags = regex.flags.replace(/[gd]/g, '');
  const [inText, inMatch] = [false, true].map((readsMatch) => new GroupSearch(pattern, group, flags, readsMatch));
  const searches = isWholeText(pattern) ? [inText!] : hasText ? [inText!, inMatch!] : [inMatch!];
  for (const method of ['inOneStep', 'byPositions'] as const) {
    for (const search of searches) {
      const text = search[method](path);
      const isPresent = text && search.presence(path);
      if (text && isPresent) return { readsMatch: search.readsMatch, isPresent, text };
    }
  }
  return undefined;
}

/** JavaScript has a rule of its own for repeating an empty match, and `\1` or `{` mean other things in another pattern. */
function isBeyondProof(node: AST.Node): boolean {
  if (node.type === 'Quantifier') return node.max > node.min && canMatchEmpty(node.element);
  return node.type === 'Character' && (isSurrogate(node.value) || /^(\\[kcxu]?|\\\d+|\{)$/.test(node.raw));
}

export function isWholeText(pattern: AST.Pattern): boolean {
  return isAnchoredAt(pattern, '^') && isAnchoredAt(pattern, '$');
}

/** Gives nothing for a group that is repeated. */
function pathTo(group: AST.CapturingGroup): GroupPath | undefined {
  const [before, after]: [AST.Element[], AST.Element[]] = [[], []];
  for (let node: AST.Node = group; node.parent; node = node.parent) {
    const parent: AST.Node = node.parent;
    if (parent.type === 'Quantifier' && parent.max !== 1) return undefined;
    if (parent.type !== 'Alternative') continue;
    const at = parent.elements.indexOf(node as AST.Element);
    before.unshift(...parent.elements.slice(0, at));
    after.push(...parent.elements.slice(at + 1));
  }
  return { before: flattened(before), inside: flattened([group]), after: flattened(after) };
}

function flattened(nodes: readonly AST.Element[]): AST.Element[] {
  return nodes.flatMap((node) =>
    (node.type === 'Group' || node.type === 'CapturingGroup') && node.alternatives.length === 1
      ? flattened(node.alternatives[0]!.elements)
      : [node],
  );
}

const sourceOfPath = ({ before, inside, after }: GroupPath): string => sourceOf([...before, ...inside, ...after]);
const anchoredAtStart = (source: string): string => (source.startsWith('^') ? source : `^${source}`);
const anchoredAtEnd = (source: string): string => (/(?<!\\)\$$/.test(source) ? source : `${source}$`);
const minus = (value: Expr, amount: number): Expr => (amount === 0 ? value : ir.binary(value, '-', ir.int(amount)));
const finding =
  (source: string): TextRecipe =>
  (text, pattern) =>
    ir.method(text, 'find', pattern(source));

class GroupSearch {
  private readonly truth: string;

  constructor(
    private readonly pattern: AST.Pattern,
    private readonly group: AST.CapturingGroup,
    private readonly flags: string,
    readonly readsMatch: boolean,
  ) {
    const marked = this.withPartAs(group, `(?:${OPEN}${group.raw}${CLOSE})`);
    this.truth = readsMatch ? marked : searchFor(marked);
  }

  /** The pattern with one of its parts written otherwise. */
  private withPartAs(part: AST.Node, source: string): string {
    const { raw, start } = this.pattern;
    return raw.slice(0, part.start - start) + source + raw.slice(part.end - start);
  }

  /** The pattern with every way through the group closed. */
  private withoutGroup(): string {
    const { parent } = this.group;
    const holder =
      parent.type === 'Alternative' && parent.parent.alternatives.length === 1 ? parent.parent.parent : parent;
    return holder?.type === 'Quantifier' && holder.min === 0
      ? this.withPartAs(holder, '')
      : this.withPartAs(this.group, '[]');
  }

  private proves(
    sources: readonly string[],
    holds: (results: readonly PatternResult[]) => boolean,
    givenMarks?: readonly string[][],
  ): boolean {
    const { flags, readsMatch: isExcerpt } = this;
    return holdsForEveryText({ flags, sources: [this.truth, ...sources], isExcerpt, givenMarks, holds });
  }

  private firstProved(proposals: readonly Proposal[], premises: readonly Premise[] = []): TextRecipe | undefined {
    const holds = ([truth, model, ...others]: readonly PatternResult[]): boolean =>
      !truth!.hasMarks || !areMet(premises, others) || (model!.matches && !model!.isMisplaced);
    const others = premises.map(([source]) => searchFor(source));
    return proposals.find(({ model, startsAtOpen }) =>
      this.proves([model, ...others], holds, startsAtOpen ? [[], [OPEN]] : undefined),
    )?.recipe;
  }

  /** A pattern for the text that this search reads. */
  private whole(source: string): string {
    return this.readsMatch ? `^(?:${source})$` : source;
  }

  presence(path: GroupPath): TextRecipe | undefined {
    if (this.proves([], ([truth]) => truth!.hasMarks)) return () => ir.TRUE;
    const direct = this.presenceTest(path);
    const cases = direct ? undefined : casesOf(path);
    if (!cases) return direct;
    const test = this.whole(this.withPartAs(cases.part, sourceOf(flattened(cases.preferredAs))));
    const then = this.presenceTest(cases.preferred, [test, true]);
    return inCases(test, then, then && this.presenceTest(cases.other, [test, false]));
  }

  private presenceTest(path: GroupPath, ...premises: Premise[]): TextRecipe | undefined {
    const tests: Premise[] = [
      ...path.before.slice(-1).map((last): Premise => [last.raw, true]),
      ...[...path.inside, ...path.after].slice(0, 2).map((next): Premise => [next.raw, true]),
      [this.whole(sourceOfPath(path)), true],
      [this.whole(this.withoutGroup()), false],
    ];
    const proved = tests.find(([source, sense]) =>
      this.proves(
        [source, ...premises.map(([each]) => each)].map(searchFor),
        ([truth, test, ...others]) => !areMet(premises, others) || truth!.hasMarks === (test!.matches === sense),
      ),
    );
    if (!proved) return undefined;
    return (text, pattern) => {
      const test = ir.method(text, 'matches', pattern(proved[0]));
      return proved[1] ? test : ir.not(test);
    };
  }

  inOneStep(path: GroupPath): TextRecipe | undefined {
    const [head, tail] = [fixedLengthOf(path.before), fixedLengthOf(path.after)];
    const trimmed: Proposal[] = [];
    if (head !== undefined && tail !== undefined) {
      const model = `[^]{${head}}${OPEN}${ANYTHING}${CLOSE}[^]{${tail}}`;
      trimmed.push({ model, recipe: (text) => withoutEnds(text, head, tail) });
    }
    const found = searches(path);
    return this.firstProved([...trimmed, ...found.slice(0, 3), ...pieces(path), ...found.slice(3)]);
  }

  byPositions(path: GroupPath): TextRecipe | undefined {
    const start = this.position(path, OPEN, []);
    if (!start) return undefined;
    const inside = sourceOf(path.inside);
    const rest: TextRecipe = (text, pattern) => cut(text, start(text, pattern));
    const fromStart: Proposal = {
      model: `${ANYTHING}${OPEN}${inside}${CLOSE}${ANYTHING}`,
      startsAtOpen: true,
      recipe: (text, pattern) => finding(`^${inside}`)(rest(text, pattern), pattern),
    };
    const looksAround = path.inside.flatMap(descendantsOf).some(({ type }) => type === 'Assertion');
    const short = this.firstProved([{ model: ANYTHING + CLOSE, recipe: rest }, ...(looksAround ? [] : [fromStart])]);
    if (short) return short;
    const end = this.position(path, CLOSE, []);
    return end && ((text, pattern) => cut(text, start(text, pattern), end(text, pattern)));
  }

  /** Where the group opens or closes. If that depends on an optional part of the pattern, each case gets its own answer. */
  private position(path: GroupPath, mark: string, premises: readonly Premise[]): TextRecipe | undefined {
    const { before, inside, after } = path;
    const [left, right] = mark === OPEN ? [before, [...inside, ...after]] : [[...before, ...inside], after];
    const direct = this.firstProved(positions(left, mark, right), premises);
    const cases = direct || premises.length === MOST_CASES ? undefined : casesOf(path);
    if (!cases) return direct;
    const test = this.whole(sourceOfPath(cases.preferred));
    const then = this.position(cases.preferred, mark, [...premises, [test, true]]);
    return inCases(test, then, then && this.position(cases.other, mark, [...premises, [test, false]]));
  }
}

function areMet(premises: readonly Premise[], results: readonly PatternResult[]): boolean {
  return results.every(({ matches }, i) => matches === premises[i]![1]);
}

function inCases(test: string, then?: TextRecipe, otherwise?: TextRecipe): TextRecipe | undefined {
  if (!then || !otherwise) return undefined;
  return (text, pattern) =>
    ir.conditional(ir.method(text, 'matches', pattern(test)), then(text, pattern), otherwise(text, pattern));
}

/** A path with one optional part taken and left out, or with one choice of two made each way. */
interface PathCases {
  readonly part: AST.Element;
  readonly preferredAs: readonly AST.Element[];
  readonly preferred: GroupPath;
  readonly other: GroupPath;
}

function casesOf(path: GroupPath): PathCases | undefined {
  for (const side of ['before', 'inside', 'after'] as const) {
    for (const [at, part] of path[side].entries()) {
      const as = (nodes: readonly AST.Element[]): GroupPath => ({
        ...path,
        [side]: path[side].toSpliced(at, 1, ...flattened(nodes)),
      });
      const [first, second, ...others] = waysThrough(part);
      if (first && second && others.length === 0)
        return { part, preferredAs: first, preferred: as(first), other: as(second) };
    }
  }
  return undefined;
}

/** In order of preference. */
function waysThrough(part: AST.Element): (readonly AST.Element[])[] {
  if (part.type === 'Quantifier' && part.min === 0 && part.max === 1)
    return part.greedy ? [[part.element], []] : [[], [part.element]];
  return part.type === 'Group' || part.type === 'CapturingGroup'
    ? part.alternatives.map(({ elements }) => elements)
    : [];
}

function cut(text: Expr, start: Expr, end?: Expr): Expr {
  if (end) return ir.method(text, 'substring', start, end);
  return ir.intOf(start) === 0 ? text : ir.method(text, 'substring', start);
}

function withoutEnds(text: Expr, head: number, tail: number): Expr {
  return cut(text, ir.int(head), tail === 0 ? undefined : minus(ir.size(text), tail));
}

/** The stretches at one end of `nodes` whose length is fixed: none, one element, and as many as there are. */
function fixedEnds(nodes: readonly AST.Element[], end: 'first' | 'last'): (readonly AST.Element[])[] {
  const taken = (count: number): readonly AST.Element[] =>
    end === 'first' ? nodes.slice(0, count) : nodes.slice(nodes.length - count);
  let most = 0;
  while (most < nodes.length && fixedLengthOf(taken(most + 1)) !== undefined) most++;
  return [...new Set([0, Math.min(1, most), most])].map(taken);
}

/** A search for the group itself, with as much of its surroundings as can be cut off again. */
function searches({ before, inside, after }: GroupPath): Proposal[] {
  const surroundings = fixedEnds(before, 'last').flatMap((head) =>
    fixedEnds(after, 'first').map((tail) => ({ head, tail, cuts: [fixedLengthOf(head)!, fixedLengthOf(tail)!] })),
  );
  // Cutting off an end writes the search twice.
  const weight = ([head, tail]: number[]): number => Math.sign(head!) + 2 * Math.sign(tail!);
  return surroundings
    .sort((a, b) => weight(a.cuts) - weight(b.cuts))
    .map(({ head, tail, cuts }) => ({
      model: searchFor(sourceOf(head) + OPEN + sourceOf(inside) + CLOSE + sourceOf(tail)),
      recipe: (text, pattern) =>
        withoutEnds(finding(sourceOf([...head, ...inside, ...tail]))(text, pattern), cuts[0]!, cuts[1]!),
    }));
}

/** One of the pieces between the separators beside the group, or one of the runs of the characters that it consists of. */
function pieces({ before, inside, after }: GroupPath): Proposal[] {
  const counts = Array.from({ length: Math.min(before.length + 1, MOST_PIECES) }, (_, n) => n);
  const separators = [before.at(-1), after[0]].filter((node): node is AST.Character => node?.type === 'Character');
  const split = separators.flatMap(({ value }) => {
    const separator = String.fromCodePoint(value);
    if (!/[ -/:-@_|]/.test(separator)) return [];
    const [one, piece] = separator === '-' ? ['-', '[^-]*'] : [`[${separator}]`, `[^${separator}]*`];
    return counts.map((n): Proposal => ({
      model: `(?:${piece}${one}){${n}}${OPEN}${piece}${CLOSE}${ANYTHING}`,
      recipe: (text) => ir.member(ir.method(text, 'split', ir.text(separator)), ir.int(n)),
    }));
  });
  const [run, ...others] = inside;
  const member = run?.type === 'Quantifier' && others.length === 0 ? complementOf(run.element) : undefined;
  if (run?.type !== 'Quantifier' || member === undefined) return split;
  const source = `${run.element.raw}+`;
  const runs = counts.map((n): Proposal => ({
    model: `${member}*(?:${source}${member}+){${n}}${OPEN}${source}${CLOSE}${ANYTHING}`,
    recipe: (text, pattern) => ir.member(ir.method(text, 'findAll', pattern(source)), ir.int(n)),
  }));
  return [...split, ...runs];
}

/** The place between `left` and `right`, as a count from either end, or by the length of what either one matches. */
function positions(left: readonly AST.Element[], mark: string, right: readonly AST.Element[]): Proposal[] {
  const [head, tail] = [fixedLengthOf(left), fixedLengthOf(right)];
  const proposals: Proposal[] = [];
  if (head !== undefined) proposals.push({ model: `[^]{${head}}${mark}${ANYTHING}`, recipe: () => ir.int(head) });
  if (tail !== undefined)
    proposals.push({ model: `${ANYTHING}${mark}[^]{${tail}}`, recipe: (text) => minus(ir.size(text), tail) });
  const prefix = anchoredAtStart(sourceOf(left));
  for (const next of fixedEnds(right, 'first')) {
    proposals.push({
      model: prefix + mark + sourceOf(next) + ANYTHING,
      recipe: (text, pattern) => minus(ir.size(finding(prefix + sourceOf(next))(text, pattern)), fixedLengthOf(next)!),
    });
  }
  const suffix = anchoredAtEnd(sourceOf(right));
  for (const last of fixedEnds(left, 'last')) {
    proposals.push({
      model: SKIPPED + sourceOf(last) + mark + suffix,
      recipe: (text, pattern) => {
        const start = ir.binary(ir.size(text), '-', ir.size(finding(sourceOf(last) + suffix)(text, pattern)));
        return fixedLengthOf(last) === 0 ? start : ir.binary(start, '+', ir.int(fixedLengthOf(last)!));
      },
    });
  }
  return proposals;
}
