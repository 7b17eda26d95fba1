import { cut, goQuote } from './go-text.js';
import { isInt64 } from './integers.js';
import { ValueError } from './value-error.js';

/** Names of up to three letters in the IANA database. `Intl` knows more, such as `PST`, which the server does not. */
const SHORT_NAMES = 'CET EET EST GB GMT HST MET MST NZ PRC ROC ROK UCT UTC WET'.split(' ');

const formatters = new Map<string, Intl.DateTimeFormat>();

/** The offset, at an instant, of a zone that is an IANA name or `±hh:mm`. `Local` is UTC, as in the server's image. */
export function secondsEastOfUtc(zone: string, unixSeconds: number): number {
  if (zone === 'UTC' || zone === '' || zone === 'Local') return 0;
  const [hours, minutes] = cut(zone, ':');
  if (minutes !== undefined) {
    const total = parseInteger(hours) * 60n + parseInteger(minutes) * (zone.startsWith('-') ? -1n : 1n);
    return Number(BigInt.asIntN(64, total * 60_000_000_000n) / 1_000_000_000n);
  }
  const shown = formatterFor(zone).format(unixSeconds * 1000);
  const [, sign, hh = 0, mm = 0, ss = 0] = /GMT(\D)(\d+):(\d+)(?::(\d+))?/.exec(shown) ?? [];
  return (Number(hh) * 3600 + Number(mm) * 60 + Number(ss)) * (sign === '+' ? 1 : -1);
}

function parseInteger(text: string): bigint {
  const isNumber = /^[+-]?\d+$/.test(text);
  if (isNumber && isInt64(BigInt(text))) return BigInt(text);
  throw new ValueError(`strconv.Atoi: parsing ${goQuote(text)}: ${isNumber ? 'value out of range' : 'invalid syntax'}`);
}

function formatterFor(zone: string): Intl.DateTimeFormat {
  if (zone.includes('..') || /^[/\\]/.test(zone)) throw new ValueError('time: invalid location name');
  const formatter = formatters.get(zone) ?? createFormatter(zone);
  if (formatter === undefined) throw new ValueError(`unknown time zone ${zone}`);
  formatters.set(zone, formatter);
  return formatter;
}

function createFormatter(timeZone: string): Intl.DateTimeFormat | undefined {
  try {
    const formatter = new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' });
    return isSpelledRight(timeZone, formatter.resolvedOptions().timeZone) ? formatter : undefined;
  } catch {
    return undefined;
  }
}

/** The server opens a file of that name, so case matters. `Intl` ignores it, and cannot tell how an alias is spelled. */
function isSpelledRight(zone: string, canonical: string): boolean {
  if (zone.length <= 3) return SHORT_NAMES.includes(zone);
  if (zone.toLowerCase() === canonical.toLowerCase()) return zone === canonical;
  return zone.split('/').every((part) => /^[A-Z]/.test(part) && !/[A-Z]{5}/.test(part)) && !zone.startsWith('SystemV/');
}
