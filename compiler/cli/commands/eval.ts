import { InputError, PolicyError, stringifyJson } from '#base';
import { CelError, CompileError, describeValue } from '#cel';
import { Option, type Command } from '../commander.js';
import { answerOf, evaluateBatch, evaluation, INPUT_OPTIONS, type EvalOptions } from '#commands/eval';
import { outputOption } from '../options.js';
import { printResult, printStatus, printStreamed } from '../terminal.js';

interface Flags extends Omit<EvalOptions, 'expression'> {
  readonly batch?: string;
  readonly output: 'text' | 'json';
}

export function define(command: Command): void {
  const batch = new Option('--batch <file>', 'evaluate each line {expression, object?} as a validation; - is stdin');
  command
    .argument('[expression]', 'an expression of any type; put -- before one that starts with a minus sign')
    .option('--object <file>', 'the value of `object`, as YAML or JSON')
    .option('--old-object <file>', 'the value of `oldObject`')
    .option('--params <file>', 'the value of `params`')
    .addOption(batch.conflicts([...INPUT_OPTIONS]))
    .addOption(outputOption(['text', 'json']))
    .action(async (expression: string | undefined, options: Flags) => {
      if ((expression === undefined) === (options.batch === undefined)) {
        throw new InputError({ id: 'usage', message: 'give either an expression or --batch' });
      }
      if (expression !== undefined) return printOne(expression, options);
      for await (const answer of evaluateBatch(options.batch!, options))
        await printStreamed(`${stringifyJson(answer)}\n`);
    });
}

function printOne(expression: string, options: Flags): void {
  const result = evaluation({ ...options, expression });
  if (options.output === 'json') printResult(stringifyJson(answerOf(result)));
  if (result instanceof CompileError) throw new InputError({ id: 'cel-compile', message: result.message });
  if (result.value instanceof CelError) throw new PolicyError({ id: 'cel-runtime', message: result.value.message });
  if (options.output === 'json') return;
  printResult(describeValue(result.value));
  if (process.stderr.isTTY) printStatus(`cost: ${result.cost}`);
}
