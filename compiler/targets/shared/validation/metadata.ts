import { formats } from '#k8s/values';
import type { Field } from './field.js';

const MAX_ANNOTATIONS_BYTES = 256 * 1024;

export function checkMetadata(metadata: Field): void {
  const name = metadata.child('name');
  if (name.text !== '') name.invalid(formats.dns1123Subdomain(name.text));
  else if (metadata.child('generateName').text === '') name.required('name or generateName is required');
  else name.required('a binding can refer only to a name that is fixed');

  checkLabels(metadata.child('labels'));
  const annotations = metadata.child('annotations');
  let bytes = 0;
  for (const [key, value] of annotations.entries) {
    value.invalid(formats.qualifiedName(key.toLowerCase()), key);
    bytes += Buffer.byteLength(key + value.text);
  }
  if (bytes > MAX_ANNOTATIONS_BYTES)
    annotations.report(`Too long: may not be more than ${MAX_ANNOTATIONS_BYTES} bytes`);
}

function checkLabels(labels: Field): void {
  for (const [key, value] of labels.entries) {
    value.invalid(formats.qualifiedName(key), key);
    value.invalid(formats.labelValue(value.text));
  }
}

export function checkSelector(selector: Field): void {
  checkLabels(selector.child('matchLabels'));
  for (const requirement of selector.child('matchExpressions').items) {
    const [key, operator, values] = [
      requirement.child('key'),
      requirement.child('operator'),
      requirement.child('values'),
    ];
    if (operator.text === 'In' || operator.text === 'NotIn') {
      if (values.items.length === 0) values.required("must be specified when `operator` is 'In' or 'NotIn'");
    } else if (operator.text !== 'Exists' && operator.text !== 'DoesNotExist') {
      operator.invalid('not a valid selector operator');
    } else if (values.items.length > 0) {
      values.report("Forbidden: may not be specified when `operator` is 'Exists' or 'DoesNotExist'");
    }
    key.invalid(formats.qualifiedName(key.text));
    for (const value of values.items) value.invalid(formats.labelValue(value.text));
  }
}

/** An object's name has to fit in a URL's path. */
export function pathSegmentProblems(text: string): string[] {
  if (text === '.' || text === '..') return [`may not be '${text}'`];
  return ['/', '%']
    .filter((character) => text.includes(character))
    .map((character) => `may not contain '${character}'`);
}
