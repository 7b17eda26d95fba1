import { once } from 'node:events';
import { Option, type Command } from 'commander';
import { CompileError } from '../../cel/compile-error.js';
import { compile, type Evaluation, type Program } from '../../cel/compile.js';
import type { Library } from '../../cel/library.js';
import { describeValue } from '../../cel/runtime/describe.js';
import { toJson } from '../../cel/runtime/to-json.js';
import { CelError } from '../../cel/runtime/value.js';
import { BOOL, type Type } from '../../cel/types.js';
import { admissionVariables } from '../../cel/variables.js';
import { InputError, PolicyError } from '../../base/diagnostics/diagnostic.js';
import { isJsonObject, type Json } from '../../base/json.js';
import { NEWEST_KUBERNETES } from '../../k8s/kubernetes-version.js';
import { outputOption, type CommonOptions } from '../options.js';
import { printResult, printStatus } from '../terminal.js';

interface EvalOptions extends CommonOptions {
  readonly batch?: string;
  readonly object?: string;
  readonly oldObject?: string;
  readonly params?: string;
  readonly output: 'text' | 'json';
}

type Inputs = Partial<Record<'object' | 'oldObject' | 'params' | 'request' | 'namespaceObject', Json>>;

const INPUT_OPTIONS = ['object', 'oldObject', 'params'] as const;

/** Loaded when an expression does not compile without them. One that does means the same with them. */
let libraries: readonly Library[] = [];

export function define(command: Command): void {
  const batch = new Option('--batch <file>', 'evaluate each line {expression, object?} as a validation; - is stdin');
  command
    .argument('[expression]', 'an expression of any type; put -- before one that starts with a minus sign')
    .option('--object <file>', 'the value of `object`, as YAML or JSON')
    .option('--old-object <file>', 'the value of `oldObject`')
    .option('--params <file>', 'the value of `params`')
    .addOption(batch.conflicts([...INPUT_OPTIONS]))
    .addOption(outputOption(['text', 'json']))
    .action(async (expression: string | undefined, options: EvalOptions) => {
      if ((expression === undefined) === (options.batch === undefined)) {
        throw new InputError({ id: 'usage', message: 'give either an expression or --batch' });
      }
      await (expression === undefined ? evaluateBatch(options.batch!, options) : evaluateOne(expression, options));
    });
}

async function evaluateOne(expression: string, options: EvalOptions): Promise<void> {
  const inputs: Inputs = {};
  for (const name of INPUT_OPTIONS) {
    const file = options[name];
    if (file !== undefined) inputs[name] = await readOne(file);
  }
  const result = await attempt(expression, inputs, options);
  if (options.output === 'json')
    printResult((await import('../../base/input/json.js')).stringifyJson(answerOf(result)));
  if (result instanceof CompileError) throw new InputError({ id: 'cel-compile', message: result.message });
  if (result.value instanceof CelError) throw new PolicyError({ id: 'cel-runtime', message: result.value.message });
  if (options.output === 'json') return;
  printResult(describeValue(result.value));
  if (process.stderr.isTTY) printStatus(`cost: ${result.cost}`);
}

async function readOne(file: string): Promise<Json> {
  const documents = (await import('../../base/input/read.js')).readDocuments(file);
  if (documents.length === 1) return documents[0]!.value;
  const message = `expected one document, but found ${documents.length}`;
  throw new InputError({ id: 'not-one-document', message, span: documents[1]?.span() ?? { file } });
}

async function evaluateBatch(file: string, options: EvalOptions): Promise<void> {
  const { streamDocuments } = await import('../../base/input/stream.js');
  const { stringifyJson } = await import('../../base/input/json.js');
  for await (const line of streamDocuments(file)) {
    const { value } = line;
    if (!isJsonObject(value) || typeof value['expression'] !== 'string') {
      const message = 'each line must be an object with a string `expression`';
      throw new InputError({ id: 'bad-batch-line', message, span: line.span(['expression']) });
    }
    const answer = answerOf(await attempt(value['expression'], value, options, [BOOL]));
    if (!process.stdout.write(`${stringifyJson(answer)}\n`)) await once(process.stdout, 'drain');
  }
}

async function attempt(
  text: string,
  inputs: Inputs,
  options: EvalOptions,
  types?: Type[],
): Promise<Evaluation | CompileError> {
  const { object = null, oldObject = null, namespaceObject = null, params, request } = inputs;
  const kubernetes = options.kubernetes ?? NEWEST_KUBERNETES;
  const variables = admissionVariables({ params: params !== undefined, authorizer: true });
  const tryCompile = (): Program | CompileError => {
    try {
      return compile(text, { kubernetes, variables, libraries }, types);
    } catch (error) {
      if (error instanceof CompileError) return error;
      throw error;
    }
  };
  let program = tryCompile();
  if (program instanceof CompileError && libraries.length === 0) {
    libraries = (await import('../../cel/libraries/index.js')).LIBRARIES;
    program = tryCompile();
  }
  if (program instanceof CompileError) return program;
  const operation = oldObject === null ? 'CREATE' : object === null ? 'DELETE' : 'UPDATE';
  return program.evaluate({ object, oldObject, namespaceObject, params, request: request ?? { operation } });
}

function answerOf(result: Evaluation | CompileError): Json {
  if (result instanceof CompileError) return { error: result.message, phase: 'compile' };
  const { value, cost } = result;
  return value instanceof CelError ? { error: value.message, phase: 'runtime' } : { value: toJson(value), cost };
}
