import { InputError, ownValue, type Document, type Json } from '#base';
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
  readonly stage?: string;
  readonly verb?: string;
  readonly requestURI?: string;
  readonly user?: AdmissionRequest['userInfo'];
  readonly impersonatedUser?: AdmissionRequest['userInfo'];
  readonly objectRef?: Partial<
    Record<'apiGroup' | 'apiVersion' | 'resource' | 'subresource' | 'namespace' | 'name', string>
  >;
  readonly responseStatus?: { readonly code?: number };
  readonly requestObject?: Json;
  readonly responseObject?: Json;
}

const USER: Structure = {
  fields: { ...stringFields('username', 'uid'), groups: STRINGS, extra: { map: STRINGS } },
  open: true,
};
const EVENT: Structure = {
  fields: {
    ...stringFields('stage', 'verb', 'requestURI'),
    user: USER,
    impersonatedUser: USER,
    objectRef: {
      fields: stringFields('apiGroup', 'apiVersion', 'resource', 'subresource', 'namespace', 'name'),
      open: true,
    },
  },
  open: true,
};

export function eventOf(document: Document): AuditEvent {
  const { value } = document;
  if (ownValue(value, 'verb') === undefined || (ownValue(value, 'kind') ?? 'Event') !== 'Event') {
    const help = 'an audit log has one `audit.k8s.io/v1` Event a line';
    throw new InputError({ id: 'bad-audit-log', message: 'this is no audit event', span: document.span(), help });
  }
  const [problem] = structureProblems(value, EVENT);
  if (problem)
    throw new InputError(
      locateProblem(problem, { id: 'bad-audit-log', subject: 'audit event', span: document.span.bind(document) }),
    );
  return value as AuditEvent;
}
