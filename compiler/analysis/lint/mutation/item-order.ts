/** An ApplyConfiguration puts the items that it names in the order in which it names them. */
import type { Shape } from '#k8s/schema';
import type { Expr } from '#cel';
import { typeNameOf } from '../analysis/practice.js';
import type { ExpressionSite } from '../site.js';
import { sourcesOf, type Written } from './expressions.js';
import type { Wording } from './mutation-lint.js';
import { describeWritten, fieldOf } from './writes.js';

/** A list that the server merges item by item. */
interface KeyedList {
  readonly path: readonly string[];
  readonly isCustom: boolean;
  readonly shape: Shape | undefined;
}

/** A part of the new list that names items which the object may have already. */
type Stretch = 'as-stored' | 'sorted';

export function reordering(value: Written, list: KeyedList, sites: readonly ExpressionSite[]): Wording | undefined {
  const stretches = stretchesOf(value, list, sites);
  if (stretches.length < 2 && !stretches.includes('sorted')) return undefined;
  return {
    id: 'patch-reorders',
    severity: 'warning',
    message: `those of these items that ${describeWritten(list.path)} has already are moved into the order in which this names them`,
    help: "to keep their order, change them with one `map` over the object's list, and add a new item in a step of its own",
  };
}

function stretchesOf(value: Written, list: KeyedList, sites: readonly ExpressionSite[]): Stretch[] {
  const { site, node } = value;
  if (node.kind === 'binary') {
    return [node.left, node.right].flatMap((part) => stretchesOf({ site, node: part }, list, sites));
  }
  if (node.kind === 'list') {
    return node.elements.filter((item) => mayBeMoved(item.value, list)).map(() => 'as-stored');
  }
  const stretch = stretchOfLoop(value, list, sites);
  return stretch ? [stretch] : [];
}

/** Follows `map`, `filter` and the like down to the list that they start from. */
function stretchOfLoop(value: Written, list: KeyedList, sites: readonly ExpressionSite[]): Stretch | undefined {
  const { site, node } = sourcesOf(value, sites)[0]!;
  if (node.kind === 'select') {
    return node.field === list.path.at(-1) && !readsParams(node) ? 'as-stored' : undefined;
  }
  const isSorted =
    (node.kind === 'comprehension' && node.macro === 'sortBy') || (node.kind === 'call' && node.name === 'reverse');
  const inner = node.kind === 'comprehension' ? node.range : isSorted && node.kind === 'call' && node.target;
  const stretch = inner ? stretchOfLoop({ site, node: inner }, list, sites) : undefined;
  return stretch && isSorted ? 'sorted' : stretch;
}

function readsParams(node: Expr): boolean {
  if (node.kind === 'select' || node.kind === 'index') return readsParams(node.operand);
  return node.kind === 'identifier' && node.name === 'params';
}

/**
 * Whether a literal item may be one that the object has, in a list whose order may count. A container without an image
 * has to be there already. Nothing is known of a custom resource's list, while volumes, ports and the like can stand in any order.
 */
function mayBeMoved(item: Expr, { shape, isCustom }: KeyedList): boolean {
  if (item.kind !== 'struct') return false;
  const isContainer = shape?.kind === 'list' && typeNameOf(shape.items) === 'Container';
  return isCustom || (isContainer && !fieldOf(item, 'image'));
}
