/** Expressions that pass the server's cost limit on an object of a size that is really met. */
import { childrenOf, EXPRESSION_COST_LIMIT, functionSet, type Expr } from '#cel';
import { isAccepted } from '../accept.js';
import type { RequestPlace } from '../analysis/place.js';
import type { EvaluationEvent } from '../analysis/world.js';
import { failingText } from '../cost/long-text.js';
import { isRefusedAnyway, type CostSample } from '../cost/sample.js';
import { costliestSample, failingSize } from '../cost/threshold.js';
import type { LintFinding } from '../finding.js';
import { ruleOf, type ExpressionSite } from '../site.js';
import type { LintedPolicy, RequestSurvey } from '../linted-policy.js';

/** An object holds about 1.5 MiB, so no list that a schema leaves unbounded is taken to be longer than this. */
const MOST_ITEMS = 5000;
const MOST_ATTEMPTS = 6;
const REGEX_FUNCTIONS = functionSet('matches', 'find', 'findAll');
const AUTHORIZER_CHECK = 350_000;

export function checkCost(linted: LintedPolicy): LintFinding[] {
  const weights = new Map(linted.sites.map((site) => [site, siteWeight(site, linted.sites)]));

  return linted.sites.flatMap((site) => {
    // A run at the limit is slow, and every build would pay for it.
    if (isAccepted({ id: 'cost-limit', rule: ruleOf(site) }, linted.policy)) return [];
    const tried = new Set<string>();
    for (const survey of linted.surveys) {
      const events = survey.events.get(site);
      if (events === undefined) continue;
      const involved = new Set([site]);
      for (const event of events) if (event.kind === 'touch') involved.add(event.site);
      const weight = Math.max(...[...involved].map((one) => weights.get(one)!));
      for (const lists of suspects(events, weight)) {
        // The same lists in another kind of workload cost the same.
        const key = lists.map(({ parent }) => parent?.key).join();
        if (tried.has(key) || tried.size === MOST_ATTEMPTS) continue;
        tried.add(key);
        const finding = overrun(linted, survey, site, lists, weight);
        if (finding) return finding;
      }
      const finding = overrunByText(linted, survey, site);
      if (finding) return finding;
    }
    return [];
  });
}

/** Sets of lists and maps that may cost too much if they grow together. Smaller sets come first. */
function suspects(events: readonly EvaluationEvent[], weight: number): RequestPlace[][] {
  const grows = ({ root }: RequestPlace): boolean => root.text === 'object' || root.text === 'oldObject';
  const sets = events.flatMap((event) => {
    if (event.kind !== 'loop' || !grows(event.place)) return [];
    // A loop over a part of the outer item adds nothing: the object grows as fast as the cost.
    const unrelated = event.inside.filter((outer) => grows(outer) && !event.place.ancestors().includes(outer));
    const isCostly =
      weight * MOST_ITEMS > EXPRESSION_COST_LIMIT || event.inside.some(({ root }) => root.text === 'params');
    if (unrelated.length === 0 && !isCostly) return [];
    return [[...new Map([...unrelated, event.place].map((items) => [items.path, items])).values()]];
  });
  return [...(weight > EXPRESSION_COST_LIMIT ? [[]] : []), ...sets.sort((a, b) => a.length - b.length)];
}

/** The weight of its most expensive loop, or of the whole expression if that asks the authorizer. */
function siteWeight({ program: { expr } }: ExpressionSite, sites: readonly ExpressionSite[]): number {
  const whole = weightOf(expr, sites);
  if (whole >= AUTHORIZER_CHECK) return whole;
  const outermost = (node: Expr): number =>
    node.kind === 'comprehension'
      ? weightOf(node, sites)
      : childrenOf(node).reduce((most, child) => Math.max(most, outermost(child)), 0);
  return outermost(expr);
}

/** Roughly what an expression costs when each collection of the request has one item. It only picks what to measure. */
function weightOf(node: Expr, sites: readonly ExpressionSite[]): number {
  const children = childrenOf(node).reduce((sum, child) => sum + weightOf(child, sites), 0);
  if (node.kind === 'comprehension') {
    const { range } = node;
    const list =
      range.kind === 'select' ? (sites.find(({ name }) => name === range.field)?.program.expr ?? range) : range;
    return (children + 3) * (list.kind === 'list' ? list.elements.length : 1);
  }
  if (node.kind !== 'call') return children + (node.kind === 'literal' ? 0 : 1);
  const [first] = node.args;
  const isSearch = REGEX_FUNCTIONS.has(node.name) && first?.kind === 'literal';
  return children + (node.name === 'check' ? AUTHORIZER_CHECK : isSearch ? String(first.value).length / 2 : 1);
}

function overrun(
  linted: LintedPolicy,
  survey: RequestSurvey,
  site: ExpressionSite,
  lists: readonly RequestPlace[],
  weight: number,
): LintFinding | undefined {
  const start = { ...plainSample(linted, survey), growing: lists.map(({ path }) => path) };
  const sample = costliestSample(site, survey.events.get(site)!, start);
  const size = failingSize(site, sample, lists.length === 0 ? 1 : Math.min(...lists.map(boundOf)));
  if (size === undefined || (size > 1 && isRefusedAnyway(site, [sample, 1], [sample, size]))) return undefined;

  const [first, ...others] = lists.map(({ parent }) => parent?.key ?? 'items');
  const from = first === undefined ? 'whatever the object' : `from ${size} ${[first, ...others].join(' and as many ')}`;
  const bound = lists[0] && `, or refuse a longer \`${lists[0].parent?.text}\` first`;
  return {
    id: 'cost-limit',
    severity: first === undefined ? 'error' : 'warning',
    message: `${site.label} can pass the server's cost limit, and then fails ${from}`,
    span: site.span(),
    help:
      weight >= AUTHORIZER_CHECK
        ? `an expression can afford two authorizer checks: ask outside any loop, and give each check a variable of its own${bound ?? ''}`
        : `take work out of the inner loop${bound ?? ''}`,
    rule: ruleOf(site),
  };
}

function overrunByText(linted: LintedPolicy, survey: RequestSurvey, site: ExpressionSite): LintFinding | undefined {
  const long = failingText(site, survey.events.get(site)!, plainSample(linted, survey));
  return (
    long && {
      id: 'cost-limit',
      severity: 'warning',
      message: `${site.label} can pass the server's cost limit, and then fails from ${long.kibibytes} KiB in \`${long.place.text}\``,
      span: site.span(),
      help: "a search costs the text's length times the pattern's: refuse longer text with an earlier rule, or write the same pattern more briefly",
      rule: ruleOf(site),
    }
  );
}

function plainSample({ params }: LintedPolicy, { scenario }: RequestSurvey): CostSample {
  return { scenario, growing: [], fillers: new Map(), isAuthorized: true, params: params.objects[0] };
}

function boundOf({ parent }: RequestPlace): number {
  const shape = parent?.shape;
  const bound = shape?.kind === 'list' ? shape.maxItems : shape?.kind === 'map' ? shape.maxProperties : undefined;
  return Math.min(bound ?? MOST_ITEMS, MOST_ITEMS);
}
