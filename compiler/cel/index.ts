/** Kubernetes' CEL: parse, check, print and evaluate. It knows nothing of TypeScript. */
export type {
  Binary,
  BinaryOperator,
  Call,
  Comprehension,
  Conditional,
  Expr,
  Has,
  Index,
  Literal,
  Logical,
  Positioned,
  Select,
} from './ast.js';
export { check, type CheckedExpression } from './check.js';
export { infer } from './checker/infer.js';
export { Inference, type ResolvedCall } from './checker/inference.js';
export type { Activation, CelEvaluation, NodeObserver } from './codegen/writer.js';
export { CompileError, type CompileIssue } from './compile-error.js';
export { compile, type Program } from './compile.js';
export { admissionEnvironment, variableType, type CelEnvironment } from './environment.js';
export {
  argumentTestOf,
  byFunction,
  callOfRow,
  firstAccepted,
  FUNCTION_NAMESPACES,
  FUNCTION_TABLE,
  functionSet,
  isLibraryType,
  jsExportOf,
  jsMethodOf,
  rowsNamed,
  rowsOfCall,
  SUBSTRING_TESTS,
  successTestOf,
  type CelFunctionName,
  type FunctionRow,
  type ParserName,
  type WrapperExport,
} from './function-table.js';
export {
  AUTHORIZER_TYPE,
  authorizerInputs,
  authorizerValue,
  CHECK_COST,
  requestResourceValue,
  RESOURCE_CHECK_TYPE,
  type AccessSubject,
  type Authorize,
} from './libraries/authorizer.js';
export { LIBRARIES } from './libraries/index.js';
export { includesLibrary } from './libraries/lists.js';
export { timeText } from './libraries/time.js';
export { isOptionalMacro, MACRO_TABLE, TWO_VARIABLES_SINCE, type Macro } from './macro-table.js';
export { isFieldName, isIdentifier, RESERVED_WORDS } from './names.js';
export { parse } from './parse.js';
export { literalValue } from './plan.js';
export { print } from './print.js';
export {
  BINDING_COST_BUDGET,
  DEFAULT_COST_GATE,
  EXPRESSION_COST_LIMIT,
  MATCH_CONDITIONS_COST_BUDGET,
} from './runtime/cost.js';
export { describeValue, goTypeName } from './runtime/describe.js';
export { isNumeric } from './runtime/equality.js';
export { goFormOf } from './runtime/go-forms.js';
export { LazyVariables } from './runtime/lazy-variables.js';
export { isMap, mapEntries, mapKeys } from './runtime/maps.js';
export { Optional } from './runtime/optional.js';
export { JsonPatchValue, ObjectValue } from './runtime/patch-values.js';
export { isReflected, reflected } from './runtime/reflected.js';
export { codePointCount } from './runtime/text.js';
export { toJson } from './runtime/to-json.js';
export {
  Boxed,
  CelError,
  double,
  int,
  isDouble,
  isInt,
  isList,
  MAX_INT,
  MIN_INT,
  numberOf,
  typeOf,
  Uint,
  type CelResult,
  type CelValue,
} from './runtime/value.js';
export { group, indent, joined, LINE, render, SOFT_LINE, whenBroken, type Layout } from './syntax/layout.js';
export { quoteBytes, quoteString } from './syntax/literals.js';
export { childrenOf, isQuantifier, mapChildren, nodesOf } from './tree.js';
export {
  BOOL,
  BYTES,
  describeType,
  DOUBLE,
  DURATION,
  DYN,
  fullTypeName,
  INT,
  isOptionalType,
  listOf,
  mapOf,
  NULL,
  objectType,
  optionalOf,
  sameType,
  STRING,
  TIMESTAMP,
  typeType,
  type CelType,
} from './types.js';
export { admissionVariables, VARIABLES } from './variables.js';
