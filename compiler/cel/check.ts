/** Accepts the trees that the API server's type checker and validators accept, and says what they found. */
import { isAtLeast, KUBERNETES_VERSIONS, NEWEST_KUBERNETES, type KubernetesVersion } from '#k8s/api';
import type { Expr } from './ast.js';
import { infer } from './checker/infer.js';
import { Inference, type ResolvedCall } from './checker/inference.js';
import { validate } from './checker/validate.js';
import { compilationFailed, CompileError } from './compile-error.js';
import type { CelEnvironment } from './environment.js';
import { anchorOf } from './syntax/anchor.js';
import { tokenise } from './syntax/lexer.js';
import { DYN, type CelType } from './types.js';

export interface CheckedExpression {
  readonly expr: Expr;
  readonly type: CelType;
  readonly kubernetes: KubernetesVersion;
  /** `dyn` for what is only part of a name, as `sets` is in `sets.contains(a, b)`. */
  readonly typeOf: (node: Expr) => CelType;
  /** For a call, and for a unary, binary, index or conditional operator. */
  readonly callOf: (node: Expr) => ResolvedCall | undefined;
  /** The variable or type that an identifier, or a dotted name such as `authorizer.requestResource`, stands for. */
  readonly referenceOf: (node: Expr) => string | undefined;
}

/** Throws a `CompileError`. Given the `text` that `expr` was parsed from, its message points into that. */
export function check(expr: Expr, environment: CelEnvironment, text = ''): CheckedExpression {
  const inference = inspect(expr, environment);
  if (inference.issues.length > 0) throw refusal(expr, inference, text);
  const typeOf = (node: Expr): CelType => inference.unifier.finish(inference.types.get(node) ?? DYN);
  return {
    expr,
    type: typeOf(expr),
    kubernetes: environment.kubernetes,
    typeOf,
    callOf: (node) => inference.calls.get(node),
    referenceOf: (node) => inference.references.get(node),
  };
}

function inspect(expr: Expr, environment: CelEnvironment): Inference {
  const inference = new Inference(environment);
  infer(inference, expr, new Map());
  if (inference.issues.length === 0) validate(inference, expr);
  return inference;
}

function refusal(expr: Expr, { issues, environment }: Inference, text: string): CompileError {
  const since = KUBERNETES_VERSIONS.find(
    (kubernetes) =>
      !isAtLeast(environment.kubernetes, kubernetes) &&
      inspect(expr, { ...environment, kubernetes }).issues.length === 0,
  );
  const tokens = tokenise(text);
  const placed = issues.map((issue) => {
    const { start, end } = issue.node!;
    return { ...issue, start, end, at: anchorOf(issue.node!, tokens), ...(since && { since }) };
  });
  const error = compilationFailed(placed, text);
  if (since !== undefined) return withVersionHint(error, environment, since);
  return isAcceptedByNext(expr, environment)
    ? withVersionHint(error, environment, `the release after ${NEWEST_KUBERNETES}`)
    : error;
}

function isAcceptedByNext(expr: Expr, environment: CelEnvironment): boolean {
  const libraries = environment.libraries.map((library) => ({ ...library, since: undefined }));
  return inspect(expr, { ...environment, libraries, kubernetes: NEWEST_KUBERNETES }).issues.length === 0;
}

export function withVersionHint(error: CompileError, { kubernetes }: CelEnvironment, first: string): CompileError {
  const hint = `Kubernetes ${kubernetes} does not accept this; ${first} is the first version that does`;
  return new CompileError(`${error.message}\n${hint}`, error.issues);
}
