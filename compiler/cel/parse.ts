/** Accepts exactly the text that the API server's parser does, its limits included. */
import type { BinaryOperator, Expr, Logical } from './ast.js';
import { compilationFailed } from './compile-error.js';
import { RESERVED_WORDS } from './names.js';
import { codePointCount } from './runtime/text.js';
import { anchorOf } from './syntax/anchor.js';
import { tokenise } from './syntax/lexer.js';
import { asMacro } from './syntax/macros.js';
import { readLiteral } from './syntax/read-literal.js';
import { TokenStream } from './syntax/token-stream.js';
import { childrenOf } from './tree.js';

const MOST_CODE_POINTS = 100_000;
const DEEPEST_NESTING = 250;

const RELATIONS = ['<', '<=', '>=', '>', '==', '!=', 'in'];
const LITERALS = ['true', 'false', 'null', 'NUM_FLOAT', 'NUM_INT', 'NUM_UINT', 'STRING', 'BYTES'];
const EXPRESSION_STARTS = ['[', '{', '(', '.', '-', '!', ...LITERALS, 'IDENTIFIER'];

export const BACKTICKS_REFUSAL = "unsupported syntax: '`'";

/** Throws a `CompileError` for the first fault. `backticks` says whether a field's name may stand in backticks. */
export function parse(text: string, { backticks = true } = {}): Expr {
  const size = text.length > MOST_CODE_POINTS ? codePointCount(text) : 0;
  if (size > MOST_CODE_POINTS) {
    const message = `expression code point size exceeds limit: size: ${size}, limit ${MOST_CODE_POINTS}`;
    throw compilationFailed([{ message }]);
  }
  const tokens = new TokenStream(text);
  const expr = new Parser(tokens, backticks).expression();
  tokens.expect('<EOF>');
  limitDepth(expr, 0);
  return expr;
}

/** The server's second limit, which also counts the links of a chain such as `a + b + c` or `a.b.c`. */
function limitDepth(expr: Expr, above: number): void {
  const isLink = ['conditional', 'binary', 'select', 'has', 'index', 'comprehension'].includes(expr.kind);
  const depth = above + Number(isLink || (expr.kind === 'call' && expr.target !== undefined));
  if (depth > DEEPEST_NESTING) throw compilationFailed([{ message: 'max recursion depth exceeded' }]);
  for (const child of childrenOf(expr)) limitDepth(child, depth);
}

class Parser {
  /** The server limits how often each rule of its grammar is open at once. These three are the first to reach it. */
  private readonly open = { expression: 0, relation: 0, arithmetic: 0 };

  constructor(
    private readonly tokens: TokenStream,
    private readonly backticks: boolean,
  ) {}

  expression(): Expr {
    return this.within('expression', () => {
      const { start } = this.tokens.peek();
      const condition = this.logical('||');
      if (!this.tokens.accept('?')) return condition;
      const then = this.logical('||');
      this.tokens.expect(':');
      const otherwise = this.expression();
      return { kind: 'conditional', condition, then, otherwise, start, end: this.tokens.end };
    });
  }

  private within(rule: keyof Parser['open'], read: () => Expr): Expr {
    if (++this.open[rule] > DEEPEST_NESTING) {
      throw this.tokens.error(`expression recursion limit exceeded: ${DEEPEST_NESTING}`);
    }
    const expr = read();
    this.open[rule]--;
    return expr;
  }

  private logical(operator: Logical['operator']): Expr {
    const { start } = this.tokens.peek();
    const operands: Expr[] = [];
    do operands.push(operator === '||' ? this.logical('&&') : this.relation());
    while (this.tokens.accept(operator));
    return operands.length === 1 ? operands[0]! : { kind: 'logical', operator, operands, start, end: this.tokens.end };
  }

  private relation(): Expr {
    const product = (): Expr => this.chain(['*', '/', '%'], 'arithmetic', () => this.unary());
    const sum = (): Expr => this.within('arithmetic', () => this.chain(['+', '-'], 'arithmetic', product));
    return this.within('relation', () => this.chain(RELATIONS, 'relation', sum));
  }

  private chain(operators: readonly string[], rule: keyof Parser['open'], operand: () => Expr): Expr {
    const { start } = this.tokens.peek();
    let left = operand();
    while (operators.includes(this.tokens.peek().kind)) {
      const operator = this.tokens.take().kind as BinaryOperator;
      const right = this.within(rule, operand);
      left = { kind: 'binary', operator, left, right, start, end: this.tokens.end };
    }
    return left;
  }

  /** Pairs of one operator cancel out here, before any type is checked. */
  private unary(): Expr {
    const { kind: operator, start } = this.tokens.peek();
    if ((operator !== '!' && operator !== '-') || this.atNegativeNumber()) return this.member();
    let count = 0;
    while (this.tokens.accept(operator)) count++;
    const operand = this.member();
    return count % 2 === 0 ? operand : { kind: 'unary', operator, operand, start, end: this.tokens.end };
  }

  private atNegativeNumber(): boolean {
    return this.tokens.peek().kind === '-' && ['NUM_INT', 'NUM_FLOAT'].includes(this.tokens.peek(1).kind);
  }

