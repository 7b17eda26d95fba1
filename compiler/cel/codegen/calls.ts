/** Calls and operators: arguments, the choice of overload, and cost. */
import { isAtLeast } from '#k8s/api';
import type { Expr } from '../ast.js';
import type { ResolvedCall } from '../checker/inference.js';
import { guardFor } from '../runtime/guards.js';
import { NONE, Optional } from '../runtime/optional.js';
import { taken } from '../runtime/rewrap.js';
import { NO_SUCH_OVERLOAD, noOverload } from '../runtime/value.js';
import { js, type Code, type CodeName, type Writer } from './writer.js';

/** `isContent` is as for `writeAttribute`, and stays false where the child is no attribute. */
type Visit = (child: Expr, isContent?: CodeName) => CodeName;

/** On two numbers other than NaN, JavaScript's operator gives the same answer as CEL's. */
const NUMBER_ORDERINGS: Readonly<Record<string, Code>> = {
  '_<_': js`<`,
  '_<=_': js`<=`,
  '_>_': js`>`,
  '_>=_': js`>=`,
};

export function writeCall(writer: Writer, node: Expr, visit: Visit): CodeName {
  const call = writer.plan.callOf(node)!;
  if (call.name === 'or' || call.name === 'orValue') return writeFallback(writer, call, visit);
  const membership = writer.plan.memberships.get(node);
  if (membership) {
    const item = visit(call.args[0]!);
    return writer.variable(js`${writer.isError(item)} ? ${item} : ${writer.constant(membership)}(${item})`);
  }

  const specialised = writer.plan.specialised.get(node);
  const stopsEarly = specialised !== undefined || isVariadic(call);
  const [result, done] = [writer.variable(), writer.fresh()];
  writer.block(js`${done}:`, () => {
    const unchecked: CodeName[] = [];
    const args = call.args.map((argument, i) => {
      const value = visit(argument);
      if (!writer.canFail(value)) return value;
      if (!stopsEarly || i === call.args.length - 1) unchecked.push(value);
      else writer.write(js`if (${writer.isError(value)}) { ${result} = ${value}; break ${done}; }`);
      return value;
    });
    const invocation = specialised ? js`${writer.constant(specialised)}(${args})` : dispatch(writer, call, args);
    const strict = unchecked.reduceRight((rest, arg) => js`${writer.isError(arg)} ? ${arg} : ${rest}`, invocation);
    writer.write(js`${result} = ${shortcut(call.name, args)}${strict};`);
    writeCost(writer, call, args, result);
  });
  return result;
}

/**
 * Whether the server evaluates the arguments one by one, and stops at the first that fails. Unless that argument is the
 * last, the call itself then costs nothing.
 */
function isVariadic({ args, overloads, declaration }: ResolvedCall): boolean {
  if (args.length !== 2 || declaration.run) return args.length > 2;
  return overloads.length > 1 || overloads[0]!.variadic === true;
}

/** A fast path for an operator's usual operands, as the start of a `?:`. For `==`: `both are strings ? a === b : `. */
function shortcut(name: string, [a, b]: readonly CodeName[]): Code {
  const both = (type: Code): Code => js`typeof ${a!} === ${type} && typeof ${b!} === ${type}`;
  if (name === '!_') return js`typeof ${a!} === 'boolean' ? !${a!} : `;
  if (name === '_==_') return js`${both(js`'string'`)} ? ${a!} === ${b!} : `;
  if (name === '_!=_') return js`${both(js`'string'`)} ? ${a!} !== ${b!} : `;
  if (!Object.hasOwn(NUMBER_ORDERINGS, name)) return js``;
  return js`${both(js`'number'`)} && ${a!} === ${a!} && ${b!} === ${b!} ? ${a!} ${NUMBER_ORDERINGS[name]!} ${b!} : `;
}

/** Where the checker could not settle on one overload, the server tries every one that the function has. */
function dispatch(writer: Writer, { name, declaration, overloads }: ResolvedCall, args: readonly CodeName[]): Code {
  const { run } = declaration;
  const candidates = (overloads.length === 1 || run ? overloads : declaration.overloads).filter(
    (overload) => overload.run && overload.parameters.length === args.length,
  );
  const otherwise = run
    ? js`${writer.constant(run)}(${args})`
    : js`${writer.constant(noOverload)}(${writer.constant(name)}, [${args}])`;
  return candidates.reduceRight((rest, overload) => {
    const tests = overload.parameters.map((type, i) => js`${writer.constant(guardFor(type))}(${args[i]!})`);
    const fits = tests.reduce((all, test) => js`${all} && ${test}`, js`true`);
    return js`${fits} ? ${writer.constant(overload.run)}(${args}) : ${rest}`;
  }, otherwise);
}

function writeCost(writer: Writer, { declaration, overloads }: ResolvedCall, args: CodeName[], result: CodeName): void {
  const overload = overloads.length === 1 ? overloads[0] : undefined;
  const rule = writer.mode.hasStrictCost
    ? (overload?.strictCost ?? overload?.cost ?? declaration.cost)
    : overload?.cost;
  writer.charge(rule ? js`${writer.constant(rule)}([${args}], ${result})` : 1);
  if (rule) writer.enforceLimit();
}

/** `or` and `orValue` are free, and lazy in their argument. Up to 1.36 they hand on a target that is no optional. */
function writeFallback(writer: Writer, { name, args: [target, fallback] }: ResolvedCall, visit: Visit): CodeName {
  const isContent = writer.variable(js`false`);
  const result = writer.variable(visit(target!, name === 'orValue' ? isContent : undefined));
  writer.block(js`if (${isContent})`, () => {
    writer.write(js`if (typeof ${result} === 'object') ${result} = ${writer.constant(taken)}(${result});`);
  });
  writer.block(js`else if (${result} === ${writer.constant(NONE)} || ${writer.isInstance(result, Optional)})`, () => {
    writer.block(js`if (${result}.value === undefined)`, () => writer.write(js`${result} = ${visit(fallback!)};`));
    if (name === 'orValue') writer.write(js`else ${result} = ${writer.constant(taken)}(${result}.value);`);
  });
  if (isAtLeast(writer.plan.kubernetes, '1.37')) {
    writer.write(js`else if (!(${writer.isError(result)})) ${result} = ${writer.constant(NO_SUCH_OVERLOAD)};`);
  }
  return result;
}
