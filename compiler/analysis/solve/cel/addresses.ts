/** An address is an unknown integer, so that a constant network is a range, and networks can hold one another. */
import { IP } from '#k8s/values';
import { CelError, INT, type CelResult } from '#cel';
import { within } from '../logic/arithmetic.js';
import { isConstant, TRUE, type Term } from '../logic/term.js';
import { scalarOf, succeeds, termOf, type Parts } from './formulas.js';
import { only, scalar, typeOfForm, type Form, type SymbolicValue } from './value.js';

/** IPv6 addresses are numbered after those of IPv4. */
const FIRST_V6 = 2n ** 32n;

function numberOf(outcome: CelResult): bigint {
  if (outcome instanceof CelError) return 0n;
  const { bytes } = (outcome as unknown as { value: IP }).value;
  return bytes.reduce((number, byte) => (number << 8n) + BigInt(byte), 0n) + (bytes.length === 4 ? 0n : FIRST_V6);
}

function textOf(number: bigint): string {
  const [length, bits] = number < FIRST_V6 ? [4, number] : [16, number - FIRST_V6];
  return new IP(Array.from({ length }, (_, at) => Number((bits >> BigInt(8 * (length - 1 - at))) & 0xffn))).toString();
}

const addressOf = (parts: Parts): Term =>
  termOf(parts, 'Int', { name: (text) => text, read: numberOf, write: (number) => textOf(number as bigint) });

export function containsIP([network, address]: readonly Form[]): SymbolicValue | undefined {
  if (network!.kind !== 'formula' || network!.type.name !== 'net.CIDR') return undefined;
  if (!network!.parts.every((part) => typeof part === 'string' || isConstant(part))) return undefined;
  const isText = address!.kind === 'string';
  if (!isText && typeOfForm(address!).name !== 'net.IP') return undefined;
  const parts = isText ? ['ip(', address!.term, ')'] : (address as Extract<Form, { kind: 'formula' }>).parts;

  const first = addressOf([...network!.parts, '.masked().ip()']).value as bigint;
  const prefix = scalarOf([...network!.parts, '.prefixLength()'], INT).value as bigint;
  const count = 2n ** ((first < FIRST_V6 ? 32n : 128n) - prefix);
  return only(isText ? succeeds(parts) : TRUE, scalar(within(addressOf(parts), [first, first + count - 1n])));
}
