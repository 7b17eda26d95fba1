/** An exception frees one subject from one rule or step. */
import type { BaseContext, KubernetesObject, Operation } from '#k8s/api';
import type { ExceptionSubject } from '#authoring';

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
