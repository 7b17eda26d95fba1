import {
  describeType,
  InputError,
  isJsonObject,
  ownValue,
  suggestName,
  type Document,
  type Json,
  type JsonObject,
} from '#base';
import type { GroupVersionKind, GroupVersionResource, Operation, Reason, Request, UserInfo } from '#k8s/api';
import { locateProblem } from './field-diagnostics.js';
import { fieldStructuresOf, quickTestOf, structureProblems, type FieldProblem, type Structure } from './structure.js';
import { REQUEST_SHAPE } from './context-shapes.js';

/** The `request` of an AdmissionReview. Its objects are in the version of `kind`, and already have their defaults. */
export interface AdmissionRequest extends Partial<Omit<Request, 'userInfo' | 'options'>> {
  readonly uid?: string;
  readonly operation: Operation;
  readonly kind: GroupVersionKind;
  readonly resource: GroupVersionResource;
  readonly userInfo?: Partial<UserInfo>;
  readonly object?: JsonObject | null;
  readonly oldObject?: JsonObject | null;
  readonly options?: JsonObject | null;
}

/** The `response` of an AdmissionReview. Warnings and annotations are left out where there are none. */
export interface AdmissionResponse {
  uid: string;
  allowed: boolean;
  status?: { code: number; reason: Reason | 'InternalError'; message: string };
  /** Set if mutating policies changed the object of a request that is allowed. */
  patchType?: 'JSONPatch';
  /** In base64, as a webhook gives it. */
  patch?: string;
  warnings?: string[];
  auditAnnotations?: Record<string, string>;
}

const OPERATIONS = ['CREATE', 'UPDATE', 'DELETE', 'CONNECT'];

/** A review has the fields that policies see as `request`, and the objects. A later release may add others. */
const REQUEST: Structure = {
  fields: { uid: 'string', ...fieldStructuresOf(REQUEST_SHAPE), object: 'object', oldObject: 'object' },
  open: true,
};

const isPlainlyRight = quickTestOf(REQUEST);

export function isReview(value: Json): boolean {
  const kind = ownValue(value, 'kind');
  return kind === undefined ? ownValue(value, 'request') !== undefined : kind === 'AdmissionReview';
}

/** The request of an AdmissionReview, checked to be one that a server could have made. */
export function requestOf(review: Document): AdmissionRequest {
  const request = ownValue(review.value, 'request');
  if (!isReview(review.value) || !isJsonObject(request)) throw notAReview(review);

  const problems = isPlainlyRight(request) ? [] : structureProblems(request, REQUEST);
  if (problems.length === 0) addMissingFields(request, problems);
  if (problems.length === 0) return request as unknown as AdmissionRequest;

  const context = { id: 'bad-review', subject: '', span: review.span.bind(review) } as const;
  const fromRoot = problems.slice(0, 10).map((problem) => ({ ...problem, path: ['request', ...problem.path] }));
  throw new InputError(fromRoot.map((problem) => locateProblem(problem, context)));
}

function addMissingFields(request: JsonObject, problems: FieldProblem[]): void {
  const { operation } = request;
  if (typeof operation !== 'string' || !OPERATIONS.includes(operation)) {
    const message = operation ? `${JSON.stringify(operation)} is not an operation` : 'is required';
    const help = suggestName(typeof operation === 'string' ? operation : '', OPERATIONS);
    problems.push({ path: ['operation'], message, help });
  }
  const { kind, requestKind, resource, requestResource } = request as Partial<AdmissionRequest>;
  if (!kind?.version || !kind.kind) problems.push(lacksParts('kind', 'kind'));
  if (requestKind && !(requestKind.version && requestKind.kind)) problems.push(lacksParts('requestKind', 'kind'));
  if (!resource?.version || !resource.resource) problems.push(lacksParts('resource', 'resource'));
  if (requestResource && !(requestResource.version && requestResource.resource))
    problems.push(lacksParts('requestResource', 'resource'));
}

function lacksParts(field: string, name: 'kind' | 'resource'): FieldProblem {
  const help = `write it like { group: apps, version: v1, ${name}: ${name === 'kind' ? 'Deployment' : 'deployments'} }`;
  return { path: [field], message: `needs \`version\` and \`${name}\``, help };
}

function notAReview(document: Document): InputError {
  const { value } = document;
  const kind = ownValue(value, 'kind');
  const found = typeof kind === 'string' ? `of kind ${kind}` : describeType(value);
  const id = 'bad-review';
  if (isReview(value)) {
    return new InputError({
      id,
      message: 'an AdmissionReview needs a `request` that is an object',
      span: document.span(['request']),
    });
  }
  const help = typeof kind === 'string' ? 'Namespaces, params, RBAC and CRDs go to `--cluster`' : undefined;
  return new InputError({
    id,
    message: `an AdmissionReview is needed, but this is ${found}`,
    span: document.span(['kind']),
    help,
  });
}
