/** What the CEL policies of Kyverno and Gatekeeper have in common, and how it is read from their documents. */
import {
  describePath,
  isJsonObject,
  subdocument,
  valueAt,
  type Document,
  type Json,
  type Path,
  type Span,
} from '#base';
import type { BindingManifest, MatchResources, ParamRef, PolicyManifest } from '#k8s/api';
import { Untranslatable } from '../format.js';
import type { ModuleSource } from '../module.js';

export interface SourceCel {
  readonly text: string;
  readonly span: () => Span;
}

export interface NamedCel extends SourceCel {
  readonly name: string;
}

export interface CelCondition extends NamedCel {
  /** What the condition counts as where it fails. Unless given, a failure counts as a violation. */
  readonly onError?: boolean;
}

export interface CelValidation {
  readonly check: SourceCel;
  readonly message?: string;
  readonly messageExpression?: SourceCel;
  readonly reason?: string;
}

export interface CelLogic {
  readonly conditions: readonly CelCondition[];
  readonly variables: readonly NamedCel[];
  readonly validations: readonly CelValidation[];
}

export interface CelPolicy extends CelLogic, Pick<ModuleSource, 'ruleNames'> {
  readonly metadata: PolicyManifest['metadata'];
  readonly match: MatchResources;
  readonly actions: BindingManifest['spec']['validationActions'];
  readonly failurePolicy: 'Fail' | 'Ignore';
  readonly paramKind?: PolicyManifest['spec']['paramKind'];
  readonly paramRef?: ParamRef;
  readonly writtenConditions?: ModuleSource['conditions'];
  readonly span: () => Span;
}

export function malformed(document: Document, path: Path, what: string): Untranslatable {
  return new Untranslatable(
    `\`${describePath(path)}\` must be ${what}`,
    'correct it, and import it again',
    document.span(path),
  );
}

/** The items of a list that may be absent. */
export function itemsAt(document: Document, ...path: Path): Document[] {
  const list = valueAt(document.value, path) ?? [];
  if (!Array.isArray(list)) throw malformed(document, path, 'a list');
  return list.map((_, i) => subdocument(document, [...path, i]));
}

export function stringAt(document: Document, ...path: Path): string | undefined {
  const value = valueAt(document.value, path) ?? undefined;
  if (value !== undefined && typeof value !== 'string') throw malformed(document, path, 'a string');
  return value || undefined;
}

export function stringsAt(document: Document, ...path: Path): string[] {
  return itemsAt(document, ...path).map((_, i) => stringAt(document, ...path, i) ?? '');
}

export function mapAt(document: Document, ...path: Path): Readonly<Record<string, Json>> | undefined {
  const value = valueAt(document.value, path) ?? undefined;
  if (value !== undefined && !isJsonObject(value)) throw malformed(document, path, 'a map');
  return value;
}

function celAt(item: Document, key: string): SourceCel {
  // YAML reads an unquoted `false` as a boolean.
  const value = valueAt(item.value, [key]);
  const text = typeof value === 'boolean' ? String(value) : stringAt(item, key);
  if (text === undefined) throw malformed(item, [key], 'given');
  return { text, span: () => item.span([key]) };
}

export function namedCelAt(document: Document, ...path: Path): NamedCel[] {
  return itemsAt(document, ...path).map((item) => ({
    ...celAt(item, 'expression'),
    name: stringAt(item, 'name') ?? 'unnamed',
  }));
}

export function validationsAt(document: Document, ...path: Path): CelValidation[] {
  return itemsAt(document, ...path).map((item) => ({
    check: celAt(item, 'expression'),
    message: stringAt(item, 'message'),
    messageExpression: stringAt(item, 'messageExpression') ? celAt(item, 'messageExpression') : undefined,
    reason: stringAt(item, 'reason'),
  }));
}

export function mapCel(logic: CelLogic, change: (cel: SourceCel, isMessage: boolean) => string): CelLogic {
  const changed = <T extends SourceCel>(cel: T, isMessage = false): T => ({ ...cel, text: change(cel, isMessage) });
  return {
    conditions: logic.conditions.map((one) => changed(one)),
    variables: logic.variables.map((one) => changed(one)),
    validations: logic.validations.map(({ check, messageExpression, ...rest }) => ({
      ...rest,
      check: changed(check),
      messageExpression: messageExpression && changed(messageExpression, true),
    })),
  };
}
