import type { KubernetesObject, Rule } from '../vapc.js';

/** `true` takes any value, a list one of its values, and a regular expression what it matches. */
export type LabelRequirement = true | readonly string[] | RegExp;

interface Labelled {
  readonly labels?: Readonly<Record<string, string>>;
}

function meets(value: string | undefined, requirement: LabelRequirement): boolean {
  if (value === undefined) return false;
  if (requirement === true) return true;
  return requirement instanceof RegExp ? requirement.test(value) : requirement.includes(value);
}

function describe(key: string, requirement: LabelRequirement): string {
  if (requirement === true) return key;
  return `${key} (${requirement instanceof RegExp ? `matching ${requirement.source}` : requirement.join(' or ')})`;
}

/** The object has each of these labels. With `podMetadata` as `metadataOf`, the Pods that it makes have them. */
export function requiredLabels<T = KubernetesObject>(
  labels: readonly string[] | Readonly<Record<string, LabelRequirement>>,
  metadataOf = (object: T): Labelled | undefined => (object as KubernetesObject).metadata,
): Rule<T> {
  const entries: [string, LabelRequirement][] = Array.isArray(labels)
    ? labels.map((key: string) => [key, true])
    : Object.entries(labels as Readonly<Record<string, LabelRequirement>>);
  const required = entries.map(([key, requirement]) => ({ key, requirement, text: describe(key, requirement) }));
  const missingLabels = (object: T): string[] => {
    const present = metadataOf(object)?.labels;
    return required.filter(({ key, requirement }) => !meets(present?.[key], requirement)).map(({ text }) => text);
  };
  return {
    check: ({ object }) => missingLabels(object).length === 0,
    message: ({ object }) => `required labels are missing or wrong: ${missingLabels(object).join(', ')}`,
  };
}
