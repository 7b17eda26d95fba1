/** One unknown request in an unknown cluster, and what a policy does with it. It mirrors the policy evaluator. */
import type { BindingManifest, PolicyManifest } from '#k8s/api';
import { BINDING_COST_BUDGET, CompileError, MATCH_CONDITIONS_COST_BUDGET } from '#cel';
import { programsOf, type ProgramOrError } from '#targets';
import { encodeExpression } from '../cel/expression.js';
import type { Footprint } from '../cel/usage.js';
import {
  always,
  ERROR,
  isDefined,
  isFalse,
  isTrue,
  LITERAL,
  NULL_VALUE,
  only,
  scalar,
  type SymbolicValue,
} from '../cel/value.js';
import { and, every, not, or, some } from '../logic/boolean.js';
import { FALSE, Unsupported, variable, type Term } from '../logic/term.js';
import { UnknownAuthorizer } from './authorizer.js';
import { matchesOf } from './matching.js';
import { UnknownParams, type SymbolicParam } from './params.js';
import { UnknownRequest, type RequestView } from './request.js';
import type { RequestRoute } from './routes.js';
import type { PolicyWithBindings, Setting } from './setting.js';
import { isWithinBudget } from '../cel/cost.js';

export interface Behaviour {
  readonly isDenied: Term;
  /** Whether anything is an error, whatever `failurePolicy` makes of it. */
  readonly errs: Term;
  readonly runs: readonly SymbolicRun[];
}

/** The validations under one binding, with one param object. */
export interface SymbolicRun {
  readonly binding: BindingManifest;
  /** Everything matched, the conditions too. */
  readonly when: Term;
  readonly validations: readonly SymbolicValue[];
}

interface Evaluation {
  readonly isSkipped: Term;
  readonly conditionsHold: Term;
  readonly validations: readonly SymbolicValue[];
  readonly annotationsErr: Term;
}

type Site = 'condition' | 'validation' | 'annotation';

export class World {
  readonly request: UnknownRequest;
  readonly authorizer: UnknownAuthorizer;
  readonly params: UnknownParams;
  private readonly values = new Map<string, SymbolicValue>();

  constructor(
    route: RequestRoute,
    private readonly setting: Setting,
    readonly footprint: Footprint,
  ) {
    this.request = new UnknownRequest(route, setting, footprint);
    this.authorizer = new UnknownAuthorizer(this.request, footprint);
    this.params = new UnknownParams(this.request, setting, footprint);
  }

  behaviourOf(subject: PolicyWithBindings): Behaviour {
    const { manifest, bindings } = subject;
    const failsClosed = manifest.spec.failurePolicy !== 'Ignore';
    const [denials, errors, runs]: [Term[], Term[], SymbolicRun[]] = [[], [], []];
    for (const { view, when: isCovered } of matchesOf(manifest.spec.matchConstraints, this.request)) {
      // A policy whose kind of params is not served fails on all that it matches, whatever its bindings select.
      const isUnusable = bindings.length > 0 ? and(isCovered, not(this.params.isServed(subject))) : FALSE;
      errors.push(isUnusable);
      if (failsClosed) denials.push(isUnusable);
      const isMatched = and(isCovered, this.params.isServed(subject));
      for (const binding of bindings) {
        const isBound = and(isMatched, some(matchesOf(binding.spec.matchResources, this.request).map((m) => m.when)));
        if (isBound === FALSE) continue;
        const { params, fails } = this.params.find(subject, binding.spec.paramRef);
        // A binding that cannot be used, and an audit annotation that fails, deny whatever the binding's actions are.
        const faults = [and(isBound, fails)];
        for (const param of params) {
          const { isSkipped, conditionsHold, validations, annotationsErr } = this.evaluate(manifest, view, param);
          const isEvaluated = and(isBound, param.when);
          const when = and(isEvaluated, conditionsHold);
          const isError = or(
            and(isEvaluated, not(isSkipped), not(conditionsHold)),
            and(when, some(validations.map((value) => not(or(isTrue(value), isFalse(value)))))),
          );
          const isRefused = or(and(when, some(validations.map(isFalse))), failsClosed ? isError : FALSE);
          if (binding.spec.validationActions.includes('Deny')) denials.push(isRefused);
          errors.push(isError);
          faults.push(and(when, annotationsErr));
          runs.push({ binding, when, validations });
        }
        errors.push(...faults);
        if (failsClosed) denials.push(...faults);
      }
    }
    return { isDenied: some(denials), errs: some(errors), runs };
  }

