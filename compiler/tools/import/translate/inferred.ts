import { isJsonObject, type Json } from '#base';
import { propertyName } from '#k8s/schema';
import { UNDEFINED, type ValueFamily, type ValueKind, type ValueKinds } from './kinds.js';

const TYPESCRIPT: Partial<Record<ValueFamily, string>> = {
  bool: 'boolean',
  int: 'number',
  double: 'number',
  number: 'number',
  string: 'string',
  amount: 'string | number',
};

/** A part of params whose CRD is not at hand. The first use that needs a type settles it; any field may be absent. */
export class InferredParamType implements ValueKind {
  family: ValueFamily = 'unknown';
  private readonly fields = new Map<string, InferredParamType>();
  private element?: InferredParamType;

  settle(family: ValueFamily): void {
    if (this.family === 'unknown') this.family = family;
  }

  field(key: string): ValueKinds | undefined {
    if (this.family !== 'object') return undefined;
    if (!this.fields.has(key)) this.fields.set(key, new InferredParamType());
    return [this.fields.get(key)!, ...UNDEFINED];
  }

  items(): ValueKinds {
    return [(this.element ??= new InferredParamType())];
  }

  /** Makes room in the type for the fields of a param object that no expression reads. */
  addFieldsOf(value: Json): void {
    if (this.family === 'list' && Array.isArray(value)) for (const item of value) this.element?.addFieldsOf(item);
    if (!isJsonObject(value)) return;
    for (const [key, member] of Object.entries(value)) {
      if (this.family === 'map') this.element?.addFieldsOf(member);
      else if (this.field(key)) this.fields.get(key)!.addFieldsOf(member);
    }
  }

  /** As a TypeScript type. */
  print(indent = ''): string {
    const element = (): string => this.element?.print(indent) ?? 'unknown';
    if (this.family === 'list') return this.element?.family === 'amount' ? `(${element()})[]` : `${element()}[]`;
    if (this.family === 'map') return `Record<string, ${element()}>`;
    if (this.family !== 'object') return TYPESCRIPT[this.family] ?? 'unknown';
    const inner = `${indent}  `;
    const lines = [...this.fields].map(([key, field]) => `${inner}${propertyName(key)}?: ${field.print(inner)};\n`);
    return `{\n${lines.join('')}${indent}}`;
  }
}
