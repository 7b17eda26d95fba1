import { cut, goQuote } from './go-text.js';
import { ValueError, withContext } from './value-error.js';

/** An IPv4 or IPv6 address. The tests of its class are those of Go's `net/netip`. */
export class IP {
  /** `bytes` holds 4 or 16. */
  constructor(readonly bytes: readonly number[]) {}

  /** Refuses zones and IPv4-mapped addresses, as CEL does. */
  static parse(text: string): IP {
    const { address, zone } = withContext(
      () => `IP Address ${goQuote(text)} parse error during conversion from string`,
      () => parseAddress(text),
    );
    if (zone !== undefined) throw new ValueError(`IP address ${goQuote(text)} with zone value is not allowed`);
    refuseMapped(address, text);
    return address;
  }

  family(): 4 | 6 {
    return this.bytes.length === 4 ? 4 : 6;
  }

  isUnspecified(): boolean {
    return this.bytes.every((byte) => byte === 0);
  }

  isLoopback(): boolean {
    return this.family() === 4 ? this.bytes[0] === 127 : this.bytes.every((byte, at) => byte === (at === 15 ? 1 : 0));
  }

  isLinkLocalMulticast(): boolean {
    if (this.family() === 4) return this.group(0) === 0xe000 && this.bytes[2] === 0;
    return (this.group(0) & 0xff0f) === 0xff02;
  }

  isLinkLocalUnicast(): boolean {
    return this.family() === 4 ? this.group(0) === 0xa9fe : (this.group(0) & 0xffc0) === 0xfe80;
  }

  /** Private addresses count as global too. */
  isGlobalUnicast(): boolean {
    const isBroadcast = this.bytes.every((byte) => byte === 0xff);
    const isMulticast = this.family() === 4 ? this.group(0) >> 12 === 0xe : this.bytes[0] === 0xff;
    return !(isBroadcast || isMulticast || this.isUnspecified() || this.isLoopback() || this.isLinkLocalUnicast());
  }

  equals(other: IP): boolean {
    return this.bytes.length === other.bytes.length && this.bytes.every((byte, at) => byte === other.bytes[at]);
  }

  /** The form of RFC 5952: lower case, with the first longest run of two or more zero groups left out. */
  toString(): string {
    if (this.family() === 4) return this.bytes.join('.');
    const groups = Array.from({ length: 8 }, (_, at) => this.group(at).toString(16));
    let [start, longest, run] = [0, 0, 0];
    groups.forEach((group, at) => {
      run = group === '0' ? run + 1 : 0;
      if (run > longest) [start, longest] = [at + 1 - run, run];
    });
    if (longest < 2) return groups.join(':');
    return `${groups.slice(0, start).join(':')}::${groups.slice(start + longest).join(':')}`;
  }

  private group(at: number): number {
    return ((this.bytes[2 * at] ?? 0) << 8) | (this.bytes[2 * at + 1] ?? 0);
  }
}

export function refuseMapped({ bytes }: IP, text: string): void {
  if (bytes.length === 16 && bytes.every((byte, at) => at >= 12 || byte === (at < 10 ? 0 : 0xff))) {
    throw new ValueError(`IPv4-mapped IPv6 address ${goQuote(text)} is not allowed`);
  }
}

type Fail = (cause: string, at?: string) => never;

/** Accepts what Go's `netip.ParseAddr` does, and fails in its words. */
export function parseAddress(text: string): { address: IP; zone?: string } {
  const fail: Fail = (cause, at) => {
    throw new ValueError(`ParseAddr(${goQuote(text)}): ${cause}${at ? ` (at ${goQuote(at)})` : ''}`);
  };
  const mark = /[.:%]/.exec(text)?.[0];
  if (mark === '.') return { address: new IP(parseV4(text, fail)) };
  if (mark !== ':') fail(mark === '%' ? 'missing IPv6 address' : 'unable to parse IP');
  const [address, zone] = cut(text, '%');
  if (zone === '') fail('zone must be a non-empty string');
  return { address: new IP(parseV6(address, fail)), zone };
}

function parseV4(text: string, fail: Fail): number[] {
  const bytes: number[] = [];
  let [value, digits] = [0, 0];
  for (let at = 0; at < text.length; at++) {
    const digit = text.charCodeAt(at) - 48;
    if (digit >= 0 && digit <= 9) {
      if (digits++ === 1 && value === 0) fail('IPv4 field has octet with leading zero');
      value = value * 10 + digit;
      if (value > 255) fail('IPv4 field has value >255');
      continue;
    }
    if (text[at] !== '.') fail('unexpected character', text.slice(at));
    if (digits === 0 || at === text.length - 1) fail('IPv4 field must have at least one digit', text.slice(at));
    if (bytes.push(value) === 4) fail('IPv4 address too long');
    value = digits = 0;
  }
  if (bytes.push(value) < 4) fail('IPv4 address too short');
  return bytes;
}

function parseV6(text: string, fail: Fail): number[] {
  const bytes: number[] = [];
  let gap = text.startsWith('::') ? 0 : undefined;
  let rest = gap === undefined ? text : text.slice(2);
  while (rest !== '' && bytes.length < 16) {
    const digits = /^[0-9a-f]{0,5}/i.exec(rest)?.[0] ?? '';
    if (digits.length > 4) fail('each group must have 4 or less digits', rest);
    if (digits === '') fail('each colon-separated field must have at least one digit', rest);
    if (rest[digits.length] === '.') {
      if (gap === undefined && bytes.length !== 12) {
        fail('embedded IPv4 address must replace the final 2 fields of the address', rest);
      }
      if (bytes.length > 12) fail('too many hex fields to fit an embedded IPv4 at the end of the address', rest);
      bytes.push(...parseV4(rest, fail));
      rest = '';
      break;
    }
    const group = parseInt(digits, 16);
    bytes.push(group >> 8, group & 0xff);
    rest = rest.slice(digits.length);
    if (rest === '') break;
    if (!rest.startsWith(':')) fail('unexpected character, want colon', rest);
    if (rest === ':') fail('colon must be followed by more characters', rest);
    rest = rest.slice(1);
    if (!rest.startsWith(':')) continue;
    if (gap !== undefined) fail('multiple :: in address', rest);
    [gap, rest] = [bytes.length, rest.slice(1)];
  }
  if (rest !== '') fail('trailing garbage after address', rest);
  if (gap === undefined) return bytes.length === 16 ? bytes : fail('address string too short');
  if (bytes.length === 16) fail('the :: must expand to at least one field of zeros');
  return bytes.toSpliced(gap, 0, ...new Array<number>(16 - bytes.length).fill(0));
}
