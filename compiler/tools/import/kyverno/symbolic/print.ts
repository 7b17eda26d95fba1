/** A formula as TypeScript. */
import {
  array,
  binary,
  call,
  data,
  logical,
  method,
  oneLine,
  prefixed,
  suffixed,
  withCallback,
  word,
  type TypeScriptCode,
} from '../../translate/code.js';
import { not, type Formula, type OpenFormula, type Reference, type SomeItem } from './logic.js';

/** From this many on, comparisons of one text are written as one `includes`. */
const FEWEST_LISTED = 3;

/** The reference, with `fallback` where its type says that it may be absent. */
export const orElse = ({ code, isLoose }: Reference, fallback: unknown): TypeScriptCode =>
  isLoose ? logical('??', [code, data(fallback)]) : code;

/** The code may give `undefined` for false. */
export function formulaCode(formula: Formula): TypeScriptCode {
  if (typeof formula === 'boolean') return data(formula);
  switch (formula.kind) {
    case 'atom':
      return formula.isNegated ? (formula.negation ?? prefixed('!', formula.code)) : formula.code;
    case 'some':
      return loopCode(formula);
    case 'or': {
      const codes = operandCodes(formula.operands, formula.isNegated);
      return codes.length === 1 ? codes[0]! : logical(formula.isNegated ? '&&' : '||', codes);
    }
  }
}

function operandCodes(operands: readonly OpenFormula[], isNegated: boolean): TypeScriptCode[] {
  const amongOf = (one: OpenFormula): (OpenFormula & { kind: 'atom' })['among'] =>
    one.kind === 'atom' && !one.isNegated ? one.among : undefined;
  return operands.flatMap((operand) => {
    const text = amongOf(operand)?.text;
    const alike = operands.filter((other) => text && amongOf(other) && oneLine(amongOf(other)!.text) === oneLine(text));
    if (alike.length < FEWEST_LISTED) return formulaCode(isNegated ? not(operand) : operand);
    if (alike[0] !== operand) return [];
    const includes = method(data(alike.map((one) => amongOf(one)!.constant)), 'includes', text!);
    return isNegated ? prefixed('!', includes) : includes;
  });
}

function loopCode({ lists, item, body, isNegated }: SomeItem): TypeScriptCode {
  const list = joinedLists(lists, typeof body === 'object' && body.key.includes('targetContainerName'));
  if (body === true)
    return binary(
      suffixed((lists.length === 1 && lists[0]!.counted) || list, '.length'),
      isNegated ? '===' : '>',
      data(0),
    );
  return withCallback(list, isNegated ? 'every' : 'some', item, formulaCode(isNegated ? not(body) : body));
}

function joinedLists(lists: readonly Reference[], needsOwnType: boolean): TypeScriptCode {
  if (lists.length === 1) return orElse(lists[0]!, []);
  const texts = lists.map(({ code }) => oneLine(code).replace(/^podSpec\((\w+)\)\?\./, '$1.')).sort();
  const [, owner, ephemeral] =
    /^(object|oldObject)\.containers( \1\.ephemeralContainers)? \1\.initContainers$/.exec(texts.join(' ')) ?? [];
  const isOfWorkload = lists.every(({ code }) => oneLine(code).startsWith('podSpec('));
  if (owner && isOfWorkload && !needsOwnType)
    return call(word('containers'), word(owner), ...(ephemeral ? [] : [data({ ephemeral: false })]));
  return array(lists.map((list) => prefixed('...', orElse(list, []))));
}
