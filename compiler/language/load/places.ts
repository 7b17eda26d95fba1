/** Where in the author's files a definition and its parts stand. */
import type { Span } from '#base';
import type { CallSite } from '#k8s/api';
import type { Captures } from './captures.js';
import type { AnyFunction } from './inspect.js';
import { definingCallOf } from './defining-call.js';
import { placeOfFunction, type Place } from './scripts.js';

/** The result of a call such as `policy({ … })`, which records where it was made. */
export interface Definition {
  readonly name: string;
  readonly definedAt: readonly CallSite[];
}

function placeOfDefinition({ definedAt }: Definition): Place | undefined {
  return definingCallOf(definedAt);
}

export function spanOfDefinition(definition: Definition): Span {
  const place = placeOfDefinition(definition);
  if (!place) return { file: `policy ${definition.name}` };
  const { file, line } = place.script.spanOf(place.offset);
  return { file, line };
}

/** The first property of that name in the call, or else the call. Each name of a path is looked for after the one before. */
export function spanOfProperty(definition: Definition, path: string | readonly string[]): Span {
  const place = placeOfDefinition(definition);
  if (!place) return spanOfDefinition(definition);
  let [start, end] = [place.offset, place.offset];
  for (const name of [path].flat()) {
    const literal = name.replace(/[^\w]/g, '\\$&');
    const property = new RegExp(String.raw`(?<=[{,]\s*|^\s*)(['"]?)${literal}\1(?=\s*[:(,}])`, 'm').exec(
      place.script.code.slice(end),
    );
    if (!property) break;
    start = end + property.index;
    end = start + property[0].length;
  }
  return end > start ? place.script.spanOf(start, end) : spanOfDefinition(definition);
}

/** A function that lies in a package is shown where the definition uses it, under `name`, or else at `fallback`. */
export function spanOfFunction(
  definition: Definition,
  name: string,
  fn: AnyFunction,
  captures: Captures,
  fallback = spanOfProperty(definition, name),
): Span {
  const { text, inspection } = captures.current(fn);
  const place = placeOfFunction(text, inspection.location);
  return place ? place.script.spanOf(place.offset, place.offset + text.length) : fallback;
}
