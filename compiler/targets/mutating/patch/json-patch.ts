/**
 * JSON Patch as the API server's library applies it, which is not quite RFC 6902: `replace` adds a key that is absent,
 * `copy` of one gives null, an index may be negative, and whatever stands before a path's first `/` is dropped.
 */
import { cloneJson, isJsonObject, ownValue, sameJson, setOwn, stringifyJson, type Json, type JsonObject } from '#base';
import { crash, PatchError } from './patch-error.js';

export interface PatchOperation {
  readonly op: string;
  readonly path: string;
  /** Empty if not given. */
  readonly from: string;
  readonly value: Json | undefined;
}

/** With `failedTest`, the path of a `test` that did not hold, nothing is changed. */
export type PatchOutcome = { readonly patched: Json } | { readonly failedTest: string };

/** The server quotes a path by Go's rules and reads it by JSON's, which lack Go's escapes for these characters. */
const MISQUOTED = /[^\P{Cc}\b\t\n\f\r\x80-\x9f]/u;

const MOST_COPIED_BYTES = 3 * 1024 * 1024;

/** The result shares with `object` all that the patch leaves alone. Throws a `PatchError`. */
export function applyServerJsonPatch(object: JsonObject, operations: readonly PatchOperation[]): PatchOutcome {
  const document = new PatchedDocument(object);
  for (const operation of operations) {
    if (operation.op !== 'test') document.apply(operation);
    else if (!document.passes(operation)) return { failedTest: operation.path };
  }
  return { patched: document.root };
}

type Container = Json[] | JsonObject;

/** A key in its container. The methods give the library's error where they fail. */
class Slot {
  constructor(
    private readonly container: Container,
    readonly key: string,
  ) {}

  /** Why there is nothing to read here. An absent key of a map reads as null. */
  get fault(): string | undefined {
    return Array.isArray(this.container) ? this.indexFault(this.container.length) : undefined;
  }

  get value(): Json {
    const { container, key } = this;
    return (Array.isArray(container) ? container.at(Number(key)) : ownValue(container, key)) ?? null;
  }

  set(value: Json): void {
    const { container, key } = this;
    if (Array.isArray(container)) container.splice(Number(key), 1, value);
    else setOwn(container, key, value);
  }

  add(value: Json): string | undefined {
    const { container, key } = this;
    if (!Array.isArray(container)) return void setOwn(container, key, value);
    if (key === '-') return void container.push(value);
    const fault = this.indexFault(container.length + 1);
    if (fault) return isInteger(key) ? fault : `value was not a proper array index: '${key}': ${fault}`;
    const index = Number(key);
    return void container.splice(index < 0 ? index + container.length + 1 : index, 0, value);
  }

  remove(): string | undefined {
    const { container, key } = this;
    if (Array.isArray(container)) return this.fault ?? void container.splice(Number(key), 1);
    if (!Object.hasOwn(container, key)) return `Unable to remove nonexistent key: ${key}: missing value`;
    return void delete container[key];
  }

  private indexFault(length: number): string | undefined {
    if (!isInteger(this.key)) return `strconv.Atoi: parsing ${JSON.stringify(this.key)}: invalid syntax`;
    const index = Number(this.key);
    if (index >= -length && index < length) return undefined;
    return `Unable to access invalid index: ${index}: invalid index referenced`;
  }
}

const isInteger = (key: string): boolean => /^[+-]?\d+$/.test(key);

const isContainer = (value: Json): value is Container => Array.isArray(value) || isJsonObject(value);

const failure = (message: string): PatchError => new PatchError(`JSON Patch: ${message}`);

class PatchedDocument {
  /** The containers that were copied for this patch, and so can be changed in place. */
  private readonly copies = new Set<Container>();
  /** Where this patch has written `value: null`. The library tells such a null from one that it read. */
  private readonly writtenNulls = new Set<string>();
  private copiedBytes = 0;

  constructor(public root: Json) {}

