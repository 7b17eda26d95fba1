/** JSON Patch (RFC 6902), as kustomize applies it. */
import { isDeepStrictEqual } from 'node:util';
import { cloneJson, isJsonObject, ownValue, setOwn, type Json } from '../../json.js';
import type { Document } from '../document.js';
import { broken } from './kustomization.js';

/** A patched copy of `value`. */
export function applyJsonPatch(value: Json, operations: readonly Document[]): Json {
  // The holder gives the root a parent, so that the path `''` is no special case.
  const holder = { root: cloneJson(value) };
  for (const operation of operations) applyOperation(holder, operation);
  return holder.root;
}

function applyOperation(holder: Json, operation: Document): void {
  const refuse = (field: string, message: string): never => {
    throw broken(operation, [field], message);
  };
  const placeOf = (field: string): { parent: Json | undefined; key: string } => {
    const pointer = ownValue(operation.value, field);
    if (typeof pointer !== 'string' || !/^(?:\/|$)/.test(pointer))
      return refuse(field, `\`${field}\` must be a path such as /spec/replicas`);
    const steps = `root${pointer}`.split('/').map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
    return { key: steps.pop()!, parent: steps.reduce<Json | undefined>(memberOf, holder) };
  };
  const missing = (field: string): never => refuse(field, 'the patched object has nothing at this path');
  const read = (field: string): Json => {
    const { parent, key } = placeOf(field);
    const found = memberOf(parent, key);
    return found === undefined ? missing(field) : found;
  };
  const remove = (field: string): Json => {
    const [found, { parent, key }] = [read(field), placeOf(field)];
    if (Array.isArray(parent)) parent.splice(Number(key), 1);
    else if (isJsonObject(parent)) delete parent[key];
    return found;
  };
  const write = (member: Json, replaced: 0 | 1): void => {
    const { parent, key } = placeOf('path');
    if (isJsonObject(parent)) return setOwn(parent, key, cloneJson(member));
    if (!Array.isArray(parent)) return missing('path');
    const index = key === '-' ? parent.length : Number(key);
    if (!(index >= 0 && index + replaced <= parent.length)) return missing('path');
    parent.splice(index, replaced, cloneJson(member));
  };

  const given = ownValue(operation.value, 'value') ?? null;
  switch (ownValue(operation.value, 'op')) {
    case 'add':
      return write(given, 0);
    case 'replace':
      return write(given, 1);
    case 'remove':
      return void remove('path');
    case 'copy':
      return write(read('from'), 0);
    case 'move':
      return write(remove('from'), 0);
    case 'test':
      return isDeepStrictEqual(read('path'), given) ? undefined : refuse('value', 'this test of the patch fails');
    default:
      return refuse('op', '`op` must be add, remove, replace, move, copy or test');
  }
}

function memberOf(parent: Json | undefined, key: string): Json | undefined {
  return Array.isArray(parent) ? parent[Number(key)] : ownValue(parent, key);
}
