/**
 * A fixture's Service gets a made-up cluster IP, which fits the throwaway server. Someone's own cluster has another
 * range, perhaps of IPv6, or has given that address away. So there the Service gets a free address of that cluster.
 */
import { valueAt, type Json, type JsonObject } from '#base';
import { IP } from '#k8s/values';
import { STAND_IN_CLUSTER_IP } from '#k8s/schema';
import type { AdmissionRequest } from '#k8s/admission';
import { listOf } from '../connection/fields.js';
import { ClusterError, listObjects, type Connection } from '../connection/index.js';
import { mapAt } from '../objects.js';
import { Unsendable } from './unsendable.js';

export class ServiceAddresses {
  #free?: Promise<IP>;

  constructor(private readonly connection: Connection) {}

  /** The request with an address that the cluster takes. One that the fixture itself states is left as it is. */
  async fit(request: AdmissionRequest): Promise<AdmissionRequest> {
    if (!hasStandIn(request.object) && !hasStandIn(request.oldObject)) return request;
    const address = await (this.#free ??= freeAddressOf(this.connection));
    const [object, oldObject] = [request.object, request.oldObject].map((each) =>
      each && hasStandIn(each) ? withAddress(each, address) : each,
    );
    return { ...request, object, oldObject };
  }
}

/** A headless Service has no address, but it has a made-up family. */
function hasStandIn(object: JsonObject | null | undefined): boolean {
  if (object?.['apiVersion'] !== 'v1' || object['kind'] !== 'Service') return false;
  const { clusterIP } = mapAt(object, 'spec');
  return clusterIP === STAND_IN_CLUSTER_IP || clusterIP === 'None';
}

function withAddress(service: JsonObject, address: IP): JsonObject {
  const spec = mapAt(service, 'spec');
  const replaced = (ip: Json): Json => (ip === STAND_IN_CLUSTER_IP ? address.toString() : ip);
  const families = listOf(spec, 'ipFamilies');
  const changes = {
    clusterIP: replaced(spec['clusterIP'] ?? null),
    clusterIPs: listOf(spec, 'clusterIPs').map(replaced),
    ipFamilies: families.length === 1 && families[0] === 'IPv4' ? [`IPv${address.family()}`] : families,
  };
  return { ...service, spec: { ...spec, ...changes } };
}

/**
 * The Service `kubernetes` has the first address of the range. The ones just after it are the last that the server
 * gives out by itself, so nobody is likely to get this one during the run.
 */
async function freeAddressOf(connection: Connection): Promise<IP> {
  const taken = new Set<Json>();
  let first: Json | undefined;
  try {
    for await (const service of listObjects(connection, '/api/v1/services')) {
      for (const ip of listOf(service['spec'], 'clusterIPs')) taken.add(ip);
      const { namespace, name } = mapAt(service, 'metadata');
      if (namespace === 'default' && name === 'kubernetes') first = valueAt(service, ['spec', 'clusterIP']);
    }
  } catch (error) {
    if (!(error instanceof ClusterError) || error.status !== 403) throw error;
    throw new Unsendable(`no free Service IP can be found: ${error.message}`);
  }
  if (typeof first !== 'string')
    throw new Unsendable('no free Service IP can be found: the cluster has no Service default/kubernetes');
  let address = IP.parse(first);
  while (taken.has(address.toString())) address = addressAfter(address);
  return address;
}

function addressAfter({ bytes }: IP): IP {
  const last = bytes.findLastIndex((byte) => byte < 255);
  return new IP(bytes.map((byte, at) => (at < last ? byte : at === last ? byte + 1 : 0)));
}
