/** Makes requests of any size out of the places that a policy reads, and measures an expression on them. */
import { setOwn, type Json, type JsonObject } from '#base';
import { authorizerValue, LazyVariables, requestResourceValue, type CelResult, type CelValue } from '#cel';
import type { RequestPlace } from '../analysis/place.js';
import type { RequestScenario } from '../analysis/scenario.js';
import type { ExpressionSite } from '../site.js';

/** Gives the value of a place's `index`th occurrence; undefined leaves it out. */
export type Filler = (index: number) => Json | undefined;

export interface CostSample {
  readonly scenario: RequestScenario;
  /** The lists and maps that grow, by their items' `path`. All others have one item. */
  readonly growing: readonly string[];
  readonly fillers: ReadonlyMap<RequestPlace, Filler>;
  readonly isAuthorized: boolean;
  readonly params?: Json;
}

const USER = { username: 'user', groups: [] };
const ACCESS = { group: '', resource: 'pods', subresource: '', namespace: '', name: '' };

/** `cost` is that of the costliest expression on the way, since each variable has the limit to itself. */
export function measure(site: ExpressionSite, sample: CostSample, size: number): { value: CelResult; cost: number } {
  const { scenario, isAuthorized } = sample;
  const authorize = (): { allowed: boolean; reason: string } => ({ allowed: isAuthorized, reason: '' });
  const activation: Record<string, CelValue | undefined> = {
    authorizer: authorizerValue(USER, authorize),
    'authorizer.requestResource': requestResourceValue(USER, authorize, ACCESS),
  };
  for (const [name, root] of scenario.roots) activation[name] = build(root, sample, size, new Map());
  if (sample.params !== undefined) activation['params'] = sample.params;

  let cost = 0;
  const outcomes = new Map<ExpressionSite, CelResult>();
  const evaluate = (one: ExpressionSite): CelResult => {
    if (!outcomes.has(one)) {
      const evaluation = one.program.evaluate(activation);
      cost = Math.max(cost, evaluation.cost);
      outcomes.set(one, evaluation.value);
    }
    return outcomes.get(one)!;
  };
  activation['variables'] = new LazyVariables((name) => {
    const variable = scenario.sites.find((one) => one.name === name);
    return variable && evaluate(variable);
  });
  return { value: evaluate(site), cost };
}

type SizedSample = readonly [sample: CostSample, size: number];

/** Whether another rule, or a match condition, puts a limit on the size that keeps the large object from mattering. */
export function isRefusedAnyway(site: ExpressionSite, small: SizedSample, large: SizedSample): boolean {
  return small[0].scenario.sites
    .filter(
      (other) =>
        other !== site &&
        ['validations', 'matchConditions'].includes(other.list) &&
        other.program.text.includes('size('),
    )
    .some((other) => measure(other, ...small).value === true && measure(other, ...large).value === false);
}

function build(
  place: RequestPlace,
  sample: CostSample,
  size: number,
  counts: Map<RequestPlace, number>,
): Json | undefined {
  const { scenario, growing, fillers } = sample;
  const given = scenario.values.get(place.text);
  if (given !== undefined) return given as Json;
  if (place.presence === 'unlisted' || scenario.presenceOf(place) === false) return undefined;
  const index = counts.get(place) ?? 0;
  counts.set(place, index + 1);
  const filler = fillers.get(place);
  if (filler) return filler(index);

  const { shape, children } = place;
  const hasItems = shape?.kind === 'list' || children.has('[*]');
  const count = !hasItems ? 0 : place.root.text !== 'params' && growing.includes(place.item().path) ? size : 1;
  const items = Array.from({ length: count }, () => build(place.item(), sample, size, counts) ?? null);
  if (shape?.kind === 'list' || (shape === undefined && hasItems)) return items;
  if (children.size === 0) return distinctValue(place, index);
  const object: JsonObject = Object.fromEntries(
    shape?.kind === 'map' ? items.map((item, at) => [nameAt(at), item]) : [],
  );
  for (const child of children.values()) {
    const value = child.key === undefined ? undefined : build(child, sample, size, counts);
    if (value !== undefined) setOwn(object, child.key!, value);
  }
  return object;
}

/** Short and of one length, so that the size of a collection is all that counts. */
export function nameAt(index: number): string {
  return `a${index.toString(36).padStart(4, '0')}`;
}

export function distinctValue({ shape }: RequestPlace, index: number): Json {
  switch (shape?.kind) {
    case 'bool':
      return true;
    case 'int':
    case 'intOrString':
    case 'number':
      return index + 1;
    case 'map':
    case 'object':
      return { name: nameAt(index) };
    default:
      return shape?.kind === 'string' && shape.format === 'quantity' ? String(index + 1) : nameAt(index);
  }
}
