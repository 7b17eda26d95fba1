/** Finds and removes what runs of verify have left in a cluster. All of it has the label `vapc-verify`. */
import { ClusterError, discover, listObjects, resourcePath, type Connection } from '../connection/index.js';
import { describeObject, isApiObject, type ApiObject } from '../objects.js';
import { MARK } from './instruments.js';

export interface Leftover {
  /** `RoleBinding shop/reader` */
  readonly name: string;
  readonly path: string;
  readonly object: ApiObject;
}

export interface LeftoverSearch {
  /** In the order in which to remove them. */
  readonly found: readonly Leftover[];
  /** Why some resources could not be searched. */
  readonly failures: readonly string[];
}

const HOLDERS = ['Namespace', 'CustomResourceDefinition'];

export async function findLeftovers(connection: Connection): Promise<LeftoverSearch> {
  const { resources } = await discover(connection);
  const [found, failures]: [Leftover[], string[]] = [[], []];
  for (const resource of resources.filter(
    ({ preferred, verbs }) => preferred && verbs.includes('list') && verbs.includes('delete'),
  )) {
    try {
      for await (const object of listObjects(connection, resourcePath(resource), { labelSelector: MARK })) {
        if (isApiObject(object))
          found.push({
            name: describeObject(object.kind, object.metadata),
            path: resourcePath(resource, object.metadata),
            object,
          });
      }
    } catch (error) {
      if (!(error instanceof ClusterError) || error.status === undefined) throw error;
      failures.push(error.message);
    }
  }
  // Policies go first, so that none outlives the kind of its params, and what holds other objects goes last.
  const rank = ({ object: { kind } }: Leftover): number =>
    kind.includes('AdmissionPolicy') ? 0 : HOLDERS.includes(kind) ? 2 : 1;
  return { found: found.sort((a, b) => rank(a) - rank(b)), failures };
}

/** A fixture's finalizers have no controller, so they are taken off. The cluster empties a Namespace or a CRD itself. */
export async function removeLeftover(connection: Connection, { path, object }: Leftover): Promise<void> {
  const send = async (request: Parameters<Connection['request']>[0]): Promise<void> => {
    const response = await connection.request(request);
    if (response.status !== 404 && response.status !== 409) connection.objectOf(request, response);
  };
  if (object.metadata['finalizers'] && object.kind !== 'CustomResourceDefinition')
    await send({
      method: 'PATCH',
      path,
      contentType: 'application/merge-patch+json',
      body: { metadata: { finalizers: null } },
    });
  await send({ method: 'DELETE', path, body: { gracePeriodSeconds: 0, propagationPolicy: 'Background' } });
}
