import { documentOf, isJsonObject, ownValue, type Document } from '#base';
import { requestOf, type AdmissionRequest } from '#k8s/admission';
import type { ExpandRequest } from '#targets';
import { expandForEachPolicy, type PolicySet } from '#analysis/project';
import {
  Bases,
  checkFormat,
  expandRequest,
  EXPECTATION,
  fixtureParts,
  Kinds,
  ownClusterOf,
  SHORT_FIXTURE,
  type FormatSchema,
} from '#analysis/fixtures';

/** A short fixture that expects nothing: that is for the test's own assertions. */
const SHORT_REQUEST: FormatSchema = {
  ...SHORT_FIXTURE,
  required: [],
  properties: Object.fromEntries(
    Object.entries(SHORT_FIXTURE.properties!).filter(
      ([key]) => !(key in EXPECTATION) && key !== 'becomes' && key !== 'then',
    ),
  ),
};

/** The request that a value stands for, and the objects that it adds to the cluster. */
export function expand(
  given: object,
  set: PolicySet,
  cluster: readonly Document[],
): { request: AdmissionRequest; cluster: Document[]; expandAgain?: ExpandRequest } {
  const asDocument = (value: unknown): Document => documentOf(value, { file: '<request>' });
  const document = asDocument(given);
  const kind = ownValue(document.value, 'kind');
  if (kind === 'AdmissionReview') return { request: requestOf(document), cluster: [] };
  if (isJsonObject(kind)) return { request: requestOf(asDocument({ request: given })), cluster: [] };

  const short = kind === undefined ? document : asDocument({ object: given });
  checkFormat(short, SHORT_REQUEST);
  const part = fixtureParts(short, undefined);
  const objects = [...cluster, ...ownClusterOf(part, '')];
  const { request, expandAgain } = expandForEachPolicy(set, (declared) =>
    expandRequest(short, part, { bases: new Bases(), kinds: new Kinds(declared, objects), kubernetes: set.kubernetes }),
  );
  return { request, expandAgain, cluster: ownClusterOf(part, request.userInfo?.username ?? '') };
}
