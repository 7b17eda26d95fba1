import type { Json, Span } from '#base';
import type { ResourceSpec } from '#k8s/api';
import type { AdmissionRequest } from '#k8s/admission';
import type { ExpandRequest } from '#targets';
import { requestFor } from '#analysis/fixtures';
import type { ApiObject } from '../objects.js';
import type { PluginSource } from './plugins.js';

/** An object or a past request, as a request to put to the policies. */
export interface Sighting {
  readonly request: AdmissionRequest;
  /** Where it was read, if from a file. */
  readonly span?: () => Span;
  /** The object as an audit log has it, where the request holds it with defaults and without unknown fields. */
  readonly sent?: Json;
  /** What an audit log did not hold. Something with the same name stands in for it. */
  readonly lacks?: 'object' | 'oldObject';
  /** The log does not name the user's groups, as GKE's does not. */
  readonly lacksGroups?: boolean;
  /** The kinds that the server would have set a field from, of which no fitting object was given. */
  readonly unknown?: readonly PluginSource[];
  /** Set where only policies declare the kind's schema: each of them sees the object with its own defaults. */
  readonly expand?: ExpandRequest;
}

/** The request that would create `object` as it is. */
export function creationOf(object: ApiObject, resource: ResourceSpec): AdmissionRequest {
  return requestFor(resource, { operation: 'CREATE', object, oldObject: null });
}

/** The update that writes the same object back. */
export function rewriting(creation: AdmissionRequest): AdmissionRequest {
  const options = { ...creation.options, kind: 'UpdateOptions' };
  return { ...creation, operation: 'UPDATE', oldObject: creation.object, options };
}
