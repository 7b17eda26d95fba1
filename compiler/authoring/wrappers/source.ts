import { CIDR, Duration, IP, Quantity, Semver, Timestamp, Url } from '#k8s/values';
import type { ParserName } from '#cel';

/** A call, the same in TypeScript and in CEL: `name(text)`. */
export interface WrapperSource {
  readonly name: ParserName;
  readonly text: string;
}

/** For each parser, the string from which it makes `value`, if it makes such values. */
const UNPARSERS: Readonly<Record<ParserName, (value: unknown) => string | undefined>> = {
  quantity: (value) => (value instanceof Quantity ? (value.text ?? value.exactText()) : undefined),
  url: (value) => (value instanceof Url ? value.text : undefined),
  ip: (value) => (value instanceof IP ? value.toString() : undefined),
  cidr: (value) => (value instanceof CIDR ? value.toString() : undefined),
  semver: (value) => (value instanceof Semver ? value.text : undefined),
  duration: (value) => (value instanceof Duration ? value.exactText() : undefined),
  timestamp: (value) => (value instanceof Timestamp ? value.toString() : undefined),
};

const PARSER_NAMES = Object.keys(UNPARSERS) as ParserName[];

/** The call that gives `value` again, if a wrapper made it. A rule that captures such a value compiles to this call. */
export function wrapperSource(value: unknown): WrapperSource | undefined {
  for (const name of PARSER_NAMES) {
    const text = UNPARSERS[name](value);
    if (text !== undefined) return { name, text };
  }
  return undefined;
}
