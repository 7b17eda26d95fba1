import { InputError, isJsonObject, readDocuments, streamDocuments, type Json } from '#base';
import { DEFAULT_KUBERNETES } from '#k8s/api';
import {
  admissionVariables,
  BOOL,
  CelError,
  compile,
  CompileError,
  DEFAULT_COST_GATE,
  LIBRARIES,
  toJson,
  type CelEvaluation,
  type CelType,
  type Program,
} from '#cel';
import type { CommandOptions } from './options.js';
import { namedRelease } from './release.js';

export interface EvalOptions extends CommandOptions {
  readonly expression: string;
  /** Files that hold the values of `object`, `oldObject` and `params`, as YAML or JSON. */
  readonly object?: string;
  readonly oldObject?: string;
  readonly params?: string;
}

export type EvalAnswer =
  { readonly value: Json; readonly cost: number } | { readonly error: string; readonly phase: 'compile' | 'runtime' };

type Inputs = Partial<Record<'object' | 'oldObject' | 'params' | 'request' | 'namespaceObject', Json>>;

export const INPUT_OPTIONS = ['object', 'oldObject', 'params'] as const;

export function evaluate(options: EvalOptions): EvalAnswer {
  return answerOf(evaluation(options));
}

/** The result with its CEL value, which can say more than JSON does. */
export function evaluation(options: EvalOptions): CelEvaluation | CompileError {
  const inputs: Inputs = {};
  for (const name of INPUT_OPTIONS) {
    const file = options[name];
    if (file !== undefined) inputs[name] = readOne(file);
  }
  return attempt(options.expression, inputs, options);
}

/** Evaluates each line `{expression, object?}` of a file as a validation. */
export async function* evaluateBatch(file: string, options: CommandOptions): AsyncGenerator<EvalAnswer> {
  for await (const line of streamDocuments(file)) {
    const { value } = line;
    if (!isJsonObject(value) || typeof value['expression'] !== 'string') {
      const message = 'each line must be an object with a string `expression`';
      throw new InputError({ id: 'bad-batch-line', message, span: line.span(['expression']) });
    }
    yield answerOf(attempt(value['expression'], value, options, [BOOL]));
  }
}

function readOne(file: string): Json {
  const documents = readDocuments(file);
  if (documents.length === 1) return documents[0]!.value;
  const message = `expected one document, but found ${documents.length}`;
  throw new InputError({ id: 'not-one-document', message, span: documents[1]?.span() ?? { file } });
}

function attempt(
  text: string,
  inputs: Inputs,
  options: CommandOptions,
  types?: CelType[],
): CelEvaluation | CompileError {
  const { object = null, oldObject = null, namespaceObject = null, params, request } = inputs;
  const kubernetes = namedRelease(options) ?? DEFAULT_KUBERNETES;
  const variables = admissionVariables({ params: params !== undefined, authorizer: true });
  let program: Program;
  try {
    program = compile(text, { kubernetes, variables, libraries: LIBRARIES }, types);
  } catch (error) {
    if (error instanceof CompileError) return error;
    throw error;
  }
  const operation = oldObject === null ? 'CREATE' : object === null ? 'DELETE' : 'UPDATE';
  return program.evaluate({
    object,
    oldObject,
    namespaceObject,
    params,
    request: request ?? { operation },
    [DEFAULT_COST_GATE]: true,
  });
}

export function answerOf(result: CelEvaluation | CompileError): EvalAnswer {
  if (result instanceof CompileError) return { error: result.message, phase: 'compile' };
  const { value, cost } = result;
  return value instanceof CelError ? { error: value.message, phase: 'runtime' } : { value: toJson(value), cost };
}
