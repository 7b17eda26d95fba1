import type { Call, Expr } from '../../cel/ast.js';
import * as ir from './build.js';

/** CEL has no test for these two, so a pattern stands in that every valid text matches. */
const SHAPES: Readonly<Record<string, string>> = {
  duration: '^[-+]?(0|(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$',
  timestamp: '^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{1,2}:[0-9]{2}:[0-9]{2}',
};

const TESTS: Readonly<Record<string, string>> = {
  quantity: 'isQuantity',
  url: 'isURL',
  ip: 'isIP',
  isCanonical: 'isIP',
  cidr: 'isCIDR',
  semver: 'isSemver',
};

/** For a call that fails on text which does not parse, the test under which it does. */
export function failureOf({ name, target, args }: Call): { test: Expr; isApproximate: boolean } | undefined {
  const [text] = args;
  if (name === 'asInteger' && target) return { test: ir.not(ir.method(target, 'isInteger')), isApproximate: false };
  if (!text) return undefined;
  if (Object.hasOwn(TESTS, name)) return { test: ir.not(ir.call(TESTS[name]!, ...args)), isApproximate: false };
  if (!Object.hasOwn(SHAPES, name)) return undefined;
  return { test: ir.not(ir.method(text, 'matches', ir.text(SHAPES[name]!))), isApproximate: true };
}
