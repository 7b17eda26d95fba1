/** The parts of `object` that a policy's validations read. */
import type { Expr } from '#cel';
import type { RequestPlace } from './analysis/place.js';
import { typeNameOf } from './analysis/practice.js';
import type { LintFinding } from './finding.js';
import type { RequestSurvey } from './linted-policy.js';
import type { ExpressionSite } from './site.js';

export interface ObjectRead {
  readonly place: RequestPlace;
  readonly node: Expr;
  /** The expression that holds `node`: the validation itself, or a variable that it uses. */
  readonly site: ExpressionSite;
  readonly rule: ExpressionSite;
}

const IDENTITY = /^\.(apiVersion|kind|metadata(\.(name|namespace|generateName|uid|creationTimestamp))?)$/;

/** The paths that no update can change, by kind. */
const IMMUTABLE: Readonly<Record<string, RegExp>> = {
  ClusterRoleBinding: /^\.roleRef/,
  Job: /^\.spec(\.(template|selector|completionMode|podFailurePolicy)|$)/,
  PersistentVolumeClaim: /^\.spec(?!\.(resources|volumeAttributesClassName))/,
  Pod: /^\.spec(?!\.(activeDeadlineSeconds|tolerations|(containers|initContainers)\[\*]\.image$))/,
  RoleBinding: /^\.roleRef/,
  Secret: /^\.type/,
  StorageClass: /^\.(provisioner|parameters|reclaimPolicy|volumeBindingMode)/,
};

export function readsOf({ events }: RequestSurvey): ObjectRead[] {
  const reads: ObjectRead[] = [];
  for (const [rule, all] of events) {
    for (const event of rule.list === 'validations' ? all : []) {
      if (event.kind !== 'touch' || event.place.root.text !== 'object') continue;
      reads.push({ place: event.place, node: event.node, site: event.site, rule });
    }
  }
  return reads;
}

/** Whether an update can change this part of an object. */
export function canChange({ path, root }: RequestPlace): boolean {
  return path !== '' && !IDENTITY.test(path) && !IMMUTABLE[typeNameOf(root.shape)]?.test(path);
}

/** A warning that points at a read. `message` goes on from the rule's name. */
export function findingAt(
  { site, node, rule }: ObjectRead,
  id: LintFinding['id'],
  message: string,
  help: string,
): LintFinding {
  const span = site.span(node);
  return { id, severity: 'warning', message: `${rule.label} ${message}`, span, help, rule: rule.index, cause: help };
}
