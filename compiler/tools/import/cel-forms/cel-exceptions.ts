/** The PolicyExceptions of `policies.kyverno.io`, which name a policy and say in CEL what it leaves alone. */
import { valueAt, type Document } from '#base';
import { quoteString } from '#cel';
import { identityOf } from '../translations.js';
import { mapCel, namedCelAt, stringsAt, type CelLogic, type NamedCel } from './cel-policy.js';
import { inNativeCel } from './kyverno-libraries.js';
import { freeVariableName, isNamed, joinedCel, rewritten, variable } from './rewrite.js';

/** What a policy reads as `exceptions.NAME`, and the field of an exception that it comes from. */
const ALLOWANCES = new Map([
  ['allowedImages', 'images'],
  ['allowedValues', 'allowedValues'],
]);

export function celExceptionsOf(policy: Document, documents: readonly Document[]): Document[] {
  const { kind, name } = identityOf(policy);
  return documents.filter((document) => {
    const refs = valueAt(document.value, ['spec', 'policyRefs']);
    return (
      identityOf(document).kind === 'PolicyException' &&
      Array.isArray(refs) &&
      refs.some((ref) => valueAt(ref, ['kind']) === kind && valueAt(ref, ['name']) === name)
    );
  });
}

/**
 * An exception that lists no images or values turns the policy off for what it matches. One that does list some leaves
 * the policy on, even beside one that does not, and the policy reads the lists itself.
 */
export function withCelExceptions(logic: CelLogic, exceptions: readonly Document[], ignoresErrors: boolean): CelLogic {
  const all = exceptions.map((document) => ({
    document,
    name: identityOf(document).name,
    span: () => document.span(['spec', 'matchConditions']),
    text: joinedCel(
      '&&',
      namedCelAt(document, 'spec', 'matchConditions').map((one) => ({ ...one, text: inNativeCel(one) })),
    ),
  }));
  const partial = all.filter(({ document }) =>
    [...ALLOWANCES.values()].some((field) => stringsAt(document, 'spec', field).length > 0),
  );
  const conditions = all
    .filter((one) => !partial.includes(one))
    .map(({ name, span, text }) => ({
      name: `not-${name}`,
      span,
      text: joinedCel('||', [{ span, text: `!(${text})` }, ...partial]),
      onError: ignoresErrors ? true : undefined,
    }));

  const lists = new Map<string, NamedCel>();
  const reading = mapCel(logic, (cel) =>
    rewritten(cel, (node) => {
      if (node.kind !== 'select' || !isNamed(node.operand, 'exceptions')) return undefined;
      const field = ALLOWANCES.get(node.field);
      if (field === undefined) return undefined;
      const name = freeVariableName(logic, node.field);
      const parts = partial.map(({ document, text }) => {
        const items = stringsAt(document, 'spec', field).map((item) => quoteString(item));
        return `((${text}) ? [${items.join(', ')}] : [])`;
      });
      lists.set(name, { name, text: parts.join(' + ') || '[]', span: cel.span });
      return variable(name);
    }),
  );
  return {
    ...reading,
    conditions: [...conditions, ...reading.conditions],
    variables: [...lists.values(), ...reading.variables],
  };
}
