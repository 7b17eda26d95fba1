/**
 * Macros, as loops. The server expands each into a fold whose condition, step and result are themselves CEL on an
 * accumulator, and charges for those too; the costs here are the sums of what they come to.
 */
import type { Comprehension, Expr } from '../ast.js';
import { isOptionalMacro, type Macro } from '../macro-table.js';
import { itemsOf, MapBuilder, pairsOf } from '../runtime/construct.js';
import { NONE, Optional } from '../runtime/optional.js';
import { rewrapperOf, taken } from '../runtime/rewrap.js';
import { pairwiseCost, sortByKeys } from '../runtime/sorting.js';
import { CelError, isList, noOverload, type CelList, type CelResult, type CelValue } from '../runtime/value.js';
import { js, type Code, type CodeName, type Writer } from './writer.js';
import type { CodeScope, Generate, MacroVariable } from './scope.js';

export const LIST_COST = 10;

/** Reading a variable, the accumulator included. */
const READ = 1;

/** A call of a function that has no cost rule of its own. */
const CALL = 1;

interface Fold {
  readonly initial: Code;
  /** Writes one turn of the loop, given the accumulator and the name of the first variable. */
  readonly step: (total: CodeName, visit: (child: Expr) => CodeName, first: CodeName) => void;
  /** Turns the final accumulator into the result. Not called if the accumulator is an error. */
  readonly result?: (total: CodeName) => Code;
  readonly resultCost?: number;
}

export function writeMacro(writer: Writer, node: Comprehension, scope: CodeScope, generate: Generate): CodeName {
  if (isOptionalMacro(node.macro)) return writeOptionalMap(writer, node, scope, generate);
  const range = generate(node.range, scope);
  if (node.macro !== 'sortBy') return writeLoop(writer, node, foldOf(writer, node.macro, node), range, scope, generate);

  // The server binds the range to a variable, maps it to the keys, and sorts by these.
  const keys = writeLoop(writer, node, foldOf(writer, 'map', node), range, scope, generate);
  const sorted = writer.variable(
    js`${writer.isError(keys)} ? ${keys} : ${writer.constant(sortedBy)}(${range}, ${keys})`,
  );
  writer.charge(READ + READ);
  writer.charge(writer.plan.typeOf(node.body).kind === 'dyn' ? CALL : js`${writer.constant(pairwiseCost)}(${keys})`);
  writer.enforceLimit();
  return sorted;
}

function sortedBy(range: CelValue, keys: CelList): CelResult {
  return isList(range) ? sortByKeys(range, keys) : new CelError('no such overload: @sortByAssociatedKeys');
}

function writeLoop(
  writer: Writer,
  node: Comprehension,
  fold: Fold,
  range: CodeName,
  scope: CodeScope,
  generate: Generate,
): CodeName {
  const hasTwo = node.variables.length === 2;
  const items = writer.variable(js`${writer.constant(hasTwo ? pairsOf : itemsOf)}(${range})`);
  const total = writer.variable(items);
  writer.block(js`if (Array.isArray(${items}))`, () => {
    const i = writer.fresh();
    writer.write(js`${total} = ${fold.initial};`);
    writer.block(js`for (let ${i} = 0; ${i} < ${items}.length; ${i}++)`, () => {
      const locals = node.variables.map((name, place): [string, MacroVariable] => {
        const value = hasTwo ? js`${items}[${i}][${place}]` : js`${items}[${i}]`;
        return [name, { name: writer.neverFails(writer.variable(value)) }];
      });
      const inner = new Map([...scope, ...locals]);
      writer.enforceLimit();
      fold.step(total, (child) => generate(child, inner), locals[0]![1].name);
    });
    writer.charge(fold.resultCost ?? READ);
    if (fold.result) writer.write(js`if (!(${writer.isError(total)})) ${total} = ${fold.result(total)};`);
  });
  return total;
}

/** Adds one operand of `&&` or `||`. `decisive` (false for `&&`) beats any error; failing that, the first error is kept. */
export function writeLogicalStep(
  writer: Writer,
  total: CodeName,
  operand: CodeName,
  decisive: boolean,
  then: Code,
): void {
  const [decides, neutral] = decisive ? [js`true`, js`false`] : [js`false`, js`true`];
  writer.write(js`if (${operand} === ${decides}) { ${total} = ${decides}; ${then} }`);
  writer.write(
    js`else if (${operand} !== ${neutral} && ${total} === ${neutral}) ${total} = ${writer.notABool(operand)};`,
  );
}

