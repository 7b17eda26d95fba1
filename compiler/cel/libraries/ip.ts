import { IP, succeeds } from '#k8s/values';
import { exported, jsMethod } from '../declare.js';
import type { CelLibrary } from '../library.js';
import { BOOL, INT, opaqueType, STRING } from '../types.js';
import { call, method, overloadId, scanning, Wrapped, stringConversion } from './shared.js';

export const IP_TYPE = opaqueType('net.IP');

export class IpValue extends Wrapped<IP> {
  readonly type = IP_TYPE;
  readonly goType = 'netip.Addr';

  describe(): string {
    return `ip('${this.value.toString()}')`;
  }

  override costSize(): number {
    return this.value.bytes.length;
  }
}

const TESTS = ['isUnspecified', 'isLoopback', 'isLinkLocalMulticast', 'isLinkLocalUnicast', 'isGlobalUnicast'] as const;

const parse = (text: string): IpValue => new IpValue(IP.parse(text));
const isIp = (text: string): boolean => succeeds(() => IP.parse(text));
const isCanonical = (text: string): boolean => IP.parse(text).toString() === text;
const family = ({ value }: IpValue): number => value.family();
const toText = ({ value }: IpValue): string => value.toString();

export const ipLibrary = {
  since: '1.31',
  types: [IP_TYPE],
  functions: [
    scanning(1, exported('ip', { unless: 'isIP' }, call('string_to_ip', [STRING], IP_TYPE, parse))),
    scanning(1, exported('isIP', 'never', call('is_ip', [STRING], BOOL, isIp))),
    scanning(2, {
      ...exported('ip.isCanonical', { unless: 'isIP' }, call('ip_is_canonical', [STRING], BOOL, isCanonical)),
      javascript: { export: 'isCanonicalIP' } as const,
    }),
    jsMethod('family', 'never', method('ip_family', [IP_TYPE], INT, family)),
    stringConversion(call('ip_to_string', [IP_TYPE], STRING, toText)),
    ...TESTS.map((name) => {
      const test = ({ value }: IpValue): boolean => value[name]();
      return jsMethod(name, 'never', method(overloadId('ip', name), [IP_TYPE], BOOL, test));
    }),
  ],
} satisfies CelLibrary;
