import type { DiagnosticId } from '../diagnostics/ids.js';
import type { YAMLException } from 'js-yaml';
import { InputError } from '../diagnostics/diagnostic.js';
import { isJsonObject, ownValue, setOwn, type Json, type JsonObject } from '../json.js';
import type { Document } from './document.js';
import { jsonDocumentIn } from './json-documents.js';
import { MAX_ALIASED_VALUES, MAX_YAML_DEPTH } from './limits.js';
import { orSkipped, type ReadOptions } from './options.js';
import { SourceDocument, type Source } from './source.js';
import { itemOutliner, outlineYaml } from './yaml-outline.js';
import { MERGE_KEY, parseYamlTree } from './yaml-parser.js';

const TOO_DEEP = `this is nested more than ${MAX_YAML_DEPTH} levels deep`;

/** The documents of a YAML stream, as kubectl reads them. One that is written as JSON is read as JSON. */
export function parseYamlDocuments(source: Source, options: ReadOptions = {}): Document[] {
  const { text } = source;
  const markers = Array.from(text.matchAll(/(?<![^\n])(?:---|\.\.\.|%(?:YAML|TAG))(?=\s|$)/g), ({ index }) => index);
  const budget = { values: text.length + MAX_ALIASED_VALUES };
  return [0, ...markers].flatMap((marker, i) => {
    const end = markers[i] ?? text.length;
    // Directives and end markers are skipped with their line.
    const start = marker + (/^(?:%.*|\.\.\.(?=\s|$))/.exec(text.slice(marker, end))?.[0].length ?? 0);
    if (start === end) return [];
    return orSkipped(options, () => [
      jsonDocumentIn(source, start, end) ?? parseYamlDocument(source, start, end, budget, options),
    ]);
  });
}

function parseYamlDocument(
  source: Source,
  start: number,
  end: number,
  budget: { values: number },
  options: ReadOptions,
): Document {
  const text = source.text.slice(start, end);
  const withValue = (value: Json): Document => {
    const items = ownValue(value, 'items');
    const outlineItem = Array.isArray(items) ? itemOutliner(text, start, items.length) : undefined;
    return new SourceDocument(value, source, (depth) => outlineYaml(text, start, depth), outlineItem);
  };
  const parse = (lastKeyWins: boolean): unknown => {
    try {
      return parseYamlTree(text, { lastKeyWins });
    } catch (error) {
      const refusal = syntaxError(error, source, start, text);
      const [cause] = refusal.diagnostics;
      if (lastKeyWins || !options.allowsRepeatedKeys || cause?.id !== 'duplicate-key') throw refusal;
      options.warn?.({ ...cause, severity: 'warning', help: 'remove one of them; the last counts, as for kubectl' });
      return parse(true);
    }
  };
  const tree = parse(false);

  const path: (string | number)[] = [];
  const refuse = (id: DiagnosticId, message: string, help?: string): InputError =>
    new InputError({ id, message, span: withValue(null).span(path), ...(help !== undefined && { help }) });
  const expandAt = (step: string | number, node: unknown): Json => {
    if (path.push(step) > MAX_YAML_DEPTH) throw refuse('too-deep', `${TOO_DEEP}, or an alias contains itself`);
    const value = expand(node);
    path.pop();
    return value;
  };
  // Copies what aliases share, so that callers may change a value, and applies merge keys.
  const expand = (node: unknown): Json => {
    budget.values -= typeof node === 'string' ? 1 + (node.length >> 4) : 1;
    if (budget.values < 0) throw refuse('too-large', `aliases add more than ${MAX_ALIASED_VALUES} values to this file`);
    if (typeof node === 'string') return node.startsWith(MERGE_KEY) ? '<<' : node;
    if (typeof node === 'number' && !Number.isFinite(node)) {
      throw refuse('bad-yaml', 'Kubernetes has no infinite number and no NaN', 'put the value in quotes');
    }
    if (Array.isArray(node)) return node.map((item, index) => expandAt(index, item));
    if (!isJsonObject(node)) return (node ?? null) as Json;
    const object: JsonObject = {};
    for (const key of Object.keys(node)) {
      const member = expandAt(key, node[key]);
      if (!key.startsWith(MERGE_KEY)) setOwn(object, key, member);
      else if (!merge(object, member)) throw refuse('bad-yaml', '`<<` needs a mapping, or a list of mappings');
    }
    return object;
  };
  return withValue(expand(tree));
}

/** In kubectl, unlike the specification, merged keys replace those that stand before the `<<`. */
function merge(into: JsonObject, merged: Json): boolean {
  const mappings = Array.isArray(merged) ? merged.toReversed() : [merged];
  if (!mappings.every(isJsonObject)) return false;
  for (const [key, value] of mappings.flatMap((mapping) => Object.entries(mapping))) setOwn(into, key, value);
  return true;
}

function syntaxError(error: unknown, source: Source, start: number, text: string): InputError {
  if (error instanceof RangeError) return source.error('too-deep', TOO_DEEP, start);
  const { reason, mark } = error as Partial<YAMLException>;
  if (reason === undefined) throw error;
  const position = Math.min(mark?.position ?? 0, text.trimEnd().length);
  const offset = start + position;
  if (reason.startsWith('nesting exceeded')) return source.error('too-deep', TOO_DEEP, offset, 'write it as JSON');
  if (reason === 'duplicated mapping key') {
    const help = 'remove one of them; kubectl would silently drop the first';
    return source.error('duplicate-key', 'this key is already in the mapping', offset, help);
  }
  const line = text.slice(text.lastIndexOf('\n', position - 1) + 1).split('\n', 1)[0]!;
  return source.error('bad-yaml', `this is not YAML: ${withoutNames(reason)}`, offset, helpFor(line, text));
}

/** An unquoted password that starts with `*` or `!` reads as an alias or a tag, which the parser would then name. */
function withoutNames(reason: string): string {
  return (
    /^(?:unidentified alias|undeclared tag handle|unknown tag|tag \w+ (?:cannot contain such characters|is malformed))/.exec(
      reason,
    )?.[0] ?? reason
  );
}

function helpFor(line: string, text: string): string | undefined {
  if (/^```/m.test(text)) return "remove Markdown's ``` lines";
  if (text.includes('\u00a0')) return 'the text has no-break spaces (U+00A0), which YAML does not take for spaces';
  if (/^ *\t/.test(line)) return 'indent with spaces, not tabs';
  if (line.includes('{{')) return 'this looks like a template: render it first, as with `helm template`';
  if (/[eE]xpression: +[^\s|>]/.test(line)) return 'write the expression on the next line, after `|-`';
  return undefined;
}
