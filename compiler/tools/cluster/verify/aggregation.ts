/** No controller runs beside a throwaway server, so this stands in for the one that fills aggregated ClusterRoles. */
import { isDeepStrictEqual } from 'node:util';
import { ownValue, type Json } from '#base';
import type { LabelSelector } from '#k8s/api';
import { labelsOf, RBAC_GROUP, selectorOf, selects } from '#k8s/admission';
import { listObjects } from '../connection/index.js';
import { keyOf, type ApiObject } from '../objects.js';
import type { ObjectWriter } from './writer.js';

export function affectsAggregation(object: ApiObject): boolean {
  return object.kind === 'ClusterRole' && Boolean(labelsOf(object) ?? object['aggregationRule']);
}

/** The role that a request is about stays as the fixture has it. */
export async function aggregateRoles(writer: ObjectWriter, subject: ApiObject | undefined): Promise<void> {
  const roles: ApiObject[] = [];
  for await (const role of listObjects(writer.connection, `/apis/${RBAC_GROUP}/v1/clusterroles`))
    roles.push(role as ApiObject);

  for (const role of roles.filter((each) => each['aggregationRule'] && !(subject && keyOf(each) === keyOf(subject)))) {
    const reached = new Set([role]);
    for (const member of reached) {
      const selectors = (ownValue(member['aggregationRule'], 'clusterRoleSelectors') ?? []) as LabelSelector[];
      const isSelected = (other: ApiObject): boolean =>
        selectors.some((each) => selects(selectorOf(each), labelsOf(other)));
      for (const other of roles.filter(isSelected)) reached.add(other);
    }
    const rules = [...reached].flatMap((member) =>
      member['aggregationRule'] ? [] : ((member['rules'] ?? []) as Json[]),
    );
    if (!isDeepStrictEqual(rules, role['rules'] ?? [])) await writer.replace({ ...role, rules });
  }
}
