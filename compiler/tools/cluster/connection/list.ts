import { isJsonObject, ownValue, type JsonObject } from '#base';
import type { ClusterRequest, Connection } from './connection.js';
import { ClusterError } from './error.js';
import { listOf, textOf } from './fields.js';

const PAGE_SIZE = '500';
const EXPIRIES = 5;

/** Each object of a collection, once, holding one page at a time. */
export async function* listObjects(
  connection: Connection,
  path: string,
  query: Readonly<Record<string, string>> = {},
  { isImpatient }: Pick<ClusterRequest, 'isImpatient'> = {},
): AsyncGenerator<JsonObject> {
  const seen = new Set<string>();
  let token: string | undefined;
  for (let expiries = 0; ;) {
    const request = { path, query: { limit: PAGE_SIZE, ...query, continue: token }, isImpatient };
    const response = await connection.request(request);
    const next = textOf(ownValue(response.body, 'metadata'), 'continue') || undefined;

    // When the list's snapshot is gone, the server may offer to go on from a newer one. If not, the list starts again.
    if (response.status === 410 && token !== undefined && ++expiries <= EXPIRIES) {
      token = next;
      continue;
    }
    const page = connection.objectOf(request, response);
    if (!Object.hasOwn(page, 'items') || (next !== undefined && next === token)) {
      throw new ClusterError(`${connection.server} answered GET ${path} with something that is no page of a list`);
    }
    // The items of a built-in kind's list do not say what they are.
    const type = {
      apiVersion: textOf(page, 'apiVersion') ?? '',
      kind: textOf(page, 'kind')?.replace(/List$/, '') ?? '',
    };
    for (const item of listOf(page, 'items').filter(isJsonObject)) {
      const key = `${textOf(item['metadata'], 'namespace')}/${textOf(item['metadata'], 'name')}`;
      if (seen.has(key)) continue;
      seen.add(key);
      yield { ...type, ...item };
    }
    if (next === undefined) return;
    token = next;
  }
}
