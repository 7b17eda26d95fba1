import { admissionEnvironment, compile, describeValue } from '#cel';
import { SAMPLE } from './random-expressions.js';

/** Compiles `text` as a validation may be written. `o` is short for `object.spec`. */
export function programOf(text, options = {}) {
  const environment = admissionEnvironment({ kubernetes: '1.34', authorizer: true, ...options });
  return compile(text.replace(/\bo(?=[.[])/g, 'object.spec'), environment, options.resultTypes);
}

/** The value of `text` on `SAMPLE`, written as CEL, and its cost. */
export function evaluate(text, options) {
  const { value, cost } = programOf(text, options).evaluate({ object: { spec: SAMPLE }, oldObject: null });
  return { shown: describeValue(value), cost };
}

/** Reads lines of `left => right`. */
export function rowsOf(table) {
  return table
    .trim()
    .split('\n')
    .map((line) => line.split(' => ').map((part) => part.trim()));
}