  /** Call it once all is encoded. */
  finish(): void {
    this.authorizer.finish();
    this.request.finish();
  }

  private evaluate(manifest: PolicyManifest, view: RequestView, param: SymbolicParam): Evaluation {
    const programs = programsOf(manifest, this.setting.kubernetes);
    const encode = (program: ProgramOrError, site: Site, isWhole = true): SymbolicValue => {
      if (program instanceof CompileError) return ERROR;
      const identity = identityOf(program.text, manifest);
      const key = JSON.stringify([site, view.name, view.group.id, view.version.id, param.name, identity]);
      // What is not encoded still gives the same result wherever it is written the same.
      const unknown = (): SymbolicValue => only(not(variable(`${key} fails`)), scalar(variable(`${key} holds`)));
      if (isWhole && site !== 'annotation' && this.footprint.opaque.has(identity)) return unknown();
      const get = (name: string): SymbolicValue => {
        const index = programs.variableIndexes.get(name);
        return index === undefined ? ERROR : encode(programs.variables[index]!, site, false);
      };
      try {
        const value =
          this.values.get(key) ??
          encodeExpression(program.checked, {
            footprint: this.footprint,
            variable: (name) => (name === 'variables' ? lazyMap(get) : this.variable(name, site, view, param)),
            ask: (check, method, args) => this.authorizer.ask(check, method, args),
          });
        this.values.set(key, value);
        return value;
      } catch (error) {
        if (!(error instanceof Unsupported) || !isWhole) throw error;
        this.footprint.gaps.add(error.message);
        return unknown();
      }
    };
    const { matchConditions = [], variables = [], validations = [] } = manifest.spec;
    const fitsIn = (budget: number, entries: readonly { expression: string }[]): Term =>
      isWithinBudget(
        entries.map(({ expression }) => expression),
        budget,
        `${view.name} ${param.name}`,
      );
    const conditionsFit = fitsIn(MATCH_CONDITIONS_COST_BUDGET, matchConditions);
    const validationsFit = fitsIn(BINDING_COST_BUDGET, [...variables, ...validations]);
    const conditions = programs.matchConditions.map((program) => only(conditionsFit, encode(program, 'condition')));
    const conditionsHold = every(conditions.map(isTrue));
    return {
      isSkipped: some(conditions.map(isFalse)),
      conditionsHold,
      validations: programs.validations.map((program) => only(validationsFit, encode(program, 'validation'))),
      annotationsErr: some(programs.auditAnnotations.map((program) => not(isDefined(encode(program, 'annotation'))))),
    };
  }

  private variable(name: string, site: Site, view: RequestView, param: SymbolicParam): SymbolicValue | undefined {
    switch (name) {
      case 'object':
      case 'oldObject':
        return view[name];
      case 'request':
        return this.request.variable(view, site === 'condition');
      case 'params':
        return param.value;
      case 'namespaceObject':
        return site === 'condition' ? NULL_VALUE : this.request.namespaceObject;
      case 'authorizer':
        return site === 'annotation' ? ERROR : this.authorizer.value;
      case 'authorizer.requestResource':
        return site === 'annotation' ? ERROR : this.authorizer.requestResource();
      default:
        return undefined;
    }
  }
}

/** `variables`, of which only one at a time can be read. */
function lazyMap(get: (name: string) => SymbolicValue): SymbolicValue {
  const refuse = (): never => {
    throw new Unsupported('`variables` is used as a whole');
  };
  return always({ kind: 'map', map: { ...LITERAL, get, names: refuse, others: refuse } });
}

export const identityOf = (expression: string, manifest: PolicyManifest): string =>
  JSON.stringify(withVariables(expression, manifest));

/** An expression with the text of every variable that it may depend on. */
export function withVariables(expression: string, { spec }: PolicyManifest): string[] {
  const texts = [expression];
  for (const { name, expression: text } of spec.variables?.toReversed() ?? []) {
    if (texts.some((user) => user.includes('variables') && user.includes(name))) texts.push(`${name}: ${text}`);
  }
  return texts;
}
