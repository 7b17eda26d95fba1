/** The form of `match` and `exclude`, and of the kinds that they name. */
import type { Json, JsonObject } from '#base';
import { objectAt, objectsAt, textsAt } from './fields.js';

/** Each part can hold wildcards. */
export interface KindSelector {
  readonly group: string;
  readonly version: string;
  readonly kind: string;
  readonly subresource: string;
}

const VERSION = /^v\d((alpha|beta)\d)?$|^\*$/;

/** Kyverno reads `any` if there is one, else `all`, else the block itself as one filter. */
export function filtersOf(block: Json | undefined): { readonly needsAll: boolean; readonly filters: JsonObject[] } {
  const [any, all] = [objectsAt(block, 'any'), objectsAt(block, 'all')];
  if (any.length > 0) return { needsAll: false, filters: any };
  return { needsAll: all.length > 0, filters: all.length > 0 ? all : block ? [block as JsonObject] : [] };
}

export const kindsIn = (filter: JsonObject): string[] => textsAt(objectAt(filter, 'resources'), 'kinds');

/** `Pod`, `v1/Pod`, `apps/v1/Deployment`, `Pod/exec` or `Pod.exec`. */
export function parseKind(text: string): KindSelector {
  const pieces = text.split('/');
  const parts = [...pieces.slice(0, -1), ...pieces.at(-1)!.split('.')];
  const isSubresourceOfAll = parts.length === 2 && parts[0] === '*' && parts[1] === parts[1]!.toLowerCase();
  const startsWithVersion = [2, 3].includes(parts.length) && VERSION.test(parts[0]!) && !isSubresourceOfAll;
  const unsaid = startsWithVersion ? ['*'] : parts.length <= 2 ? ['*', '*'] : [];
  const [group = '', version = '', kind = '', subresource = ''] = parts.length > 4 ? [] : [...unsaid, ...parts];
  return { group, version, kind, subresource };
}
