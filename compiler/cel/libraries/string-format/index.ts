/** `'%s has %d'.format([name, count])`, with the check that the server makes where both sides are literals. */
import { failureOf, ValueError, withContext } from '#k8s/values';
import type { Expr } from '../../ast.js';
import { celOnly } from '../../declare.js';
import type { CelFunction, CheckedCall, CelLibrary, Overload } from '../../library.js';
import { typeOf, type CelList } from '../../runtime/value.js';
import { DYN, listOf, STRING, type CelType } from '../../types.js';
import { method, scanCost } from '../shared.js';
import { CLAUSES, EARLIER_CLAUSES, type Clause } from './clauses.js';

const DEFAULT_PRECISION = 6;
const UNPARSABLE = 'could not parse formatting clause';

type Fill<T> = (clause: Clause, argument: T, precision: number) => string;

/** Replaces each clause of `template` by what `fill` makes of it and the next argument. */
function interpolate<T>(clauses: typeof CLAUSES, template: string, args: readonly T[], fill: Fill<T>): string {
  let used = 0;
  return template.replace(/%(?:\.(\d*))?([^]?)/gu, (written, digits: string | undefined, letter: string) => {
    if (written === '%%') return '%';
    const argument = args[used++];
    if (argument === undefined) throw new ValueError(`index ${used - 1} out of range`);
    if (written === '%') throw new ValueError('unexpected end of string');
    const precision = digits === undefined ? DEFAULT_PRECISION : parsePrecision(digits, letter);
    const clause = clauses[letter];
    // The server names only the letter's first byte.
    const shown = Buffer.from(letter).toString('latin1', 0, 1);
    if (clause === undefined) throw new ValueError(`${UNPARSABLE}: unrecognized formatting clause "${shown}"`);
    return withContext(
      () => 'error during formatting',
      () => fill(clause, argument, precision),
    );
  });
}

function parsePrecision(digits: string, letter: string): number {
  if (digits !== '' && letter !== '') return Number(digits);
  const cause = letter
    ? 'error while converting precision to integer: strconv.Atoi: parsing "": invalid syntax'
    : 'could not find end of precision specifier';
  throw new ValueError(`${UNPARSABLE}: error while parsing precision: ${cause}`);
}

function refuse({ refusal }: Clause, { name }: CelType): never {
  throw new ValueError(`${refusal}, was given ${name}`);
}

function formatWith(clauses: typeof CLAUSES): Overload {
  const format = (template: string, args: CelList): string =>
    interpolate(
      clauses,
      template,
      args,
      (clause, value, precision) => clause.write(value, precision) ?? refuse(clause, typeOf(value)),
    );
  return { ...method('string_format', [STRING, listOf(DYN)], STRING, format), variadic: true, cost: scanCost(1) };
}

/** The first part of an argument that has a type which the clause does not take. */
function misfit(clause: Clause, node: Expr, call: CheckedCall): Expr | undefined {
  const { kind } = call.typeOf(node);
  if (kind !== 'dyn' && !clause.kinds.includes(kind)) return node;
  const parts =
    node.kind === 'list'
      ? node.elements.map(({ value }) => value)
      : node.kind === 'map'
        ? node.entries.flatMap(({ key, value }) => [key, value])
        : [];
  return parts.map((part) => misfit(clause, part, call)).find(Boolean);
}

const validate: CelFunction['validate'] = (call) => {
  const [template, list] = call.args;
  if (call.kubernetes === '1.31' && template?.kind !== 'literal') {
    return {
      node: call.node,
      message: 'Kubernetes 1.31 crashes on creating a policy that calls format on anything but a literal',
    };
  }
  if (template?.kind !== 'literal' || template.type !== 'string' || list?.kind !== 'list') return undefined;
  let culprit: Expr | undefined;
  let used = 0;
  const failure = failureOf(() =>
    interpolate(CLAUSES, template.value, list.elements, (clause, { value }) => {
      used++;
      culprit = misfit(clause, value, call);
      return culprit ? refuse(clause, call.typeOf(culprit)) : '';
    }),
  );
  const surplus = `too many arguments supplied to string.format (expected ${used}, got ${list.elements.length})`;
  const message = failure ?? (used < list.elements.length ? surplus : undefined);
  return message === undefined ? undefined : { node: culprit ?? call.node, message };
};

export const stringFormatLibrary = {
  functions: [
    {
      ...celOnly(
        'format',
        'sometimes',
        { ...formatWith(EARLIER_CLAUSES), until: '1.32' },
        { ...formatWith(CLAUSES), since: '1.33' },
      ),
      validate,
    },
  ],
} satisfies CelLibrary;
