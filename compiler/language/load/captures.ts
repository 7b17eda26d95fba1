/** What a policy's functions have captured, as it stood when `policy()` was called. */
import { types } from 'node:util';
import { hostName } from './host.js';
import { inspect, inspectAll, type AnyFunction, type FunctionInspection } from './inspect.js';
import { isOpaque } from './intrinsics.js';
import { builtinPatches, type BuiltinPatch } from './patches.js';
import { findProperty } from './plain-data.js';

export interface CapturedFunction {
  readonly text: string;
  readonly inspection: FunctionInspection;
  /** The variables around the function whose names occur in its text. */
  readonly variables: ReadonlyMap<string, unknown>;
  /** Every word of its text, among which are the members that it reads of a module. */
  readonly words: ReadonlySet<string>;
}

function closureOf(fn: AnyFunction, inspection: FunctionInspection): CapturedFunction {
  const text = Function.prototype.toString.call(fn);
  const words = new Set(text.match(/[\p{ID_Start}$_][\p{ID_Continue}$]*/gu));
  const variables = new Map<string, unknown>();
  for (const word of words) {
    const scope = inspection.scopes.find((each) => Object.hasOwn(each, word));
    if (scope) variables.set(word, scope[word]);
  }
  return { text, inspection, variables, words };
}

export function isModule(value: object): boolean {
  if (types.isProxy(value)) return false;
  return (
    Object.hasOwn(value, '__esModule') ||
    types.isModuleNamespaceObject(value) ||
    findProperty(value, Symbol.toStringTag)?.value === 'Module'
  );
}

/** The keys and values that an object holds now, in one flat list. No getter, overridden method or proxy is run. */
export function contentsOf(value: object): unknown[] {
  if (ArrayBuffer.isView(value) || types.isProxy(value)) return [];
  const entries = types.isMap(value)
    ? Map.prototype.entries.call(value)
    : types.isSet(value)
      ? Set.prototype.entries.call(value)
      : [];
  // A search changes `lastIndex`, and the uses of a pattern that depend on it are refused.
  const keys = Reflect.ownKeys(value).filter((key) => key !== 'lastIndex' || !types.isRegExp(value));
  const properties = keys.flatMap((key): unknown[] => {
    const property = Object.getOwnPropertyDescriptor(value, key)!;
    return [key, property.enumerable, Reflect.get(property, 'get') ?? property.value];
  });
  return [...[...(entries as Iterable<unknown>)].flat(), ...properties];
}

export class Captures {
  private readonly closures = new WeakMap<AnyFunction, CapturedFunction>();
  private readonly finalClosures = new WeakMap<AnyFunction, CapturedFunction>();
  private readonly contents = new WeakMap<object, unknown[]>();
  private readonly members = new WeakMap<object, Map<string, unknown>>();
  /** The recorded functions that are yet to be looked at for a second time. */
  private readonly recorded: AnyFunction[] = [];
  private patched?: readonly BuiltinPatch[];

  /** What has been changed in JavaScript's own objects by the time that every module has run. */
  patches(): readonly BuiltinPatch[] {
    return (this.patched ??= builtinPatches());
  }

  /** Records all that can be reached from `root` and has not been recorded before. */
  record(root: unknown): void {
    const pending = [root];
    // Functions wait until the rest is done, since several are inspected almost as quickly as one.
    let functions: AnyFunction[] = [];
    while (pending.length > 0) {
      const value = pending.pop();
      if (this.isUnrecorded(value)) {
        const contents = typeof value === 'function' ? [] : contentsOf(value);
        this.contents.set(value, contents);
        for (const each of contents) pending.push(each);
        if (typeof value === 'function') functions.push(value as AnyFunction);
      }
      if (pending.length > 0) continue;
      for (const [index, inspection] of inspectAll(functions).entries())
        for (const each of this.recordClosure(functions[index]!, inspection)) pending.push(each);
      functions = [];
    }
  }

  private isUnrecorded(value: unknown): value is object {
    if (typeof value !== 'function' && (typeof value !== 'object' || value === null)) return false;
    return !this.contents.has(value) && !hostName(value) && !isModule(value) && !isOpaque(value);
  }

  private recordClosure(fn: AnyFunction, inspection: FunctionInspection): unknown[] {
    const closure = closureOf(fn, inspection);
    this.recorded.push(fn);
    this.closures.set(fn, closure);
    const values = [...closure.variables.values()];
    const modules = values.filter((value): value is object => Object(value) === value && isModule(value as object));
    const members = modules.flatMap((module) => {
      const recorded = this.members.get(module) ?? new Map<string, unknown>();
      this.members.set(module, recorded);
      const fresh = [...closure.words].filter((word) => Object.hasOwn(module, word) && !recorded.has(word));
      return fresh.map((word) => recorded.set(word, Reflect.get(module, word)).get(word));
    });
    return [...values, ...members, closure.inspection.bound];
  }

  /** A function as it stands when every module has run. */
  current(fn: AnyFunction): CapturedFunction {
    const recorded = this.recorded.splice(0).filter((each) => !this.finalClosures.has(each));
    for (const [index, inspection] of inspectAll(recorded).entries())
      this.finalClosures.set(recorded[index]!, closureOf(recorded[index]!, inspection));
    if (!this.finalClosures.has(fn)) this.finalClosures.set(fn, closureOf(fn, inspect(fn)));
    return this.finalClosures.get(fn)!;
  }

  /** Whether a variable of a function, or a member of a module, has been given another value since. */
  wasReassigned(owner: object, name: string, now: unknown): boolean {
    const before = (this.closures.get(owner as AnyFunction)?.variables ?? this.members.get(owner))?.get(name);
    // A `const` further down the file is not yet set when `policy()` runs, and that is no change.
    return before !== undefined && !Object.is(before, now);
  }

  /** Whether an array, object, `Set` or `Map` has been changed since. */
  wasMutated(value: unknown): boolean {
    const before = typeof value === 'object' && value !== null && this.contents.get(value);
    if (!before) return false;
    const now = contentsOf(value);
    return now.length !== before.length || now.some((each, i) => !Object.is(each, before[i]));
  }
}
