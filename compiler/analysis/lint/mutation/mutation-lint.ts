/** What the checks of a mutating policy share. */
import type { Expr } from '#cel';
import type { RequestPlace } from '../analysis/place.js';
import type { LintFinding } from '../finding.js';
import type { LintedPolicy, RequestSurvey } from '../linted-policy.js';
import { ruleOf, type ExpressionSite } from '../site.js';
import type { Written } from './expressions.js';
import { isIndex, writesOf, type PatchWrite } from './writes.js';

export type Wording = Pick<LintFinding, 'id' | 'severity' | 'message' | 'help'>;

export function findingAt({ site, node }: Written, wording: Wording, step = site): LintFinding {
  return { ...wording, span: site.span(node), rule: ruleOf(step) };
}

export function findingOn({ site, struct }: PatchWrite, wording: Wording): LintFinding {
  return findingAt({ site, node: struct }, wording);
}

const writes = new WeakMap<LintedPolicy, PatchWrite[]>();

/** Those that some matched request gets to; or with `survey`, that this kind of request does. */
export function reachedWrites(linted: LintedPolicy, survey?: RequestSurvey): PatchWrite[] {
  const surveys = survey ? [survey] : linted.surveys;
  return allWrites(linted).filter(({ site, struct }) => surveys.some((each) => reaches(each, site, struct)));
}

export function allWrites(linted: LintedPolicy): PatchWrite[] {
  if (!writes.has(linted)) writes.set(linted, writesOf(linted));
  return writes.get(linted)!;
}

export function reaches({ events }: RequestSurvey, site: ExpressionSite, struct: Expr): boolean {
  return events.get(site)?.some((event) => event.kind === 'struct' && event.node === struct) ?? false;
}

/** The part of `object` that a patch's path leads to. */
export function placeAt(path: readonly string[], { scenario }: RequestSurvey): RequestPlace {
  return path.reduce((outer, key) => (isIndex(key) ? outer.item() : outer.field(key)), scenario.roots.get('object')!);
}

/** A part of `object` that an expression, or a variable that it uses, reads or tests for. */
export interface ObjectRead extends Written {
  readonly place: RequestPlace;
  /** The condition or step on whose behalf it is read. */
  readonly reader: ExpressionSite;
}

export function readsOf(survey: RequestSurvey): ObjectRead[] {
  return readsUnder('object', survey);
}

export function readsUnder(root: 'object' | 'request', { events }: RequestSurvey): ObjectRead[] {
  return [...events].flatMap(([reader, all]) =>
    all.flatMap((event) => (event.kind === 'touch' && event.place.root.text === root ? { ...event, reader } : [])),
  );
}

/** `has(a.b)`, `a.?b`, `a[?'b']` or `'b' in a`. */
export function isPresenceTest({ node }: Written): boolean {
  return (
    node.kind === 'has' ||
    node.kind === 'binary' ||
    ((node.kind === 'select' || node.kind === 'index') && node.optional)
  );
}
