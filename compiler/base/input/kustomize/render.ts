/** Makes the objects of one kustomization. Its changes reach only what it includes, never a sibling overlay. */
import type { Diagnostic } from '../../diagnostics/diagnostic.js';
import { cloneJson, isJsonObject, ownValue, type Json, type JsonObject } from '../../json.js';
import { sameJson } from '../../json-changes.js';
import { subdocument, valueAt, type Document, type Path } from '../document.js';
import { addAnnotations, addLabels, setImages, setNamespace, setReplicas } from './fields.js';
import { applyJsonPatch } from './json-patch.js';
import { broken, entriesOf, LOCAL_CONFIG, notApplied, type Kustomization, type Patch } from './kustomization.js';
import { applyMergePatch } from './merge-patch.js';
import { namedBy, selectedBy, textOf } from './targets.js';

interface Rendering {
  readonly read: (file: string) => readonly Document[];
  readonly warn?: (diagnostic: Diagnostic) => void;
}

/** What `kustomize build` prints. */
export function render(kustomization: Kustomization, rendering: Rendering): Document[] {
  return accumulate(kustomization, rendering).filter(
    ({ value }) => (valueAt(value, ['metadata', 'annotations', LOCAL_CONFIG]) ?? 'false') === 'false',
  );
}

/** The steps are in kustomize's order. A component also changes `earlier`, the objects that its parent has so far. */
function accumulate(kustomization: Kustomization, rendering: Rendering, earlier: Document[] = []): Document[] {
  const { document, resources, components, patches, latePatches } = kustomization;
  const own = resources.flatMap((each) =>
    typeof each === 'string' ? rendering.read(each) : accumulate(each, rendering),
  );
  let documents = [...new Set([...earlier, ...own])];
  const editAll = (entries: readonly Json[], edit: (object: JsonObject, entry: Json) => void): void => {
    for (const entry of entries) documents = documents.map((each) => edited(each, (object) => edit(object, entry)));
  };
  const field = (key: string): Json[] => [ownValue(document.value, key) ?? null].filter(Boolean);
  const list = (key: string): Json[] => entriesOf(document, key).map(({ value }) => value);

  for (const component of components) documents = accumulate(component, rendering, documents);
  for (const patch of patches) documents = applyPatch(documents, patch, rendering);
  const accounts = documents
    .filter(({ value }) => ownValue(value, 'kind') === 'ServiceAccount')
    .map(({ value }) => valueAt(value, ['metadata', 'name']) ?? null);
  editAll(field('namespace'), (object, namespace) => setNamespace(object, textOf(namespace), accounts));
  editAll([...list('labels'), ...field('commonLabels').map((pairs) => ({ pairs, includeSelectors: true }))], addLabels);
  editAll(field('commonAnnotations'), addAnnotations);
  for (const patch of latePatches) documents = applyPatch(documents, patch, rendering);
  editAll(list('replicas'), setReplicas);
  editAll(list('images'), setImages);
  return documents;
}

function applyPatch(documents: Document[], patch: Patch, { warn }: Rendering): Document[] {
  const { parts, target, entry } = patch;
  const change = (chosen: readonly Document[], make: (document: Document) => Document[]): void => {
    const isChosen = new Set(chosen);
    documents = documents.flatMap((each) => (isChosen.has(each) ? make(each) : [each]));
  };
  if (ownValue(entry.value, 'options')) warn?.(notApplied(entry, 'this patch is applied without its `options`'));

  if (parts.some(({ value }) => ownValue(value, 'op') !== undefined)) {
    if (target === undefined) throw broken(entry, [], 'a JSON patch needs a `target`');
    // A whole new object stands in the patch, so messages should point there.
    const whole = parts.findLast(({ value }) => ownValue(value, 'path') === '');
    change(selectedBy(patch, documents), (each) => [
      withValue(whole ? subdocument(whole, ['value']) : each, applyJsonPatch(each.value, parts)),
    ]);
    return documents;
  }
  for (const part of parts) {
    const { value } = part;
    if (!isJsonObject(value)) throw broken(part, [], 'a patch is an object, or a list of operations');
    const chosen = target === undefined ? namedBy(value, documents) : selectedBy(patch, documents);
    if (target === undefined && chosen.length === 0)
      warn?.(notApplied(part, 'this patch is left out, since no resource has its kind and name'));
    change(chosen, (each) => {
      const patched = isJsonObject(each.value) ? applyMergePatch(each.value, value) : each.value;
      return patched === undefined ? [] : [withValue(each, patched)];
    });
  }
  return documents;
}

/** Overlays share the documents of their base, so an edit is made on a copy. */
function edited(document: Document, edit: (object: JsonObject) => void): Document {
  const copy = cloneJson(document.value);
  if (isJsonObject(copy)) edit(copy);
  return withValue(document, copy);
}

function withValue(document: Document, value: Json): Document {
  // A comment is about what was written there, and a patch may have put something else in that place.
  const isAsWritten = (path: Path): boolean => sameJson(valueAt(value, path), valueAt(document.value, path));
  return {
    value,
    file: document.file,
    span: (path, part) => document.span(path, part),
    commentAbove: (path) => (isAsWritten(path) ? document.commentAbove?.(path) : undefined),
  };
}
