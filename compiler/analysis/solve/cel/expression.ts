/** From a checked CEL expression to its value, for every request at once. */
import { isAtLeast } from '#k8s/api';
import {
  print,
  type Call,
  type CheckedExpression,
  type Comprehension,
  type Expr,
  type Has,
  type Index,
  type Literal,
  type Select,
} from '#cel';
import { and, every, not, some } from '../logic/boolean.js';
import { constant, FALSE, TRUE, Unsupported, type Term } from '../logic/term.js';
import { formulaCall } from './calls.js';
import { equals, mapValue, qualify } from './collections.js';
import { CheckCounter } from './cost.js';
import { FUNCTIONS } from './functions.js';
import { callAborts, sortByAborts } from './list-extensions.js';
import { comprehend } from './macros.js';
import { minus, negation, operate } from './operators.js';
import type { Footprint } from './usage.js';
import {
  always,
  choose,
  eachCase,
  ERROR,
  isDefined,
  isFalse,
  isTrue,
  listValue,
  NULL_VALUE,
  only,
  optional,
  scalar,
  text,
  union,
  verdict,
  type Form,
  type SymbolicItem,
  type SymbolicValue,
} from './value.js';

export interface ExpressionInputs {
  readonly footprint: Footprint;
  /** `object`, `variables`, `authorizer.requestResource`… Undefined for a name that is no variable. */
  variable(name: string): SymbolicValue | undefined;
  /** A method of the authorizer or of what it returns. */
  ask(check: Extract<Form, { kind: 'access' }>, method: string, args: readonly Term[]): SymbolicValue;
}

type Locals = ReadonlyMap<string, SymbolicValue>;

/** An expression with more steps than this, once its loops are unrolled, may always exceed the cost limit. */
const MOST_STEPS = 200_000;

export function encodeExpression(checked: CheckedExpression, surroundings: ExpressionInputs): SymbolicValue {
  const encoder = new Encoder(checked, surroundings);
  const value = encoder.encode(checked.expr, new Map());
  return only(encoder.counter.isWithinLimit(), value);
}

class Encoder {
  readonly counter = new CheckCounter();
  private steps = 0;

  constructor(
    private readonly checked: CheckedExpression,
    private readonly surroundings: ExpressionInputs,
  ) {}

  encode(node: Expr, locals: Locals): SymbolicValue {
    const encode = (child: Expr): SymbolicValue => this.encode(child, locals);
    if (++this.steps > MOST_STEPS) throw new Unsupported('the loops of an expression are too large to unroll');
    if (node.kind === 'identifier' && locals.has(node.name)) return locals.get(node.name)!;
    const name = this.checked.referenceOf(node);
    if (name !== undefined) return this.surroundings.variable(name) ?? always({ kind: 'type', name });
    switch (node.kind) {
      case 'identifier':
        return ERROR;
      case 'literal':
        return this.literal(node);
      case 'select':
      case 'has':
      case 'index':
        return access(node, encode(node.operand), node.kind === 'index' ? encode(node.index) : text(node.field));
      case 'unary':
        if (node.operator === '!') return negation(encode(node.operand));
        return eachCase([encode(node.operand)], (form) => minus(form) ?? this.formula(node, [form]));
      case 'binary': {
        const [{ operator }, left, right] = [node, encode(node.left), encode(node.right)];
        if (operator === '==' || operator === '!=' || operator === 'in') this.noteComparison(left, right);
        if (operator === '==') return equals(left, right);
        if (operator === '!=') return negation(equals(left, right));
        return eachCase([left, right], (a, b) => operate(operator, a, b) ?? this.formula(node, [a, b]));
      }
      case 'logical':
        return logical(node.operator, node.operands, encode, this.counter);
      case 'conditional': {
        const condition = encode(node.condition);
        const branch = (when: Term, expr: Expr): SymbolicValue =>
          when === FALSE
            ? ERROR
            : only(
                when,
                this.counter.under(when, () => encode(expr)),
              );
        return union([branch(isTrue(condition), node.then), branch(isFalse(condition), node.otherwise)]);
      }
      case 'call':
        return this.call(node, encode);
      case 'list': {
        const members = node.elements.map((element) => memberOf(encode(element.value), element.optional));
        return only(every(members.map(({ isValid }) => isValid)), listValue(members));
      }
      case 'map': {
        const members = node.entries.map((e) => ({ ...memberOf(encode(e.value), e.optional), key: encode(e.key) }));
        return only(every(members.map(({ isValid, key }) => and(isValid, isDefined(key)))), mapValue(members));
      }
      case 'struct':
        throw new Unsupported('the solver does not model patches');
      case 'comprehension':
        return this.comprehension(node, encode(node.range), locals);
    }
  }

