/** Moves what is used more than once, or again for each element of a loop, into the policy's `variables`. */
import { childrenOf, mapChildren, type Expr } from '#cel';
import * as ir from '../ir/build.js';
import {
  freeNames,
  isOutsideLoops,
  keyOf,
  type NodeKey,
  noted,
  notesOf,
  partOfOrigin,
  perNode,
  sizeOf,
  substitute,
  type NodeNotes,
} from '../ir/node.js';
import { isOptional } from '../ir/optional.js';
import { checksIn, costlyPartsIn, givesWrapper, isCostly, lengthOf, printedLengthOf } from './measures.js';
import { isShortTest, nameFor } from './variable-names.js';

export interface SharedVariable {
  readonly name: string;
  readonly expr: Expr;
}

/** Lengths in characters: of `variables.name`, and what sharing has to save on a named part, and on any other. */
const REFERENCE = 18;
const WORTH_SHARING = { named: 12, defaulted: 22, unnamed: 28, constant: 60 };
/** A named part of this size is taken out of an expression of that size even if it is used once, to be read apart. */
const WORTH_SPLITTING = { part: 16, whole: 70 };
/** An authorizer check costs 350,000 of the 1,000,000 that an expression may. */
const MOST_CHECKS = 2;

/** @param owners The author's name for each root. It tells apart parts that would have the same name. */
export function extractVariables(
  roots: readonly Expr[],
  owners: readonly string[] = [],
): { roots: Expr[]; variables: SharedVariable[] } {
  const shared = sharedParts(roots);
  const variables: SharedVariable[] = [];
  const taken = new Set<string>();
  const references = new Map<NodeKey, Expr>();
  const usualNames = [...shared.values()].flatMap((part) => (notesOf(part).label ? [nameFor(part, new Set())] : []));
  let owner: string | undefined;
  const replace = (expr: Expr): Expr | undefined => {
    const part = shared.get(keyOf(expr));
    if (!part) return continuesOptional(expr) ? replaceInside(expr) : undefined;
    if (!references.has(keyOf(expr))) {
      // A variable can use only those before it, so its own parts are named first.
      const inner = replaceInside(part);
      const usual = nameFor(part, new Set());
      const isAmbiguous = usualNames.indexOf(usual) !== usualNames.lastIndexOf(usual);
      const name = nameFor(part, taken, isAmbiguous && notesOf(part).label ? owner : undefined);
      taken.add(name);
      variables.push({ name, expr: noted(inner, { origin: originWithin(part) }) });
      references.set(keyOf(expr), ir.member(ir.identifier('variables'), ir.text(name)));
    }
    return noted(references.get(keyOf(expr))!, { origin: notesOf(expr).origin });
  };
  const replaceInside = (expr: Expr): Expr =>
    mapChildren(expr, (child) =>
      continuesOptional(expr) && child === childrenOf(expr)[0] ? replaceInside(child) : substitute(child, replace),
    );
  const replaced = roots.map((root, i) => {
    owner = owners[i];
    return substitute(root, replace);
  });
  return { roots: replaced, variables };
}

/** Such a step stays with the steps before it: on the server, `variables.tags[?1]` finds nothing if `tags` is an optional. */
function continuesOptional(expr: Expr): boolean {
  return (expr.kind === 'select' || expr.kind === 'index') && isOptional(expr.operand);
}

interface Part {
  expr: Expr;
  uses: number;
  isInLoop: boolean;
  /** The size and the authorizer checks of the largest expression that it stands in. */
  within: number;
  checksAround: number;
}

