/** An exception frees one subject from one rule or step. */
import { suggestName } from '#base';
import type { BaseContext, KubernetesObject, Operation } from '#k8s/api';
import type { Exception, ExceptionSubject } from '#authoring';
import { checkKeys, type ReportMistake } from './definition.js';

const SUBJECT_KEYS = ['user', 'group', 'serviceAccount', 'namespace', 'name'];

export function checkException({ subject = {}, reason }: Omit<Exception, 'rule'>, report: ReportMistake): void {
  checkKeys(subject, SUBJECT_KEYS, report);
  if (!Object.values(subject).some(Boolean))
    report(
      'exceptions',
      'an exception with no subject would be for everyone',
      `give one of: ${SUBJECT_KEYS.join(', ')}`,
    );
  if (!/^[^/:]+\/[^/:]+$/.test(subject.serviceAccount ?? 'a/b'))
    report('serviceAccount', 'write a service account as `namespace/name`');
  if (!reason?.trim()) report('exceptions', 'an exception needs a `reason`');
}

/** Gives the check that a property names one of the definition's rules or steps. */
export function checkPartName(
  part: 'rule' | 'step',
  names: readonly string[],
  report: ReportMistake,
): (property: string, name: string | undefined) => void {
  return (property, name) => {
    if (name !== undefined && !names.includes(name))
      report(property, `there is no ${part} \`${name}\``, suggestName(name, names));
  };
}

export function isExcepted(
  subject: ExceptionSubject,
  { request, object, oldObject }: BaseContext<KubernetesObject, Operation>,
): boolean {
  const { user, group, serviceAccount, namespace, name } = subject;
  const { username, groups } = request.userInfo;
  return (
    (user === undefined || username === user) &&
    (group === undefined || groups.includes(group)) &&
    (serviceAccount === undefined || username === `system:serviceaccount:${serviceAccount.replace('/', ':')}`) &&
    (namespace === undefined || request.namespace === namespace) &&
    (name === undefined || (request.name ?? (oldObject ?? object)?.metadata.name) === name)
  );
}
