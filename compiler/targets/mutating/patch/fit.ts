/** The checks that the server makes before it merges an apply configuration. */
import { WholeDouble } from '#base';
import { isGoMap, type GoData } from './go-data.js';
import { describeData, itemKeyOf, KeylessItem } from './item-keys.js';
import type { ListSchema, MapSchema, MergeSchema } from './merge-schema.js';

/** Why `data` does not fit the schema, in the server's words. Undefined if it does. */
export function misfitOf(data: GoData, schema: MergeSchema, { allowsRepeats = false } = {}): string | undefined {
  const faults = new Fit(allowsRepeats).faultsOf(data, schema);
  if (faults === undefined) return undefined;
  return faults.length === 1 ? faults[0] : ['errors:', ...faults].join('\n  ');
}

/** Each begins with its path from the value that was checked. Undefined, which is the usual, stands for none. */
type Faults = string[] | undefined;

const joined = (faults: Faults, step: string, inner: readonly string[]): string[] => [
  ...(faults ?? []),
  ...inner.map((fault) => step + fault),
];

class Fit {
  constructor(private readonly allowsRepeats: boolean) {}

  faultsOf(data: GoData, schema: MergeSchema): Faults {
    if (data === null) return undefined;
    const form = scalarFormOf(data);
    if (form && (schema.scalar === form || schema.scalar === 'untyped')) return undefined;
    const { list, map, scalar } = schema;
    if (list && Array.isArray(data)) return this.listFaults(data, list);
    if (map && isGoMap(data)) return this.mapFaults(data, map);
    const expected = map ? 'map' : scalar ? SCALAR_NAMES[scalar] : 'list';
    return [`: expected ${expected}, got ${describeData(data)}`];
  }

  private mapFaults(data: Readonly<Record<string, GoData>>, { field, others }: MapSchema): Faults {
    let faults: Faults;
    for (const key of Object.keys(data)) {
      const schema = field(key)?.schema ?? others;
      if (schema === undefined) return joined(faults, `.${key}`, [': field not declared in schema']);
      const inner = this.faultsOf(data[key]!, schema);
      if (inner) faults = joined(faults, `.${key}`, inner);
    }
    return faults;
  }

  private listFaults(data: readonly GoData[], list: ListSchema): Faults {
    let faults: Faults;
    const seen = list.keys && new Set<string>();
    for (let index = 0; index < data.length; index++) {
      const item = data[index]!;
      const key = seen && itemKeyOf(item, list);
      if (key instanceof KeylessItem) return joined(faults, '', [`: element ${index}: ${key.why}`]);
      if (seen && key !== undefined && !this.allowsRepeats) {
        if (seen.has(key)) faults = joined(faults, '', [`: duplicate entries for key ${key}`]);
        seen.add(key);
      }
      const inner = this.faultsOf(item, list.items);
      if (inner) faults = joined(faults, key ?? `[${index}]`, inner);
    }
    return faults;
  }
}

const SCALAR_NAMES = { string: 'string', numeric: 'numeric (int or float)', boolean: 'boolean', untyped: 'any scalar' };

function scalarFormOf(data: GoData): MergeSchema['scalar'] {
  if (typeof data === 'string') return 'string';
  if (typeof data === 'boolean') return 'boolean';
  return typeof data !== 'object' || data instanceof WholeDouble ? 'numeric' : undefined;
}

/** The paths of the atomic parts of a patch. The server looks only along declared fields, and not into a map's values. */
export function atomicPathsIn(data: GoData, { list, map }: MergeSchema, path = '', found: string[] = []): string[] {
  if (list && Array.isArray(data)) {
    if (!list.keys) found.push(path);
    data.forEach((item, index) => atomicPathsIn(item, list.items, `${path}[${index}]`, found));
  } else if (map && isGoMap(data)) {
    if (map.isAtomic) found.push(path);
    for (const key of Object.keys(data)) {
      const field = map.field(key);
      if (field) atomicPathsIn(data[key]!, field.schema, `${path}.${key}`, found);
    }
  }
  return found;
}
