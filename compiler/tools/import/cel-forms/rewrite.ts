/** Changes to CEL text, made on its syntax tree. */
import { CompileError, mapChildren, nodesOf, parse, print, type Expr } from '#cel';
import { Untranslatable } from '../format.js';
import { unique } from '../names.js';
import { commentsIn } from '../raw.js';
import type { CelLogic, SourceCel } from './cel-policy.js';

const WIDTH = 100;

export function treeOf({ text, span }: SourceCel): Expr {
  try {
    return parse(text);
  } catch (error) {
    if (!(error instanceof CompileError)) throw error;
    const reason = `its CEL cannot be read: ${error.message.split('\n')[0]}`;
    throw new Untranslatable(reason, 'correct it, and import it again', span());
  }
}

/** Gives `change` each node, innermost first. The text stays as its author wrote it if nothing changes. */
export function rewritten(cel: SourceCel, change: (node: Expr) => Expr | undefined): string {
  let isChanged = false;
  const visit = (node: Expr): Expr => {
    const inner = mapChildren(node, visit);
    const replacement = change(inner);
    isChanged ||= replacement !== undefined;
    return replacement ?? inner;
  };
  const tree = visit(treeOf(cel));
  if (!isChanged) return cel.text;
  return [...commentsIn(cel.text).map((comment) => `// ${comment}`), print(tree, { width: WIDTH })].join('\n');
}

export const isNamed = (node: Expr | undefined, name: string): boolean =>
  node?.kind === 'identifier' && node.name === name;

export const variable = (field: string): Expr => parse(`variables.${field}`);

/** The name in `variables.NAME`. */
export function variableNameOf(node: Expr): string | undefined {
  return (node.kind === 'select' || node.kind === 'has') && isNamed(node.operand, 'variables') ? node.field : undefined;
}

export function variablesIn(cel: SourceCel): string[] {
  return [...nodesOf(treeOf(cel))].flatMap((node) => variableNameOf(node) ?? []);
}

export function freeVariableName({ variables }: Pick<CelLogic, 'variables'>, wanted: string): string {
  return unique(wanted, (name) => variables.some((one) => one.name === name));
}

/** A variable runs only when it is read, so one that nothing reads cannot change a verdict. */
export function withoutUnusedVariables(logic: CelLogic): CelLogic {
  const { conditions, validations, variables } = logic;
  const roots = [...conditions, ...validations.flatMap((one) => [one.check, one.messageExpression ?? []].flat())];
  const needed = new Set(roots.flatMap(variablesIn));
  for (const one of variables.toReversed()) {
    if (needed.has(one.name)) for (const name of variablesIn(one)) needed.add(name);
  }
  return { conditions, validations, variables: variables.filter(({ name }) => needed.has(name)) };
}

/** `a && b`, or `a || b`, of expressions that may end in a comment. */
export function joinedCel(operator: '&&' | '||', parts: readonly SourceCel[]): string {
  if (parts.length === 0) return String(operator === '&&');
  const operands = parts.map(treeOf);
  return print(operands.length === 1 ? operands[0]! : { kind: 'logical', operator, operands }, { width: WIDTH });
}
