import { admissionEnvironment, check, CompileError, DYN, parse, type CelType } from '#cel';
import { holeName, sealed, templateText } from '../ir/template.js';
import { ANY, BOOL, DOUBLE, INT, listOf, mapOf, STRING, type IrType } from '../ir/type.js';
import type { Lowering } from '../lower/lowering.js';
import { requireTerm } from '../lower/terms.js';
import { isKnown, term, UNDEFINED, type JsValue } from '../lower/value.js';

const SCALARS: Partial<Record<CelType['kind'], IrType>> = { bool: BOOL, int: INT, double: DOUBLE, string: STRING };

/** The `cel` template. Its type argument is gone by now, so CEL's own checker tells the result's type. */
export function rawCel(cx: Lowering, strings: JsValue = UNDEFINED, ...values: JsValue[]): JsValue {
  const pieces = (isKnown(strings) && (strings.value as { raw?: string[] } | undefined)?.raw) || [];
  const { variables, ...rest } = admissionEnvironment({ kubernetes: cx.kubernetes, params: true, authorizer: true });
  const environment = {
    ...rest,
    variables: new Map([...variables, ...values.map((_, i) => [holeName(i), DYN] as const)]),
  };
  try {
    const text = templateText(pieces.map((piece) => piece.replace(/\\(`|\$(?=\{))/g, '$1')));
    const type = typeOfCel(check(parse(text), environment).type);
    return term(
      sealed(
        text,
        values.map((value) => requireTerm(cx, value).expr),
      ),
      type,
    );
  } catch (thrown) {
    if (!(thrown instanceof CompileError)) throw thrown;
    const { message, since } = thrown.issues[0]!;
    if (since) cx.require(since, 'this CEL');
    return cx.refuse({
      id: 'raw-cel',
      message: `the API server would refuse this CEL: ${message}`,
      help: 'try it with `vapc eval`',
    });
  }
}

function typeOfCel({ kind, parameters }: CelType): IrType {
  if (kind === 'list') return listOf(() => typeOfCel(parameters[0]!));
  return kind === 'map' ? mapOf(() => typeOfCel(parameters[1]!)) : (SCALARS[kind] ?? ANY);
}