  /** The forms of a range often share items, as those of `a + b` do, and each item is encoded once. */
  private comprehension(node: Comprehension, range: SymbolicValue, locals: Locals): SymbolicValue {
    const encodeWith = (expr: Expr, values: readonly SymbolicValue[]): SymbolicValue =>
      this.encode(expr, new Map([...locals, ...values.map((value, i) => [node.variables[i]!, value] as const)]));
    const bodies = new Map<SymbolicValue, readonly [SymbolicValue, readonly Term[]]>();
    const encodeOnce = (expr: Expr, values: readonly SymbolicValue[]): SymbolicValue => {
      const [item] = values;
      if (expr !== node.body || values.length > 1) return encodeWith(expr, values);
      if (!bodies.has(item!))
        bodies.set(
          item!,
          this.counter.apart(() => encodeWith(expr, values)),
        );
      const [result, checks] = bodies.get(item!)!;
      this.counter.add(TRUE, checks);
      return result;
    };
    const result = eachCase([range], (form) =>
      this.counter.under(form.when, () => comprehend(node, form, encodeOnce, this.counter)),
    );
    if (node.macro === 'sortBy' && this.checked.typeOf(node.body).kind !== 'dyn')
      this.counter.abortIf(sortByAborts(range, result));
    return result;
  }

  /** The encoding compares as JSON. From 1.37 the server compares parts of built-in objects as Go values. */
  private noteComparison(left: SymbolicValue, right: SymbolicValue): void {
    const isContainer = ({ kind }: Form): boolean => kind === 'list' || kind === 'map';
    const isTyped = left.some(isContainer) && left.every((form) => isContainer(form) || form.kind === 'null');
    if (isAtLeast(this.checked.kubernetes, '1.37') && isTyped && right.some(({ kind }) => kind !== 'null')) {
      this.surroundings.footprint.caveats.add(
        'if lists and objects compare as JSON, which built-in ones do only up to 1.36',
      );
    }
  }

  private literal(node: Literal): SymbolicValue {
    if (node.type === 'null') return NULL_VALUE;
    if (node.type !== 'uint' && node.type !== 'bytes') return scalar(constant(node.value));
    return always({ kind: 'formula', type: this.checked.typeOf(node), parts: [`(${print(node)})`] });
  }

  private call(node: Call, encode: (child: Expr) => SymbolicValue): SymbolicValue {
    const { name, args } = this.checked.callOf(node)!;
    if (name === 'or' || name === 'orValue') {
      const preferred = encode(args[0]!);
      const isNone = some(
        preferred.map((e) => (e.kind === 'optional' ? and(e.when, not(isDefined(e.content))) : FALSE)),
      );
      const fallback = this.counter.under(isNone, () => encode(args[1]!));
      return eachCase([preferred], (form) => {
        if (form.kind !== 'optional') return isAtLeast(this.checked.kubernetes, '1.37') ? ERROR : always(form);
        return choose(isDefined(form.content), name === 'or' ? always(form) : form.content, fallback);
      });
    }
    const values = args.map(encode);
    this.counter.abortIf(callAborts(this.checked.callOf(node)!, values));
    if (name === 'check') this.counter.add(TRUE, [every(values.map(isDefined))]);
    return eachCase(values, (...forms) => {
      const [first, ...rest] = forms;
      if (first?.kind === 'access' && name !== 'dyn') {
        const texts = rest.flatMap((form) => (form.kind === 'string' ? [form.term] : []));
        return texts.length === rest.length ? this.surroundings.ask(first, name, texts) : ERROR;
      }
      const encoding = FUNCTIONS.get(name);
      return encoding?.(forms, this.surroundings.footprint) ?? this.formula(node, forms);
    });
  }

  private formula(node: Expr, args: readonly Form[]): SymbolicValue {
    const call = this.checked.callOf(node);
    if (call === undefined) throw new Unsupported(`the encoding does not cover \`${print(node)}\``);
    return formulaCall(call, args, this.surroundings.footprint);
  }
}

/** An operand that decides absorbs the errors of the others. What follows one that always decides is not read. */
function logical(
  operator: '&&' | '||',
  operands: readonly Expr[],
  encode: (child: Expr) => SymbolicValue,
  counter: CheckCounter,
): SymbolicValue {
  const values: SymbolicValue[] = [];
  const decides = operator === '&&' ? isFalse : isTrue;
  for (const operand of operands) {
    const [value, checks] = counter.apart(() => encode(operand));
    if (checks.length > 0) counter.add(not(some(values.map(decides))), checks);
    values.push(value);
    if (decides(value) === TRUE) break;
  }
  const [truths, falsehoods] = [values.map(isTrue), values.map(isFalse)];
  return operator === '&&' ? verdict(every(truths), some(falsehoods)) : verdict(some(truths), every(falsehoods));
}

/** Once a path has become optional, an absent key gives `optional.none()` and no error. */
function access(node: Select | Has | Index, operand: SymbolicValue, key: SymbolicValue): SymbolicValue {
  return eachCase([operand], (form) => {
    const containers = form.kind === 'optional' ? form.content : always(form);
    const found = choose(isDefined(containers), eachCase([containers, key], qualify), optional(ERROR));
    if (node.kind !== 'has' && (node.optional || form.kind === 'optional')) return found;
    return eachCase([found], (result) => {
      const content = result.kind === 'optional' ? result.content : ERROR;
      return node.kind === 'has' ? scalar(isDefined(content)) : content;
    });
  });
}

/** A member of a literal. One written with `?` is there only if its optional holds a value. */
function memberOf(value: SymbolicValue, isOptional: boolean): SymbolicItem & { isValid: Term } {
  if (!isOptional) return { when: TRUE, value, isValid: isDefined(value) };
  const content = eachCase([value], (form) => (form.kind === 'optional' ? form.content : ERROR));
  const isValid = isDefined(value.filter(({ kind }) => kind === 'optional'));
  return { when: isDefined(content), value: content, isValid };
}
