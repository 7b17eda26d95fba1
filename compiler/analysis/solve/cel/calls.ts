/** A call that has no encoding of its own becomes a formula, for each overload that its arguments can select. */
import { BOOL, functionSet, rowsNamed, type CelType, type ResolvedCall } from '#cel';
import { integer, less } from '../logic/arithmetic.js';
import { and, not } from '../logic/boolean.js';
import { FALSE, isConstant, TRUE, Unsupported, type Term } from '../logic/term.js';
import { partsOf, scalarOf, sizeOfFormula, succeeds, valueOf, type Parts } from './formulas.js';
import { piecesList } from './pieces.js';
import type { Footprint } from './usage.js';
import { ERROR, listValue, only, typeOfForm, union, type Form, type SymbolicValue } from './value.js';

/** To these, one list or map among the items is as good as another. */
const FLAT = functionSet('sum', 'isSorted', 'join');
const MOST_SPELLINGS = 600;

interface Spelling {
  readonly when: Term;
  readonly parts: Parts;
}

export function formulaCall(call: ResolvedCall, args: readonly Form[], footprint: Footprint): SymbolicValue {
  const fits = (parameter: CelType, form: Form): boolean =>
    ['dyn', 'parameter'].includes(parameter.kind) || parameter.name === typeOfForm(form).name;
  const overloads = call.overloads.filter(({ parameters }) => parameters.every((type, i) => fits(type, args[i]!)));
  if (overloads.length === 0) return ERROR;

  const { result } = overloads[0]!;
  const isTotal = rowsNamed(call.name).every((row) => row.fails === 'never' || !overloads.includes(row.overload));
  const listOf = (parts: Parts, element: CelType): SymbolicValue => formulaList(parts, element, footprint);
  const spellings = combinations(
    args.map((arg) => spellingsOf(arg, call.name)),
    call.name,
  );
  if (overloads.some((overload) => overload.result.name !== result.name)) {
    return union(
      spellings.flatMap(({ when, args }) => overloads.map((o) => only(when, typed(written(call, args), o.result)))),
    );
  }
  return union(
    spellings.map(({ when, args }) => {
      const parts = written(call, args);
      return only(and(when, isTotal ? TRUE : succeeds(parts)), valueOf(parts, result, listOf));
    }),
  );
}

/** The value of a formula where it has this one of several types, as the least item of a list may. */
function typed(parts: Parts, type: CelType): SymbolicValue {
  return only(scalarOf(['(type(', ...parts, `) == ${type.name})`], BOOL), valueOf(parts, type));
}

function written({ name, member }: ResolvedCall, args: readonly Parts[]): Parts {
  const listed = (items: readonly Parts[]): Parts => items.flatMap((parts) => [', ', ...parts]).slice(1);
  if (name === '-_') return ['(-', ...args[0]!, ')'];
  if (name.startsWith('_')) return ['(', ...args[0]!, ` ${name.slice(1, -1)} `, ...args[1]!, ')'];
  return member ? [...args[0]!, `.${name}(`, ...listed(args.slice(1)), ')'] : [`${name}(`, ...listed(args), ')'];
}

function formulaList(parts: Parts, element: CelType, footprint: Footprint): SymbolicValue {
  const size = sizeOfFormula(parts);
  const at = (index: number): SymbolicValue => valueOf([...parts, `[${index}]`], element);
  const has = (index: number): Term => less(integer(index), size);
  if (!isConstant(size)) return piecesList({ name: `the items of ${size.id}`, has, at }, footprint);
  return listValue(Array.from({ length: Number(size.value) }, (_, i) => ({ when: TRUE, value: at(i) })));
}

/** Each way to write a form with holes. A list is written out once for each choice of its items. */
function spellingsOf(form: Form, name: string): Spelling[] {
  const parts = partsOf(form);
  if (parts) return [{ when: TRUE, parts }];
  if (form.kind !== 'list') throw new Unsupported(`the encoding does not cover \`${name}\` on a ${form.kind}`);
  if (form.list.remainders.length > 0)
    throw new Unsupported(`there is no proof about \`${name}\` on a list of any length`);
  for (const source of form.list.sources) source.tally();
  const items = form.list.items('read').map(({ when, value }): Spelling[] => [
    { when: not(when), parts: [] },
    ...value.flatMap((each) =>
      (FLAT.has(name) && (each.kind === 'list' || each.kind === 'map')
        ? [{ when: TRUE, parts: ['[]'] }]
        : spellingsOf(each, name)
      ).map((s) => ({
        when: and(when, each.when, s.when),
        parts: ['dyn(', ...s.parts, '), '],
      })),
    ),
  ]);
  return combinations(items, name).map(({ when, args }) => ({ when, parts: ['dyn([', ...args.flat(), '])'] }));
}

function combinations(choices: readonly (readonly Spelling[])[], name: string): { when: Term; args: Parts[] }[] {
  let found = [{ when: TRUE, args: [] as Parts[] }];
  for (const spellings of choices) {
    found = found
      .flatMap(({ when, args }) => spellings.map((s) => ({ when: and(when, s.when), args: [...args, s.parts] })))
      .filter(({ when }) => when !== FALSE);
    if (found.length > MOST_SPELLINGS)
      throw new Unsupported(`the arguments of \`${name}\` have too many possible forms`);
  }
  return found;
}
