/** From a `mutation()` call to its CEL and its manifests. */
import { PolicyError } from '#base';
import { isAtLeast, type KubernetesVersion, type MutatingBindingManifest, type MutatingPolicyManifest } from '#k8s/api';
import type { MutatingPolicy } from '#authoring';
import { spanOfDefinition } from '#language/load';
import { keysReadBy, keysSetBy, type LoweredFunction } from '#language';
import type { CompiledMutation } from '../compiled.js';
import { detailAnnotations } from '../shared/details.js';
import { inRole, named, PolicyLowering } from '../shared/lowering.js';
import { acceptedFindings, metadataOf, sharedBindingOf, sharedSpecOf, withoutEmpty } from '../shared/manifests.js';
import { throwServerRefusals } from '../shared/server-refusals.js';
import type { TargetCompileOptions } from '../target.js';
import { effectiveStep, stepFunction } from './effective-step.js';
import { mutatingApiVersions } from './releases.js';
import { PATCH_STEP } from './roles.js';
import { shapeBeforeValidation } from './shapes.js';
import { acceptedByLint } from './checks.js';

/** Before this the API is alpha, and its CEL cannot give a list's positions in every release. */
const AUTHORED_SINCE: KubernetesVersion = '1.34';

export function compileMutation(definition: MutatingPolicy, options: TargetCompileOptions): CompiledMutation {
  const { kubernetes, shapes } = options;
  const source = spanOfDefinition(definition);
  if (!isAtLeast(kubernetes, AUTHORED_SINCE)) {
    throw new PolicyError({
      id: 'kubernetes-version',
      message: `a mutation needs Kubernetes ${AUTHORED_SINCE}, and the target is ${kubernetes}`,
      help: `if every cluster has ${AUTHORED_SINCE} or later, set \`kubernetes: '${AUTHORED_SINCE}'\` in vapc.config.ts, or pass \`--kubernetes ${AUTHORED_SINCE}\``,
      span: source,
    });
  }

  const { lowering, steps } = loweredSteps(definition, options);
  const writer = lowering.finish(false);
  const { variables, expressions: shared } = writer.sharing(steps, source);
  const conditions = lowering.conditions.map((each) => writer.alone(each));
  const patches = steps.map((step) => shared.get(step)!);

  const apiVersion = mutatingApiVersions(kubernetes)[0]!;
  const annotations = {
    ...definition.annotations,
    ...detailAnnotations(definition, 'steps', definition.steps),
    ...acceptedFindings({ accept: acceptedByLint(definition.accept) }, Object.keys(definition.steps)),
  };
  const manifest: MutatingPolicyManifest = {
    apiVersion,
    kind: 'MutatingAdmissionPolicy',
    metadata: metadataOf(definition.name, { ...definition, annotations }),
    spec: withoutEmpty({
      failurePolicy: definition.failurePolicy ?? 'Fail',
      reinvocationPolicy: definition.reinvocationPolicy ?? 'Never',
      ...sharedSpecOf(definition),
      matchConditions: conditions.map(named),
      variables: variables.map(named),
      mutations: patches.map(({ cel }) => ({ patchType: 'JSONPatch', jsonPatch: { expression: cel } }) as const),
    }),
  };
  const bindings = (definition.bindings ?? [{}]).map((binding, i): MutatingBindingManifest => {
    const { metadata, paramRef, matchResources } = sharedBindingOf(definition, binding, i, 'Deny');
    const spec = withoutEmpty({ policyName: definition.name, paramRef, matchResources });
    return { apiVersion, kind: 'MutatingAdmissionPolicyBinding', metadata, spec };
  });
  const expressions = [
    ...inRole('condition', conditions),
    ...inRole('variable', variables),
    ...inRole('step', patches),
  ];
  const compiled = { definition, kubernetes, source, manifest, bindings, expressions, shapes };
  throwServerRefusals(compiled);
  return compiled;
}

interface LoweredSteps {
  readonly lowering: PolicyLowering;
  readonly steps: readonly LoweredFunction[];
}

/** A required field that a step assigns may well be missing. Any other is taken to be there, which keeps the CEL short. */
function loweredSteps(definition: MutatingPolicy, options: TargetCompileOptions): LoweredSteps {
  const required = new Set<string>();
  const wary = lowered(definition, options, (key) => Boolean(required.add(key)));
  const assigned = new Set(wary.steps.flatMap(({ plain }) => keysSetBy(plain)));
  const read = [...wary.lowering.conditions, ...wary.steps].flatMap(({ plain }) => keysReadBy(plain));
  const canBeShorter = read.some((key) => required.has(key) && !assigned.has(key));
  return canBeShorter ? lowered(definition, options, (key) => assigned.has(key)) : wary;
}

/** A step does not rely on `when`, since an earlier step may have changed what that tested. */
function lowered(
  definition: MutatingPolicy,
  options: TargetCompileOptions,
  mayLack: (key: string) => boolean,
): LoweredSteps {
  const resources = options.shapes.resources.map((shape) => shapeBeforeValidation(shape, mayLack));
  const lowering = new PolicyLowering(definition, { ...options, shapes: { ...options.shapes, resources } });
  const steps = Object.keys(definition.steps).map((name) =>
    lowering.lower(PATCH_STEP, name, stepFunction(definition, name), {
      result: 'patch',
      fn: effectiveStep(definition, name),
    }),
  );
  return { lowering, steps };
}
