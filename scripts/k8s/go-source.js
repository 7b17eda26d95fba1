/** Reads the type declarations of Go packages, with the `// +marker` comments from which upstream makes its OpenAPI. */
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parser } from '@lezer/go';

const NOT_TYPES = /_test\.go$|^zz_generated|^generated\.|_generated\.go$/;
/** `Name Type = "text"`, `Name = Type("text")` or `Name = Type(other.Constant)`. */
const TEXT_CONSTANT = /^(\w+)(?:\s+(\w+))?\s*=\s*(?:(\w+)\()?(?:"([^"]*)"|(\w+)\.(\w+))\)?$/;

/**
 * `root` holds the repositories of k8s.io. The result maps an import path to that package's `{ group, types,
 * constants, methods }`. A type is `{ markers, is }`, and `is` one of `{ name }`, `{ pointer }`, `{ slice }`, `{ map }`
 * and `{ fields }`. Names are written in full, as `k8s.io/api/core/v1.Pod`, but for Go's own, such as `string`.
 */
export function goPackages(root) {
  const packages = new Map();
  return (path) => {
    if (!packages.has(path)) packages.set(path, readPackage(join(root, path.replace('k8s.io/', '')), path));
    return packages.get(path);
  };
}

function readPackage(directory, path) {
  const found = { group: undefined, types: new Map(), constants: new Map(), methods: new Set() };
  for (const name of readdirSync(directory).filter((file) => file.endsWith('.go') && !NOT_TYPES.test(file))) {
    new GoFile(readFileSync(join(directory, name), 'utf8'), path).addTo(found);
  }
  found.group = found.constants.get('GroupName')?.value;
  return found;
}

const childrenOf = (node) => {
  const children = [];
  for (let child = node.firstChild; child; child = child.nextSibling) children.push(child);
  return children;
};

class GoFile {
  constructor(source, path) {
    this.source = source;
    this.path = path;
    this.top = parser.parse(source).topNode;
    this.imports = new Map(
      this.specs('Import').map((spec) => {
        const imported = JSON.parse(this.text(spec.getChild('String')));
        return [this.text(spec.getChild('DefName')) ?? imported.split('/').at(-1), imported];
      }),
    );
  }

  addTo({ types, constants, methods }) {
    for (const spec of this.specs('Type')) {
      const markers = this.markersAbove(spec, { paragraphs: 2 });
      types.set(this.text(spec.firstChild), { markers, is: this.type(spec.lastChild) });
    }
    for (const spec of this.specs('Const')) {
      const [, name, declared, converted, value, from, other] = TEXT_CONSTANT.exec(this.text(spec)) ?? [];
      const sameAs = other && `${this.imports.get(from)}.${other}`;
      if (name) constants.set(name, { type: declared ?? converted, value, sameAs });
    }
    for (const method of this.top.getChildren('MethodDecl')) {
      const receiver = /(\w+)\)$/.exec(this.text(method.getChild('Parameters')))?.[1];
      methods.add(`${receiver}.${this.text(method.getChild('FieldName'))}`);
    }
  }

  specs(what) {
    return this.top
      .getChildren(`${what}Decl`)
      .flatMap((declaration) => (declaration.getChild('SpecList') ?? declaration).getChildren(`${what}Spec`));
  }

  type(node) {
    switch (node.name) {
      case 'TypeName': {
        const name = this.text(node);
        return { name: /^[A-Z]/.test(name) ? `${this.path}.${name}` : name };
      }
      case 'QualifiedType':
        return { name: `${this.imports.get(this.text(node.firstChild))}.${this.text(node.lastChild)}` };
      case 'PointerType':
        return { pointer: this.type(node.lastChild) };
      case 'SliceType':
        return { slice: this.type(node.lastChild) };
      case 'MapType':
        return { map: this.type(node.lastChild) };
      case 'StructType':
        return { fields: node.lastChild.getChildren('FieldDecl').flatMap((field) => this.field(field)) };
      default:
        return { name: 'interface' };
    }
  }

  /** A field that JSON has. Its name is empty where an embedded struct's fields stand in its place. */
  field(node) {
    const children = childrenOf(node).filter(({ name }) => !name.endsWith('Comment'));
    const tags = this.text(node.getChild('String')) ?? '';
    const tag = (key) => new RegExp(`\\b${key}:"([^"]*)"`).exec(tags)?.[1];
    const [name, ...options] = (tag('json') ?? '-').split(',');
    if (name === '-') return [];
    return {
      name,
      options,
      tag,
      type: this.type(children.at(-2)),
      markers: this.markersAbove(node, { paragraphs: 1 }),
    };
  }

  /** `{ listType: ['map'], … }`. A type's markers may also stand in the comment before its own. */
  markersAbove(node, { paragraphs }) {
    const markers = {};
    let end = this.source.lastIndexOf('\n', node.from);
    for (let left = paragraphs; left > 0 && end > 0;) {
      const start = this.source.lastIndexOf('\n', end - 1);
      const line = this.source.slice(start + 1, end).trim();
      if (line === '') left--;
      else if (!line.startsWith('//')) break;
      const [, name, value = ''] = /^\/\/\s*\+([\w:-]+)(?:=(.*))?$/.exec(line) ?? [];
      if (name) (markers[name] ??= []).unshift(value);
      end = start;
    }
    return markers;
  }

  text(node) {
    return node ? this.source.slice(node.from, node.to) : undefined;
  }
}
