import { nearestName, ownValue, type Json, type Path } from '#base';
import type { FieldProblem } from '#k8s/admission';

/**
 * One field of a manifest whose types have been checked. Its methods record problems in the server's words.
 * As in Go, a field that is absent or null reads as empty.
 */
export class Field {
  constructor(
    readonly value: Json | undefined,
    private readonly problems: FieldProblem[],
    private readonly path: Path = [],
  ) {}

  get isSet(): boolean {
    return this.value !== undefined && this.value !== null;
  }

  get text(): string {
    return typeof this.value === 'string' ? this.value : '';
  }

  get items(): Field[] {
    const items = Array.isArray(this.value) ? this.value : [];
    return items.map((item, index) => new Field(item, this.problems, [...this.path, index]));
  }

  /** The members of a map. */
  get entries(): [string, Field][] {
    return Object.keys(this.value ?? {}).map((key) => [key, this.child(key)]);
  }

  child(name: string): Field {
    return new Field(ownValue(this.value, name), this.problems, [...this.path, name]);
  }

  report(message: string, more?: Pick<FieldProblem, 'help' | 'cel'>): void {
    this.problems.push({ path: this.path, message, ...more });
  }

  required(detail?: string): void {
    this.report(detail === undefined ? 'Required value' : `Required value: ${detail}`);
  }

  /** Records one problem for each detail. An empty list records nothing. */
  invalid(details: string | readonly string[], shown: unknown = this.value ?? ''): void {
    for (const detail of [details].flat()) this.report(`Invalid value: ${JSON.stringify(shown)}: ${detail}`);
  }

  requireOneOf(supported: readonly string[]): void {
    if (supported.includes(this.text)) return;
    const choices = supported.map((choice) => JSON.stringify(choice)).join(', ');
    const nearest = nearestName(
      this.text,
      supported.filter((choice) => choice !== '*'),
    );
    const help = nearest === undefined ? undefined : { help: `did you mean \`${nearest}\`?` };
    this.report(`Unsupported value: ${JSON.stringify(this.text)}: supported values: ${choices}`, help);
  }

  /** For a field that has a default. */
  allowOneOf(supported: readonly string[]): void {
    if (this.isSet) this.requireOneOf(supported);
  }
}

export function refuseDuplicates(fields: readonly Field[]): void {
  const seen = new Set<string>();
  for (const field of fields) {
    if (seen.has(field.text)) field.report(`Duplicate value: ${JSON.stringify(field.text)}`);
    seen.add(field.text);
  }
}
