/** A hash of all that lowering, or running, a policy's functions can read. */
import { types } from 'node:util';
import { keyOf, type Key } from '#base';
import type { CallSite } from '#k8s/api';
import { wrapperSource } from '#authoring';
import { contentsOf, isModule, type Captures } from './captures.js';
import { definingCallOf } from './defining-call.js';
import { hostName } from './host.js';
import type { AnyFunction } from './inspect.js';
import { intrinsicName, isOpaque } from './intrinsics.js';
import { isNativeFunction, oddityOf } from './plain-data.js';
import { scriptOf } from './scripts.js';

const PLAIN_PROTOTYPES = new Set<unknown>([null, Object.prototype, Array.prototype, Map.prototype, Set.prototype]);

interface Fingerprinted {
  readonly definedAt: readonly CallSite[];
  readonly resources: readonly object[];
  readonly params?: object;
}

export function fingerprintOf(policy: Fingerprinted, captures: Captures): string {
  const call = definingCallOf(policy.definedAt);
  const pieces: string[] = [`${call?.script.digest()} ${call?.offset}`];
  const seen = new Map<unknown, number>();
  const kinds = [policy.params, ...policy.resources].map((kind) => kind && withSchemaHashed(kind, captures));
  // Fixtures have no part in lowering, and the calls that led to `policy()` include vapc's own.
  const pending: unknown[] = [
    { ...policy, fixtures: undefined, definedAt: undefined, resources: kinds, params: undefined },
    captures.patches(),
  ];
  while (pending.length > 0) {
    const value = pending.pop();
    if (Object(value) !== value) {
      pieces.push(`${typeof value} ${Object.is(value, -0) ? '-0' : String(value)}`);
    } else if (seen.has(value)) {
      pieces.push(`again ${seen.get(value)}`);
    } else {
      seen.set(value, seen.size);
      const [description, parts] = describe(value as object, captures);
      pieces.push(`${description} ${parts.length}`);
      for (const part of parts) pending.push(part);
    }
  }
  return keyOf(JSON.stringify(pieces))!;
}

const schemaHashesByLoad = new WeakMap<Captures, Map<unknown, Key>>();

/** A CRD's schema can have thousands of parts, and is only ever read as JSON, which is much quicker to hash. */
function withSchemaHashed(kind: { readonly schema?: unknown }, captures: Captures): object {
  const hashes = schemaHashesByLoad.get(captures) ?? new Map<unknown, Key>();
  schemaHashesByLoad.set(captures, hashes);
  try {
    if (!hashes.has(kind.schema)) hashes.set(kind.schema, keyOf(JSON.stringify(kind.schema)));
    return { ...kind, schema: hashes.get(kind.schema) };
  } catch {
    return kind;
  }
}

/** The values that the hash takes in for an object: its contents, or a function's captured variables, or some of them. */
export function heldBy(value: object, captures: Captures, onlyNames?: ReadonlySet<string>): unknown[] {
  return describe(value, captures, onlyNames)[1];
}

/** What tells an object from others, and the values that it holds. */
function describe(value: object, captures: Captures, onlyNames?: ReadonlySet<string>): [string, unknown[]] {
  if (hostName(value) !== undefined) return [`host ${hostName(value)}`, []];
  if (types.isProxy(value)) return ['proxy', []];
  if (isOpaque(value)) return ['vapc', [wrapperSource(value) ?? intrinsicName(value)]];
  if (typeof value === 'function') return describeFunction(value as AnyFunction, captures, onlyNames);
  if (isModule(value)) return ['module', Object.entries(value).flat()];
  if (value instanceof RegExp || value instanceof Date)
    return [
      'text',
      [value.constructor.name, JSON.stringify(value), String(value), oddityOf(value), ...contentsOf(value)],
    ];
  const prototype: unknown = Object.getPrototypeOf(value);
  const contents = ArrayBuffer.isView(value)
    ? [Buffer.from(value.buffer, value.byteOffset, value.byteLength).toString('base64')]
    : contentsOf(value);
  const kind = `${Object.prototype.toString.call(value)} ${prototype === null} ${captures.wasMutated(value)}`;
  return [kind, PLAIN_PROTOTYPES.has(prototype) ? contents : [prototype, ...contents]];
}

function describeFunction(fn: AnyFunction, captures: Captures, onlyNames?: ReadonlySet<string>): [string, unknown[]] {
  const { text, inspection, variables, words } = captures.current(fn);
  const { location, bound } = inspection;
  const parts: unknown[] = [text, fn.name, bound, ...staticsOf(fn)];
  for (const [name, value] of variables) {
    if (onlyNames?.has(name) === false) continue;
    parts.push(name, captures.wasReassigned(fn, name, value));
    if (Object(value) !== value || !isModule(value as object) || isUsedWhole(name, text)) {
      parts.push(value);
      continue;
    }
    for (const word of words) {
      const member: unknown = Object.hasOwn(value as object, word) ? Reflect.get(value as object, word) : undefined;
      if (member !== undefined) parts.push(word, member, captures.wasReassigned(value as object, word, member));
    }
  }
  for (const word of words) {
    const global = variables.has(word) ? undefined : Object.getOwnPropertyDescriptor(globalThis, word);
    if (global?.enumerable && onlyNames?.has(word) !== false) parts.push(word, global.value);
  }
  return [`function ${scriptOf(location)?.digest()} ${location?.lineNumber} ${location?.columnNumber}`, parts];
}

/** What a function or a class holds, with static methods and the parent class, which `Object.entries` would miss. */
function staticsOf(fn: AnyFunction): unknown[] {
  if (isNativeFunction(fn)) return [];
  const parent: unknown = Object.getPrototypeOf(fn);
  return [...contentsOf(fn), parent === Function.prototype ? undefined : parent];
}

/** Whether a module is used in another way than `module.member`, so that any of its members may be read. */
function isUsedWhole(name: string, text: string): boolean {
  return new RegExp(String.raw`(?<![\w$.])${name.replaceAll('$', '\\$')}(?![\w$]|\.\w)`).test(text);
}
