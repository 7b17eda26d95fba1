/** Hands a definition's functions to `language/`, each with the context that the server gives to its role. */
import { isResource, type NamedExpression } from '#k8s/api';
import { builtinShapeNamed } from '#k8s/schema';
import { namespaceObjectShape, REQUEST_SHAPE } from '#k8s/admission';
import type { PolicyBase } from '#authoring';
import { spanOfFunction, type AnyFunction } from '#language/load';
import {
  CelWriter,
  FunctionLowerer,
  type ContextMember,
  type ContextShape,
  type FunctionToLower,
  type LoweredFunction,
  type WrittenExpression,
} from '#language';
import type { TargetCompileOptions } from '../target.js';
import { appliedDefaultsOf, isDefaultCondition } from './defaults.js';
import { CONDITION, type RoleSpec } from './roles.js';
import type { CompiledExpression, CompiledRole } from '../compiled.js';

/** `fn` is what is lowered, where that is not the author's own function but a wrapper around it. */
type LoweringChoices = Pick<FunctionToLower, 'result' | 'errorIsFalse' | 'given'> & { readonly fn?: AnyFunction };

export class PolicyLowering {
  /** The functions of `when`. */
  readonly conditions: readonly LoweredFunction[];
  private readonly lowerer: FunctionLowerer;

  constructor(
    private readonly definition: PolicyBase,
    private readonly options: TargetCompileOptions,
  ) {
    this.lowerer = new FunctionLowerer(options.kubernetes, options.captures, definition.operations);
    // A default that always holds here, such as one about updates in a policy on CREATE, is left out.
    const isIdle = ({ name, expr }: LoweredFunction): boolean =>
      isDefaultCondition(definition, name) && expr.kind === 'literal' && expr.value === true;
    this.conditions = Object.entries(definition.when ?? {})
      .map(([name, fn]) => this.lower(CONDITION, name, fn, { result: 'boolean' }))
      .filter((condition) => !isIdle(condition));
  }

  lower(role: RoleSpec, name: string, own: AnyFunction, { fn = own, ...choices }: LoweringChoices): LoweredFunction {
    const { definition } = this;
    const inConfig = isDefaultCondition(definition, name) ? appliedDefaultsOf(definition).conditions[name] : undefined;
    const source = spanOfFunction(definition, name, own, this.options.captures, inConfig);
    return this.lowerer.lower({ name, source, fn, context: this.contextOf(role), ...choices });
  }

  /**
   * Throws one error with the refusals of all functions. If there are none, gives what prints them as CEL.
   * @param isTypeChecked Whether the server checks the policy against its kinds' schemas, for `status.typeChecking`.
   */
  finish(isTypeChecked = true): CelWriter {
    this.lowerer.throwRefusals();
    const { kubernetes, shapes } = this.options;
    // The server checks types against no wildcard and no subresource.
    const checked = shapes.resources.filter((_, i) => {
      const target = this.definition.resources[i]!;
      return isTypeChecked && isResource(target) && !target.subresource;
    });
    return new CelWriter(kubernetes, checked, shapes.params);
  }

  private contextOf(role: RoleSpec): ContextShape {
    const { resources, params } = this.options.shapes;
    const kinds = this.definition.resources.map((target, i) => ({
      shape: resources[i]!,
      kind: isResource(target) ? target.kind : undefined,
    }));
    const object: ContextMember = { is: 'object', kinds };
    const withheld: ContextMember = { is: 'withheld', from: role.description };
    const namespace = namespaceObjectShape(builtinShapeNamed('ObjectMeta')!);
    const nullable = this.definition.resources.some(({ scope }) => scope !== 'Namespaced');
    return {
      object,
      oldObject: object,
      request: { is: 'value', shape: REQUEST_SHAPE },
      params: params ? { is: 'value', shape: params } : { is: 'null' },
      namespaceObject: role.namespaceObject === 'none' ? withheld : { is: 'value', shape: namespace, nullable },
      authorizer: role.authorizer === 'given' ? { is: 'authorizer' } : withheld,
    };
  }
}

export function named({ name, cel }: WrittenExpression): NamedExpression {
  return { name, expression: cel };
}

export function inRole(role: CompiledRole, list: readonly (WrittenExpression | undefined)[]): CompiledExpression[] {
  return list.flatMap((written, index) => (written ? { role, index, ...written } : []));
}