function foldOf(
  writer: Writer,
  macro: Exclude<Macro, 'optMap' | 'optFlatMap' | 'sortBy'>,
  { filter, body }: Comprehension,
): Fold {
  /** A step that is taken only where `condition` holds. An error in the condition replaces any earlier one. */
  const guarded = (condition: Expr | undefined, step: Fold['step']): Fold['step'] =>
    condition === undefined
      ? step
      : (total, visit, first) => {
          const holds = visit(condition);
          writer.block(js`if (${holds} === true)`, () => step(total, visit, first));
          writer.write(js`else if (${holds} !== false) ${total} = ${writer.notABool(holds)};`);
        };
  const whileSound = (total: CodeName, code: Code): void =>
    writer.write(js`if (!(${writer.isError(total)})) { ${code} }`);
  const newMap = { initial: js`new ${writer.constant(MapBuilder)}()`, result: (map: CodeName) => js`${map}.build()` };

  switch (macro) {
    case 'all':
    case 'exists': {
      const decisive = macro === 'exists';
      const step: Fold['step'] = (total, visit) => {
        writer.charge(READ + CALL + (decisive ? CALL : 0));
        writer.write(js`if (${total} === ${decisive ? js`true` : js`false`}) break;`);
        writer.charge(READ);
        writeLogicalStep(writer, total, visit(body), decisive, js``);
      };
      return { initial: decisive ? js`false` : js`true`, step };
    }
    case 'exists_one':
    case 'existsOne': {
      const step = guarded(body, (total) => {
        writer.charge(READ + CALL);
        whileSound(total, js`${total}++;`);
      });
      return { initial: js`0`, step, result: (count) => js`${count} === 1`, resultCost: READ + CALL };
    }
    case 'filter': {
      const step = guarded(body, (total, _, item) => {
        writer.charge(READ + READ + LIST_COST + CALL);
        whileSound(total, js`${total}.push(${item});`);
      });
      return { initial: js`[]`, step };
    }
    case 'transformMap': {
      const step = guarded(filter, (total, visit, key) => {
        writer.charge(READ);
        writer.block(js`if (!(${writer.isError(total)}))`, () => {
          writer.write(js`${total} = ${total}.insert(${key}, ${visit(body)});`);
          writer.charge(READ + CALL);
        });
      });
      return { ...newMap, step };
    }
    case 'transformMapEntry': {
      const step = guarded(filter, (total, visit) => {
        whileSound(total, js`${total} = ${total}.insertAll(${visit(body)});`);
        writer.charge(READ + CALL);
      });
      return { ...newMap, step };
    }
    case 'map':
    case 'transformList': {
      const step = guarded(filter, (total, visit) => {
        const item = visit(body);
        writer.charge(READ + (writer.plan.constants.has(body) ? 0 : LIST_COST) + CALL);
        whileSound(total, js`if (${writer.isError(item)}) ${total} = ${item}; else ${total}.push(${item});`);
      });
      return { initial: js`[]`, step };
    }
  }
}

/** The server evaluates the target twice: for `hasValue`, and again for `value` once the variable is first read. */
function writeOptionalMap(writer: Writer, node: Comprehension, scope: CodeScope, generate: Generate): CodeName {
  // An outer `optMap`'s variable is paid for only once, so its pending cost must not count as part of this target's.
  const pending = [...scope.values()].flatMap(({ pendingCost }) => pendingCost ?? []);
  const spent = pending.reduce((sum, name) => js`${sum} + ${name}`, js`cost`);
  const before = writer.variable(spent);
  const result = writer.variable(generate(node.range, scope));
  const pendingCost = writer.variable(js`${spent} - ${before} + ${CALL}`);
  writer.charge(CALL);
  const optional = writer.constant(Optional);
  writer.block(js`if (!(${result} instanceof ${optional}))`, () => {
    const refusal = js`${writer.constant(noOverload)}(${writer.constant('hasValue')}, [${result}])`;
    writer.write(js`if (!(${writer.isError(result)})) ${result} = ${refusal};`);
  });
  writer.block(js`else if (${result}.value === undefined)`, () => {
    writer.write(js`${result} = ${writer.constant(NONE)};`);
    writer.charge(CALL);
  });
  writer.block(js`else`, () => {
    const name = writer.variable(js`${writer.constant(taken)}(${result}.value)`);
    const value = generate(node.body, new Map([...scope, [node.variables[0], { name, pendingCost }]]));
    const wrap = (content: Code): Code =>
      js`new ${optional}(${writer.constant(rewrapperOf(writer.plan.kubernetes))}(${content}))`;
    if (node.macro === 'optMap') {
      writer.write(js`${result} = ${writer.isError(value)} ? ${value} : ${wrap(value)};`);
      writer.charge(CALL);
    } else {
      const hasValue = js`${value} instanceof ${optional} && ${value}.value !== undefined`;
      writer.write(js`${result} = ${hasValue} ? ${wrap(js`${value}.value`)} : ${value};`);
    }
  });
  return result;
}