  apply({ op, path, from, value }: PatchOperation): void {
    if (value === null) this.writtenNulls.add(path);
    else this.writtenNulls.delete(path);
    const slotAt = (pointer: string, what: string, shown = pointer): Slot => {
      const slot = this.find(pointer, true);
      if (slot) return slot;
      throw failure(`${op} operation does not apply: doc is missing ${what}: ${shown}: missing value`);
    };
    const check = (fault: string | undefined, context: string): void => {
      if (fault) throw failure(`${context}: ${fault}`);
    };
    if (MISQUOTED.test(path)) throw failure(`${op} operation failed to decode path: missing value`);
    if ((op === 'move' || op === 'copy') && from === '') {
      throw failure(`${op} operation failed to decode from: operation, missing from field: missing value`);
    }
    switch (op) {
      case 'add':
        return check(slotAt(path, 'path', `"${path}"`).add(value ?? null), `error in add for path: '${path}'`);
      case 'remove':
        return check(slotAt(path, 'path', `"${path}"`).remove(), `error in remove for path: '${path}'`);
      case 'replace': {
        if (path === '') return this.replaceRoot(value);
        const slot = slotAt(path, 'path');
        check(slot.fault && 'missing value', `replace operation does not apply: doc is missing key: ${path}`);
        return slot.set(value ?? null);
      }
      case 'move': {
        const source = slotAt(from, 'from path');
        const moved = source.fault ? null : source.value;
        check(source.remove(), `error in move for path: '${source.key}'`);
        return check(slotAt(path, 'destination path').add(moved), `error in move for path: '${path}'`);
      }
      case 'copy': {
        const source = slotAt(from, 'from path');
        check(source.fault, `error in copy for from: '${from}'`);
        const target = slotAt(path, 'destination path');
        return check(target.add(this.copyOf(source.value)), 'error while adding value during copy');
      }
      default:
        throw failure(`Unexpected kind: ${op}`);
    }
  }

  passes({ path, value }: PatchOperation): boolean {
    const slot = path === '' ? new Slot([this.root], '0') : this.find(path, false);
    if (!slot) throw failure(`test operation does not apply: is missing path: ${path}: missing value`);
    if (slot.fault) throw failure(`error in test for path: '${path}': ${slot.fault}`);
    const found = slot.value === null && this.writtenNulls.has(path) ? {} : slot.value;
    if (value !== undefined) return found !== null && passesTest(found, value);
    if (found !== null && path !== '') return false;
    throw crash(`the JSONPatch \`test\` of "${path}" has no \`value\``);
  }

  private replaceRoot(value: Json | undefined): void {
    if (value === undefined) throw crash('the JSONPatch `replace` of the whole object has no `value`');
    if (value === null || isContainer(value)) this.root = value ?? {};
  }

  private copyOf(value: Json): Json {
    if (value !== null) this.copiedBytes += Buffer.byteLength(stringifyJson(value));
    if (this.copiedBytes <= MOST_COPIED_BYTES) return cloneJson(value);
    throw failure(
      `Unable to complete the copy, the accumulated size increase of copy is ${this.copiedBytes}, exceeding the limit ${MOST_COPIED_BYTES}`,
    );
  }

  /** Undefined if a parent is missing. To write, each container on the way is first replaced by a copy. */
  private find(pointer: string, toWrite: boolean): Slot | undefined {
    const keys = pointer.split('/').slice(1);
    const holder = [this.root];
    let slot = new Slot(holder, '0');
    for (const key of keys) {
      const container = slot.fault ? null : slot.value;
      if (!isContainer(container)) {
        const parent = pointer.slice(0, pointer.lastIndexOf('/'));
        if (toWrite && this.writtenNulls.has(parent)) throw crash(`a JSONPatch writes below the null at "${parent}"`);
        return undefined;
      }
      const own = toWrite ? this.writable(container) : container;
      if (own !== container) slot.set(own);
      this.root = holder[0]!;
      slot = new Slot(own, key.includes('~') ? key.replaceAll('~1', '/').replaceAll('~0', '~') : key);
    }
    return keys.length > 0 ? slot : undefined;
  }

  private writable(container: Container): Container {
    if (this.copies.has(container)) return container;
    const copy = Array.isArray(container) ? [...container] : { ...container };
    this.copies.add(copy);
    return copy;
  }
}

/** The library reads a wanted `null` as an empty map or list, and cannot compare a null that is an item of a list. */
function passesTest(found: Json, wanted: Json): boolean {
  if (!isContainer(found)) return sameJson(found, wanted);
  const other = wanted ?? (Array.isArray(found) ? [] : {});
  if (Array.isArray(found)) {
    if (!Array.isArray(other) || other.length !== found.length) return false;
    return found.every((item, index) => {
      if (item === null || other[index] === null) throw crash('a JSONPatch `test` compares a list that holds null');
      return passesTest(item, other[index]!);
    });
  }
  if (!isJsonObject(other) || Object.keys(other).length !== Object.keys(found).length) return false;
  return Object.entries(found).every(([key, member]) => {
    const counterpart = ownValue(other, key);
    if (counterpart === undefined) return false;
    return member === null || counterpart === null ? member === counterpart : passesTest(member, counterpart);
  });
}
