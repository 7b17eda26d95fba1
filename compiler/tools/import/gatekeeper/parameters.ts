/** Puts a constraint's parameters into its template's CEL, so that the policy needs none of Gatekeeper's CRDs. */
import { isJsonObject, ownValue, valueAt, type Document, type Json } from '#base';
import type { MatchResources } from '#k8s/api';
import { isIdentifier, nodesOf, parse, quoteString, type Expr } from '#cel';
import { mapCel, type CelLogic, type NamedCel } from '../cel-forms/cel-policy.js';
import { freeVariableName, isNamed, rewritten, treeOf, variable, variableNameOf } from '../cel-forms/rewrite.js';

interface Setting {
  readonly constraint: Document;
  readonly template: Document;
  readonly match: MatchResources;
}

/** Each parameter becomes a variable of its own. What depends only on whether one is given is worked out here. */
export function withParameters(logic: CelLogic, { constraint, template, match }: Setting): CelLogic {
  const schema = valueAt(template.value, ['spec', 'crd', 'spec', 'validation', 'openAPIV3Schema']);
  const parameters = withDefaults(valueAt(constraint.value, ['spec', 'parameters']), schema) ?? null;
  const mayDelete = match.resourceRules?.some(({ operations }) =>
    operations.some((one) => one === 'DELETE' || one === '*'),
  );
  const added = new Map<string, NamedCel>();
  const constant = (wanted: string, value: Json): Expr => {
    const name = freeVariableName(logic, wanted);
    added.set(name, { name, text: `dyn(${literalOf(value)})`, span: () => constraint.span(['spec', 'parameters']) });
    return variable(name);
  };
  const isParameters = (node: Expr): boolean => node.kind === 'select' && variableNameOf(node) === 'params';

  const withMembers = mapCel(logic, (cel) =>
    rewritten(cel, (node) => {
      if (node.kind === 'has' && ['anyObject', 'params'].includes(variableNameOf(node) ?? '')) return truth(true);
      if (variableNameOf(node) === 'anyObject')
        return parse(mayDelete ? "request.operation == 'DELETE' ? oldObject : object" : 'object');
      if ((node.kind !== 'has' && node.kind !== 'select') || !isParameters(node.operand)) return folded(node);
      const value = ownValue(parameters, node.field);
      if (node.kind === 'has') return truth(value !== undefined);
      if (value === undefined || node.optional || !isIdentifier(node.field)) return undefined;
      return typeof value === 'boolean' ? truth(value) : constant(`${node.field}Param`, value);
    }),
  );
  // What is left reads the parameters as a whole, or the constraint, or fails on a parameter that is not given.
  const complete = mapCel(withMembers, (cel) => {
    const hidesParams = [...nodesOf(treeOf(cel))].some(
      (one) => one.kind === 'comprehension' && one.variables.includes('params'),
    );
    return rewritten(cel, (node) => {
      if (isParameters(node)) return constant('parameters', parameters);
      return isNamed(node, 'params') && !hidesParams
        ? constant('constraint', asWritten(constraint, parameters))
        : undefined;
    });
  });
  return { ...complete, variables: [...added.values(), ...complete.variables] };
}

function asWritten({ value }: Document, parameters: Json): Json {
  const spec = ownValue(value, 'spec');
  return {
    kind: ownValue(value, 'kind') ?? null,
    metadata: { name: valueAt(value, ['metadata', 'name']) ?? null },
    spec: { ...(isJsonObject(spec) && spec), ...(parameters !== null && { parameters }) },
  };
}

const truth = (value: boolean): Expr => ({ kind: 'literal', type: 'bool', value });
const dynamic = (node: Expr): Expr => ({ kind: 'call', name: 'dyn', args: [node] });
const truthOf = (node: Expr): boolean | undefined =>
  node.kind === 'literal' && node.type === 'bool' ? node.value : undefined;

/** `!true`, `false && x` and `true ? a : b`, each as what it comes to. */
function folded(node: Expr): Expr | undefined {
  if (node.kind === 'unary' && node.operator === '!' && truthOf(node.operand) !== undefined)
    return truth(!truthOf(node.operand));
  if (node.kind === 'conditional' && truthOf(node.condition) !== undefined) {
    const [kept, dropped] = truthOf(node.condition) ? [node.then, node.otherwise] : [node.otherwise, node.then];
    // A field's type is `dyn`, and with it that of the whole.
    return dropped.kind === 'select' && kept.kind !== 'select' ? dynamic(kept) : kept;
  }
  if (node.kind !== 'logical' || node.operands.every((one) => truthOf(one) === undefined)) return undefined;
  const decisive = node.operator === '||';
  if (node.operands.some((one) => truthOf(one) === decisive)) return truth(decisive);
  const operands = node.operands.filter((one) => truthOf(one) === undefined);
  return operands.length > 1 ? { ...node, operands } : (operands[0] ?? truth(!decisive));
}

/** The server fills in the `default`s of the template's schema, and drops nulls, when it stores a constraint. */
function withDefaults(value: Json | undefined, schema: Json | undefined): Json | undefined {
  const given = value ?? ownValue(schema, 'default');
  if (Array.isArray(given)) return given.map((item) => withDefaults(item, ownValue(schema, 'items')) ?? null);
  if (!isJsonObject(given)) return given;
  const properties = ownValue(schema, 'properties');
  const keys = new Set([...Object.keys(given), ...(isJsonObject(properties) ? Object.keys(properties) : [])]);
  return Object.fromEntries(
    [...keys].flatMap((key) => {
      const member = withDefaults(
        ownValue(given, key),
        ownValue(properties, key) ?? ownValue(schema, 'additionalProperties'),
      );
      return member === undefined ? [] : [[key, member]];
    }),
  );
}

/** CEL wants one type for all the members of a literal, so mixed ones are each written in `dyn()`. */
function literalOf(value: Json): string {
  const members = (all: readonly Json[]): string[] => {
    const isMixed = new Set(all.map(typeKey)).size > 1;
    return all.map((one) => (isMixed ? `dyn(${literalOf(one)})` : literalOf(one)));
  };
  if (Array.isArray(value)) return `[${members(value).join(', ')}]`;
  if (isJsonObject(value)) {
    const texts = members(Object.values(value));
    return `{${Object.keys(value)
      .map((key, i) => `${quoteString(key)}: ${texts[i]}`)
      .join(', ')}}`;
  }
  if (typeof value === 'string') return quoteString(value);
  // A stored `1.0` is read back as an integer.
  return String(typeof value === 'object' && value !== null ? value.value : value);
}

function typeKey(value: Json): string {
  if (typeof value === 'number') return Number.isInteger(value) ? 'bigint' : 'double';
  if (!Array.isArray(value) && !isJsonObject(value)) return value === null ? 'null' : typeof value;
  const [only, another] = new Set(Object.values(value).map(typeKey));
  return `${Array.isArray(value) ? 'list' : 'map'} of ${another === undefined ? only : 'dyn'}`;
}
