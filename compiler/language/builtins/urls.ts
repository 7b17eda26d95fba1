/**
 * `new URL(text)`. JavaScript rewrites a URL as it reads it: `https://0x7f.1\a` has the host `127.0.0.1`. CEL cannot do
 * that, so a part can be read only after a test has shown that the text is one which JavaScript leaves as it is.
 */
import { template } from '../ir/template.js';
import { STRING } from '../ir/type.js';
import type { Lowering } from '../lower/lowering.js';
import { refusals } from '../lower/refusal.js';
import { requireTerm } from '../lower/terms.js';
import { textOf } from '../lower/text.js';
import { isKnown, known, term, UNDEFINED, type JsValue, type UnavailableValue } from '../lower/value.js';
import { isKnownToMatch } from './regexes.js';

/** In lower case, with no `--` as in Punycode, and with a last label that cannot be taken for a number. */
const SITE = String.raw`(?:https?|wss?|ftp)://(?:[a-z0-9]+(?:-[a-z0-9]+)*\.)*[a-z][a-z0-9]*(?:-[a-z0-9]+)*`;
const PORT = String.raw`(?::\d{1,4})?`;
const ANY_REST = '(?:[/?#][^]*)?';
const PLAIN_PATH = String.raw`(?:/+[\w~-][\w.~-]*)*/*(?:[?#][^]*)?`;

export function parsedUrl(cx: Lowering, given: JsValue): JsValue {
  const text = requireTerm(cx, textOf(cx, given)).expr;
  if (!isKnownToMatch(cx, text, SITE + PORT + ANY_REST)) cx.refuse(refusals.url());
  const hostname = term(template`${text}.split('/')[2].find('^[a-z0-9.-]+')`, STRING);
  const fields = new Map<string, JsValue>([
    ['protocol', term(template`${text}.split('/')[0]`, STRING)],
    ['hostname', hostname],
  ]);
  if (isKnownToMatch(cx, text, SITE + ANY_REST))
    fields.set('host', hostname).set('origin', term(template`${text}.find('^[a-z]+://[a-z0-9.-]+')`, STRING));
  if (isKnownToMatch(cx, text, SITE + PORT + PLAIN_PATH)) {
    const path = template`'/' + ${text}.substring(size(${text}.find('^[a-z]+://[^/?#]*/?'))).find('^[^?#]*')`;
    fields.set('pathname', term(path, STRING));
  }
  const others: UnavailableValue = { kind: 'unavailable', refusal: refusals.url() };
  return { kind: 'record', layers: [{ spread: others, without: [] }, { fields }] };
}

export function canParseUrl(cx: Lowering, given: JsValue = UNDEFINED, ...others: JsValue[]): JsValue {
  const text = textOf(cx, given);
  return isKnown(text) && others.length === 0 ? known(URL.canParse(text.value as string)) : cx.refuse(refusals.url());
}
