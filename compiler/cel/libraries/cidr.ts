import { CIDR, succeeds } from '#k8s/values';
import { exported, jsMethod } from '../declare.js';
import type { CostRule, CelLibrary, Overload } from '../library.js';
import { sizeOf, traversalCost } from '../runtime/cost.js';
import { NO_SUCH_OVERLOAD, type CelResult } from '../runtime/value.js';
import { BOOL, INT, opaqueType, STRING } from '../types.js';
import { call, method, scanning, Wrapped, stringConversion } from './shared.js';
import { IP_TYPE, IpValue } from './ip.js';

const CIDR_TYPE = opaqueType('net.CIDR');

class CidrValue extends Wrapped<CIDR> {
  readonly type = CIDR_TYPE;
  readonly goType = 'netip.Prefix';

  describe(): string {
    return `cidr('${this.value.toString()}')`;
  }

  override costSize(): number {
    return Math.ceil(this.value.prefixLength() / 8);
  }
}

const parse = (text: string): CidrValue => new CidrValue(CIDR.parse(text));
const isCidr = (text: string): boolean => succeeds(() => CIDR.parse(text));
const address = ({ value }: CidrValue): IpValue => new IpValue(value.ip());
const masked = ({ value }: CidrValue): CidrValue => new CidrValue(value.masked());
const prefixLength = ({ value }: CidrValue): number => value.prefixLength();
const toText = ({ value }: CidrValue): string => value.toString();
const containsIp = ({ value }: CidrValue, other: IpValue): boolean => value.containsIP(other.value);
const containsCidr = ({ value }: CidrValue, other: CidrValue): boolean => value.containsCIDR(other.value);
const containsCidrText = ({ value }: CidrValue, text: string): boolean => value.containsCIDR(text);

/** For a string that is not an address, the server says only "no such overload". */
function containsIpText({ value }: CidrValue, text: string): CelResult {
  let isInside = false;
  return succeeds(() => (isInside = value.containsIP(text))) ? isInside : NO_SUCH_OVERLOAD;
}

const compareCost: CostRule = ([range]) => traversalCost(2 * sizeOf(range));
const maskAndCompareCost: CostRule = (args, result) => compareCost(args, result) + traversalCost(sizeOf(args[0])) + 1;

/** Parsing a string is charged only where the checker knows that the argument is one. */
function withParsing(overload: Overload, cost: CostRule): Overload {
  return { ...overload, strictCost: (args, result) => cost(args, result) + traversalCost(sizeOf(args[1])) };
}

export const cidrLibrary = {
  since: '1.31',
  types: [CIDR_TYPE],
  functions: [
    scanning(1, exported('cidr', { unless: 'isCIDR' }, call('string_to_cidr', [STRING], CIDR_TYPE, parse))),
    scanning(1, exported('isCIDR', 'never', call('is_cidr', [STRING], BOOL, isCidr))),
    jsMethod('ip', 'never', { ...method('cidr_ip', [CIDR_TYPE], IP_TYPE, address), strictCost: () => 1 }),
    jsMethod('masked', 'never', method('cidr_masked', [CIDR_TYPE], CIDR_TYPE, masked)),
    jsMethod('prefixLength', 'never', method('cidr_prefix_length', [CIDR_TYPE], INT, prefixLength)),
    stringConversion(call('cidr_to_string', [CIDR_TYPE], STRING, toText)),
    {
      ...jsMethod(
        'containsIP',
        { unlessArgument: 'isIP' },
        withParsing(method('cidr_contains_ip_string', [CIDR_TYPE, STRING], BOOL, containsIpText), compareCost),
        method('cidr_contains_ip_ip', [CIDR_TYPE, IP_TYPE], BOOL, containsIp),
      ),
      cost: compareCost,
    },
    {
      ...jsMethod(
        'containsCIDR',
        { unlessArgument: 'isCIDR' },
        withParsing(
          method('cidr_contains_cidr_string', [CIDR_TYPE, STRING], BOOL, containsCidrText),
          maskAndCompareCost,
        ),
        method('cidr_contains_cidr', [CIDR_TYPE, CIDR_TYPE], BOOL, containsCidr),
      ),
      cost: maskAndCompareCost,
    },
  ],
} satisfies CelLibrary;
