/** Which objects a patch is for. */
import { ownValue, type Json } from '../../json.js';
import { valueAt, type Document } from '../document.js';
import { broken, type Patch } from './kustomization.js';

/** The objects that a patch's `target` selects. Its names are regular expressions. */
export function selectedBy({ target, entry }: Patch, documents: readonly Document[]): Document[] {
  const patterns = ['group', 'version', 'kind', 'name', 'namespace'].flatMap((field) => {
    const pattern = textOf(ownValue(target, field));
    try {
      return pattern === '' ? [] : [{ field, pattern: new RegExp(`^(?:${pattern})$`) }];
    } catch {
      throw broken(entry, ['target', field], 'this is not a regular expression');
    }
  });
  return documents.filter(
    ({ value }) =>
      patterns.every(({ field, pattern }) => pattern.test(identityOf(value)[field]!)) &&
      matchesSelector(textOf(ownValue(target, 'labelSelector')), valueAt(value, ['metadata', 'labels'])) &&
      matchesSelector(textOf(ownValue(target, 'annotationSelector')), valueAt(value, ['metadata', 'annotations'])),
  );
}

/** The object that a patch with no `target` names. The namespace only decides between namesakes. */
export function namedBy(patch: Json, documents: readonly Document[]): Document[] {
  const wanted = identityOf(patch);
  const agreeingOn = (fields: string[]): Document[] =>
    documents.filter(({ value }) => fields.every((field) => identityOf(value)[field] === wanted[field]));
  const namesakes = agreeingOn(['group', 'kind', 'name']);
  return namesakes.length > 1 ? agreeingOn(['group', 'kind', 'name', 'namespace']) : namesakes;
}

export function textOf(value: Json | undefined): string {
  return value === undefined || typeof value === 'object' ? '' : String(value);
}

function identityOf(object: Json): Record<string, string> {
  const [version = '', group = ''] = textOf(ownValue(object, 'apiVersion')).split('/').reverse();
  const [name = '', namespace] = ['name', 'namespace'].map((key) => textOf(valueAt(object, ['metadata', key])));
  return { group, version, kind: textOf(ownValue(object, 'kind')), name, namespace: namespace || 'default' };
}

/** `selector` is as for `kubectl get -l`: `tier=web,env in (dev,prod),!legacy`. */
function matchesSelector(selector: string, labels: Json | undefined): boolean {
  return (selector.match(/(?:\([^)]*\)|[^,(])+/g) ?? []).every((requirement) => {
    const [, not, key = '', operator = '', rest = ''] = /^\s*(!?)\s*([^\s=!]*)\s*(==?|!=|in|notin|)([^]*)$/.exec(
      requirement,
    )!;
    const value = ownValue(labels, key);
    const values = rest.split(',').map((each) => each.replace(/[()]/g, '').trim());
    const isFound = value !== undefined && (operator === '' || values.includes(textOf(value)));
    return isFound !== (not === '!' || operator === '!=' || operator === 'notin');
  });
}
