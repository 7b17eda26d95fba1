import type { Span } from '#base';
import type { LongForm } from './ir/node.js';

/** CEL text, with the way back from each of its parts to the TypeScript that it came from. */
export interface WrittenExpression {
  /** The author's name for it. */
  readonly name: string;
  readonly cel: string;
  readonly source: Span;
  readonly origins: readonly CelOrigin[];
  /** The parts that are long only because they do exactly what JavaScript does. */
  readonly longForms?: readonly { readonly form: LongForm; readonly source: Span }[];
}

/** Where one sub-expression came from. `start` and `end` are those of the node that parsing `cel` gives. */
export interface CelOrigin {
  readonly start: number;
  readonly end: number;
  readonly source: Span;
  /** The CEL has the opposite value to the TypeScript. */
  readonly isNegated?: boolean;
  /** The CEL is only a piece of the TypeScript, such as a guard, and its value is not that of the TypeScript. */
  readonly isPart?: boolean;
  /** It is the code of `vapc/rules`, or the author's `call` of it. Parts with an origin of their own may be neither. */
  readonly library?: 'code' | 'call';
}
