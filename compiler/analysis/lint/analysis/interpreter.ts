/**
 * Evaluates CEL on a request that is only partly known, and gives every result that an expression can have.
 * Guards need no rules of their own: in a world where a field is absent, a correct guard simply decides the result.
 */
import { FUNCTION_NAMESPACES, type Call, type Expr, type Logical } from '#cel';
import type { ExpressionSite } from '../site.js';
import { call, typeValue } from './calls.js';
import { comprehend, mergeLists, type Locals } from './loops.js';
import { hasMember, operate, select, selectOptional } from './operators.js';
import {
  constant,
  faultsOf,
  junction,
  lift,
  mayBe,
  mustBe,
  negate,
  some,
  truthOf,
  union,
  type AbstractItem,
  type AbstractValue,
  type KnownConstant,
  type PossibleValues,
} from './values.js';
import { World, type EvaluationEvent } from './world.js';

const MOST_STEPS = 50_000;
const MOST_OUTCOMES = 32;
const DEEPEST = 600;

/** Thrown where the analysis would take too long. Nothing is reported of such an expression. */
export class TooComplex extends Error {}

export class AbstractInterpreter extends World {
  steps = 0;
  #depth = 0;
  readonly #results = new Map<ExpressionSite, { outcome: PossibleValues; events: readonly EvaluationEvent[] }>();

  /** The possible results of an expression, and the events of evaluating it and the variables that it uses. */
  run(site: ExpressionSite): { outcome: PossibleValues; events: readonly EvaluationEvent[] } {
    let result = this.#results.get(site);
    if (result === undefined) {
      const outer = { site: this.site, events: this.events, loops: this.loops };
      Object.assign(this, { site, events: [], loops: [] });
      const value = this.#evaluate(site.program.expr, new Map());
      const outcome =
        site.list === 'validations' || site.list === 'matchConditions' ? this.truth(value, site.program.expr) : value;
      result = { outcome, events: [...new Set(this.events)] };
      Object.assign(this, outer);
      this.#results.set(site, result);
    }
    return result;
  }

  /** Whether the match conditions let the policy run. */
  conditions(): PossibleValues {
    return junction(
      this.scenario.sites.filter(({ list }) => list === 'matchConditions').map((site) => this.run(site).outcome),
      false,
    );
  }

  #evaluate(node: Expr, locals: Locals): PossibleValues {
    if (++this.steps > MOST_STEPS || ++this.#depth > DEEPEST) throw new TooComplex();
    const outcome = this.#outcomeOf(node, locals);
    this.#depth--;
    if (outcome.length <= MOST_OUTCOMES) return outcome;
    return [
      this.unknown(
        'many',
        outcome.filter((one) => one.kind !== 'fault'),
      ),
      ...faultsOf(outcome),
    ];
  }

  #outcomeOf(node: Expr, locals: Locals): PossibleValues {
    const evaluate = (child: Expr): PossibleValues => this.#evaluate(child, locals);
    switch (node.kind) {
      case 'literal':
        if (node.type === 'bytes') return [this.unknown(`bytes ${node.value.join()}`, [])];
        return [constant(typeof node.value === 'bigint' ? Number(node.value) : node.value)];
      case 'identifier':
        return locals.get(node.name) ?? this.#global(node.name, node);
      case 'select':
      case 'index': {
        const isVariable =
          node.operand.kind === 'identifier' && node.operand.name === 'variables' && !locals.has('variables');
        if (isVariable && node.kind === 'select') {
          return node.optional
            ? lift(this.#variable(node.field), (value) => [some(value)])
            : this.#variable(node.field);
        }
        const from = evaluate(node.operand);
        const keys = node.kind === 'select' ? [constant(node.field)] : evaluate(node.index);
        return combine([from, keys], ([one, key]) =>
          node.optional ? selectOptional(this, one!, key!, node) : select(this, one!, key!, node, node.operand),
        );
      }
      case 'has':
        return lift(evaluate(node.operand), (from) => hasMember(this, from, constant(node.field), node));
      case 'unary':
        if (node.operator === '!') return negate(this.truth(evaluate(node.operand), node.operand));
        return this.use(evaluate(node.operand), node.operand, (value) => [
          value.kind === 'constant' ? constant(-Number(value.value)) : this.unknown('-', [value]),
        ]);
      case 'binary': {
        const operands = [evaluate(node.left), evaluate(node.right)] as const;
        this.#noteTest(node, node.operator, operands);
        const isComparison = node.operator === '==' || node.operator === '!=';
        if (isComparison && this.scenario.isUnchanged && areMirrored(...operands))
          return truthOf(node.operator === '==');
        return mergeLists(
          this,
          combine(operands, ([left, right]) => operate(this, node.operator, left!, right!, node)),
        );
      }
      case 'logical':
        return this.#logical(node, locals);
      case 'conditional':
        return lift(this.truth(evaluate(node.condition), node.condition), (truth) =>
          evaluate(mayBe([truth], true) ? node.then : node.otherwise),
        );
      case 'call':
        return this.#call(node, locals);
      case 'list': {
        const outcomes = node.elements.map(({ value }) => evaluate(value));
        const items = outcomes.map((outcome, index): AbstractItem => {
          const values = outcome.filter((one) => one.kind !== 'fault');
          if (!node.elements[index]!.optional) return { value: values, sure: true };
          const present = lift(values, (one) => (one.kind === 'none' ? [] : [one.kind === 'some' ? one.value : one]));
          return { value: present, sure: values.every(({ kind }) => kind === 'some') };
        });
        const list = this.list(items.filter(({ value }) => value.length > 0));
        const hasFixedPositions = node.elements.every(({ optional }) => !optional);
        return strictly(outcomes, hasFixedPositions ? { ...list, elements: items.map(({ value }) => value) } : list);
      }
      case 'map': {
        const entries = node.entries.map(({ key, value }) => [evaluate(key), evaluate(value)] as const);
        const parts = entries.flat();
        const { term } = this.unknown(
          'map',
          parts.flat().filter((one) => one.kind !== 'fault'),
        );
        const isPlain = entries.every(
          ([key], at) => key.length === 1 && key[0]!.kind === 'constant' && !node.entries[at]!.optional,
        );
        if (!isPlain) return strictly(parts, { kind: 'unknown', term });
        return strictly(parts, {
          kind: 'map',
          term,
          entries: entries.map(([[key], value]) => [key as KnownConstant, value]),
        });
      }
      case 'struct': {
        this.events.push({ kind: 'struct', node });
        const parts = node.fields.map(({ value }) => evaluate(value));
        const known = parts.flat().filter((one) => one.kind !== 'fault');
        return strictly(parts, { kind: 'unknown', term: this.unknown(node.typeName, known).term });
      }
      case 'comprehension':
        return this.use(mergeLists(this, evaluate(node.range)), node.range, (range) =>
          comprehend(this, node, range, locals, (body, inner) => this.#evaluate(body, inner)),
        );
    }
  }

  #global(name: string, node: Expr): PossibleValues {
    const place = this.scenario.roots.get(name);
    if (place === undefined)
      return [name === 'authorizer' || name === 'variables' ? this.unknown(name, []) : typeValue(name)];
    this.events.push({ kind: 'touch', place, node, site: this.site });
    // The server gives a match condition no namespace.
    const isWithheld = name === 'namespaceObject' && this.site.list === 'matchConditions';
    return isWithheld ? [{ ...constant(null), origin: place }] : this.valueOf(place);
  }

