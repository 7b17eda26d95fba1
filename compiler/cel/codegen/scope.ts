import type { Expr } from '../ast.js';
import type { CodeName } from './writer.js';

/** A macro's variable. */
export interface MacroVariable {
  readonly name: CodeName;
  /** `optMap` charges for its target a second time when its variable is first read. This holds that cost until then. */
  readonly pendingCost?: CodeName;
}

export type CodeScope = ReadonlyMap<string, MacroVariable>;

/** Writes the code for a node, and gives the name that then holds its outcome. */
export type Generate = (node: Expr, scope: CodeScope) => CodeName;
