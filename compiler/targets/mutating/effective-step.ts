import type { MutatingPolicy } from '#authoring';
import { isExcepted } from '../shared/exceptions.js';

type AnyStep = MutatingPolicy['steps'][string];

/** A step's function with its exceptions applied. It is lowered like any other, and run natively. */
export function effectiveStep(definition: MutatingPolicy, name: string): AnyStep {
  const run = definition.steps[name]!;
  const subjects = (definition.exceptions ?? []).filter(({ step }) => step === name).map(({ subject }) => subject);
  if (subjects.length === 0) return run;
  return (context) => {
    if (!subjects.some((subject) => isExcepted(subject, context))) run(context);
  };
}
