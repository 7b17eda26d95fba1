/** Reads a test as "this subject is one of these constants", which is the form that facts reason about. */
import type { Expr } from '#cel';
import { argumentOf, binary, call, identifier, member, NULL, text } from './build.js';
import { keyOf, perNode, same } from './node.js';

/** The types that a JSON value can have, by their names in CEL. */
export const JSON_TYPES = ['null_type', 'bool', 'int', 'double', 'string', 'list', 'map'] as const;

export type JsonType = (typeof JSON_TYPES)[number];

export interface Membership {
  readonly subject: Expr;
  readonly constants: ReadonlySet<string>;
  /** False for "is none of these". */
  readonly inside: boolean;
}

export const OPERATION = member(identifier('request'), text('operation'));

/** The operations in which the server leaves each object out. */
const NULL_IN: Readonly<Record<string, readonly string[]>> = { object: ['DELETE'], oldObject: ['CREATE', 'CONNECT'] };

export function typeTest(subject: Expr, type: JsonType): Expr {
  return type === 'null_type' ? binary(subject, '==', NULL) : binary(call('type', subject), '==', identifier(type));
}

/** Constants are spelled so that two are equal in CEL exactly when they are spelled alike. */
function constantOf(expr: Expr, subject: Expr): string | undefined {
  if (argumentOf(subject, 'type')) return JSON_TYPES.find((type) => expr.kind === 'identifier' && expr.name === type);
  if (expr.kind !== 'literal' || expr.type === 'null') return undefined;
  return expr.type === 'string' ? `'${expr.value}` : String(expr.value);
}

export const membershipOf: (test: Expr) => Membership | undefined = perNode((test) => {
  if (test.kind === 'unary') {
    const inner = membershipOf(test.operand);
    return inner && { ...inner, inside: !inner.inside };
  }
  if (test.kind === 'logical') return combine(test.operands.map(membershipOf), test.operator);
  if (test.kind !== 'binary' || !['==', '!=', 'in'].includes(test.operator)) return undefined;

  const { left, operator, right } = test;
  const inside = operator !== '!=';
  if (operator !== 'in' && same(right, NULL)) {
    const operations = left.kind === 'identifier' ? NULL_IN[left.name] : undefined;
    return operations
      ? { subject: OPERATION, constants: new Set(operations.map((name) => `'${name}`)), inside }
      : { subject: call('type', left), constants: new Set(['null_type']), inside };
  }
  const options = operator !== 'in' ? [right] : right.kind === 'list' ? right.elements.map(({ value }) => value) : [];
  const constants = options.flatMap((option) => constantOf(option, left) ?? []);
  if (options.length === 0 || constants.length < options.length) return undefined;
  return { subject: left, constants: new Set(constants), inside };
});

/** The one membership that says what all of `parts` say under `operator`, if they concern one subject. */
export function combine(parts: readonly (Membership | undefined)[], operator: '&&' | '||'): Membership | undefined {
  const subject = parts[0]?.subject;
  const alike = parts
    .filter((part) => part !== undefined)
    .filter((part) => keyOf(part.subject) === keyOf(subject ?? NULL));
  if (subject === undefined || alike.length < parts.length) return undefined;
  const holds = (admits: (part: Membership) => boolean): boolean =>
    operator === '&&' ? alike.every(admits) : alike.some(admits);
  const admitsOthers = holds((part) => !part.inside);
  const named = new Set(alike.flatMap((part) => [...part.constants]));
  const differing = [...named].filter((constant) => holds((part) => admits(part, constant)) !== admitsOthers);
  return { subject, constants: new Set(differing), inside: !admitsOthers };
}

export function admits({ constants, inside }: Membership, constant: string): boolean {
  return constants.has(constant) === inside;
}
