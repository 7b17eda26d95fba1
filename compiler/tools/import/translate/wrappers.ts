/** Quantities, URLs, addresses, versions, times and the authorizer, for which `vapc` has functions of the same names. */
import * as wrappers from '../../../authoring/wrappers/index.js';
import type { Call, Expr } from '../../../cel/ast.js';
import type { Type } from '../../../cel/types.js';
import { succeeds } from '../../../k8s/values/value-error.js';
import { codeAs, textOf } from './calls.js';
import { call, method, suffixed, type Code } from './code.js';
import { BOOL, DOUBLE, INT, listOf, mapOf, STRING, type Kinds } from './kinds.js';
import type { Scope } from './scope.js';
import { computed, type Term } from './terms.js';
import { atom } from './tests.js';
import { valueOf } from './values.js';

/** Each constructor, with the function that tells whether it will succeed. */
const CONSTRUCTORS: ReadonlyMap<string, string | undefined> = new Map([
  ['quantity', 'isQuantity'],
  ['url', 'isURL'],
  ['ip', 'isIP'],
  ['cidr', 'isCIDR'],
  ['semver', 'isSemver'],
  ['duration', undefined],
  ['timestamp', undefined],
]);
const PREDICATES = new Set(CONSTRUCTORS.values());

/** Methods that fail for some strings, with the function that tells. */
const TAKES_ONLY: Readonly<Record<string, string>> = { containsIP: 'isIP', containsCIDR: 'isCIDR' };

export function wrapperCall(node: Call, scope: Scope): Term | undefined {
  const { checked, names } = scope.around;
  const { name, args, member } = checked.callOf(node)!;
  const result = kindsOfType(checked.typeOf(node));
  if (!member && (CONSTRUCTORS.has(name) || PREDICATES.has(name))) return construct(name, args, result, scope);
  const validated = name === 'hasValue' ? formatCheck(args[0]!, scope) : undefined;
  if (validated) return computed(atom(validated).opposite, BOOL);
  if (args.length === 0 || !isWrapper(args[0]!, scope) || !(member || name === 'sign' || name === 'string'))
    return undefined;

  const receiver = codeAs(args[0]!, scope, 'wrapper');
  const rest = args
    .slice(1)
    .map((argument) => codeAs(argument, scope, isWrapper(argument, scope) ? 'wrapper' : 'string', 'int'));
  if (name === 'asInteger') scope.require(atom(method(receiver, 'isInteger')));
  if (Object.hasOwn(TAKES_ONLY, name) && !isWrapper(args[1]!, scope) && textOf(args[1]) === undefined) {
    scope.require(atom(call(names.api(TAKES_ONLY[name]!), rest[0]!)));
  }
  return computed(method(receiver, name === 'string' ? 'toString' : name, ...rest), result);
}

/** A variable that holds one is `dyn` to CEL. */
function isWrapper(node: Expr, scope: Scope): boolean {
  const { checked, variable } = scope.around;
  const isVariable = node.kind === 'select' && scope.isVariables(node.operand);
  const kinds = isVariable ? scope.kindsOf(variable(node.field, node)) : kindsOfType(checked.typeOf(node));
  return kinds.some(({ family }) => family === 'wrapper');
}

function construct(name: string, [first, ...rest]: readonly Expr[], result: Kinds, scope: Scope): Term | undefined {
  const { checked, names } = scope.around;
  const isQuantity = name === 'quantity' || name === 'isQuantity';
  // `quantity(string(x))` takes a number too, as `quantity` does in TypeScript.
  const inner = isQuantity && checked.callOf(first!)?.name === 'string' ? checked.callOf(first!)!.args[0] : undefined;
  const text = inner
    ? scope.as(valueOf(inner, scope), inner, 'amount', 'string', 'int', 'number', 'double')
    : scope.as(valueOf(first!, scope), first!, 'string');
  const codes = [scope.codeOf(text), ...rest.map((argument) => codeAs(argument, scope, 'bool'))];
  const isValid = (kinds: Kinds): boolean =>
    isQuantity && kinds.every((kind) => kind.isQuantity ?? (kind.family !== 'string' && kind.family !== 'amount'));
  if (CONSTRUCTORS.has(name) && !isValid(scope.kindsOf(text)) && !isValidLiteral(name, first!)) {
    const predicate = CONSTRUCTORS.get(name);
    if (predicate === undefined) return undefined;
    scope.require(atom(call(names.api(predicate), ...codes)));
  }
  return computed(call(names.api(name), ...codes), result);
}

function isValidLiteral(name: string, node: Expr): boolean {
  const text = textOf(node);
  return text !== undefined && succeeds(() => wrappers[name as 'quantity'](text));
}

/** `format.name(text)`, for `format.name().validate(text)`. */
function formatCheck(node: Expr, scope: Scope): Code | undefined {
  const { checked, names } = scope.around;
  const validation = checked.callOf(node);
  const format = validation?.name === 'validate' ? checked.callOf(validation.args[0]!) : undefined;
  if (!format?.name.startsWith('format.') || format.args.length > 0) return undefined;
  return call(
    suffixed(names.api('format'), format.name.slice('format'.length)),
    codeAs(validation!.args[1]!, scope, 'string'),
  );
}

function kindsOfType(type: Type): Kinds {
  const plain = { bool: BOOL, int: INT, double: DOUBLE, string: STRING } as Partial<Record<Type['kind'], Kinds>>;
  if (type.kind === 'map') return mapOf(listOf(STRING));
  const isWrapped = /^(kubernetes\.(Quantity|URL|Semver|authorization\.)|net\.|google\.protobuf\.)/.test(type.name);
  return plain[type.kind] ?? [isWrapped ? { family: 'wrapper', name: type.name } : { family: 'unknown' }];
}
