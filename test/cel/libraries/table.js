import test from 'ava';
import { admissionEnvironment, compile, CompileError, describeValue } from '#cel';

/** The value as CEL, `error: …` for a failure at run time, or `refused: …` for one in compiling; and the cost. */
export function evaluate(expression, { kubernetes = '1.34', ...activation } = {}) {
  try {
    const { value, cost } = compile(expression, admissionEnvironment({ kubernetes, authorizer: true })).evaluate(
      activation,
    );
    return { shown: describeValue(value), cost };
  } catch (error) {
    if (!(error instanceof CompileError)) throw error;
    return { shown: `refused: ${error.issues[0]?.message ?? error.message}` };
  }
}

/** A test for each row: `[expression, result, cost?]`. */
export function table(rows, options = {}) {
  for (const [expression, result, cost] of rows) {
    test(`${expression}${options.kubernetes ? ` on ${options.kubernetes}` : ''}`, (t) => {
      const actual = evaluate(expression, options);
      t.is(actual.shown, result);
      if (cost !== undefined) t.is(actual.cost, cost);
    });
  }
}
