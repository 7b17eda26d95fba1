/** Which of the calls that led to `policy()` is the one in which the policy is written. */
import type { CallSite } from '#k8s/api';
import { placeOfCall, type Place } from './scripts.js';

const TOKEN = /\/\/.*|\/\*[^]*?\*\/|(['"`])(?:\\[^]|(?!\1)[^\\])*\1|\.\.\.|[\w$]+|\S/g;

const found = new WeakMap<readonly CallSite[], Place | undefined>();

/**
 * It is the innermost call, unless that only passes on a definition, as in `(spec) => policy({ ...spec, labels })`.
 * Then it is the nearest caller that has a definition of its own.
 */
export function definingCallOf(calls: readonly CallSite[]): Place | undefined {
  if (!found.has(calls)) found.set(calls, search(calls));
  return found.get(calls);
}

function search(calls: readonly CallSite[]): Place | undefined {
  const innermost = calls[0] && placeOfCall(calls[0]);
  for (const call of calls) {
    const place = placeOfCall(call);
    // The call that runs a module lies after the module's own text, and the rest of the stack is vapc's.
    if (!place || place.offset >= place.script.code.length) break;
    const keys = keysOfArguments(place);
    const [hasName, hasRules] = [keys.has('name'), keys.has('rules') || keys.has('steps')];
    // A wrapper may change the name or add a rule, so neither alone shows that the innermost call is the policy's own.
    const isOwn =
      call === calls[0] ? hasName && (hasRules || keys.has('resources')) : hasRules || (hasName && keys.has('...'));
    if (isOwn) return place;
  }
  return innermost;
}

/** The keys of the object literals among a call's arguments, with `...` for a spread. */
function keysOfArguments({ script, offset }: Place): Set<string> {
  const keys = new Set<string>();
  const tokens = new RegExp(TOKEN);
  tokens.lastIndex = offset;
  let [open, previous] = ['', ''];
  for (let match; (match = tokens.exec(script.code));) {
    const [token] = match;
    if (/^\/[/*]/.test(token)) continue;
    if (open === '({' && (previous === '{' || previous === ',')) keys.add(token.replace(/['"]/g, ''));
    if ('([{'.includes(token)) open += token;
    if (')]}'.includes(token) && open !== '') {
      open = open.slice(0, -1);
      if (open === '') break;
    }
    previous = token;
  }
  return keys;
}
