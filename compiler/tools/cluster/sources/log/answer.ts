/** What the server answered to a logged request. */
import { hideSecrets, REDACTED, secretTextsOf } from '#k8s/admission';
import type { Sighting } from '../sighting.js';
import type { AuditEvent } from './event.js';

export interface LoggedAnswer {
  readonly auditID?: string;
  readonly time?: string;
  readonly code: number;
  /** `denied` by admission; `failed` for any other reason, such as RBAC or a conflict. */
  readonly verdict: 'admitted' | 'denied' | 'failed';
  readonly message?: string;
  /** The admission policy that denied, if one did. */
  readonly policy?: string;
}

const BY_POLICY =
  /(?:AdmissionPolicy|forbidden: policy) ['"]([^'"]+)['"](?: with binding ['"][^'"]*['"])? denied request/;
const BY_OTHER_ADMISSION = /admission webhook "[^"]*" denied the request|violates PodSecurity/;

export function verdictOf({ responseStatus }: AuditEvent): LoggedAnswer['verdict'] {
  if ((responseStatus?.code ?? 200) < 400) return 'admitted';
  const message = responseStatus?.message ?? '';
  return BY_POLICY.test(message) || BY_OTHER_ADMISSION.test(message) ? 'denied' : 'failed';
}

export function answerOf(event: AuditEvent, { request, lacks }: Sighting): LoggedAnswer {
  const { auditID, stageTimestamp, responseStatus } = event;
  const [verdict, whole] = [verdictOf(event), responseStatus?.message ?? ''];
  // A message may quote a Secret. Where its values are not known they cannot be sought, so all that a policy wrote goes.
  const message =
    lacks && request.resource.resource === 'secrets'
      ? whole.replace(/(denied (?:the )?request: |is invalid: )[^]*/, `$1${REDACTED}`)
      : hideSecrets(whole, secretTextsOf([request.object, request.oldObject]));
  return {
    auditID: auditID ?? undefined,
    time: stageTimestamp ?? undefined,
    code: responseStatus?.code ?? 200,
    verdict,
    ...(verdict !== 'admitted' && { message, policy: BY_POLICY.exec(whole)?.[1] }),
  };
}
