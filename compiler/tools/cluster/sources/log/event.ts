import { InputError, ownValue, WholeDouble, type Json, type Span } from '#base';
import {
  locateProblem,
  stringFields,
  STRINGS,
  structureProblems,
  type AdmissionRequest,
  type Structure,
} from '#k8s/admission';

/** What is read of an `audit.k8s.io/v1` Event. */
export interface AuditEvent {
  readonly auditID?: string | null;
  readonly stage?: string | null;
  readonly stageTimestamp?: string | null;
  readonly verb?: string;
  readonly requestURI?: string | null;
  readonly user?: AdmissionRequest['userInfo'];
  readonly impersonatedUser?: AdmissionRequest['userInfo'];
  readonly objectRef?: Partial<
    Record<'apiGroup' | 'apiVersion' | 'resource' | 'subresource' | 'namespace' | 'name', string>
  >;
  readonly responseStatus?: {
    readonly code?: number;
    readonly message?: string | null;
    readonly details?: { readonly name?: string };
  } | null;
  readonly annotations?: Json;
  readonly requestObject?: Json;
  readonly responseObject?: Json;
}

const USER: Structure = {
  fields: { ...stringFields('username', 'uid'), groups: STRINGS, extra: { map: STRINGS } },
  open: true,
};
const EVENT: Structure = {
  fields: {
    ...stringFields('auditID', 'stage', 'stageTimestamp', 'verb', 'requestURI'),
    responseStatus: {
      fields: { ...stringFields('message'), details: { fields: stringFields('name'), open: true } },
      open: true,
    },
    user: USER,
    impersonatedUser: USER,
    objectRef: {
      fields: stringFields('apiGroup', 'apiVersion', 'resource', 'subresource', 'namespace', 'name'),
      open: true,
    },
  },
  open: true,
};

export function eventOf(value: Json, span: () => Span): AuditEvent {
  if (ownValue(value, 'verb') === undefined || (ownValue(value, 'kind') ?? 'Event') !== 'Event') {
    const help = 'an audit log has one `audit.k8s.io/v1` Event a line, or is an export from EKS, AKS or GKE';
    throw new InputError({ id: 'bad-audit-log', message: 'this is no audit event', span: span(), help });
  }
  const [problem] = structureProblems(value, EVENT);
  if (problem) throw new InputError(locateProblem(problem, { id: 'bad-audit-log', subject: 'audit event', span }));
  return withPlainCode(value as AuditEvent);
}

/** A tool that keeps all numbers as doubles writes `201.0`, which would otherwise count as a request that failed. */
function withPlainCode(event: AuditEvent): AuditEvent {
  const code: unknown = event.responseStatus?.code;
  return code instanceof WholeDouble
    ? { ...event, responseStatus: { ...event.responseStatus, code: code.value } }
    : event;
}
