/** Finds the fields that a policy's CEL reads, and the constants that it compares each with. Only those are varied. */
import { isJsonObject, type Json, type JsonChange } from '#base';
import type { AnyPolicyManifest } from '#k8s/api';
import { childrenOf, isOptionalMacro, MACRO_TABLE, parse, type Comprehension, type Expr } from '#cel';
import { expressionsIn } from '#targets';

export type ComparedConstant = string | number;

/** Every item of a list, or every member of a map. */
export const EACH = Symbol('each');

export type ReadStep = string | typeof EACH;

/** A field that the CEL reads. `object.spec.replicas <= 5` gives the chain `spec`, `replicas`, with the constant 5. */
export class Read {
  readonly children = new Map<ReadStep, Read>();
  readonly constants = new Set<ComparedConstant>();

  child(step: ReadStep): Read {
    const child = this.children.get(step) ?? new Read();
    this.children.set(step, child);
    return child;
  }
}

/** `object` stands for `oldObject` too. */
export type Reads = Readonly<Record<'object' | 'request' | 'params' | 'namespaceObject', Read>>;

/** What an expression's value may be: a part of the input, a constant, or a collection of such. */
type Source = Read | ComparedConstant | { readonly items: readonly Source[] };

type SourcesByName = ReadonlyMap<string, readonly Source[]>;

const MOST_SOURCES = 200;
const DEEPEST_ITEMS = 8;

export function readsOf(...manifests: readonly AnyPolicyManifest[]): Reads {
  const reads = { object: new Read(), request: new Read(), params: new Read(), namespaceObject: new Read() };
  for (const key of ['name', 'namespace']) reads.request.children.set(key, reads.object.child('metadata').child(key));
  for (const manifest of manifests) noteReads(manifest, reads);
  return reads;
}

/** Counts a field that a mutation wrote as read, with the value that it got as a constant. */
export function noteWritten(object: Read, change: JsonChange): void {
  const note = (read: Read, value: Json): void => {
    if (typeof value === 'string' || typeof value === 'number') read.constants.add(value);
    else if (Array.isArray(value)) for (const item of value) note(read.child(EACH), item);
    else if (isJsonObject(value)) for (const [key, member] of Object.entries(value)) note(read.child(key), member);
  };
  const read = change.path.reduce((parent, step) => parent.child(typeof step === 'number' ? EACH : step), object);
  note(read, change.op === 'remove' ? change.old : change.value);
}

function noteReads(manifest: AnyPolicyManifest, reads: Reads): void {
  const scope = new Map<string, readonly Source[]>(
    Object.entries({ ...reads, oldObject: reads.object }).map(([name, read]) => [name, [read]]),
  );
  const expressions = expressionsIn(manifest);
  for (const { role, name, cel } of expressions) {
    if (role === 'variable') scope.set(`variables.${name}`, sourcesOf(parse(cel), scope));
  }
  for (const { role, cel } of expressions) if (role !== 'variable') sourcesOf(parse(cel), scope);
}

function sourcesOf(expr: Expr, scope: SourcesByName): readonly Source[] {
  return [...new Set(follow(expr, scope))].slice(0, MOST_SOURCES);
}

function follow(expr: Expr, scope: SourcesByName): readonly Source[] {
  const of = (inner: Expr): readonly Source[] => sourcesOf(inner, scope);
  switch (expr.kind) {
    case 'literal':
      if (expr.type === 'string' || expr.type === 'double') return [expr.value];
      return expr.type === 'int' && Number.isSafeInteger(Number(expr.value)) ? [Number(expr.value)] : [];
    case 'identifier':
      return scope.get(expr.name) ?? [];
    case 'select':
    case 'has': {
      const isVariable = expr.operand.kind === 'identifier' && expr.operand.name === 'variables';
      const found = isVariable ? (scope.get(`variables.${expr.field}`) ?? []) : members(of(expr.operand), expr.field);
      return expr.kind === 'has' ? [] : found;
    }
    case 'index':
      return indexed(of(expr.operand), of(expr.index));
    case 'binary': {
      const [left, right] = [of(expr.left), of(expr.right)];
      if (expr.operator === 'in') relate(left, indexed(right, left).concat(members(right, EACH)));
      else if (expr.operator !== '+') relate(left, right);
      return expr.operator === '+' || expr.operator === '-' ? [...left, ...right] : [];
    }
    case 'conditional':
      of(expr.condition);
      return [...of(expr.then), ...of(expr.otherwise)];
    case 'list':
      return [{ items: expr.elements.flatMap(({ value }) => of(value)) }];
    case 'map':
      return [{ items: expr.entries.flatMap(({ key, value }) => [...of(key), ...of(value)]) }];
    case 'comprehension':
      return followLoop(expr, scope);
    case 'call': {
      const [first = [], ...rest] = childrenOf(expr)
        .map(of)
        .filter((sources) => sources.length > 0);
      if (expr.name === 'size') return [];
      if (expr.name === 'orValue' || expr.name === 'or')
        return [...first, ...rest.flat().filter((source) => source !== '')];
      if (expr.name !== 'matches') relate(first, rest.flat());
      return first;
    }
    default:
      childrenOf(expr).forEach(of);
      return [];
  }
}

function followLoop({ macro, range, variables, filter, body }: Comprehension, scope: SourcesByName): readonly Source[] {
  const whole = sourcesOf(range, scope);
  const isOptional = isOptionalMacro(macro);
  const each = isOptional ? whole : members(whole, EACH);
  const inner = new Map([...scope, ...variables.map((name) => [name, each] as const)]);
  if (filter) sourcesOf(filter, inner);
  const results = sourcesOf(body, inner);
  if (isOptional) return results;
  const { result } = MACRO_TABLE[macro];
  return result === 'items' ? whole : result === 'bool' ? [] : [{ items: results }];
}

function members(sources: readonly Source[], step: ReadStep): Source[] {
  return sources.flatMap((source) =>
    source instanceof Read ? [source.child(step)] : typeof source === 'object' ? source.items : [],
  );
}

function indexed(sources: readonly Source[], indexes: readonly Source[]): Source[] {
  const keys = indexes.filter((index) => typeof index === 'string');
  const steps: ReadStep[] = keys.length > 0 && keys.length === indexes.length ? keys : [EACH];
  return steps.flatMap((step) => members(sources, step));
}

function relate(left: readonly Source[], right: readonly Source[]): void {
  for (const [reads, constants] of [
    [flat(left), flat(right)],
    [flat(right), flat(left)],
  ] as const) {
    for (const read of reads) {
      if (read instanceof Read)
        for (const constant of constants) if (typeof constant !== 'object') read.constants.add(constant);
    }
  }
}

function flat(sources: readonly Source[], depth = 0): Source[] {
  const items = sources.flatMap((source) => (typeof source === 'object' && 'items' in source ? source.items : []));
  const rest = items.length > 0 && depth < DEEPEST_ITEMS ? flat(items.slice(0, MOST_SOURCES), depth + 1) : [];
  return [...sources, ...rest];
}
