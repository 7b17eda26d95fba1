import test from 'ava';
import { documentOf } from '#base';
import { requestOf } from '#k8s/admission';
import { cart, requestFor, reviewOf } from './support.js';

const withRequest = (fields) => reviewOf(requestFor(cart(), fields));

const REFUSED = {
  'an AdmissionReview is needed, but this is of kind Cart': cart(),
  'an AdmissionReview is needed, but this is a number': 1,
  'an AdmissionReview needs a `request` that is an object': reviewOf(undefined),
  'request.operation: is required': withRequest({ operation: undefined }),
  'request.resource: needs `version` and `resource`': withRequest({ resource: { resource: 'carts' } }),
  'request.kind: must be an object, but is a string': withRequest({ kind: 'Cart' }),
  'request.object: must be an object, but is a list': withRequest({ object: [] }),
  'request.userInfo.groups: must be a list, but is a string': withRequest({ userInfo: { groups: 'dev' } }),
  'request.userInfo.userName: unknown field': withRequest({ userInfo: { userName: 'ann' } }),
  'request.subresource: unknown field': withRequest({ subresource: 'status' }),
};
for (const [message, review] of Object.entries(REFUSED)) {
  test(message, (t) => {
    t.throws(() => requestOf(documentOf(review, { file: 'r' })), { name: 'InputError', message: `r ${message}` });
  });
}

test('a review needs no more than an operation, a kind and a resource', (t) => {
  const request = {
    operation: 'DELETE',
    kind: { version: 'v1', kind: 'Node' },
    resource: { version: 'v1', resource: 'nodes' },
  };
  t.deepEqual(requestOf(documentOf({ request: { ...request, later: 1 } }, { file: 'r' })), { ...request, later: 1 });
});
