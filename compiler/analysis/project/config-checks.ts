/** The config's type, checked when it runs: not every editor is looking, and a misspelt setting would do nothing. */
import { suggestName, type Path } from '#base';
import { OLDEST_KUBERNETES, parseKubernetesVersion, type LabelSelector } from '#k8s/api';
import type { EmitFormat } from '#authoring';
import { DEFAULT_SETTINGS } from '#targets';

export const EMIT_FORMATS = ['kustomize', 'helm'] as const satisfies readonly EmitFormat[];

export const SOLVER_LIMITS = { bound: { usual: 2, most: 64 }, timeout: { usual: 30, most: 86_400 } } as const;

export interface ConfigFault {
  readonly path: Path;
  /** Follows the setting's name in a sentence. */
  readonly message: string;
  readonly help?: string;
}

type Check = (value: unknown, path: Path) => ConfigFault[];

const isObject = (value: unknown): value is Record<string, unknown> =>
  Object.prototype.toString.call(value) === '[object Object]';

function mismatch(wanted: string, value: unknown, path: Path): ConfigFault[] {
  const kind = Array.isArray(value)
    ? 'a list'
    : isObject(value)
      ? 'an object'
      : typeof value === 'function' && 'a function';
  const given = kind || (typeof value === 'string' ? `'${value}'` : String(value));
  return [{ path, message: `must be ${wanted}, not ${given}` }];
}

const satisfying =
  (wanted: string, test: (value: unknown) => boolean): Check =>
  (value, path) =>
    test(value) ? [] : mismatch(wanted, value, path);

const matching = (wanted: string, pattern: RegExp): Check =>
  satisfying(wanted, (value) => typeof value === 'string' && pattern.test(value));

const countUpTo = (most: number): Check =>
  satisfying(
    `a whole number from 1 to ${most}`,
    (value) => Number.isInteger(value) && Number(value) >= 1 && Number(value) <= most,
  );

const oneOf = (...choices: readonly string[]): Check =>
  satisfying(`one of ${choices.map((choice) => `'${choice}'`).join(', ')}`, (value) =>
    choices.includes(value as string),
  );

const listOf =
  (item: Check): Check =>
  (value, path) =>
    Array.isArray(value) ? value.flatMap((member, i) => item(member, [...path, i])) : mismatch('a list', value, path);

/** An object with any keys. */
const mapOf =
  (member: Check, key: Check = () => []): Check =>
  (value, path) =>
    isObject(value)
      ? Object.entries(value).flatMap(([name, held]) => [
          ...key(name, [...path, name]),
          ...member(held, [...path, name]),
        ])
      : mismatch('an object', value, path);

/** An object with these keys and no others. */
const fields =
  (known: Readonly<Record<string, Check>>): Check =>
  (value, path) => {
    if (!isObject(value)) return mismatch('an object', value, path);
    return Object.entries(value).flatMap(([name, held]) => {
      const check = Object.hasOwn(known, name) ? known[name] : undefined;
      if (check) return held === undefined ? [] : check(held, [...path, name]);
      return { path: [...path, name], message: 'is no setting', help: suggestName(name, Object.keys(known)) };
    });
  };

const LABEL_NAME = '[A-Za-z0-9](?:[\\w.-]{0,61}[A-Za-z0-9])?';
const DNS_LABEL = '[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?';

const text = matching('text', /^/);
const trueOrFalse = satisfying('true or false', (value) => typeof value === 'boolean');
const directory = matching('a path', /^[^\0]+$/);
const shortName = matching('a name of at most 63 lower-case letters, digits and dashes', new RegExp(`^${DNS_LABEL}$`));
const labelValue = matching(
  'a label value of at most 63 letters, digits, `-`, `_` and `.`',
  new RegExp(`^(?:${LABEL_NAME})?$`),
);
const labelKey = matching(
  'a label key such as `example.com/team`',
  new RegExp(`^(?:(?=[^/]{1,253}/)${DNS_LABEL}(?:\\.${DNS_LABEL})*/)?${LABEL_NAME}$`),
);
const labels = mapOf(labelValue, labelKey);
const labelOperator = oneOf('In', 'NotIn', 'Exists', 'DoesNotExist');
const selector = fields({
  matchLabels: labels,
  matchExpressions: listOf(fields({ key: text, operator: labelOperator, values: listOf(text) })),
});
/** A selector that is added to every policy is checked here, or the server's refusal would be reported at each of them. */
const completeSelector: Check = (value, path) => {
  const faults = selector(value, path);
  if (faults.length > 0) return faults;
  return ((value as LabelSelector).matchExpressions ?? []).flatMap(({ key, operator, values = [] }, index) => {
    const at = [...path, 'matchExpressions', index];
    const needsValues = operator === 'In' || operator === 'NotIn';
    const message = `must have ${needsValues ? 'some' : 'no'} \`values\` with ${operator}`;
    return [
      ...labelKey(key, [...at, 'key']),
      ...labelOperator(operator, [...at, 'operator']),
      ...listOf(labelValue)(values, [...at, 'values']),
      ...(operator && needsValues !== values.length > 0 ? [{ path: at, message }] : []),
    ];
  });
};
const actions = listOf(oneOf('Audit', 'Warn', 'Deny'));
const bindingOverride = {
  actions,
  namespaceSelector: selector,
  objectSelector: selector,
  paramRef: fields({ name: text, namespace: text, selector, parameterNotFoundAction: oneOf('Allow', 'Deny') }),
};
const policyOverride = fields({
  ...bindingOverride,
  enabled: trueOrFalse,
  paramObjects: listOf(
    satisfying('an object with `metadata`', (value) => isObject(value) && isObject(value['metadata'])),
  ),
  bindings: mapOf(fields(bindingOverride)),
});

const condition = satisfying('a function', (value) => typeof value === 'function');
const defaults = fields({
  when: mapOf(
    condition,
    satisfying('named otherwise than the settings of `defaults`', (name) => !DEFAULT_SETTINGS.includes(name as string)),
  ),
  exemptNamespaces: listOf(matching("a namespace's whole name, with no `*`", new RegExp(`^${DNS_LABEL}$`))),
  namespaceSelector: completeSelector,
  objectSelector: completeSelector,
  skip: mapOf((value, path) =>
    Array.isArray(value) ? listOf(text)(value, path) : satisfying('true or a list', (all) => all === true)(value, path),
  ),
});

const config = fields({
  directories: fields({ policies: directory, fixtures: directory, emitted: directory }),
  kubernetes: satisfying(
    `a version in quotes, from '${OLDEST_KUBERNETES}' up`,
    (value) => typeof value === 'string' && parseKubernetesVersion(value) !== undefined,
  ),
  labels,
  defaults,
  environments: mapOf(fields({ actions, policies: mapOf(policyOverride) }), shortName),
  format: oneOf(...EMIT_FORMATS),
  chart: fields({
    name: shortName,
    version: matching("a version such as '1.2.3'", /^\d+\.\d+\.\d+(?:-[\w.-]+)?(?:\+[\w.-]+)?$/),
  }),
  externalCrds: listOf(text),
  secondOpinion: trueOrFalse,
  solver: fields({ bound: countUpTo(SOLVER_LIMITS.bound.most), timeout: countUpTo(SOLVER_LIMITS.timeout.most) }),
});

export function configFaults(exported: unknown): ConfigFault[] {
  return config(exported, []);
}
