/** How to guard a read so that the rule stays as strict as it is. An error denies, and a careless guard would admit. */
import { childrenOf, isQuantifier, type Expr } from '#cel';
import type { ReadFault } from '../analysis/values.js';

const LONGEST_QUOTE = 120;

export function guardAdvice({ cause, node, site }: ReadFault): string {
  const source = (part: Expr): string => site.program.text.slice(part.start, part.end).replace(/\s+/g, ' ');
  const [isThere, isMissing] = presenceTests(cause, node, source);
  const hint = cause === 'null' ? ' (`has` is true for a field that is null)' : '';
  const [requiring, excusing] = [`${isThere} &&`, `${isMissing} ||`];
  if (site.list === 'messages' || site.list === 'auditAnnotations') return `test \`${isThere}\` first${hint}`;

  const around = site.list === 'variables' ? undefined : testAround(site.program.expr, node, false);
  if (around === undefined) return `test \`${isThere}\` first${hint}, and make the rule fail where that is false`;
  // The policy stays in force if a validation is false, and if a match condition is true.
  const isRequired = around.isNegated === (site.list === 'matchConditions');
  const [strict, lenient] = isRequired ? [requiring, excusing] : [excusing, requiring];
  const test = source(around.test);
  const quoted = test.length > LONGEST_QUOTE ? '…' : around.test.kind === 'conditional' ? `(${test})` : test;
  return `write \`(${strict} ${quoted})\`${hint}. Use \`${lenient} …\` only if such a request is meant to pass`;
}

function presenceTests(cause: ReadFault['cause'], node: Expr, source: (part: Expr) => string): [string, string] {
  if (cause === 'null') return [`${source(node)} != null`, `${source(node)} == null`];
  if (node.kind === 'index') {
    const test = `${source(node.index)} in ${source(node.operand)}`;
    return [test, `!(${test})`];
  }
  const test = node.kind === 'call' && node.target ? `${source(node.target)}.hasValue()` : `has(${source(node)})`;
  return [test, `!${test}`];
}

/**
 * The smallest test that holds `read`, and whether it counts against the whole, as in `!list.exists(x, x.bad)`.
 * Undefined where it can count either way, as in a `filter` or the condition of `?:`.
 */
function testAround(node: Expr, read: Expr, isNegated: boolean): { test: Expr; isNegated: boolean } | undefined {
  const holdsRead = (part: Expr): boolean => part === read || childrenOf(part).some(holdsRead);
  const child = childrenOf(node).find(holdsRead);
  if (child === undefined) return { test: node, isNegated };
  if (node.kind === 'unary' && node.operator === '!') return testAround(child, read, !isNegated);
  const passesOn =
    node.kind === 'logical' ||
    (node.kind === 'conditional' && child !== node.condition) ||
    (isQuantifier(node) && child === node.body);
  if (passesOn) return testAround(child, read, isNegated);
  // A guard outside a loop could not name the loop's variable, and one outside a branch would apply to both.
  const isEnclosed = (part: Expr): boolean => {
    const inner = childrenOf(part).find(holdsRead);
    if (inner === undefined) return false;
    if (part.kind === 'comprehension' && inner !== part.range) return true;
    return part.kind === 'logical' || (part.kind === 'conditional' && inner !== part.condition) || isEnclosed(inner);
  };
  return isEnclosed(node) ? undefined : { test: node, isNegated };
}