/** The parts that `extractVariables` makes variables of. */
export function sharedParts(roots: readonly Expr[]): Map<NodeKey, Expr> {
  const parts = new Map<NodeKey, Part>();
  const seen = new Set<Expr>();
  const collect = (expr: Expr): void => {
    if (seen.has(expr)) return;
    seen.add(expr);
    const part = parts.get(keyOf(expr));
    if (!part) parts.set(keyOf(expr), { expr, uses: 0, isInLoop: false, within: 0, checksAround: 0 });
    else if (!notesOf(part.expr).label && notesOf(expr).label) part.expr = expr;
    childrenOf(expr).forEach(collect);
  };
  const use = (expr: Expr, by: Omit<Part, 'expr'>): void => {
    const part = parts.get(keyOf(expr))!;
    part.uses += by.uses;
    part.isInLoop ||= by.isInLoop;
    part.within = Math.max(part.within, by.within);
    part.checksAround = Math.max(part.checksAround, by.checksAround);
  };
  const asRoot = (expr: Expr): Omit<Part, 'expr'> => ({
    uses: 1,
    isInLoop: false,
    within: sizeOf(expr),
    checksAround: checksIn(expr),
  });
  roots.forEach(collect);
  for (const root of roots) use(root, asRoot(root));

  // Larger parts go first, since all that lies inside a variable is used once, however often the variable is.
  const candidates: Part[] = [];
  for (const part of [...parts.values()].sort((a, b) => sizeOf(b.expr) - sizeOf(a.expr))) {
    const { expr } = part;
    const isCandidate = canBeVariable(expr) && isWorthIt(part, printedLengthOf(expr), costlyPartsIn(expr) > 0);
    if (isCandidate) candidates.push(part);
    const by = isCandidate ? asRoot(expr) : part;
    childrenOf(expr).forEach((child, i) =>
      use(child, { ...by, isInLoop: by.isInLoop || (expr.kind === 'comprehension' && i > 0) }),
    );
  }

  // With its own parts in variables, a part may have become too short to be worth one.
  const shared = new Map<NodeKey, Expr>();
  const length: (expr: Expr) => number = perNode((expr) =>
    shared.has(keyOf(expr)) ? REFERENCE : lengthOf(expr, length),
  );
  const staysCostly: (expr: Expr) => boolean = perNode(
    (expr) => isCostly(expr) || childrenOf(expr).some((child) => !shared.has(keyOf(child)) && staysCostly(child)),
  );
  for (const part of candidates.reverse()) {
    if (isWorthIt(part, lengthOf(part.expr, length), staysCostly(part.expr))) shared.set(keyOf(part.expr), part.expr);
  }
  return shared;
}

/** The server gives `JSONPatch{…}` and `jsonpatch.escapeKey` to a step, but not to a variable. */
const usesPatchTypes: (expr: Expr) => boolean = perNode(
  (expr) => expr.kind === 'struct' || freeNames(expr).has('jsonpatch') || childrenOf(expr).some(usesPatchTypes),
);

function canBeVariable(expr: Expr): boolean {
  return (
    isOutsideLoops(expr) &&
    (!isOptional(expr) || notesOf(expr).label !== undefined) &&
    !givesWrapper(expr) &&
    !usesPatchTypes(expr) &&
    !(expr.kind === 'unary' && !notesOf(expr).label)
  );
}

function isWorthIt(
  { expr, uses, isInLoop, within, checksAround }: Part,
  length: number,
  hasCostlyPart: boolean,
): boolean {
  const [size, isNamed] = [sizeOf(expr), notesOf(expr).label !== undefined];
  const saved = (length - REFERENCE) * (uses - 1);
  const isOneCheck = expr.kind === 'call' && expr.target?.kind === 'call' && expr.target.name === 'check';
  if (isOneCheck && (uses > 1 || isInLoop || checksAround > MOST_CHECKS)) return true;
  if (freeNames(expr).size === 0) return isNamed && saved >= WORTH_SHARING.constant;
  if (hasCostlyPart && (isInLoop || uses > 1)) return true;
  const isDefaulted = expr.kind === 'call' && expr.name === 'orValue';
  if (uses > 1)
    return (
      saved >= WORTH_SHARING[isNamed ? 'named' : isDefaulted ? 'defaulted' : 'unnamed'] * (isShortTest(expr) ? 8 : 1)
    );
  return isNamed && size >= WORTH_SPLITTING.part && within >= WORTH_SPLITTING.whole && size < within - 2;
}

/** A list that is put together where it is used has no origin itself, but its parts have. */
function originWithin(expr: Expr): NodeNotes['origin'] {
  return (
    notesOf(expr).origin ??
    partOfOrigin(
      childrenOf(expr).reduce<NodeNotes['origin']>((found, child) => found ?? originWithin(child), undefined),
    )
  );
}
