import { callOfRow, rowsNamed, rowsOfCall, successTestOf, type Call, type Expr } from '#cel';
import { DECIMAL_PATTERN } from '#authoring';
import * as ir from './build.js';

/** For a call that fails on some values, such as a string that does not parse, the condition under which it does. */
export function failureOf(call: Call): { test: Expr; isApproximate: boolean } | undefined {
  // This is `decimal(text)`: where the pattern finds nothing, `double('')` fails.
  const found = ir.argumentOf(call, 'double');
  if (found?.kind === 'call' && found.name === 'find' && ir.textOf(found.args[0]!) === DECIMAL_PATTERN)
    return { test: ir.not({ ...found, name: 'matches' }), isApproximate: false };
  const [row] = rowsOfCall(call);
  if (row === undefined || typeof row.fails !== 'object') return undefined;
  const args = row.overload.member ? [call.target!, ...call.args] : call.args;
  if (args.length === 0) return undefined;
  if ('unlessMatches' in row.fails) {
    return { test: ir.not(ir.method(args[0]!, 'matches', ir.text(row.fails.unlessMatches))), isApproximate: true };
  }
  const test = successTestOf(row);
  return test && { test: ir.not(callOfRow(rowsNamed(test)[0]!, args)), isApproximate: false };
}
