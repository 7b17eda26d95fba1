/** Turns a planned expression into a JavaScript function that gives the server's value at the server's cost. */
import type { Expr, ListLiteral, Logical, MapLiteral, StructLiteral } from '../ast.js';
import type { EvaluationPlan } from '../plan.js';
import { addElement, MapBuilder } from '../runtime/construct.js';
import { writeAttribute } from './attributes.js';
import { writeCall } from './calls.js';
import { LIST_COST, writeLogicalStep, writeMacro } from './macros.js';
import type { CodeScope, Generate } from './scope.js';
import { js, Writer, type CodeName, type Evaluator, type EvaluatorMode } from './writer.js';
import { noteGoForm } from '../runtime/go-forms.js';
import { makeStruct, setField } from '../runtime/patch-values.js';
import { goFormMadeBy } from './go-forms.js';

const MAP_COST = 30;
const STRUCT_COST = 40;

export function generateEvaluator(plan: EvaluationPlan, mode: EvaluatorMode): Evaluator {
  const writer = new Writer(plan, mode);
  const generate: Generate = (node, scope) => {
    const result = writeNode(writer, node, scope, generate);
    const form = mode.notesGoForms && !plan.constants.has(node) && goFormMadeBy(node, plan);
    if (form) writer.write(js`${writer.constant(noteGoForm)}(${result}, ${writer.constant(form)});`);
    writer.observe(node, result);
    return result;
  };
  for (const [node, value] of mode.notesGoForms ? plan.constants : []) {
    if (goFormMadeBy(node, plan)) noteGoForm(value, 'built');
  }
  return writer.finish(generate(plan.expr, new Map()));
}

function writeNode(writer: Writer, node: Expr, scope: CodeScope, generate: Generate): CodeName {
  const { constants } = writer.plan;
  if (constants.has(node)) return writer.constant(constants.get(node));
  const visit = (child: Expr, isContent?: CodeName): CodeName => {
    const isSelection = (child.kind === 'select' || child.kind === 'index') && !constants.has(child);
    // An observer has to see the optional itself.
    return isContent && isSelection && !writer.mode.isObserved
      ? writeAttribute(writer, child, scope, generate, isContent)
      : generate(child, scope);
  };
  switch (node.kind) {
    case 'logical':
      return writeLogical(writer, node, visit);
    case 'list':
      return writeList(writer, node, visit);
    case 'map':
      return writeMap(writer, node, visit);
    case 'struct':
      return writeStruct(writer, node, visit);
    case 'comprehension':
      return writeMacro(writer, node, scope, generate);
    case 'unary':
    case 'binary':
    case 'call':
      return writeCall(writer, node, visit);
    default:
      return writeAttribute(writer, node, scope, generate);
  }
}

function writeLogical(writer: Writer, { operator, operands }: Logical, visit: (child: Expr) => CodeName): CodeName {
  const decisive = operator === '||';
  const result = writer.variable(decisive ? js`false` : js`true`);
  const done = writer.fresh();
  writer.block(js`${done}:`, () => {
    for (const operand of operands) {
      writer.block(js``, () => writeLogicalStep(writer, result, visit(operand), decisive, js`break ${done};`));
    }
  });
  return result;
}

/** A literal stops at the first item that fails, and is charged for all the same. */
function writeList(writer: Writer, { elements }: ListLiteral, visit: (child: Expr) => CodeName): CodeName {
  const [list, fault, done] = [writer.variable(js`[]`), writer.variable(), writer.fresh()];
  writer.block(js`${done}:`, () => {
    for (const { value, optional } of elements) {
      const args = [list, visit(value), writer.constant(optional)];
      writer.write(js`if ((${fault} = ${writer.constant(addElement)}(${args}))) break ${done};`);
    }
  });
  writer.charge(LIST_COST);
  return writer.variable(js`${fault} ?? ${list}`);
}

function writeMap(writer: Writer, { entries }: MapLiteral, visit: (child: Expr) => CodeName): CodeName {
  const map = writer.variable(js`new ${writer.constant(MapBuilder)}()`);
  const [fault, done] = [writer.variable(), writer.fresh()];
  writer.block(js`${done}:`, () => {
    for (const entry of entries) {
      const key = visit(entry.key);
      writer.write(js`if (${writer.isError(key)}) { ${fault} = ${key}; break ${done}; }`);
      const args = [key, visit(entry.value), writer.constant(entry.optional)];
      writer.write(js`if ((${fault} = ${map}.set(${args}))) break ${done};`);
    }
  });
  writer.charge(MAP_COST);
  return writer.variable(js`${fault} ?? ${map}.build()`);
}

function writeStruct(writer: Writer, node: StructLiteral, visit: (child: Expr) => CodeName): CodeName {
  const [fields, fault, done] = [writer.variable(js`new Map()`), writer.variable(), writer.fresh()];
  writer.block(js`${done}:`, () => {
    for (const { name, value, optional } of node.fields) {
      const args = [fields, writer.constant(name), visit(value), writer.constant(optional)];
      writer.write(js`if ((${fault} = ${writer.constant(setField)}(${args}))) break ${done};`);
    }
  });
  writer.charge(STRUCT_COST);
  const type = writer.constant(writer.plan.typeOf(node));
  return writer.variable(js`${fault} ?? ${writer.constant(makeStruct)}(${type}, ${fields})`);
}
