/** Quantities, URLs, addresses, versions, times and the authorizer, for which `vapc` has functions of the same names. */
import { succeeds } from '#k8s/values';
import {
  argumentTestOf,
  FUNCTION_TABLE,
  isLibraryType,
  jsExportOf,
  jsMethodOf,
  rowsNamed,
  successTestOf,
  type Call,
  type CelType,
  type Expr,
  type FunctionRow,
  type WrapperExport,
} from '#cel';
import { wrappers } from '#authoring';
import { codeAs, textOf } from './calls.js';
import { call, method, suffixed, type TypeScriptCode } from './code.js';
import { BOOL, DOUBLE, INT, listOf, mapOf, STRING, type ValueKinds } from './kinds.js';
import type { TranslationScope } from './scope.js';
import { computed, type TranslatedValue } from './terms.js';
import { atom } from './tests.js';
import { valueOf } from './values.js';

/** The types whose functions a rule calls as methods. */
const WRAPPER_TYPES = new Set(
  FUNCTION_TABLE.filter(jsMethodOf).flatMap(({ overload }) =>
    overload.parameters
      .slice(0, 1)
      .filter(isLibraryType)
      .map(({ name }) => name),
  ),
);

export function wrapperCall(node: Call, scope: TranslationScope): TranslatedValue | undefined {
  const { checked, names } = scope.around;
  const { name, args, member } = checked.callOf(node)!;
  const result = kindsOfType(checked.typeOf(node));
  const rows = rowsNamed(name).filter(({ overload }) => (overload.member ?? false) === member);
  if (rows[0] && jsExportOf(rows[0])) return construct(rows[0], args, result, scope);
  const validated = name === 'hasValue' ? formatCheck(args[0]!, scope) : undefined;
  if (validated) return computed(atom(validated).opposite, BOOL);
  const row = rows.find((each) => jsMethodOf(each) && isLibraryType(each.overload.parameters[0]!));
  if (!row || !isWrapper(args[0]!, scope)) return undefined;

  const receiver = codeAs(args[0]!, scope, 'wrapper');
  const rest = args
    .slice(1)
    .map((argument) => codeAs(argument, scope, isWrapper(argument, scope) ? 'wrapper' : 'string', 'int'));
  const [test, argumentTest] = [successTestOf(row), argumentTestOf(row)];
  if (test) scope.require(atom(method(receiver, test)));
  if (argumentTest && !isWrapper(args[1]!, scope) && textOf(args[1]) === undefined) {
    scope.require(atom(call(names.api(argumentTest), rest[0]!)));
  }
  return computed(method(receiver, jsMethodOf(row)!, ...rest), result);
}

/** A variable that holds one is `dyn` to CEL. */
function isWrapper(node: Expr, scope: TranslationScope): boolean {
  const { checked, variable } = scope.around;
  const isVariable = node.kind === 'select' && scope.isVariables(node.operand);
  const kinds = isVariable ? scope.kindsOf(variable(node.field, node)) : kindsOfType(checked.typeOf(node));
  return kinds.some(({ family }) => family === 'wrapper');
}

/** A function that `vapc` exports, with a guard that its argument parses. */
function construct(
  row: FunctionRow,
  [first, ...rest]: readonly Expr[],
  result: ValueKinds,
  scope: TranslationScope,
): TranslatedValue | undefined {
  const { checked, names } = scope.around;
  const name = jsExportOf(row)!;
  const isQuantity = name === 'quantity' || name === 'isQuantity';
  // `quantity(string(x))` takes a number too, as `quantity` does in TypeScript.
  const inner = isQuantity && checked.callOf(first!)?.name === 'string' ? checked.callOf(first!)!.args[0] : undefined;
  const text = inner
    ? scope.as(valueOf(inner, scope), inner, 'amount', 'string', 'int', 'number', 'double')
    : scope.as(valueOf(first!, scope), first!, 'string');
  const codes = [scope.codeOf(text), ...rest.map((argument) => codeAs(argument, scope, 'bool'))];
  const isValid = (kinds: ValueKinds): boolean =>
    isQuantity && kinds.every((kind) => kind.isQuantity ?? (kind.family !== 'string' && kind.family !== 'amount'));
  if (row.fails !== 'never' && !isValid(scope.kindsOf(text)) && !isValidLiteral(name, first!)) {
    const predicate = successTestOf(row);
    if (predicate === undefined) return undefined;
    scope.require(atom(call(names.api(predicate), ...codes)));
  }
  return computed(call(names.api(name), ...codes), result);
}

function isValidLiteral(name: WrapperExport, node: Expr): boolean {
  const text = textOf(node);
  return text !== undefined && succeeds(() => wrappers[name](text));
}

/** `format.name(text)`, for `format.name().validate(text)`. */
function formatCheck(node: Expr, scope: TranslationScope): TypeScriptCode | undefined {
  const { checked, names } = scope.around;
  const validation = checked.callOf(node);
  const format = validation?.name === 'validate' ? checked.callOf(validation.args[0]!) : undefined;
  if (!format?.name.startsWith('format.') || format.args.length > 0) return undefined;
  return call(
    suffixed(names.api('format'), format.name.slice('format'.length)),
    codeAs(validation!.args[1]!, scope, 'string'),
  );
}

function kindsOfType(type: CelType): ValueKinds {
  const plain = { bool: BOOL, int: INT, double: DOUBLE, string: STRING } as Partial<
    Record<CelType['kind'], ValueKinds>
  >;
  if (type.kind === 'map') return mapOf(listOf(STRING));
  const isWrapped = WRAPPER_TYPES.has(type.name);
  return plain[type.kind] ?? [isWrapped ? { family: 'wrapper', name: type.name } : { family: 'unknown' }];
}
