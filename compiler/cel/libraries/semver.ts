import { Semver, succeeds } from '#k8s/values';
import { exported, jsMethod } from '../declare.js';
import type { CelLibrary } from '../library.js';
import { int, type Int } from '../runtime/value.js';
import { BOOL, INT, objectType, STRING } from '../types.js';
import { call, comparisons, method, scanning, Wrapped } from './shared.js';

const SEMVER = objectType('kubernetes.Semver');

class SemverValue extends Wrapped<Semver> {
  readonly type = SEMVER;
  readonly goType = 'semver.Version';

  describe(): string {
    return `semver('${this.value.text}')`;
  }
}

const parse = (text: string, normalize?: boolean): SemverValue => new SemverValue(Semver.parse(text, normalize));
const isSemver = (text: string, normalize?: boolean): boolean => succeeds(() => Semver.parse(text, normalize));

export const semverLibrary = {
  since: '1.34',
  functions: [
    scanning(
      1,
      exported(
        'semver',
        { unless: 'isSemver' },
        call('string_to_semver', [STRING], SEMVER, parse),
        call('string_bool_to_semver', [STRING, BOOL], SEMVER, parse),
      ),
    ),
    scanning(
      1,
      exported(
        'isSemver',
        'never',
        call('is_semver_string', [STRING], BOOL, isSemver),
        call('is_semver_string_bool', [STRING, BOOL], BOOL, isSemver),
      ),
    ),
    ...comparisons('semver', SEMVER, (left: SemverValue, right: SemverValue) => left.value.compareTo(right.value)),
    ...(['major', 'minor', 'patch'] as const).map((name, at) => {
      const get = ({ value }: SemverValue): Int => int(BigInt.asIntN(64, value.numbers[at] ?? 0n));
      return jsMethod(name, 'never', method(`semver_${name}`, [SEMVER], INT, get));
    }),
  ],
} satisfies CelLibrary;
