import type { GroupVersionKind, GroupVersionResource } from '../api/context.js';
import type { Operation, Reason } from '../api/manifests.js';
import { InputError } from '../../base/diagnostics/diagnostic.js';
import { suggestName } from '../../base/diagnostics/suggest.js';
import { describeType, type Document } from '../../base/input/document.js';
import { isJsonObject, ownValue, type Json, type JsonObject } from '../../base/json.js';
import { locateProblem } from './field-diagnostics.js';
import { stringFields, STRINGS, structureProblems, type FieldProblem, type Structure } from './structure.js';

/** The `request` of an AdmissionReview. Its objects are taken as they are: defaulted, and in the version of `kind`. */
export interface AdmissionRequest {
  readonly uid?: string;
  readonly kind: GroupVersionKind;
  readonly resource: GroupVersionResource;
  readonly subResource?: string;
  readonly requestKind?: GroupVersionKind;
  readonly requestResource?: GroupVersionResource;
  readonly requestSubResource?: string;
  readonly name?: string;
  readonly namespace?: string;
  readonly operation: Operation;
  readonly userInfo?: {
    readonly username?: string;
    readonly uid?: string;
    readonly groups?: readonly string[];
    readonly extra?: Readonly<Record<string, readonly string[]>>;
  };
  readonly object?: JsonObject | null;
  readonly oldObject?: JsonObject | null;
  readonly dryRun?: boolean;
  readonly options?: JsonObject | null;
}

/** The `response` of an AdmissionReview. Warnings and annotations are left out where there are none. */
export interface AdmissionResponse {
  uid: string;
  allowed: boolean;
  status?: { code: number; reason: Reason; message: string };
  warnings?: string[];
  auditAnnotations?: Record<string, string>;
}

const OPERATIONS = ['CREATE', 'UPDATE', 'DELETE', 'CONNECT'];

const KIND: Structure = { fields: stringFields('group', 'version', 'kind') };
const RESOURCE: Structure = { fields: stringFields('group', 'version', 'resource') };
const OBJECT: Structure = 'object';
const REQUEST: Structure = {
  fields: {
    ...stringFields('uid', 'subResource', 'requestSubResource', 'name', 'namespace', 'operation'),
    kind: KIND,
    requestKind: KIND,
    resource: RESOURCE,
    requestResource: RESOURCE,
    userInfo: { fields: { ...stringFields('username', 'uid'), groups: STRINGS, extra: { map: STRINGS } } },
    object: OBJECT,
    oldObject: OBJECT,
    options: OBJECT,
    dryRun: 'boolean',
  },
  open: true,
};

export function isReview(value: Json): boolean {
  const kind = ownValue(value, 'kind');
  return kind === undefined ? ownValue(value, 'request') !== undefined : kind === 'AdmissionReview';
}

/** The request of an AdmissionReview, once it is seen to be one that a server could have made. */
export function requestOf(review: Document): AdmissionRequest {
  const request = ownValue(review.value, 'request');
  if (!isReview(review.value) || !isJsonObject(request)) throw notAReview(review);

  const problems = structureProblems(request, REQUEST);
  if (problems.length === 0) addMissingFields(request, problems);
  if (problems.length === 0) return request as unknown as AdmissionRequest;

  const context = { id: 'bad-review', subject: '', span: review.span.bind(review) };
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
  const requireParts = (field: string, name: string, example: string): void => {
    const parts = request[field] as JsonObject | null | undefined;
    if (parts ? parts['version'] && parts[name] : field !== name) return;
    const help = `write it like { group: apps, version: v1, ${name}: ${example} }`;
    problems.push({ path: [field], message: `needs \`version\` and \`${name}\``, help });
  };
  requireParts('kind', 'kind', 'Deployment');
  requireParts('requestKind', 'kind', 'Deployment');
  requireParts('resource', 'resource', 'deployments');
  requireParts('requestResource', 'resource', 'deployments');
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
