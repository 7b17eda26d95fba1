/** TypeScript that became more CEL than a reviewer can read. */
import { expressionsOf, type CompiledExpression } from '#targets';
import type { LintFinding } from '../finding.js';
import type { LintedPolicy } from '../linted-policy.js';
import { ruleOf } from '../site.js';

/** In characters, without indentation. A whole everyday policy stays below this. */
const LONGEST_RULE = 2500;

const SHORT_SPELLINGS = {
  number: {
    message:
      'reading this text as JavaScript does takes a dozen lines of CEL, for white space, hexadecimal, octal and NaN',
    help: "write `decimal(text)` from 'vapc', which is one call and fails on other text; `isDecimal(text)` tests for it",
  },
  text: {
    message: 'writing this number as JavaScript does takes a dozen lines of CEL, since it may have a fraction',
    help: 'declare a whole number as `Int`, or print the text that the number was read from',
  },
};

export function checkLength({ policy: { compiled }, sites }: LintedPolicy): LintFinding[] {
  if (!compiled) return [];
  const variables = expressionsOf(compiled, 'variable');
  return compiled.expressions.flatMap((expression): LintFinding[] => {
    if (expression.role === 'variable' || expression.role === 'invariant') return [];
    const site = sites.find(({ role, index }) => role === expression.role && index === expression.index);
    const rule = site && ruleOf(site);
    const parts = withVariables(expression, variables);
    const spellings = parts
      .flatMap(({ longForms = [] }) => longForms)
      .map(({ form, source }): LintFinding => ({
        id: 'long-cel',
        severity: 'warning',
        span: source,
        rule,
        ...SHORT_SPELLINGS[form],
      }));
    const length = parts.reduce((total, { cel }) => total + cel.replace(/\s+/g, ' ').length, 0);
    if (spellings.length > 0 || length <= LONGEST_RULE || !site) return spellings;
    return [
      {
        id: 'long-cel',
        severity: 'warning',
        message: `${site.label} becomes ${length.toLocaleString('en')} characters of CEL, which is too much to review`,
        span: expression.source,
        help: 'every call of a helper is written out: call it once in a loop, test text with one pattern, or split the rule',
        rule,
      },
    ];
  });
}

/** The expression, and the variables that it reads, directly or through others. */
function withVariables(expression: CompiledExpression, variables: readonly CompiledExpression[]): CompiledExpression[] {
  const parts = new Set([expression]);
  for (const { cel } of parts) {
    const names = new Set(cel.match(/(?<=\bvariables\.)\w+/g));
    for (const variable of variables) if (names.has(variable.name)) parts.add(variable);
  }
  return [...parts];
}
