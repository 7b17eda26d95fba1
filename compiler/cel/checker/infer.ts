/** Gives each node its type. Parts are visited in the server's order, since types and messages depend on it. */
import { isAtLeast } from '#k8s/api';
import type { Call, Expr, Has, Identifier, Literal, Select } from '../ast.js';
import { isOptionalMacro, MACRO_TABLE } from '../macro-table.js';
import { skipsMacroVariables } from '../names.js';
import { nodesOf } from '../tree.js';
import * as types from '../types.js';
import {
  BOOL,
  describeType,
  DYN,
  ERROR,
  isOptionalType,
  listOf,
  mapOf,
  optionalOf,
  sameType,
  typeType,
} from '../types.js';
import type { CelType } from '../types.js';
import { inferMacro } from './infer-macro.js';
import type { Inference } from './inference.js';
import { isUnknown, mostGeneral } from './unifier.js';
import { inferStruct, patchFieldType } from './infer-struct.js';

/** The variables of the macros around a node. */
export type TypeScope = ReadonlyMap<string, CelType>;

const LITERAL_TYPES: Readonly<Record<Literal['type'], CelType>> = {
  null: types.NULL,
  bool: BOOL,
  int: types.INT,
  uint: types.UINT,
  double: types.DOUBLE,
  string: types.STRING,
  bytes: types.BYTES,
};

/** Names of types that, up to 1.36, the server's checker knows and its evaluator does not. */
const PHANTOM_TYPES = new Map(Object.entries({ timestamp: types.TIMESTAMP, duration: types.DURATION }));

export function infer(inference: Inference, node: Expr, scope: TypeScope): CelType {
  const type = typeOfNode(inference, node, scope);
  inference.types.set(node, type);
  return type;
}

/**
 * Before 1.32 the server checks the target of `optMap` twice, and fails if the type of any part comes out differently.
 * That happens whenever the target holds a new type variable: `[]` does, and so does `map`, which starts from `[]`.
 */
function recheckTarget(inference: Inference, target: Expr, scope: TypeScope): void {
  const parts = nodesOf(target);
  const before = parts.map((part) => inference.types.get(part));
  let unstable = parts.find((part) => part.kind === 'comprehension' && MACRO_TABLE[part.macro].result !== 'bool');
  if (unstable === undefined) infer(inference, target, scope);
  unstable ??= parts.find((part, i) => before[i] && !sameType(before[i], inference.types.get(part)!));
  if (unstable) inference.report(unstable, 'incompatible type already exists for expression');
}

function typeOfNode(inference: Inference, node: Expr, scope: TypeScope): CelType {
  const visit = (child: Expr): CelType => infer(inference, child, scope);
  const operator = (name: string, ...args: Expr[]): CelType => {
    args.forEach(visit);
    return resolveCall(inference, node, name, args, false);
  };
  switch (node.kind) {
    case 'literal':
      return LITERAL_TYPES[node.type];
    case 'identifier':
      return lookUp(inference, node, scope) ?? inference.undeclared(node, node.name);
    case 'select':
      return lookUp(inference, node, scope) ?? fieldType(inference, node, visit(node.operand));
    case 'has':
      fieldType(inference, node, visit(node.operand));
      return BOOL;
    case 'index':
      return operator(node.optional ? '_[?_]' : '_[_]', node.operand, node.index);
    case 'unary':
      return operator(`${node.operator}_`, node.operand);
    case 'binary':
      return operator(node.operator === 'in' ? '@in' : `_${node.operator}_`, node.left, node.right);
    case 'conditional':
      return operator('_?_:_', node.condition, node.then, node.otherwise);
    case 'logical':
      node.operands.forEach(visit);
      return node.operands.filter((operand) => !requireBool(inference, operand)).length > 0 ? ERROR : BOOL;
    case 'call':
      return callType(inference, node, scope);
    case 'list': {
      let element: CelType | undefined;
      for (const { value, optional } of node.elements) element = join(inference, element, value, optional, scope);
      return listOf(element ?? inference.unifier.freshVariable());
    }
    case 'map': {
      let key: CelType | undefined;
      let value: CelType | undefined;
      for (const entry of node.entries) {
        key = join(inference, key, entry.key, false, scope);
        value = join(inference, value, entry.value, entry.optional, scope);
      }
      return mapOf(key ?? inference.unifier.freshVariable(), value ?? inference.unifier.freshVariable());
    }
    case 'struct':
      return inferStruct(inference, node, visit);
    case 'comprehension': {
      const range = visit(node.range);
      const isRechecked = isOptionalMacro(node.macro) && !isAtLeast(inference.environment.kubernetes, '1.32');
      if (isRechecked) recheckTarget(inference, node.range, scope);
      return inferMacro(inference, node, range, (child, variables) =>
        infer(inference, child, new Map([...scope, ...variables])),
      );
    }
  }
}

