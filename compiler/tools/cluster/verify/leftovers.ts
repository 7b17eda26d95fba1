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
  /** The API group versions that are down, and so were not searched. */
  readonly unavailable: readonly string[];
}

const HOLDERS = ['Namespace', 'CustomResourceDefinition'];

/** `isImpatient` gives up soon on a silent API group, for a search that is only a courtesy. */
export async function findLeftovers(connection: Connection, { isImpatient = false } = {}): Promise<LeftoverSearch> {
  const { resources, unavailable } = await discover(connection);
  const silentGroups = new Set<string>();
  const [found, failures]: [Leftover[], string[]] = [[], []];
  for (const resource of resources.filter(
    ({ preferred, verbs }) => preferred && verbs.includes('list') && verbs.includes('delete'),
  )) {
    if (silentGroups.has(resource.group)) continue;
    const patience = { isImpatient: isImpatient && resource.group !== '' };
    try {
      for await (const object of listObjects(connection, resourcePath(resource), { labelSelector: MARK }, patience)) {
        if (isApiObject(object))
          found.push({
            name: describeObject(object.kind, object.metadata),
            path: resourcePath(resource, object.metadata),
            object,
          });
      }
    } catch (error) {
      // If the core group is silent, the server itself is down.
      if (!(error instanceof ClusterError) || (error.status === undefined && resource.group === '')) throw error;
      if (error.status === undefined) silentGroups.add(resource.group);
      failures.push(error.status ? error.message : `${resource.group} could not be searched: ${error.message}`);
    }
  }
  // Policies go first, so that none outlives the kind of its params, and what holds other objects goes last.
  const rank = ({ object: { kind } }: Leftover): number =>
    kind.includes('AdmissionPolicy') ? 0 : HOLDERS.includes(kind) ? 2 : 1;
  return { found: found.sort((a, b) => rank(a) - rank(b)), failures, unavailable };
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
