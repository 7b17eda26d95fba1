/**
 * Where the server's checker knows nothing of an optional, as of `object.m[?'k']`, it gives `….orValue(0.5)` the type of
 * the default. An overload chosen by that guess fails when the value is of another type: `double(…)` of an int does.
 */
import {
  childrenOf,
  functionSet,
  isOptionalType,
  nodesOf,
  type CelType,
  type CheckedExpression,
  type Expr,
} from '#cel';

const CHOOSES_BY_TYPE = functionSet('double', 'int', 'string', 'indexOf', 'lastIndexOf', 'orValue');

/** An `orValue` whose guessed type could choose an overload, and which no schema confirms. */
export function doubtfulDefault(
  atCreation: CheckedExpression,
  bySchema: readonly CheckedExpression[],
  isVariable: boolean,
): Expr | undefined {
  const isDoubtful = (node: Expr): boolean => {
    if (node.kind !== 'call' || node.name !== 'orValue') return false;
    const { kind } = atCreation.typeOf(node);
    const [holder] = childrenOf(node.target!);
    const isGuess = ({ typeOf }: CheckedExpression): boolean => holder !== undefined && holdsAnything(typeOf(holder));
    if (kind === 'dyn' || !isGuess(atCreation)) return false;
    // A schema's `number` is an int where the JSON has no fraction.
    return kind === 'double' || bySchema.length === 0 || bySchema.some(isGuess);
  };
  const { expr } = atCreation;
  return [...(isVariable ? [expr] : []), ...nodesOf(expr).flatMap(typedOperandsOf)].find(isDoubtful);
}

function holdsAnything(type: CelType): boolean {
  return type.kind === 'dyn' || (isOptionalType(type) && holdsAnything(type.parameters[0]!));
}

/** The operands whose type chooses an overload here, or is handed on to what might. */
function typedOperandsOf(node: Expr): readonly Expr[] {
  if (node.kind === 'call') return CHOOSES_BY_TYPE.has(node.name) ? childrenOf(node) : [];
  if (node.kind === 'comprehension') return [node.body];
  return node.kind === 'binary' ? [] : childrenOf(node);
}
