/** A suite for `gator verify`: each test names a constraint, and says whether some objects violate it. */
import { resolve } from 'node:path';
import { isJsonObject, ownValue, valueAt, type Document, type Json, type JsonObject } from '#base';
import { itemsAt, malformed, stringAt, stringsAt } from '../cel-forms/cel-policy.js';
import { gatekeeperGroupOf } from '../gatekeeper/constraints.js';
import { documentsBeside, pathFrom, testLeftOut, type OriginalCase, type TestFormat } from './original-case.js';

export const gatorSuites: TestFormat = {
  isTest: ({ value }) => gatekeeperGroupOf(value) === 'test' && ownValue(value, 'kind') === 'Suite',
  casesOf(suite, { originals, warn }) {
    return [suite]
      .filter(isRun)
      .flatMap(() => itemsAt(suite, 'tests').filter(isRun))
      .flatMap((test) => {
        const file = pathFrom(test, stringAt(test, 'constraint') ?? '');
        const original = originals.find((one) => resolve(one.file) === file && one.imported.length > 0);
        if (!original) return [];
        return itemsAt(test, 'cases')
          .filter(isRun)
          .flatMap((one): OriginalCase[] => {
            const name = stringAt(one, 'name') ?? 'unnamed';
            const verdict = verdictOf(one);
            if (!verdict) {
              warn(testLeftOut(`the case ${name}`, 'it does not say whether there is any violation', one.span()));
              return [];
            }
            const mocks = stringAt(test, 'expansion') ? ['the expansion of workloads'] : [];
            const span = one.span.bind(one);
            return [
              {
                original,
                name,
                fixtureFile: 'gator.yaml',
                request: requestOf(one),
                results: [{ verdict }],
                mocks,
                span,
              },
            ];
          });
      });
  },
};

const isRun = ({ value }: Document): boolean => ownValue(value, 'skip') !== true;

/** An assertion with a `message` counts only the violations that match it, so its "no" says nothing of others. */
function verdictOf(gatorCase: Document): 'pass' | 'fail' | undefined {
  const assertions = itemsAt(gatorCase, 'assertions').map(({ value }) => ({
    isNone: ([0, false, 'no'] as (Json | undefined)[]).includes(ownValue(value, 'violations')),
    isOfAll: ownValue(value, 'message') === undefined,
  }));
  if (assertions.some(({ isNone }) => !isNone)) return 'fail';
  return assertions.some(({ isOfAll }) => isOfAll) ? 'pass' : undefined;
}

function requestOf(gatorCase: Document): JsonObject {
  const path = stringAt(gatorCase, 'object');
  const [{ value: object } = { value: null }] = documentsBeside(gatorCase, path ? [path] : []);
  if (!isJsonObject(object)) throw malformed(gatorCase, ['object'], 'a file with an object');
  const namespaces = documentsBeside(gatorCase, stringsAt(gatorCase, 'inventory'))
    .map(({ value }) => value)
    .filter((value) => ownValue(value, 'kind') === 'Namespace');
  const cluster = namespaces.length > 0 && { cluster: namespaces };
  if (object['kind'] !== 'AdmissionReview') return { object, ...cluster };

  const keys = {
    as: 'userInfo',
    operation: 'operation',
    subresource: 'subResource',
    oldObject: 'oldObject',
    object: 'object',
  };
  const given = Object.entries(keys).map(([key, field]) => [key, valueAt(object, ['request', field])] as const);
  return { ...(Object.fromEntries(given.filter(([, value]) => value)) as JsonObject), ...cluster };
}
