import { describeSpan, parseDocuments } from '#base';

export const valuesOf = (text, file = 'in.yaml') => parseDocuments(text, file).map(({ value }) => value);

/** `file:line:column id: message` of the InputError that `action` throws. */
export function refusal(t, action) {
  const { diagnostics } = t.throws(action, { name: 'InputError' });
  return diagnostics.map(({ span, id, message }) => `${describeSpan(span)} ${id}: ${message}`).join('\n');
}
