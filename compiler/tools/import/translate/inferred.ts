/** The type of a kind whose CRD is not at hand, worked out from how a policy uses it. Any field may be absent. */
import { isJsonObject, type Json } from '#base';
import { builtinShapeNamed, propertyName } from '#k8s/schema';
import { kindsOf, NULL, STRING, UNDEFINED, type ValueFamily, type ValueKind, type ValueKinds } from './kinds.js';

const TYPESCRIPT: Partial<Record<ValueFamily, string>> = {
  bool: 'boolean',
  int: 'Int',
  double: 'number',
  number: 'number',
  string: 'string',
  amount: 'string | number',
  printable: 'string | Int',
};

/** The families that allow all the uses of another. `x.a` reads a map as well as an object, but `x[key]` needs a map. */
const NARROWER: Partial<Record<ValueFamily, readonly ValueFamily[]>> = {
  object: ['map'],
  number: ['int', 'double'],
  amount: ['string', 'number', 'int', 'double'],
};

const overlap = (a: ValueFamily, b: ValueFamily): boolean =>
  a === b || [NARROWER[a]?.includes(b), NARROWER[b]?.includes(a)].includes(true);

/** Fields that are maps wherever Kubernetes' own types have them. */
const USUAL_MAP = /(^|\.)(metadata\.(labels|annotations)|matchLabels|nodeSelector|resources\.(limits|requests))$/;

export class InferredType implements ValueKind {
  family: ValueFamily = 'unknown';
  isOpen = true;
  /** Whether the `kind` of the whole object is read. */
  isKindRead = false;
  private isNullable = false;
  /** Set once two uses need different types, as when a port is compared with `80` and with `'http'`. It then stays `unknown`. */
  private isMixed = false;
  private readonly fields = new Map<string, InferredType>();
  private element?: InferredType;

  /** `path` leads to it from the whole object, whose own path is empty. */
  constructor(private readonly path = '') {
    if (path === '') this.settle('object');
    else if (USUAL_MAP.test(path)) this.guess('map');
  }

  /** Whether anything is read but `apiVersion`, `kind` and `metadata`. */
  get hasFields(): boolean {
    return this.fields.size > 0;
  }

  settle(family: ValueFamily): void {
    if (this.isMixed || (!this.isOpen && family === this.family)) return;
    if (this.isOpen || NARROWER[this.family]?.includes(family)) {
      if (this.path === '' && !this.isOpen) return;
      if (family === 'object' && this.family === 'map') return;
      if (family !== this.family) this.element = undefined;
      [this.family, this.isOpen] = [family, false];
    } else if (this.path !== '' && !NARROWER[family]?.includes(this.family)) this.mix();
  }

  guess(family: ValueFamily): void {
    // A loop over an object runs over its keys.
    if (family === 'list' && this.family === 'object') this.settle('map');
    if (this.isMixed) return;
    if (this.family === 'unknown' || (this.family === 'printable' && family in TYPESCRIPT)) this.family = family;
    else if (
      family !== 'printable' &&
      family in TYPESCRIPT &&
      this.family in TYPESCRIPT &&
      !overlap(family, this.family)
    )
      this.mix();
  }

  allowNull(): void {
    // Whether a whole object can be null depends on the operation, not on its type.
    this.isNullable = this.path !== '';
  }

  field(key: string): ValueKinds | undefined {
    if (this.family !== 'object') return undefined;
    if (this.path === '' && key === 'kind') this.isKindRead = true;
    if (this.path === '' && (key === 'apiVersion' || key === 'kind')) return STRING;
    if (this.path === '' && key === 'metadata') return kindsOf(builtinShapeNamed('ObjectMeta')!);
    if (!this.fields.has(key)) this.fields.set(key, new InferredType(`${this.path}.${key}`));
    return [...this.fields.get(key)!.kinds(), ...UNDEFINED];
  }

  items(): ValueKinds {
    return (this.element ??= new InferredType(`${this.path}[]`)).kinds();
  }

  /** Makes room in the type for the fields of a param object that no expression reads. */
  addFieldsOf(value: Json): void {
    if (this.family === 'list' && Array.isArray(value)) for (const item of value) this.element?.addFieldsOf(item);
    if (!isJsonObject(value)) return;
    for (const [key, member] of Object.entries(value)) {
      if (this.family === 'map') this.element?.addFieldsOf(member);
      else if (this.field(key)) this.fields.get(key)?.addFieldsOf(member);
    }
  }

  /** As a TypeScript type. */
  print(indent = ''): string {
    const type = this.printWithoutNull(indent);
    return this.isNullable && type !== 'unknown' ? `${type} | null` : type;
  }

  private mix(): void {
    [this.family, this.isMixed, this.isOpen] = ['unknown', true, true];
  }

  private kinds(): ValueKinds {
    return this.isNullable ? [this, ...NULL] : [this];
  }

  private printWithoutNull(indent: string): string {
    const element = this.element?.print(indent) ?? 'unknown';
    if (this.family === 'list') return / \| \w+$/.test(element) ? `(${element})[]` : `${element}[]`;
    if (this.family === 'map') return `Record<string, ${element}>`;
    if (this.family !== 'object') return TYPESCRIPT[this.family] ?? 'unknown';
    const inner = `${indent}  `;
    const lines = [...this.fields].map(([key, field]) => `${inner}${propertyName(key)}?: ${field.print(inner)};\n`);
    return `{\n${lines.join('')}${indent}}`;
  }
}
