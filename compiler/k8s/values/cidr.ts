import { goQuote } from './go-text.js';
import { IP, parseAddress, refuseMapped } from './ip.js';
import { ValueError, withContext } from './value-error.js';

const UNPARSABLE = 'network address parse error during conversion from string';

/** An address with a prefix length. The bits after the prefix are kept, and count in equality. */
export class CIDR {
  private constructor(
    private readonly address: IP,
    private readonly bits: number,
  ) {}

  static parse(text: string): CIDR {
    return withContext(
      () => UNPARSABLE,
      () => {
        const parsed = withContext(
          () => `${UNPARSABLE}: netip.ParsePrefix(${goQuote(text)})`,
          () => CIDR.parsePrefix(text),
        );
        refuseMapped(parsed.address, text);
        return parsed;
      },
    );
  }

  private static parsePrefix(text: string): CIDR {
    const slash = text.lastIndexOf('/');
    if (slash < 0) throw new ValueError("no '/'");
    const { address, zone } = parseAddress(text.slice(0, slash));
    if (zone !== undefined) throw new ValueError('IPv6 zones cannot be present in a prefix');
    const bits = text.slice(slash + 1);
    if (!/^(0|[1-9]\d{0,18})$/.test(bits)) throw new ValueError(`bad bits after slash: ${goQuote(bits)}`);
    if (Number(bits) > address.bytes.length * 8) throw new ValueError('prefix length out of range');
    return new CIDR(address, Number(bits));
  }

  ip(): IP {
    return this.address;
  }

  prefixLength(): number {
    return this.bits;
  }

  masked(): CIDR {
    return new CIDR(this.mask(this.address), this.bits);
  }

  containsIP(other: IP | string): boolean {
    return this.mask(typeof other === 'string' ? IP.parse(other) : other).equals(this.mask(this.address));
  }

  containsCIDR(other: CIDR | string): boolean {
    const { address, bits } = typeof other === 'string' ? CIDR.parse(other) : other;
    return this.bits <= bits && this.containsIP(address);
  }

  equals(other: CIDR): boolean {
    return this.bits === other.bits && this.address.equals(other.address);
  }

  toString(): string {
    return `${this.address.toString()}/${this.bits}`;
  }

  private mask({ bytes }: IP): IP {
    return new IP(bytes.map((byte, at) => byte & (0xff00 >> Math.min(8, Math.max(0, this.bits - at * 8)))));
  }
}
