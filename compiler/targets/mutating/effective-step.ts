import type { KubernetesObject } from '#k8s/api';
import type { MutatingOperation, MutatingPolicy, Step } from '#authoring';
import { exceptionTestOf } from '../shared/exceptions.js';
import { appliesEverywhere } from '../variants.js';

type AnyStep = Step<KubernetesObject, MutatingOperation>;

/** The function that the author wrote, whether it stands alone or as `edit` beside a description. */
export function stepFunction({ steps }: MutatingPolicy, name: string): AnyStep {
  const step = steps[name]!;
  return typeof step === 'function' ? step : step.edit;
}

/** A step's function with its exceptions applied. It is lowered like any other, and run natively. */
export function effectiveStep(definition: MutatingPolicy, name: string): AnyStep {
  const run = stepFunction(definition, name);
  const subjects = (definition.exceptions ?? [])
    .filter((one) => one.step === name && appliesEverywhere(one))
    .map(({ subject }) => subject);
  if (subjects.length === 0) return run;
  const isExcepted = exceptionTestOf(subjects, definition);
  return (context) => {
    if (!isExcepted(context)) run(context);
  };
}
