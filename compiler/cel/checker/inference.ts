import type { Expr } from '../ast.js';
import type { CompileIssue } from '../compile-error.js';
import { declarationsFor, type Declarations } from '../declarations.js';
import type { CelEnvironment } from '../environment.js';
import type { CelFunction, Overload } from '../library.js';
import { describeType, DYN, ERROR, sameType, type CelType } from '../types.js';
import { Unifier } from './unifier.js';

/** A call or an operator, resolved. The target, if there is one, comes first in `args`. */
export interface ResolvedCall {
  /** With its namespace (`sets.contains`), or the server's name for an operator (`_+_`). */
  readonly name: string;
  readonly declaration: CelFunction;
  readonly member: boolean;
  readonly args: readonly Expr[];
  /** The overloads that the arguments' types allow. With more than one, values decide at run time. */
  readonly overloads: readonly Overload[];
}

/** All that is learnt while one expression is checked. */
export class Inference {
  readonly unifier = new Unifier();
  readonly declarations: Declarations;
  readonly types = new Map<Expr, CelType>();
  readonly calls = new Map<Expr, ResolvedCall>();
  /** What each identifier names. A chain of selections is one name where that is declared: `net.IP`. */
  readonly references = new Map<Expr, string>();
  readonly issues: CompileIssue[] = [];

  constructor(readonly environment: CelEnvironment) {
    this.declarations = declarationsFor(environment);
  }

  report(node: Expr, message: string, cause?: CompileIssue['cause']): CelType {
    this.issues.push({ node, message, ...(cause && { cause }) });
    return ERROR;
  }

  undeclared(node: Expr, name: string): CelType {
    return this.report(node, `undeclared reference to '${name}' (in container '')`);
  }

  mismatch(node: Expr, expected: CelType, found: CelType): CelType {
    return this.report(
      node,
      `expected type '${describeType(expected)}' but found '${describeType(found)}'`,
      'type-mismatch',
    );
  }

  /** The result of a function on these types, which is `dyn` where the overloads that fit disagree. */
  apply(node: Expr, name: string, types: readonly CelType[], member = false): { type: CelType; overloads: Overload[] } {
    const overloads: Overload[] = [];
    let type: CelType | undefined;
    for (const overload of this.declarations.functions.get(name)!.overloads) {
      if ((overload.member ?? false) !== member) continue;
      const parameters = this.unifier.instantiate([...overload.parameters, overload.result]);
      const declaredResult = parameters.pop()!;
      if (!this.unifier.assign(types, parameters)) continue;
      overloads.push(overload);
      const result = this.unifier.resolve(declaredResult);
      type = type === undefined || sameType(type, result) ? result : DYN;
    }
    if (type !== undefined) return { type, overloads };

    const names = types.map((one) => describeType(this.unifier.finish(one)));
    const signature = member ? `${names[0]}.(${names.slice(1).join(', ')})` : `(${names.join(', ')})`;
    return { type: this.report(node, `found no matching overload for '${name}' applied to '${signature}'`), overloads };
  }
}
