/** From a policy's definition to its manifests. */
import { validateBinding, validatePolicy } from './validation/index.js';
import type { Validation } from '../../k8s/api/manifests.js';
import type { Policy } from '../../authoring/policy.js';
import { isResource } from '../../k8s/api/resource.js';
import type { Expr } from '../../cel/ast.js';
import { PolicyError, type Problem, type Span } from '../../base/diagnostics/diagnostic.js';
import { describePath } from '../../base/input/document.js';
import type { KubernetesVersion } from '../../k8s/kubernetes-version.js';
import type { CompiledExpression, CompiledPolicy } from '../compiled.js';
import { lowerFunctions, type LoweredFunction } from '../../language/functions.js';
import * as ir from '../../language/ir/build.js';
import { notesOf } from '../../language/ir/node.js';
import { unsealed } from '../../language/ir/template.js';
import type { Captures } from '../../language/load/captures.js';
import { bindingManifestsOf, policyManifestOf } from './manifests.js';
import { ServerChecker, type SchemaTypes } from '../../language/optimise/checker.js';
import { withReadableVariables } from '../../language/optimise/names.js';
import { serverTypeOf } from '../../language/optimise/schema-types.js';
import { sharingOptionals } from '../../language/optimise/shared-paths.js';
import { polished } from '../../language/optimise/polish.js';
import { extractVariables } from '../../language/optimise/variables.js';
import { spanOfPolicy, spanOfProperty } from '../../language/places.js';
import { written } from '../../language/write.js';

export interface CompileOptions {
  readonly kubernetes: KubernetesVersion;
  readonly captures: Captures;
  readonly shapes: CompiledPolicy['shapes'];
}

export function compilePolicy(definition: Policy, options: CompileOptions): CompiledPolicy {
  const { kubernetes, shapes } = options;
  const source = spanOfPolicy(definition);
  const lowered = lowerFunctions(definition, options);
  const checker = new ServerChecker(kubernetes, definition.params !== undefined, schemaTypesOf(definition, options));
  const write = (
    { name, source }: Omit<LoweredFunction, 'expr'>,
    expr: Expr,
    role: Parameters<ServerChecker['accepted']>[1],
  ): CompiledExpression =>
    written(name, checker.accepted(withReadableVariables(unsealed(polished(expr))), role), source);

  // The server gives match conditions no variables, and an invariant has to stand alone.
  const standalone = (each: LoweredFunction): CompiledExpression =>
    write(each, each.expr, { result: 'bool', atCreationOnly: true });
  const messages = lowered.rules.flatMap(({ message }) =>
    message && ir.textOf(message.expr) === undefined ? [message] : [],
  );
  const sharing = [...lowered.rules, ...messages, ...lowered.auditAnnotations];
  const withSharedOptionals = sharingOptionals(sharing.map(({ expr }) => expr));
  const extracted = extractVariables(
    sharing.map(({ expr, mayThrow }) => (mayThrow ? expr : withSharedOptionals(expr))),
  );
  const shared = (each: LoweredFunction, result: 'bool' | 'string'): CompiledExpression =>
    write(each, extracted.roots[sharing.indexOf(each)]!, { result });

  const variables = extracted.variables.map(({ name, expr }) =>
    write({ name, source: notesOf(expr).origin?.() ?? lowered.rules[0]?.source ?? source }, expr, { variable: name }),
  );
  const conditions = lowered.conditions.map(standalone);
  const auditAnnotations = lowered.auditAnnotations.map((each) => shared(each, 'string'));
  const rules = lowered.rules.map((rule) => ({
    ...shared(rule, 'bool'),
    ...(rule.message && messages.includes(rule.message) && { message: shared(rule.message, 'string') }),
  }));
  const validations = rules.map(({ name, cel, message }, i): Validation => {
    const { message: given, reason } = definition.rules[name]!;
    const computed = lowered.rules[i]!.message;
    const fixed = typeof given === 'string' ? given : computed && ir.textOf(computed.expr);
    return {
      expression: cel,
      message: fixed ?? `failed rule: ${name}`,
      ...(message && { messageExpression: message.cel }),
      ...(reason && { reason }),
    };
  });
  const named = ({ name, cel }: CompiledExpression): { name: string; expression: string } => ({
    name,
    expression: cel,
  });
  const manifest = policyManifestOf(definition, {
    matchConditions: conditions.map(named),
    variables: variables.map(named),
    validations,
    auditAnnotations: auditAnnotations.map(({ name, cel }) => ({ key: name, valueExpression: cel })),
  });
  const invariants = lowered.invariants.map((each) => ({
    ...standalone(each),
    verdict: each.verdict,
    acceptUnknown: definition.invariants![each.name]!.acceptUnknown,
  }));
  const compiled = {
    definition,
    kubernetes,
    source,
    manifest,
    bindings: bindingManifestsOf(definition),
    rules,
    conditions,
    variables,
    auditAnnotations,
    invariants,
    shapes,
  };
  const problems = refusalsByServer(compiled);
  if (problems.length > 0) throw new PolicyError(problems);
  return compiled;
}

/** The server checks against no wildcard and no subresource. */
function schemaTypesOf({ resources }: Policy, { shapes, kubernetes }: CompileOptions): SchemaTypes {
  const checked = shapes.resources.filter((_, i) => isResource(resources[i]!) && !resources[i].subresource);
  return {
    objects: [...new Set(checked)].flatMap((shape) => serverTypeOf(shape, 'object', kubernetes) ?? []),
    params: shapes.params && serverTypeOf(shapes.params, 'params', kubernetes),
  };
}

function refusalsByServer(compiled: CompiledPolicy): Problem[] {
  const { definition, manifest, bindings, kubernetes } = compiled;
  const lists: Record<string, readonly CompiledExpression[] | undefined> = {
    validations: compiled.rules,
    matchConditions: compiled.conditions,
    variables: compiled.variables,
    auditAnnotations: compiled.auditAnnotations,
  };
  const spanOf = ([, part, index]: readonly (string | number)[]): Span =>
    lists[part!]?.[index as number]?.source ?? spanOfProperty(definition, String(part));
  const problems = [
    ...validatePolicy(manifest, kubernetes).map((problem) => ({ ...problem, span: spanOf(problem.path) })),
    ...bindings
      .flatMap((binding) => validateBinding(binding))
      .map((problem) => ({ ...problem, span: spanOfProperty(definition, 'bindings') })),
  ];
  return problems.map(({ path, message, span }) => ({
    id: 'invalid',
    message: `the API server would refuse ${describePath(path)}: ${message}`,
    span,
  }));
}