  #variable(name: string): PossibleValues {
    const site = this.scenario.sites.find((one) => one.list === 'variables' && one.name === name);
    if (site === undefined) return [this.unknown(`variables.${name}`, [])];
    const { outcome, events } = this.run(site);
    for (const event of events) this.events.push(event);
    return outcome;
  }

  #logical({ operator, operands }: Logical, locals: Locals): PossibleValues {
    const deciding = operator === '||';
    const start = this.events.length;
    const truths: PossibleValues[] = [];
    for (const operand of operands) {
      const before = this.events.length;
      const truth = this.truth(this.#evaluate(operand, locals), operand);
      if (mustBe(truth, deciding)) {
        this.events.splice(start, before - start); // What the others did has no effect.
        return truth;
      }
      truths.push(truth);
    }
    return junction(truths, deciding);
  }

  #call(node: Call, locals: Locals): PossibleValues {
    const { target, args } = node;
    if (target && args[0] && (node.name === 'orValue' || node.name === 'or')) {
      const fallback = this.#evaluate.bind(this, args[0], locals);
      return lift(this.#evaluate(target, locals), (optional) => {
        if (optional.kind === 'none') return fallback();
        if (optional.kind === 'some') return [node.name === 'or' ? optional : optional.value];
        return lift(fallback(), (other) => [this.unknown(node.name, [optional, other])]);
      });
    }
    const isQualified =
      target?.kind === 'identifier' && FUNCTION_NAMESPACES.has(target.name) && !locals.has(target.name);
    const operands = (target && !isQualified ? [target, ...args] : args).map((operand) =>
      this.#evaluate(operand, locals),
    );
    this.#noteTest(node, node.name, operands);
    return combine(operands, (values) =>
      call(this, node, isQualified ? `${target.name}.${node.name}` : node.name, values),
    );
  }

  #noteTest(node: Expr, operator: string, [left, right]: readonly PossibleValues[]): void {
    if (!left || !right) return;
    this.events.push({ kind: 'test', operator, operands: [left, right], node, site: this.site });
  }
}

/** Applies `step` to each choice of one value from every operand. */
function combine(
  operands: readonly PossibleValues[],
  step: (values: readonly AbstractValue[]) => PossibleValues,
  chosen: readonly AbstractValue[] = [],
): PossibleValues {
  const next = operands[chosen.length];
  return next ? lift(next, (value) => combine(operands, step, [...chosen, value])) : step(chosen);
}

/** `value`, unless one of the parts that it is made of fails. */
function strictly(parts: readonly PossibleValues[], value: AbstractValue): PossibleValues {
  const isMade = parts.every((part) => part.some(({ kind }) => kind !== 'fault'));
  return union([isMade ? [value] : [], ...parts.map(faultsOf)]);
}

/** Whether these read the same part of the old and the new object. In an update that leaves it alone, they are equal. */
function areMirrored(a: PossibleValues, b: PossibleValues): boolean {
  const isSame = a.length === b.length && a.every(({ kind, term }, at) => kind !== 'fault' && term === b[at]!.term);
  return isSame && a.some(({ kind }) => kind !== 'constant');
}
