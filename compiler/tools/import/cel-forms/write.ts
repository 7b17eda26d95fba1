/** Writes another engine's CEL policy as a module, by way of the ValidatingAdmissionPolicy that means the same. */
import { describePath, type Diagnostic, type Path, type Span } from '#base';
import { KUBERNETES_VERSIONS, NEWEST_KUBERNETES, type BindingManifest, type PolicyManifest } from '#k8s/api';
import { nodesOf } from '#cel';
import { validateBinding, validatePolicy } from '#targets';
import { Untranslatable, type ImportContext, type PolicyTranslation } from '../format.js';
import { INFERRED_KIND } from '../inferred-kinds.js';
import { writeModule } from '../module.js';
import { unique } from '../names.js';
import { selectedParams } from '../param-objects.js';
import type { CelCondition, CelPolicy, SourceCel } from './cel-policy.js';
import { freeVariableName, isNamed, joinedCel, treeOf, withoutUnusedVariables } from './rewrite.js';

const API_VERSION = 'admissionregistration.k8s.io/v1';

/** `rule` is the name that the whole of `given` has in the original. */
export function writeCelPolicy(given: CelPolicy, rule: string, context: ImportContext): PolicyTranslation {
  const policy = withLateConditions({ ...given, ...withoutUnusedVariables(given) });
  const { name } = policy.metadata;
  const [manifest, binding] = [manifestOf(policy), bindingOf(policy)];
  const [problem] = [...validatePolicy(manifest, NEWEST_KUBERNETES), ...validateBinding(binding, NEWEST_KUBERNETES)];
  if (problem) {
    const what = problem.cel ? 'its CEL' : `its \`${describePath(problem.path)}\``;
    const reason = `an API server would refuse ${what}: ${problem.message.split('\n')[0]}`;
    throw new Untranslatable(reason, undefined, spanAt(policy, problem.path));
  }

  const file = `${name}.ts`;
  const keyOf = (path: Path): string => `${file} ${path.join()}`;
  const paramObjects = selectedParams(manifest, [binding], context.documents);
  const module = writeModule(
    {
      policy: manifest,
      bindings: [binding],
      paramObjects,
      ruleNames: policy.ruleNames,
      conditions: policy.writtenConditions,
      onConditionError: (index) => policy.conditions[index]?.onError,
    },
    context.known,
    (path) => context.refusalOf(keyOf(path)),
  );

  const raw = module.expressions.filter(({ fallback }) => fallback);
  for (const { path, fallback } of raw) {
    const condition = path[1] === 'matchConditions' ? policy.conditions[path[2] as number] : undefined;
    if (condition?.onError === undefined) continue;
    const reason = `an error in the condition ${condition.name} is ignored but one in a rule is not, which needs the condition as TypeScript, and ${fallback!.reason}`;
    throw new Untranslatable(reason, 'set its `failurePolicy` to Fail, and import it again', condition.span());
  }
  return {
    modules: [
      {
        file,
        text: module.text,
        definitions: module.definitions,
        parts: module.expressions.flatMap(({ path, fallback, firstLine, lastLine }) =>
          fallback ? [] : { key: keyOf(path), firstLine, lastLine },
        ),
      },
    ],
    imported: [{ rule, became: [{ file, policy: name }] }],
    leftOut: [],
    used: paramObjects,
    warnings: [
      ...raw.map(({ path, fallback, firstLine }): Diagnostic => {
        const message = `left as CEL in ${file}:${firstLine}: ${fallback!.reason}`;
        return { id: 'left-as-cel', severity: 'warning', message, span: spanAt(policy, path) };
      }),
      ...(module.hasInferredParams ? [inferredParams(policy)] : []),
      ...(module.hasInferredKinds ? [{ ...INFERRED_KIND, span: policy.span() }] : []),
    ],
    kubernetes:
      raw.length > 0 ? KUBERNETES_VERSIONS.find((one) => validatePolicy(manifest, one).length === 0) : undefined,
  };
}

