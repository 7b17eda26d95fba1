import { cut, goQuote, splitAtMost } from './go-text.js';
import { orderOf, type ComparisonSign } from './integers.js';
import { ValueError } from './value-error.js';

/** A part of a pre-release tag: a number, or a word. */
type Identifier = bigint | string;

/** A version of semver.org 2.0.0. Build metadata is checked, and plays no part in order or equality. */
export class Semver {
  private constructor(
    readonly numbers: readonly [major: bigint, minor: bigint, patch: bigint],
    private readonly preRelease: readonly Identifier[],
    /** After normalising. */
    readonly text: string,
  ) {}

  /** `normalize` drops a leading `v` and leading zeros, and fills in a missing minor or patch number. */
  static parse(given: string, normalize = false): Semver {
    const text = normalize ? normalized(given) : given;
    if (text === '') throw new ValueError('Version string empty');
    const [major = '', minor = '', rest] = splitAtMost(text, '.', 3);
    if (rest === undefined) throw new ValueError('No Major.Minor.Patch elements found');
    const [release, build] = cut(rest, '+');
    const [patch, preRelease] = cut(release, '-');
    const numbers = [parseNumber(major, 'Major'), parseNumber(minor, 'Minor'), parseNumber(patch, 'Patch')] as const;
    const identifiers = preRelease?.split('.').map(parseIdentifier) ?? [];
    for (const word of build?.split('.') ?? []) checkWord(word, 'Build meta data');
    return new Semver(numbers, identifiers, text);
  }

  major(): number {
    return Number(BigInt.asIntN(64, this.numbers[0]));
  }

  minor(): number {
    return Number(BigInt.asIntN(64, this.numbers[1]));
  }

  patch(): number {
    return Number(BigInt.asIntN(64, this.numbers[2]));
  }

  compareTo(other: Semver): ComparisonSign {
    const [mine, theirs] = [this.preRelease, other.preRelease];
    const byNumbers = compareIdentifiers(this.numbers, other.numbers);
    if (byNumbers !== 0) return byNumbers;
    // A release comes after its pre-releases.
    return mine.length * theirs.length === 0 ? orderOf(theirs.length, mine.length) : compareIdentifiers(mine, theirs);
  }

  isGreaterThan(other: Semver): boolean {
    return this.compareTo(other) > 0;
  }

  isLessThan(other: Semver): boolean {
    return this.compareTo(other) < 0;
  }

  equals(other: Semver): boolean {
    return this.compareTo(other) === 0;
  }
}

function compareIdentifiers(left: readonly Identifier[], right: readonly Identifier[]): ComparisonSign {
  for (const [at, mine] of left.entries()) {
    const theirs = right[at];
    if (theirs === undefined || mine === theirs) continue;
    if (typeof mine === typeof theirs) return orderOf(mine, theirs);
    return typeof mine === 'bigint' ? -1 : 1;
  }
  return orderOf(left.length, right.length);
}

function normalized(text: string): string {
  const parts = splitAtMost(text.replace(/^v/, ''), '.', 3).map((part) =>
    Buffer.byteLength(part) > 1 ? part.replace(/^0+/, '').replace(/^(?!\d)/, '0') : part,
  );
  if (parts.length < 3 && /[+-]/.test(parts.at(-1) ?? '')) {
    throw new ValueError('short version cannot contain PreRelease/Build meta data');
  }
  return [...parts, '0', '0'].slice(0, 3).join('.');
}

function parseNumber(text: string, name: string): bigint {
  if (/\D/.test(text))
    throw new ValueError(`Invalid character(s) found in ${name.toLowerCase()} number ${goQuote(text)}`);
  return parseDigits(text, `${name} number`);
}

function parseIdentifier(text: string): Identifier {
  checkWord(text, 'Prerelease');
  return /\D/.test(text) ? text : parseDigits(text, 'Numeric PreRelease version');
}

function parseDigits(text: string, what: string): bigint {
  if (/^0./.test(text)) throw new ValueError(`${what} must not contain leading zeroes ${goQuote(text)}`);
  if (text !== '' && text.length <= 20 && BigInt(text) < 2n ** 64n) return BigInt(text);
  throw new ValueError(`strconv.ParseUint: parsing "${text}": ${text ? 'value out of range' : 'invalid syntax'}`);
}

function checkWord(text: string, what: string): void {
  if (text === '') throw new ValueError(`${what} is empty`);
  if (/[^-0-9A-Za-z]/.test(text))
    throw new ValueError(`Invalid character(s) found in ${what.toLowerCase()} ${goQuote(text)}`);
}
