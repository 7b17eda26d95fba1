import type { Macro } from './macro-table.js';

/**
 * A CEL expression as it is written: macros are not expanded, and parentheses are left to the printer.
 * Nodes are immutable, and tables about them (types, origins, observed values) are keyed by the node itself.
 */
export type Expr =
  | Literal
  | Identifier
  | Select
  | Has
  | Index
  | Unary
  | Binary
  | Logical
  | Conditional
  | Call
  | ListLiteral
  | MapLiteral
  | StructLiteral
  | Comprehension;

/** Offsets into the parsed text, in UTF-16 units. A node that was built rather than parsed has none. */
export interface Positioned {
  readonly start?: number;
  readonly end?: number;
}

export type Literal = Positioned & { readonly kind: 'literal' } & (
    | { readonly type: 'null'; readonly value: null }
    | { readonly type: 'bool'; readonly value: boolean }
    | { readonly type: 'int' | 'uint'; readonly value: bigint }
    | { readonly type: 'double'; readonly value: number }
    | { readonly type: 'string'; readonly value: string }
    | { readonly type: 'bytes'; readonly value: Uint8Array }
  );

export interface Identifier extends Positioned {
  readonly kind: 'identifier';
  readonly name: string;
}

/** `operand.field`, or `operand.?field`. */
export interface Select extends Positioned {
  readonly kind: 'select';
  readonly operand: Expr;
  readonly field: string;
  readonly optional: boolean;
}

/** `has(operand.field)` */
export interface Has extends Positioned {
  readonly kind: 'has';
  readonly operand: Expr;
  readonly field: string;
}

/** `operand[index]`, or `operand[?index]`. */
export interface Index extends Positioned {
  readonly kind: 'index';
  readonly operand: Expr;
  readonly index: Expr;
  readonly optional: boolean;
}

export interface Unary extends Positioned {
  readonly kind: 'unary';
  readonly operator: '!' | '-';
  readonly operand: Expr;
}

export type BinaryOperator = '==' | '!=' | '<' | '<=' | '>' | '>=' | 'in' | '+' | '-' | '*' | '/' | '%';

export interface Binary extends Positioned {
  readonly kind: 'binary';
  readonly operator: BinaryOperator;
  readonly left: Expr;
  readonly right: Expr;
}

/** A chain of two or more operands under one operator. */
export interface Logical extends Positioned {
  readonly kind: 'logical';
  readonly operator: '&&' | '||';
  readonly operands: readonly Expr[];
}

export interface Conditional extends Positioned {
  readonly kind: 'conditional';
  readonly condition: Expr;
  readonly then: Expr;
  readonly otherwise: Expr;
}

/** `name(args)` or `target.name(args)`. In `sets.contains(a, b)` the target is the identifier `sets`. */
export interface Call extends Positioned {
  readonly kind: 'call';
  readonly target?: Expr;
  readonly name: string;
  readonly args: readonly Expr[];
}

export interface ListLiteral extends Positioned {
  readonly kind: 'list';
  readonly elements: readonly { readonly value: Expr; readonly optional: boolean }[];
}

export interface MapLiteral extends Positioned {
  readonly kind: 'map';
  readonly entries: readonly { readonly key: Expr; readonly value: Expr; readonly optional: boolean }[];
}

/** `Object.spec{name: value, ?other: optionalValue}` or `JSONPatch{…}`. Only the steps of a mutating policy may have one. */
export interface StructLiteral extends Positioned {
  readonly kind: 'struct';
  readonly typeName: string;
  readonly fields: readonly { readonly name: string; readonly value: Expr; readonly optional: boolean }[];
}

export type { Macro };

/** `range.macro(variables, body)`, or `range.macro(variables, filter, body)` where the macro takes a filter. */
export interface Comprehension extends Positioned {
  readonly kind: 'comprehension';
  readonly macro: Macro;
  readonly range: Expr;
  readonly variables: readonly [string] | readonly [string, string];
  readonly filter?: Expr;
  readonly body: Expr;
}
