/**
 * Variables, selections, indexing, `has` and conditionals. The server joins a run of these into one "attribute": a base,
 * and the keys that are applied to it in turn. Both meaning and cost follow from that:
 *
 * - An attribute costs 1, and 1 more for each key: `object.spec.replicas` costs 3.
 * - The first 1 is not charged if the base is a conditional (which `optMap` expands to), if the attribute is a branch of
 *   a conditional or the key of another attribute, or if it ends in `has`.
 * - After an optional key such as `.?spec`, or if the base is an optional, an absent key gives `optional.none()` at no
 *   cost. The result is wrapped in an optional once, at the end.
 */
import type { Conditional, Expr, Has, Index, Select } from '../ast.js';
import { isOptionalMacro } from '../macro-table.js';
import { skipsMacroVariables } from '../names.js';
import { NONE, Optional } from '../runtime/optional.js';
import { absence, qualify } from '../runtime/qualify.js';
import { rewrapperOf } from '../runtime/rewrap.js';
import { CelError } from '../runtime/value.js';
import type { CodeScope, Generate, MacroVariable } from './scope.js';
import { js, type Code, type CodeName, type Writer } from './writer.js';

type Step = Select | Index | Has;

/** Given `isContent`, an optional that has a value is not made: the result is that value, and `isContent` is set. */
export function writeAttribute(
  writer: Writer,
  node: Expr,
  scope: CodeScope,
  generate: Generate,
  isContent?: CodeName,
): CodeName {
  const attribute = new Attribute(writer, scope, generate);
  const result = attribute.resolve(node, isContent);
  const isTest = node.kind === 'has';
  if (isTest) {
    writer.write(js`if (${writer.isInstance(result, Optional)}) ${result} = ${result}.value !== undefined;`);
  }
  const base = attribute.baseOf(node);
  const isChoice = base.kind === 'conditional' || (base.kind === 'comprehension' && isOptionalMacro(base.macro));
  // The server takes 1 off for `has` even where it charged none, though only after it has looked at the limit.
  if (isChoice && isTest) writer.enforceLimit();
  writer.charge(Number(!isChoice) - Number(isTest));
  return result;
}

/** The writer of one attribute. */
class Attribute {
  private readonly value: CodeName;
  /** Whether `value` is the content of an optional. */
  private readonly wrapped: CodeName;
  private readonly done: CodeName;

  constructor(
    private readonly writer: Writer,
    private readonly scope: CodeScope,
    private readonly generate: Generate,
  ) {
    this.value = writer.variable();
    this.wrapped = writer.variable(js`false`);
    this.done = writer.fresh();
  }

  baseOf(node: Expr): Expr {
    return this.isStep(node) ? this.baseOf(node.operand) : node;
  }

  resolve(node: Expr, isContent?: CodeName): CodeName {
    const { writer, value } = this;
    writer.block(js`${this.done}:`, () => {
      this.follow(node, false);
      writer.write(isContent ? js`${isContent} = ${this.wrapped};` : js`${value} = ${this.current()};`);
    });
    const local = node.kind === 'identifier' ? this.localOf(node) : undefined;
    return local && !writer.canFail(local.name) ? writer.neverFails(value) : value;
  }

  private isStep(node: Expr): node is Step {
    const isName = this.writer.plan.referenceOf(node) !== undefined;
    return !isName && (node.kind === 'select' || node.kind === 'index' || node.kind === 'has');
  }

  private isAttribute(node: Expr): boolean {
    const { constants, referenceOf } = this.writer.plan;
    return !constants.has(node) && (this.isStep(node) || node.kind === 'conditional' || !!referenceOf(node));
  }

  private current(): Code {
    return js`(${this.wrapped} ? new ${this.writer.constant(Optional)}(${this.value}) : ${this.value})`;
  }

  /** Ends the attribute early where `condition` holds. `node` is observed here unless it is the whole attribute. */
  private stopIf(condition: Code, outcome: Code, node?: Expr): void {
    this.writer.block(js`if (${condition})`, () => {
      this.writer.write(js`${this.value} = ${outcome};`);
      if (node) this.writer.observe(node, node.kind === 'has' ? this.presence(this.value) : this.value);
      this.writer.write(js`break ${this.done};`);
    });
  }

  private presence(outcome: Code): Code {
    return js`(${outcome} instanceof ${this.writer.constant(Optional)} ? ${outcome}.value !== undefined : ${outcome})`;
  }

