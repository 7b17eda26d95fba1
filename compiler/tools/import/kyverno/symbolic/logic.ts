/**
 * Boolean formulas over pieces of TypeScript. They are simplified as they are built, so that a translation can state
 * each of Kyverno's cases, and only those that matter are written.
 */
import { Untranslatable } from '../../format.js';
import { oneLine, type TypeScriptCode } from '../../translate/code.js';

export type Formula = boolean | OpenFormula;
export type OpenFormula = Atom | SomeItem | AnyOf;

interface FormulaBase {
  /** The same for equal formulas, whether or not they are negated. */
  readonly key: string;
  readonly isNegated: boolean;
  /** Every key and subject in it. */
  readonly mentions: ReadonlySet<string>;
}

export interface AtomTraits {
  /** How to write its opposite, if not with `!`. */
  readonly negation?: TypeScriptCode;
  /** The keys of atoms that hold whenever this one does: `a?.b === 1` implies `a !== undefined`. */
  readonly implies?: readonly string[];
  /** Of the atoms with one subject, such as `a === 1` and `a === 2`, at most one holds. */
  readonly subject?: string;
  /** For `text === 'a'`, so that several can be written as one `includes`. */
  readonly among?: { readonly text: TypeScriptCode; readonly constant: string };
  /** For `flag === true`: the key of the test that the flag is there, and the formula for "this, or it is not". */
  readonly orAbsent?: { readonly presence: string; readonly formula: () => Formula };
  /** Set if later code throws unless this holds, as `quantity` does without `isQuantity`. */
  readonly isGuard?: boolean;
}

export interface Atom extends FormulaBase, AtomTraits {
  readonly kind: 'atom';
  readonly code: TypeScriptCode;
}

/** A TypeScript expression for a part of the request. */
export interface Reference {
  readonly code: TypeScriptCode;
  /** For a list whose type is only inferred: code from which the compiler sees that `.length` is a number. */
  readonly counted?: TypeScriptCode;
  /** Whether its type includes `undefined`. */
  readonly isLoose: boolean;
  /** The keys of the atoms that say that it and its parents are there. */
  readonly implies: readonly string[];
}

export interface SomeItem extends FormulaBase {
  readonly kind: 'some';
  readonly lists: readonly Reference[];
  readonly item: string;
  readonly implies: readonly string[];
  readonly body: Formula;
}

export interface AnyOf extends FormulaBase {
  readonly kind: 'or';
  readonly operands: readonly OpenFormula[];
}

/** In characters. Nobody would keep a longer rule, and simplifying one would take long. */
const LONGEST_FORMULA = 30_000;

export const keyOfFormula = (formula: Formula): string =>
  typeof formula === 'boolean' ? String(formula) : `${formula.isNegated ? '!' : ''}(${formula.key})`;

export function atom(code: TypeScriptCode, traits: AtomTraits = {}): Atom {
  const key = oneLine(code);
  const mentions = new Set([key, ...(traits.implies ?? []), traits.subject ?? key]);
  return { ...traits, kind: 'atom', code, key, isNegated: false, mentions };
}

export function not(formula: Formula): Formula {
  return typeof formula === 'boolean' ? !formula : { ...formula, isNegated: !formula.isNegated };
}

export function someItem(lists: readonly Reference[], item: string, body: Formula): Formula {
  if (body === false || lists.length === 0) return false;
  const hasItems = `${lists.map(({ code }) => oneLine(code)).join()} has`;
  const key = body === true ? hasItems : `${hasItems} ${item} ${keyOfFormula(body)}`;
  const implies = lists.length === 1 ? [...lists[0]!.implies, hasItems] : [];
  const mentions = new Set([
    key,
    hasItems,
    ...lists.flatMap((list) => list.implies),
    ...(body === true ? [] : body.mentions),
  ]);
  return { kind: 'some', lists, item, body, key, implies, isNegated: false, mentions };
}

export const and = (...operands: Formula[]): Formula => not(or(...operands.map(not)));

export function ifElse(condition: Formula, then: Formula, otherwise: Formula): Formula {
  if (keyOfFormula(then) === keyOfFormula(otherwise)) return then;
  if (then === true) return or(condition, otherwise);
  if (otherwise === true) return or(not(condition), then);
  return or(and(condition, then), and(not(condition), otherwise));
}

/** The operands keep their order, since an earlier one may guard a later one. */
export function or(...given: Formula[]): Formula {
  if (given.includes(true)) return true;
  const operands = given.flatMap((one) =>
    typeof one === 'boolean' ? [] : one.kind === 'or' && !one.isNegated ? one.operands : one,
  );
  if (operands.length <= 1) return operands[0] ?? false;
  const simpler = withoutImplied(operands) ?? withEarlierFalse(operands) ?? withPairMerged(operands);
  if (simpler) return or(...simpler);
  const key = operands.map(keyOfFormula).join('|');
  if (key.length > LONGEST_FORMULA) throw new Untranslatable('its translation would be too long to read');
  const mentions = new Set([key, ...operands.flatMap((one) => [...one.mentions])]);
  return { kind: 'or', operands, key, isNegated: false, mentions };
}

