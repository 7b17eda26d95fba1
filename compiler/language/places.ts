/** Where in the author's files a policy and its parts stand. */
import type { Policy } from '../authoring/policy.js';
import type { Span } from '../base/diagnostics/diagnostic.js';
import type { Captures } from './load/captures.js';
import type { AnyFunction } from './load/inspect.js';
import { placeOfCall, placeOfFunction, type Place } from './load/scripts.js';

function placeOfPolicy({ definedAt }: Policy): Place | undefined {
  return definedAt[0] && placeOfCall(definedAt[0]);
}

export function spanOfPolicy(policy: Policy): Span {
  const place = placeOfPolicy(policy);
  if (!place) return { file: `policy ${policy.name}` };
  const { file, line } = place.script.spanOf(place.offset);
  return { file, line };
}

/** The first property of that name in the `policy()` call, or else the call. */
export function spanOfProperty(policy: Policy, name: string): Span {
  const place = placeOfPolicy(policy);
  const literal = name.replace(/[^\w]/g, '\\$&');
  const property =
    place &&
    new RegExp(String.raw`(?<=[{,]\s*|^\s*)(['"]?)${literal}\1(?=\s*[:(,}])`, 'm').exec(
      place.script.code.slice(place.offset),
    );
  if (!property) return spanOfPolicy(policy);
  const start = place.offset + property.index;
  return place.script.spanOf(start, start + property[0].length);
}

/** A function that lies in a package is shown where the policy uses it, under `name`. */
export function spanOfFunction(policy: Policy, name: string, fn: AnyFunction, captures: Captures): Span {
  const fallback = spanOfProperty(policy, name);
  const { text, inspection } = captures.current(fn);
  const place = placeOfFunction(text, inspection.location);
  return place ? place.script.spanOf(place.offset, place.offset + text.length) : fallback;
}
