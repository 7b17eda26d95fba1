/** The places that a mutating policy writes, as far as its CEL says. */
import { nodesOf, type Expr } from '#cel';
import type { LintedPolicy } from '../linted-policy.js';
import type { RequestPlace } from '../analysis/place.js';
import type { ExpressionSite } from '../site.js';
import { COMPUTED, sourcesOf, textOf, type Written } from './expressions.js';

type Struct = Expr & { kind: 'struct' };

/** An operation of a JSON Patch, or a field that an ApplyConfiguration sets. */
export interface PatchWrite {
  readonly site: ExpressionSite;
  /** The `JSONPatch{…}` or the `Object…{…}` that has it. */
  readonly struct: Struct;
  /** `merge` for an ApplyConfiguration. */
  readonly op: string;
  /** `COMPUTED` stands for an index or a key that is not known. */
  readonly path: readonly string[];
  /** A JSON Patch's path as it is written. */
  readonly pointer?: string;
  readonly from?: readonly string[];
  readonly value?: Expr;
}

export const fieldOf = ({ fields }: Struct, name: string): Expr | undefined =>
  fields.findLast((field) => field.name === name)?.value;

/** In the order of the steps, and within a step as they are written. One whose path is not known has the path `[COMPUTED]`. */
export function writesOf({ sites, manifest }: LintedPolicy): PatchWrite[] {
  return sites
    .filter(({ list }) => list === 'mutations')
    .flatMap((site) =>
      manifest.spec.mutations![site.index]!.patchType === 'JSONPatch'
        ? nodesOf(site.program.expr).flatMap((node) =>
            node.kind === 'struct' && node.typeName === 'JSONPatch' ? operationOf(site, node, sites) : [],
          )
        : mergedBy({ site, node: site.program.expr }, [], sites),
    );
}

function operationOf(site: ExpressionSite, struct: Struct, sites: readonly ExpressionSite[]): PatchWrite {
  const [op = '', pointer = '', from] = ['op', 'path', 'from'].map((name) => {
    const node = fieldOf(struct, name);
    return node && textOf({ site, node }, sites);
  });
  const value = fieldOf(struct, 'value');
  return {
    site,
    struct,
    op,
    pointer,
    path: keysOf(pointer),
    from: from === undefined ? undefined : keysOf(from),
    value,
  };
}

function keysOf(pointer: string): string[] {
  if (pointer.startsWith(COMPUTED)) return [COMPUTED];
  const keys = pointer.split('/').slice(1);
  return keys.map((key) => (key.includes(COMPUTED) ? COMPUTED : key.replaceAll('~1', '/').replaceAll('~0', '~')));
}

function mergedBy(
  written: Written,
  path: readonly string[],
  sites: readonly ExpressionSite[],
  owner?: Pick<PatchWrite, 'site' | 'struct'>,
): PatchWrite[] {
  return sourcesOf(written, sites).flatMap(({ site, node }): PatchWrite[] => {
    const below = (inner: Expr, key: string, struct = owner): PatchWrite[] =>
      mergedBy({ site, node: inner }, [...path, key], sites, struct);
    const own = owner ? [{ ...owner, op: 'merge', path, value: node }] : [];
    if (node.kind === 'struct') {
      return [...own, ...node.fields.flatMap(({ name, value }) => below(value, name, { site, struct: node }))];
    }
    if (node.kind === 'map') {
      const keyOf = (key: Expr): string => textOf({ site, node: key }, sites).replace(/^.*\0.*$/s, COMPUTED);
      return [...own, ...node.entries.flatMap(({ key, value }) => below(value, keyOf(key)))];
    }
    if (node.kind === 'binary' && site.program.checked.typeOf(node).kind === 'list') {
      return [node.left, node.right].flatMap((part) => mergedBy({ site, node: part }, path, sites, owner));
    }
    return [...own, ...itemsOf(node).flatMap((item) => below(item, COMPUTED))];
  });
}

/** What a list literal or a loop puts in its list. */
export function itemsOf(node: Expr): Expr[] {
  if (node.kind === 'list') return node.elements.map(({ value }) => value);
  return node.kind === 'comprehension' && (node.macro === 'map' || node.macro === 'transformList') ? [node.body] : [];
}

/** Whether it sets a value, and is not only the way to fields further down. */
export function isLeafWrite({ op, value }: PatchWrite): boolean {
  if (op !== 'merge') return op !== 'test';
  return value !== undefined && !['struct', 'map', 'list'].includes(value.kind) && itemsOf(value).length === 0;
}

export const isIndex = (key: string): boolean => key === COMPUTED || /^(?:-|[+-]?\d+)$/.test(key);

/** Whether `path` is `prefix` or lies below it. All the items of a list count as one. */
export function isWithin(path: readonly string[], prefix: readonly string[]): boolean {
  return (
    prefix.length <= path.length && prefix.every((key, at) => key === path[at] || (isIndex(key) && isIndex(path[at]!)))
  );
}

/** Like `isWithin`, but a key that is computed may be any. */
export function mayBeWithin(path: readonly string[], prefix: readonly string[]): boolean {
  const known = prefix.map((key, at) => (key === COMPUTED || path[at] === COMPUTED ? (path[at] ?? key) : key));
  return isWithin(path, known);
}

export function pathOfPlace(place: RequestPlace): string[] {
  return [place, ...place.ancestors()]
    .reverse()
    .slice(1)
    .map(({ key }) => key ?? COMPUTED);
}

/** `spec.containers[*].image` */
export function describeWritten(path: readonly string[]): string {
  const steps = path.map((key) => (isIndex(key) ? '[*]' : /^\w+$/.test(key) ? `.${key}` : `['${key}']`));
  return `\`${steps.join('').replace(/^\./, '')}\``;
}