/** `a === undefined || a?.b === undefined` needs only its second half. */
function withoutImplied(operands: readonly OpenFormula[]): Formula[] | undefined {
  const needless = operands.findLastIndex(
    (one, i) =>
      (one.kind === 'atom' ? !one.isGuard : one.kind === 'some' && one.body === true) &&
      operands.some((other, j) => i !== j && assuming(other, one) === true),
  );
  return needless < 0 ? undefined : operands.toSpliced(needless, 1);
}

/** An operand counts only where those before it are false. */
function withEarlierFalse(operands: readonly OpenFormula[]): Formula[] | undefined {
  const simpler = operands.map((one, i) =>
    operands.slice(0, i).reduce<Formula>((rest, earlier) => assuming(rest, not(earlier) as OpenFormula), one),
  );
  return simpler.some((one, i) => keyOfFormula(one) !== keyOfFormula(operands[i]!)) ? simpler : undefined;
}

function withPairMerged(operands: readonly OpenFormula[]): Formula[] | undefined {
  for (const [j, later] of operands.entries()) {
    for (const [i, earlier] of operands.slice(0, j).entries()) {
      const both = merged(earlier, later, i + 1 === j);
      if (both !== undefined) return (operands as Formula[]).with(i, both).toSpliced(j, 1);
    }
  }
  return undefined;
}

/** One formula for `a || b`, where that is shorter. */
function merged(a: OpenFormula, b: OpenFormula, areAdjacent: boolean): Formula | undefined {
  if (a.kind === 'some' && b.kind === 'some' && !a.isNegated && !b.isNegated && a.item === b.item) {
    if (keyOfFormula(a.body) === keyOfFormula(b.body) && a.body !== true)
      return someItem([...a.lists, ...b.lists], a.item, a.body);
  }
  if (b.kind === 'atom' && !b.isNegated && a.isNegated && b.orAbsent?.presence === a.key) return b.orAbsent.formula();
  if (areAdjacent && a.kind === 'or' && b.kind === 'or') {
    // Both are conjunctions: `(p && x) || (p && y)` is `p && (x || y)`.
    const [[first, ...restOfA], [other, ...restOfB]] = [a.operands, b.operands];
    if (keyOfFormula(first!) === keyOfFormula(other!))
      return and(not(first!), or(not(or(...restOfA)), not(or(...restOfB))));
  }
  return undefined;
}

/** What is left of `formula` where `fact` holds. */
export function assuming(formula: Formula, fact: OpenFormula): Formula {
  if (typeof formula === 'boolean') return formula;
  if (formula.key === fact.key) return formula.isNegated === fact.isNegated;
  if (fact.kind === 'or' && fact.isNegated)
    return fact.operands.reduce<Formula>((rest, one) => assuming(rest, not(one) as OpenFormula), formula);
  const known: AtomTraits | undefined = fact.kind !== 'or' && !fact.isNegated ? fact : undefined;
  const related = [fact.key, ...(known?.implies ?? []), known?.subject ?? fact.key];
  if (!related.some((key) => formula.mentions.has(key))) return formula;
  const isRuledOut = ({ implies = [] }: Pick<AtomTraits, 'implies'>): boolean =>
    fact.isNegated && implies.includes(fact.key);
  const signed = (result: Formula): Formula => (formula.isNegated ? not(result) : result);
  switch (formula.kind) {
    case 'atom':
      if (known?.implies?.includes(formula.key)) return signed(true);
      return isRuledOut(formula) || (known?.subject && known.subject === formula.subject) ? signed(false) : formula;
    case 'or':
      return signed(or(...formula.operands.map((one) => assuming(one, fact))));
    case 'some': {
      if (known?.implies?.includes(formula.key) || isRuledOut(formula)) return signed(!isRuledOut(formula));
      // A fact about another variable of the same name says nothing of this one.
      const body = new RegExp(`\\b${formula.item}\\b`).test(fact.key) ? formula.body : assuming(formula.body, fact);
      return signed(
        someItem(
          formula.lists.filter((list) => !isRuledOut(list)),
          formula.item,
          body,
        ),
      );
    }
  }
}

/** The parts of a formula that all have to hold. */
export function conjunctsOf(formula: Formula): Formula[] {
  if (formula === true) return [];
  return formula !== false && formula.kind === 'or' && formula.isNegated ? formula.operands.map(not) : [formula];
}
