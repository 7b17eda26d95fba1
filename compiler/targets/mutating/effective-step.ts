import type { KubernetesObject } from '#k8s/api';
import type { MutatingOperation, MutatingPolicy, Step } from '#authoring';
import { isExcepted } from '../shared/exceptions.js';

type AnyStep = Step<KubernetesObject, MutatingOperation>;

/** The function that the author wrote, whether it stands alone or as `edit` beside a description. */
export function stepFunction({ steps }: MutatingPolicy, name: string): AnyStep {
  const step = steps[name]!;
  return typeof step === 'function' ? step : step.edit;
}

/** A step's function with its exceptions applied. It is lowered like any other, and run natively. */
export function effectiveStep(definition: MutatingPolicy, name: string): AnyStep {
  const run = stepFunction(definition, name);
  const subjects = (definition.exceptions ?? []).filter(({ step }) => step === name).map(({ subject }) => subject);
  if (subjects.length === 0) return run;
  return (context) => {
    if (!subjects.some((subject) => isExcepted(subject, context))) run(context);
  };
}
