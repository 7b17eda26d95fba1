/** Turns lowered functions into CEL text that the API server's type checks accept. */
import type { Span } from '#base';
import type { KubernetesVersion } from '#k8s/api';
import type { Shape } from '#k8s/schema';
import type { Expr } from '#cel';
import { serverTypeOf } from '#language/check';
import type { LoweredFunction } from './functions.js';
import { notesOf } from './ir/node.js';
import { unsealed } from './ir/template.js';
import { withBindings } from './optimise/bindings.js';
import { sharingOffenders } from './optimise/offenders.js';
import { ServerChecker } from './optimise/checker.js';
import { withReadableVariables } from './optimise/names.js';
import { polished } from './optimise/polish.js';
import { sharingOptionals } from './optimise/shared-paths.js';
import { extractVariables } from './optimise/variables.js';
import { written } from './write.js';
import type { WrittenExpression } from './written.js';
import { withPatchType } from './edits/patch.js';

export class CelWriter {
  private readonly checker: ServerChecker;
  /**
   * Whether tests are written without line breaks. The server quotes a test in the message of its error, and a warning
   * is an HTTP header, which the server drops if it has a line break.
   */
  errorsBecomeWarnings = false;

  /** @param objects The shapes that the server checks `object` against, for `status.typeChecking`. */
  constructor(kubernetes: KubernetesVersion, objects: readonly Shape[], params: Shape | undefined) {
    this.checker = new ServerChecker(kubernetes, params !== undefined, {
      objects: [...new Set(objects)].flatMap((shape) => serverTypeOf(shape, 'object', kubernetes) ?? []),
      params: params && serverTypeOf(params, 'params', kubernetes),
    });
  }

  /** An expression that uses no `variables`. */
  alone(lowered: LoweredFunction): WrittenExpression {
    return this.write(lowered, lowered.expr, { result: celTypeOf(lowered), atCreationOnly: true });
  }

  /**
   * Expressions whose common parts become `variables`.
   * @param fallback The source of a variable that has no origin of its own.
   */
  sharing(
    functions: readonly LoweredFunction[],
    fallback: Span,
  ): { variables: WrittenExpression[]; expressions: Map<LoweredFunction, WrittenExpression> } {
    const withSharedOffenders = sharingOffenders(functions.flatMap(({ expr, mayThrow }) => (mayThrow ? [] : [expr])));
    const roots = functions.map(({ expr, mayThrow }) => (mayThrow ? expr : withSharedOffenders(expr)));
    const withSharedOptionals = sharingOptionals(roots);
    const extracted = extractVariables(
      roots.map((root, i) => (functions[i]!.mayThrow ? root : withSharedOptionals(root))),
      functions.map(({ name }) => name),
    );
    // The variables come first, since the checker has to know their types for the expressions that use them.
    const variables = extracted.variables.map(({ name, expr }) =>
      this.write({ name, source: notesOf(expr).origin?.() ?? fallback }, expr, { variable: name }),
    );
    const expressions = new Map(
      functions.map((each, i) => {
        const root = each.result === 'patch' ? withPatchType(extracted.roots[i]!) : extracted.roots[i]!;
        return [each, this.write(each, root, { result: celTypeOf(each) })];
      }),
    );
    return { variables, expressions };
  }

  private write(
    { name, source }: Pick<LoweredFunction, 'name' | 'source'>,
    expr: Expr,
    use: Parameters<ServerChecker['accepted']>[1],
  ): WrittenExpression {
    const bound = withBindings(polished(expr), { hasVariables: !use.atCreationOnly });
    const accepted = this.checker.accepted(withReadableVariables(unsealed(bound)), use);
    return written(name, accepted, source, this.errorsBecomeWarnings && use.result === 'bool');
  }
}

function celTypeOf({ result }: LoweredFunction): 'bool' | 'string' | undefined {
  if (result === 'patch') return undefined;
  return result === 'boolean' ? 'bool' : 'string';
}
