/** The cases in which an imported policy does not do what its original does. docs/migration.md has the same list. */
import type { Diagnostic } from '#base';

const KNOWN_DIFFERENCES = {
  'wildcard-key': {
    message:
      'if several labels or annotations fit a wildcard key, Kyverno checks one by chance, and the module checks all',
    help: 'run `vapc audit`: objects that passed by luck now fail',
  },
  'kind-name': {
    message:
      'a kind is named without its group, so Kyverno also matches a custom kind of that name, and the module does not',
    help: "if `kubectl api-resources` shows two kinds of one name, such as Knative's Service, import that CRD with the policy",
  },
  'value-as-policy': {
    message:
      'if a value from the request or a ConfigMap holds `{{ }}`, a quote, a range such as `1-5` or a JSON array with escapes, Kyverno may read it as part of the policy, and the module takes it as text',
    help: 'check that none of your values relies on that',
  },
  'image-as-pattern': {
    message:
      'if an image holds a wildcard or an operator, Kyverno may read it as a pattern, and the module takes it as text',
    help: 'no runtime can pull such an image, so this changes nothing for a Pod that runs',
  },
  'letter-case': {
    message: 'Kyverno changes the case of any letter, and the module only that of ASCII letters',
    help: 'check whether the texts can hold other letters',
  },
  'number-spelling': {
    message: 'Kyverno reads texts such as `0x1p4` and `Inf` as numbers, and the module reads only decimal numbers',
    help: 'check whether the texts can be spelled that way',
  },
  'absent-anchor': {
    message:
      'if a pattern fails and the key of a `()` or `^()` in it is absent, Kyverno reports an error, and the module a violation',
    help: 'this matters only for updates: Kyverno refuses an existing violation of this kind, and the module may let it stay',
  },
  'missing-config-map': {
    message:
      'while its ConfigMap is missing, Kyverno fails only where a rule reads it, and the module fails for every request that it matches',
    help: 'create the ConfigMap before you apply the policy',
  },
  'cronjob-apparmor': {
    message: 'on a CronJob, Kyverno reads the AppArmor annotations of the Job, and the module those of the Pod',
    help: 'run `vapc audit` on your CronJobs',
  },
  'item-order': {
    message: 'the original may move a list item that it patches, and the step leaves the item in its place',
    help: 'check that nothing relies on the order, such as which container `kubectl logs` picks',
  },
  'defaults-between-rules': {
    message:
      "a later rule reads a list that an earlier one adds to: Kyverno shows it the new item without the server's defaults, and the step sees them",
    help: 'check whether the later rule tests a field that has a default, such as `imagePullPolicy`',
  },
  'made-parent': {
    message:
      'a JSONPatch follows one that adds `{}` or `[]`: where a parent is absent Kyverno fails, and the step makes it',
    help: 'check that nothing relies on that failure',
  },
  'equal-items': {
    message:
      'if two items of a list are equal, `indexOf` makes the original patch the first twice, and the step edits each',
    help: 'check whether the list can hold an item twice',
  },
} as const;

export type KnownDifference = keyof typeof KNOWN_DIFFERENCES;

const IN_ORDER = Object.keys(KNOWN_DIFFERENCES) as KnownDifference[];

/** Each once, in the order of the list above. */
export const distinctDifferences = (found: readonly KnownDifference[] = []): KnownDifference[] =>
  IN_ORDER.filter((difference) => found.includes(difference));

/** Those that come with a function which the translation of a JMESPath or a condition calls. */
export function differencesInCode(code: string): KnownDifference[] {
  return [
    ...(/\.to(Lower|Upper)Case\(/.test(code) ? (['letter-case'] as const) : []),
    ...(/\bisNumeric\(/.test(code) ? (['number-spelling'] as const) : []),
  ];
}

/** One warning for each difference, which names every policy that it can affect. */
export function differenceWarnings(
  policies: readonly { name: string; namespace?: string; differences?: readonly KnownDifference[] }[],
): Diagnostic[] {
  return IN_ORDER.flatMap((difference): Diagnostic | [] => {
    const names = policies
      .filter(({ differences }) => differences?.includes(difference))
      .map(({ name, namespace }) => (namespace ? `${namespace}/${name}` : name));
    if (names.length === 0) return [];
    const { message, help } = KNOWN_DIFFERENCES[difference];
    const notes = [{ message: `this can affect ${names.join(', ')}` }];
    return { id: 'known-difference', severity: 'warning', message, notes, help };
  });
}
