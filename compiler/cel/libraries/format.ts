import { formats, type FormatName } from '#k8s/values';
import { celOnly } from '../declare.js';
import type { CostRule, CelLibrary } from '../library.js';
import { regexCost, sizeOf } from '../runtime/cost.js';
import { NONE, Optional } from '../runtime/optional.js';
import { Boxed, NO_SUCH_OVERLOAD, type CelError, type CelValue } from '../runtime/value.js';
import { listOf, objectType, optionalOf, STRING } from '../types.js';
import { call, method } from './shared.js';

const FORMAT = objectType('kubernetes.NamedFormat');

/** The server charges for a format as for a regular expression of this length. */
const PATTERN_SIZES: Readonly<Record<FormatName, number>> = {
  dns1123Label: 30,
  dns1123Subdomain: 60,
  dns1035Label: 30,
  qualifiedName: 60,
  dns1123LabelPrefix: 30,
  dns1123SubdomainPrefix: 60,
  dns1035LabelPrefix: 30,
  labelValue: 40,
  uri: 1103,
  uuid: 70,
  byte: 84,
  date: 71,
  datetime: 71,
};

class FormatValue extends Boxed {
  readonly type = FORMAT;

  constructor(readonly name: FormatName) {
    super();
  }

  equals(other: CelValue): boolean | CelError {
    return other instanceof FormatValue ? other.name === this.name : NO_SUCH_OVERLOAD;
  }

  describe(): string {
    return `format.${this.name}()`;
  }
}

const BY_NAME = new Map(Object.keys(formats).map((name) => [name, new FormatValue(name as FormatName)]));

const lookUp = (name: string): Optional => new Optional(BY_NAME.get(name));

function validate({ name }: FormatValue, text: string): Optional {
  const faults = formats[name](text);
  return faults.length === 0 ? NONE : new Optional(faults);
}

const validationCost: CostRule = ([format, text]) =>
  format instanceof FormatValue ? regexCost(sizeOf(text), PATTERN_SIZES[format.name]) : 1;

export const formatLibrary = {
  since: '1.32',
  functions: [
    celOnly('format.named', 'never', call('format-named', [STRING], optionalOf(FORMAT), lookUp)),
    {
      ...celOnly(
        'validate',
        'never',
        method('format-validate', [FORMAT, STRING], optionalOf(listOf(STRING)), validate),
      ),
      cost: validationCost,
    },
    ...Array.from(BY_NAME, ([name, format]) =>
      celOnly(
        `format.${format.name}`,
        'never',
        call(`format.${name}`, [], FORMAT, () => format),
      ),
    ),
  ],
} satisfies CelLibrary;
