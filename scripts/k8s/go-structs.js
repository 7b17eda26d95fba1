/**
 * Reads the API's struct types out of a 64-bit ELF kube-apiserver.
 *
 * OpenAPI does not say whether the server leaves an empty field out, sends its zero value or sends null. The Go
 * struct tags decide that, and every Go binary carries them for reflection, laid out as in Go's `internal/abi`.
 */
import { readFileSync } from 'node:fs';

const KINDS = { 1: 'bool', 20: 'interface', 21: 'map', 22: 'pointer', 23: 'slice', 24: 'string', 25: 'struct' };
const TYPE = { flags: 20, kind: 23, name: 40, element: 48, mapValue: 56, fields: 56, fieldCount: 64, package: 80 };
const NAMED_STRUCT_SIZE = 96;
const FIELD_SIZE = 24;
const HAS_TAG = 2;
const TYPE_SECTIONS = ['.rodata', '.data.rel.ro'];

/**
 * Every named struct of a `k8s.io` package, by `package.Name`: its JSON fields, with inlined structs flattened.
 * A field is `{ kind, element, omitEmpty, omitZero }`, where `element` is the kind of a slice's or a map's members.
 */
export function readGoStructs(binary) {
  const bytes = readFileSync(binary);
  const structs = new Map();
  for (const section of sectionsOf(bytes).filter(({ name }) => TYPE_SECTIONS.includes(name))) {
    const types = new TypeSection(bytes.subarray(section.offset, section.offset + section.size), section.address);
    for (const at of types.namedStructs()) {
      const name = types.qualifiedName(at);
      if (name.startsWith('k8s.io/')) structs.set(name, () => types.jsonFields(at));
    }
  }
  return (name) => structs.get(name)?.();
}

function sectionsOf(bytes) {
  const table = Number(bytes.readBigUInt64LE(40));
  const headers = Array.from({ length: bytes.readUInt16LE(60) }, (_, index) => {
    const at = table + index * 64;
    const [address, offset, size] = [16, 24, 32].map((field) => Number(bytes.readBigUInt64LE(at + field)));
    return { nameAt: bytes.readUInt32LE(at), address, offset, size };
  });
  const names = headers[bytes.readUInt16LE(62)].offset;
  const nameOf = ({ nameAt }) => bytes.toString('latin1', names + nameAt, bytes.indexOf(0, names + nameAt));
  return headers.map((header) => ({ ...header, name: nameOf(header) }));
}

class TypeSection {
  constructor(bytes, address) {
    this.bytes = bytes;
    this.address = address;
  }

  /** A named struct's fields follow it directly, which no other data imitates. */
  *namedStructs() {
    for (let at = 0; at + NAMED_STRUCT_SIZE <= this.bytes.length; at += 8) {
      if (this.kind(at) === 'struct' && this.follow(at + TYPE.fields) === at + NAMED_STRUCT_SIZE) yield at;
    }
  }

  qualifiedName(at) {
    const [short, path] = [TYPE.name, TYPE.package].map((field) => this.name(this.bytes.readInt32LE(at + field)).text);
    return path + short.slice(short.indexOf('.'));
  }

  jsonFields(at) {
    const fields = new Map();
    for (let index = 0; index < this.bytes.readUInt32LE(at + TYPE.fieldCount); index++) {
      const field = this.follow(at + TYPE.fields) + index * FIELD_SIZE;
      const type = this.follow(field + 8);
      const [name, ...options] = (/json:"([^"]*)"/.exec(this.name(this.follow(field)).tag)?.[1] ?? '-').split(',');
      if (name === '') {
        for (const [inlined, description] of this.jsonFields(type)) fields.set(inlined, description);
      } else if (name !== '-') {
        const [omitEmpty, omitZero] = ['omitempty', 'omitzero'].map((option) => options.includes(option));
        fields.set(name, { kind: this.kind(type), element: this.elementKind(type), omitEmpty, omitZero });
      }
    }
    return fields;
  }

  kind(at) {
    return KINDS[this.bytes[at + TYPE.kind] & 31] ?? 'number';
  }

  elementKind(at) {
    const field = { slice: TYPE.element, map: TYPE.mapValue }[this.kind(at)];
    return field && this.kind(this.follow(at + field));
  }

  follow(pointer) {
    return Number(this.bytes.readBigUInt64LE(pointer)) - this.address;
  }

  /** A name is a byte of flags, its text and perhaps a tag. */
  name(at) {
    const [text, end] = this.text(at + 1);
    return { text, tag: this.bytes[at] & HAS_TAG ? this.text(end)[0] : '' };
  }

  text(at) {
    const isLong = this.bytes[at] >= 128;
    const start = at + (isLong ? 2 : 1);
    const end = start + (this.bytes[at] & 127) + (isLong ? this.bytes[at + 1] * 128 : 0);
    return [this.bytes.toString('utf8', start, end), end];
  }
}
