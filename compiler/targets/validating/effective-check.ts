import type { Context, KubernetesObject, Operation } from '#k8s/api';
import type { Policy, Predicate } from '#authoring';
import { exceptionTestOf } from '../shared/exceptions.js';
import { appliesEverywhere } from '../variants.js';

type AnyContext = Context<KubernetesObject, Operation>;
type Check = Predicate<AnyContext>;

/** A rule's function with `onlyNewViolations` and its exceptions applied. It is lowered like any other, and run natively. */
export function effectiveCheck(definition: Policy, name: string): Check {
  const { check, onlyNewViolations } = definition.rules[name]! as { check: Check; onlyNewViolations?: boolean };
  const subjects = (definition.exceptions ?? [])
    .filter((one) => one.rule === name && appliesEverywhere(one))
    .map(({ subject }) => subject);
  const current = onlyNewViolations ? unlessAlreadyBroken(check) : check;
  if (subjects.length === 0) return current;
  const isExcepted = exceptionTestOf(subjects, definition);
  return (context) => isExcepted(context) || current(context);
}

function unlessAlreadyBroken(check: Check): Check {
  return (context) => {
    if (check(context)) return true;
    // The stored object is judged as an update that changes nothing.
    return context.request.operation === 'UPDATE' && !check({ ...context, object: context.oldObject });
  };
}