function inferredParams({ paramKind, span }: CelPolicy): Diagnostic {
  return {
    id: 'inferred-params',
    severity: 'warning',
    message: `the type of ${paramKind!.kind} is inferred from its use`,
    help: 'import its CustomResourceDefinition together with the policy',
    span: span(),
  };
}

/** A native match condition can read neither variables nor the Namespace. One that does becomes a test in each rule. */
function withLateConditions(policy: CelPolicy): CelPolicy {
  const isLate = (condition: CelCondition): boolean =>
    [...nodesOf(treeOf(condition))].some((node) => isNamed(node, 'variables') || isNamed(node, 'namespaceObject'));
  const late = policy.conditions.filter(isLate);
  if (!late[0]) return policy;
  const lenient = late.find(({ onError }) => onError !== undefined);
  if (lenient) {
    const reason = `an error in the condition ${lenient.name} is ignored, and a native policy can test that condition only in its rules`;
    throw new Untranslatable(reason, 'set its `failurePolicy` to Fail, and import it again', lenient.span());
  }
  const applies = { name: freeVariableName(policy, 'applies'), text: joinedCel('&&', late), span: late[0].span };
  return {
    ...policy,
    conditions: policy.conditions.filter((one) => !isLate(one)),
    variables: [...policy.variables, applies],
    // With `||`, a rule that holds would hide an error in the condition.
    validations: policy.validations.map(({ check, ...rest }) => ({
      ...rest,
      check: { ...check, text: `variables.${applies.name} ? (${check.text}\n) : true` },
    })),
  };
}

function manifestOf(policy: CelPolicy): PolicyManifest {
  const taken = new Set<string>();
  const conditionName = (wanted: string): string => {
    const valid =
      wanted
        .replace(/[^\w.-]+/g, '-')
        .slice(0, 60)
        .replace(/^[\W_]+|[\W_]+$/g, '') || 'condition';
    const name = unique(valid, (one) => taken.has(one));
    taken.add(name);
    return name;
  };
  const spec = {
    failurePolicy: policy.failurePolicy,
    matchConstraints: policy.match,
    paramKind: policy.paramKind,
    matchConditions: policy.conditions.map(({ name, text }) => ({ name: conditionName(name), expression: text })),
    variables: policy.variables.map(({ name, text }) => ({ name, expression: text })),
    validations: policy.validations.map(({ check, message, messageExpression, reason }) => ({
      expression: check.text,
      // The server takes only one line.
      message: message?.trim().replace(/\s*\n\s*/g, ' ') || undefined,
      messageExpression: messageExpression?.text,
      reason,
    })),
  };
  return asJson({ apiVersion: API_VERSION, kind: 'ValidatingAdmissionPolicy', metadata: policy.metadata, spec });
}

function bindingOf({ metadata: { name }, actions, paramRef }: CelPolicy): BindingManifest {
  // The server refuses Warn beside Deny, whose message the user sees anyway.
  const validationActions = [...new Set(actions)].filter((action) => action !== 'Warn' || !actions.includes('Deny'));
  const spec = { policyName: name, validationActions, paramRef };
  return asJson({ apiVersion: API_VERSION, kind: 'ValidatingAdmissionPolicyBinding', metadata: { name }, spec });
}

/** Drops the members that are `undefined`. */
const asJson = <T>(manifest: object): T => JSON.parse(JSON.stringify(manifest)) as T;

/** The place in the original of a path in the manifest. */
function spanAt(policy: CelPolicy, [, list, index, field]: Path): Span {
  const validation = policy.validations[index as number];
  const sources: Record<string, SourceCel | undefined> = {
    matchConditions: policy.conditions[index as number],
    variables: policy.variables[index as number],
    validations: field === 'messageExpression' ? validation?.messageExpression : validation?.check,
  };
  return (sources[String(list)] ?? policy).span();
}