  private member(): Expr {
    const { tokens } = this;
    const { start } = tokens.peek();
    for (let operand = this.primary(); ;) {
      const opening = tokens.peek();
      if (!tokens.accept('.') && !tokens.accept('[')) return operand;
      const optional = tokens.accept('?');
      if (opening.kind === '[') {
        const index = this.expression();
        operand = { kind: 'index', operand, index, optional, start, end: tokens.expect(']').end };
        continue;
      }
      if (tokens.peek().kind === 'ESC_IDENTIFIER') {
        if (!this.backticks) throw tokens.error(BACKTICKS_REFUSAL, tokens.peek());
        const { text, end } = tokens.take();
        operand = { kind: 'select', operand, field: text.slice(1, -1), optional, start, end };
        continue;
      }
      if (!['IDENTIFIER', 'true', 'false', 'null'].includes(tokens.peek().kind)) throw tokens.deadEnd(opening.start);
      const { text: field, end } = tokens.expect('IDENTIFIER');
      const isCall = !optional && tokens.peek().kind === '(';
      operand = isCall ? this.call(operand, field, start) : { kind: 'select', operand, field, optional, start, end };
    }
  }

  private primary(): Expr {
    const { tokens } = this;
    const { kind, start } = tokens.peek();
    if (kind === 'IDENTIFIER' || kind === '.') return this.named();
    if (LITERALS.includes(kind) || this.atNegativeNumber()) {
      const negative = tokens.accept('-');
      const literal = readLiteral(tokens.take(), negative);
      if (typeof literal === 'string') throw tokens.error(literal, { start, end: tokens.end });
      return { ...literal, start, end: tokens.end };
    }
    if (tokens.accept('(')) {
      const inner = this.expression();
      tokens.expect(')');
      return inner;
    }
    if (tokens.accept('[')) {
      const elements = this.items(']', (optional) => ({ value: this.expression(), optional }));
      return { kind: 'list', elements, start, end: tokens.end };
    }
    if (tokens.accept('{')) {
      const entries = this.items('}', (optional) => {
        const key = this.expression();
        tokens.expect(':');
        return { key, value: this.expression(), optional };
      });
      return { kind: 'map', entries, start, end: tokens.end };
    }
    const wanted = EXPRESSION_STARTS.map((one) => (/^[A-Z]/.test(one) ? one : `'${one}'`));
    throw tokens.unexpected(`{${wanted.join(', ')}}`, (next) => EXPRESSION_STARTS.includes(next));
  }

  private items<T>(closing: string, item: (optional: boolean) => T): T[] {
    const items: T[] = [];
    if (!this.tokens.accept(',')) {
      while (this.tokens.peek().kind !== closing) {
        items.push(item(this.tokens.accept('?')));
        if (!this.tokens.accept(',')) break;
      }
    }
    this.tokens.expect(closing);
    return items;
  }

  private named(): Expr {
    const { tokens } = this;
    const { start } = tokens.peek();
    const dot = tokens.accept('.') ? '.' : '';
    const struct = this.struct(dot, start);
    if (struct) return struct;
    const { text, end } = tokens.expect('IDENTIFIER');
    if (RESERVED_WORDS.has(text)) throw tokens.error(`reserved identifier: ${text}`, { start, end });
    const name = dot + text;
    return tokens.peek().kind === '(' ? this.call(undefined, name, start) : { kind: 'identifier', name, start, end };
  }

  /** `Name{field: value}`, if that is what comes next. */
  private struct(dot: string, start: number): Expr | undefined {
    const { tokens } = this;
    let length = 1;
    while (tokens.peek(length).kind === '.' && tokens.peek(length + 1).kind === 'IDENTIFIER') length += 2;
    const brace = tokens.peek(length);
    if (brace.kind !== '{' || tokens.peek().kind !== 'IDENTIFIER') return undefined;
    const name = Array.from({ length }, () => tokens.take().text).join('');
    if (name.startsWith('google.protobuf.')) {
      const message = `vapc does not evaluate protobuf literals such as '${name}{}'`;
      throw tokens.error(message, { start, end: brace.end }, brace.start);
    }
    tokens.take();
    const fields = this.items('}', (optional) => {
      const field = this.structField();
      tokens.expect(':');
      return { name: field, value: this.expression(), optional };
    });
    return { kind: 'struct', typeName: dot + name, fields, start, end: tokens.end };
  }

  private structField(): string {
    const { tokens } = this;
    const { kind } = tokens.peek();
    if (kind === 'IDENTIFIER') return tokens.take().text;
    if (kind !== 'ESC_IDENTIFIER') throw tokens.unexpected("{'}', ',', '?', IDENTIFIER, ESC_IDENTIFIER}", () => false);
    if (!this.backticks) throw tokens.error(BACKTICKS_REFUSAL, tokens.peek());
    return tokens.take().text.slice(1, -1);
  }

  private call(target: Expr | undefined, name: string, start: number): Expr {
    const { tokens } = this;
    const args: Expr[] = [];
    tokens.expect('(');
    if (tokens.peek().kind !== ')') {
      do args.push(this.expression());
      while (tokens.accept(','));
    }
    const { end } = tokens.expect(')');
    return asMacro({ kind: 'call', ...(target && { target }), name, args, start, end }, (message, argument) =>
      tokens.error(message, argument, anchorOf(argument, tokenise(tokens.text))),
    );
  }
}