function requireBool(inference: Inference, node: Expr): boolean {
  const type = inference.types.get(node)!;
  const fits = inference.unifier.assign([type], [BOOL]);
  if (!fits) inference.mismatch(node, BOOL, type);
  return fits;
}

/** `a.b.c` as one name. A leading dot is dropped, since Kubernetes has no namespace to resolve names in. */
function qualifiedName(node: Expr): string | undefined {
  if (node.kind === 'identifier') return node.name.replace(/^\./, '');
  const prefix = node.kind === 'select' && !node.optional && qualifiedName(node.operand);
  return prefix ? `${prefix}.${node.field}` : undefined;
}

/** The `a` of `a.b.c`. */
function rootOf(node: Expr): string {
  return node.kind === 'select' ? rootOf(node.operand) : (node as Identifier).name;
}

function lookUp(inference: Inference, node: Identifier | Select, scope: TypeScope): CelType | undefined {
  const name = qualifiedName(node);
  if (name === undefined) return undefined;
  const { kubernetes, variables } = inference.environment;
  const root = rootOf(node);
  const local = skipsMacroVariables(root, kubernetes) ? undefined : scope.get(root.replace(/^\./, ''));
  const isNewer = isAtLeast(kubernetes, '1.37');
  // From 1.37, a macro's variable `net` also hides the name `net.IP`.
  if (local && node.kind === 'select' && isNewer) return undefined;
  const named = inference.declarations.types.get(name) ?? (isNewer ? undefined : PHANTOM_TYPES.get(name));
  const type = (node.kind === 'identifier' ? local : undefined) ?? variables.get(name) ?? (named && typeType(named));
  if (type) inference.references.set(node, name);
  return type;
}

function fieldType(inference: Inference, node: Select | Has, operandType: CelType): CelType {
  const operand = inference.unifier.resolve(operandType);
  const target = isOptionalType(operand) ? operand.parameters[0]! : operand;
  let type = DYN;
  if (target.kind === 'map') {
    type = target.parameters[1]!;
  } else if (target.kind === 'object') {
    const fault = target.fields
      ? `undefined field '${node.field}'`
      : `unexpected failed resolution of '${target.name}'`;
    type = target.fields?.get(node.field) ?? patchFieldType(target, node.field) ?? inference.report(node, fault);
  } else if (target.kind === 'parameter') {
    inference.unifier.assign([DYN], [target]);
  } else if (!isUnknown(target)) {
    inference.report(node, `type '${describeType(target)}' does not support field selection`);
  }
  return target !== operand || (node.kind === 'select' && node.optional) ? optionalOf(type) : type;
}

function callType(inference: Inference, node: Call, scope: TypeScope): CelType {
  const { target, args } = node;
  for (const argument of args) infer(inference, argument, scope);
  const namespace = target && qualifiedName(target);
  const globalName = target ? namespace && `${namespace}.${node.name}` : node.name.replace(/^\./, '');
  const { functions } = inference.declarations;
  if (globalName && functions.has(globalName)) return resolveCall(inference, node, globalName, args, false);
  if (target) infer(inference, target, scope);
  if (!target || !functions.has(node.name)) return inference.undeclared(node, node.name);
  return resolveCall(inference, node, node.name, [target, ...args], true);
}

function resolveCall(inference: Inference, node: Expr, name: string, args: readonly Expr[], member: boolean): CelType {
  const argumentTypes = args.map((argument) => inference.types.get(argument)!);
  const { type, overloads } = inference.apply(node, name, argumentTypes, member);
  inference.calls.set(node, {
    name,
    declaration: inference.declarations.functions.get(name)!,
    member,
    args,
    overloads,
  });
  return type;
}

/** The type of a literal's items so far. Mixed ones give `dyn` here, and a validator refuses them afterwards. */
function join(
  inference: Inference,
  earlier: CelType | undefined,
  item: Expr,
  optional: boolean,
  scope: TypeScope,
): CelType {
  let type = infer(inference, item, scope);
  if (optional && isOptionalType(type)) type = type.parameters[0]!;
  else if (optional && type.kind !== 'dyn') inference.mismatch(item, optionalOf(type), type);
  if (earlier === undefined) return type;
  return inference.unifier.assign([earlier], [type]) ? mostGeneral(earlier, type) : DYN;
}
