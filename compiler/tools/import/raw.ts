import { stringLiteral } from '#k8s/schema';
import { nodesOf, quoteBytes, VARIABLES, type Expr, type Program } from '#cel';

const ENDS_TEXT = /`|\$\{/;

/** A program's text, as its author wrote it, in backticks. `variable` gives the code for one of `variables`. */
export function rawTemplate({ text, expr, checked }: Program, variable: (name: string) => string): string {
  const replacementOf = (node: Expr): string | undefined => {
    if (node.kind === 'literal' && ENDS_TEXT.test(text.slice(node.start, node.end))) {
      return node.type === 'bytes' ? escape(quoteBytes(node.value)) : `\${${stringLiteral(String(node.value))}}`;
    }
    if (node.kind !== 'select' && node.kind !== 'has') return undefined;
    if (checked.typeOf(node.operand).name !== VARIABLES.name) return undefined;
    const value = `\${${variable(node.field)}}`;
    // `has` of a variable is true unless the variable fails.
    return node.kind === 'has' ? `optional.of(${value}).hasValue()` : node.optional ? `optional.of(${value})` : value;
  };

  let template = '';
  let from = 0;
  for (const node of nodesOf(expr)) {
    const replacement = replacementOf(node);
    if (replacement === undefined) continue;
    template += escape(text.slice(from, node.start)) + replacement;
    from = node.end!;
  }
  // A comment at the end could end in a backslash.
  return `\`${(template + escape(text.slice(from))).trim().replace(/\\$/, '\\ ')}\``;
}

/** What is left to escape stands in comments and bytes. */
function escape(piece: string): string {
  return piece.replace(/\r\n?/g, '\n').replaceAll('`', '\\x60').replaceAll('${', '$\\x7b');
}

/** A raw string, any other string, or a comment. Strings are matched so that `//` in a URL is not taken for a comment. */
const STRING_OR_COMMENT = /\b[bB]?[rR][bB]?("""|'''|"|')[^]*?\1|("""|'''|"|')(?:\\[^]|[^\\])*?\2|\/\/([^\n]*)/g;

export function commentsIn(expression: string): string[] {
  return [...expression.matchAll(STRING_OR_COMMENT)].flatMap((match) => match[3]?.trim() || []);
}
