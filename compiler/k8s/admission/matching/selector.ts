import { ownValue, type Json } from '#base';
import type { LabelSelector } from '#k8s/api';

type Requirement = NonNullable<LabelSelector['matchExpressions']>[number];

/** A label selector as the list of all that it requires. An empty list selects everything. */
export type Selector = readonly Requirement[];

/** The server gives every Namespace this label, with its name as the value. */
export const NAMESPACE_NAME_LABEL = 'kubernetes.io/metadata.name';

export function selectorOf(selector: LabelSelector | null | undefined): Selector {
  const equalities = Object.entries(selector?.matchLabels ?? {}).map(([key, value]): Requirement => ({
    key,
    operator: 'In',
    values: [value ?? ''],
  }));
  return [...equalities, ...(selector?.matchExpressions ?? [])];
}

export function labelsOf(object: Json | undefined): Json | undefined {
  return ownValue(ownValue(object, 'metadata'), 'labels');
}

export function selects(selector: Selector, labels: Json | undefined): boolean {
  for (const { key, operator, values } of selector) {
    const value = ownValue(labels, key);
    const byValue = operator === 'In' || operator === 'NotIn';
    const isFound = value !== undefined && (!byValue || values?.includes((value ?? '') as string) === true);
    if (isFound !== (operator === 'In' || operator === 'Exists')) return false;
  }
  return true;
}

/** As `kubectl get -l` takes it. */
export function describeSelector(selector: Selector): string {
  const describe = ({ key, operator, values = [] }: Requirement): string => {
    if (operator === 'Exists' || operator === 'DoesNotExist') return operator === 'Exists' ? key : `!${key}`;
    if (values.length === 1) return `${key}${operator === 'In' ? '=' : '!='}${values[0]}`;
    return `${key} ${operator.toLowerCase()} (${values.join(',')})`;
  };
  return selector.map(describe).join(',');
}
