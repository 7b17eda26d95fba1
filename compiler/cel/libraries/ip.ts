import { IP } from '../../k8s/values/ip.js';
import { succeeds } from '../../k8s/values/value-error.js';
import type { Library } from '../library.js';
import { BOOL, INT, opaqueType, STRING } from '../types.js';
import { call, method, named, overloadId, scanning, Wrapped } from './declare.js';

export const IP_TYPE = opaqueType('net.IP');

export class IpValue extends Wrapped<IP> {
  readonly type = IP_TYPE;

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

export const ipLibrary: Library = {
  since: '1.31',
  types: [IP_TYPE],
  functions: [
    scanning('ip', 1, call('string_to_ip', [STRING], IP_TYPE, parse)),
    scanning('isIP', 1, call('is_ip', [STRING], BOOL, isIp)),
    scanning('ip.isCanonical', 2, call('ip_is_canonical', [STRING], BOOL, isCanonical)),
    named('family', method('ip_family', [IP_TYPE], INT, family)),
    named('string', call('ip_to_string', [IP_TYPE], STRING, toText)),
    ...TESTS.map((name) => {
      const test = ({ value }: IpValue): boolean => value[name]();
      return named(name, method(overloadId('ip', name), [IP_TYPE], BOOL, test));
    }),
  ],
};
