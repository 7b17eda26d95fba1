/**
 * What programs import from `vapc/commands`. Each function takes its command's options, and returns what
 * `--output json` prints, or else its result as data. None prints or exits.
 */
export { InputError, PolicyError, VapcError, type Diagnostic, type ReportData } from '#base';
export { audit, type AuditOptions } from './audit.js';
export { build, type BuildOptions } from './build.js';
export { compile, type CompileOptions } from './compile.js';
export { diff, type DiffOptions } from './diff.js';
export { evaluate, evaluate as eval, type EvalOptions } from './eval.js';
export { explain, type ExplainOptions } from './explain.js';
export { importPolicies, importPolicies as import, type ImportOptions } from './import.js';
export { init, type InitOptions } from './init.js';
export { lint, type LintOptions } from './lint.js';
export { record, type RecordOptions } from './record.js';
export { replay, type ReplayOptions } from './replay.js';
export { status, type StatusOptions } from './status.js';
export { test, type TestCommandOptions } from './test.js';
export { types, type TypesOptions } from './types.js';
export { verify, type VerifyOptions } from './verify.js';