  private follow(node: Expr, isPart = true): void {
    if (!this.isAttribute(node)) return this.start(this.generate(node, this.scope));
    const part = isPart ? node : undefined;
    if (this.isStep(node)) this.step(node, part);
    else if (node.kind === 'conditional') this.choose(node, part);
    else this.read(node, part);
    if (part) this.writer.observe(part, node.kind === 'has' ? this.presence(this.current()) : this.current());
  }

  private start(base: CodeName, part?: Expr): void {
    const { writer, value } = this;
    if (writer.canFail(base)) this.stopIf(writer.isError(base), base, part);
    writer.write(js`${value} = ${base};`);
    this.unwrap(part);
  }

  private unwrap(part?: Expr): void {
    const { writer, value } = this;
    writer.block(js`if (${writer.isInstance(value, Optional)})`, () => {
      this.stopIf(js`${value}.value === undefined`, value, part);
      writer.write(
        js`${value} = ${writer.constant(rewrapperOf(writer.plan.kubernetes))}(${value}.value); ${this.wrapped} = true;`,
      );
    });
  }

  private localOf(node: Expr): MacroVariable | undefined {
    const { kubernetes, referenceOf } = this.writer.plan;
    return node.kind === 'identifier' && !skipsMacroVariables(node.name, kubernetes)
      ? this.scope.get(referenceOf(node)!)
      : undefined;
  }

  /** A macro's variable that costs nothing to read, and is never an error. */
  private plainLocalOf(node: Expr): CodeName | undefined {
    const local = this.isAttribute(node) ? this.localOf(node) : undefined;
    return local && !local.pendingCost && !this.writer.canFail(local.name) ? local.name : undefined;
  }

  private read(node: Expr, part?: Expr): void {
    const { writer, value } = this;
    const [name, local] = [writer.plan.referenceOf(node)!, this.localOf(node)];
    if (local?.pendingCost) writer.write(js`cost += ${local.pendingCost}; ${local.pendingCost} = 0;`);
    if (local) return this.start(local.name, part);
    writer.write(js`${value} = activation[${writer.constant(name)}];`);
    this.stopIf(js`${value} === undefined`, writer.constant(new CelError(`no such attribute(s): ${name}`)), part);
  }

  private choose({ condition, then, otherwise }: Conditional, part?: Expr): void {
    const { writer } = this;
    const choice = this.generate(condition, this.scope);
    this.stopIf(js`typeof ${choice} !== 'boolean'`, writer.notABool(choice), part);
    writer.block(js`if (${choice})`, () => this.follow(then));
    writer.block(js`else`, () => this.follow(otherwise));
  }

  private step(node: Step, part?: Expr): void {
    const { writer, value, wrapped } = this;
    // In `c.image`, a macro's variable is nearly always a plain object, so it is tested for an optional only if not.
    const local = node.kind === 'index' || writer.mode.isObserved ? undefined : this.plainLocalOf(node.operand);
    if (local) writer.write(js`${value} = ${local};`);
    else this.follow(node.operand);
    if (node.kind !== 'has' && node.optional) writer.write(js`${wrapped} = true;`);
    const known = node.kind === 'index' ? writer.plan.constants.get(node.index) : node.field;
    const key = node.kind === 'index' ? this.key(node.index) : writer.constant(node.field);
    const found = writer.variable();

    // A plain object is read directly, unless it could inherit the key or has a `constructor` of its own.
    if (typeof known === 'string' && !(known in Object.prototype)) {
      writer.write(js`if (${value}?.constructor === Object) ${found} = ${value}[${key}]; else`);
    }
    writer.block(js``, () => {
      if (local) this.unwrap();
      writer.write(js`${found} = ${writer.isError(key)} ? ${key} : ${writer.constant(qualify)}(${value}, ${key});`);
      writer.block(js`if (${writer.isError(found)})`, () => {
        writer.write(js`if (!${wrapped}) cost++;`);
        this.stopIf(js`true`, found, part);
      });
    });
    this.stopIf(js`${found} === undefined && ${wrapped}`, writer.constant(NONE), part);
    writer.charge(1);
    if (node.kind === 'has') return writer.write(js`${value} = ${wrapped} ? ${found} : ${found} !== undefined;`);
    this.stopIf(js`${found} === undefined`, js`${writer.constant(absence)}(${value}, ${key})`, part);
    writer.write(js`${value} = ${found};`);
  }

  private key(node: Expr): CodeName {
    if (!this.isAttribute(node)) return this.generate(node, this.scope);
    const key = new Attribute(this.writer, this.scope, this.generate).resolve(node);
    this.writer.observe(node, key);
    return key;
  }
}
