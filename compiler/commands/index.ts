/**
 * What programs import from `vapc/commands`. Each function takes its command's options, and returns what
 * `--output json` prints, or else its result as data. None prints or exits.
 */
import { audit as runAudit } from './audit.js';
import { build as runBuild } from './build.js';
import { compile as runCompile } from './compile.js';
import { diff as runDiff } from './diff.js';
import { docs as runDocs } from './docs.js';
import { evaluate as runEvaluate, type EvalAnswer, type EvalOptions } from './eval.js';
import { explain as runExplain } from './explain.js';
import { importPolicies as runImportPolicies } from './import.js';
import { init as runInit } from './init.js';
import { lint as runLint } from './lint.js';
import { record as runRecord } from './record.js';
import { replay as runReplay } from './replay.js';
import { status as runStatus } from './status.js';
import { test as runTest } from './test.js';
import { types as runTypes } from './types.js';
import { verify as runVerify } from './verify.js';
import { checking, checkOptions } from './option-checks.js';

export { InputError, PolicyError, VapcError, type Diagnostic, type ReportData } from '#base';
export type { AuditOptions } from './audit.js';
export type { BuildOptions } from './build.js';
export type { CompileOptions } from './compile.js';
export type { DiffOptions } from './diff.js';
export type { DocsOptions } from './docs.js';
export type { EvalOptions } from './eval.js';
export type { ExplainOptions } from './explain.js';
export type { ImportOptions } from './import.js';
export type { InitOptions } from './init.js';
export type { LintOptions } from './lint.js';
export type { RecordOptions } from './record.js';
export type { ReplayOptions } from './replay.js';
export type { StatusOptions } from './status.js';
export type { TestCommandOptions } from './test.js';
export type { TypesOptions } from './types.js';
export type { VerifyOptions } from './verify.js';

const COMMON = {
  kubernetes: 'string',
  onWarning: 'function',
  onProgress: 'function',
  onPluginOutput: 'function',
} as const;
const PROJECT = { ...COMMON, root: 'string' } as const;
const KUBECONFIG = { kubeconfig: 'string', context: 'string' } as const;
const LIMITS = { bound: 'number', timeout: 'number' } as const;
const REQUESTS = {
  ...PROJECT,
  ...KUBECONFIG,
  auditLog: 'list',
  cluster: 'list',
  namespace: 'string',
  as: 'string',
} as const;

const FLEET = {
  kubeconfig: 'string',
  context: 'stringOrList',
  allContexts: 'boolean',
  environment: 'stringOrList',
  contextTimeout: 'number',
} as const;

export const audit = checking(runAudit, {
  ...REQUESTS,
  ...FLEET,
  paths: 'list',
  policies: 'list',
  strict: 'boolean',
  policyReports: 'boolean',
});
export const build = checking(runBuild, {
  ...PROJECT,
  ...LIMITS,
  solver: 'boolean',
  check: 'boolean',
  format: 'string',
});
export const compile = checking(runCompile, { ...PROJECT, paths: 'list', environment: 'string' }, ['paths']);
export const diff = checking(
  runDiff,
  { ...PROJECT, ...LIMITS, old: 'string', new: 'string', cluster: 'list', environment: 'string' },
  ['old', 'new'],
);
export const docs = checking(runDocs, { ...PROJECT, environment: 'string' });
export const explain = checking(runExplain, {
  ...REQUESTS,
  request: 'string',
  policy: 'list',
  policies: 'list',
  environment: 'string',
  name: 'string',
  auditId: 'string',
});
export const importPolicies = checking(
  runImportPolicies,
  { ...PROJECT, paths: 'list', out: 'string', fixtures: 'stringOrFalse' },
  ['paths'],
);
export const init = checking(runInit, { ...COMMON, directory: 'string' });
export const lint = checking(runLint, { ...PROJECT, paths: 'list', cluster: 'list', strict: 'boolean' });
export const record = checking(runRecord, {
  ...REQUESTS,
  sources: 'list',
  auditId: 'string',
  policy: 'list',
  stdout: 'boolean',
});
export const replay = checking(
  runReplay,
  { ...COMMON, paths: 'list', policies: 'list', cluster: 'list', jobs: 'number' },
  ['paths', 'policies'],
);
export const status = checking(runStatus, { ...PROJECT, ...FLEET, directory: 'string' });
export const test = checking(runTest, {
  ...PROJECT,
  ...LIMITS,
  policies: 'list',
  name: 'string',
  solver: 'boolean',
  coverage: 'boolean',
  coverageDir: 'string',
  mutate: 'boolean',
});
export const types = checking(runTypes, {
  ...COMMON,
  ...KUBECONFIG,
  paths: 'list',
  fromCluster: 'boolean',
  only: 'list',
  out: 'string',
  check: 'boolean',
});
export const verify = checking(runVerify, {
  ...PROJECT,
  ...KUBECONFIG,
  policies: 'list',
  serverBin: 'string',
  writeToContext: 'string',
  cleanUp: 'boolean',
  failOnSkip: 'boolean',
  signal: 'signal',
});

export function evaluate(options: EvalOptions): EvalAnswer {
  checkOptions(options, { ...COMMON, expression: 'string', object: 'string', oldObject: 'string', params: 'string' }, [
    'expression',
  ]);
  return runEvaluate(options);
}

export { evaluate as eval, importPolicies as import };
