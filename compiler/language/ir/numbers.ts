/** The CEL that reads a number from text. */
import type { Expr } from '#cel';
import * as ir from './build.js';
import { noted, notesOf } from './node.js';
import { template, unusedLoopVariable } from './template.js';

/** What JavaScript reads as a decimal number. CEL's `double()` reads each of these alike. */
export const JS_DECIMAL = String.raw`[-+]?((\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|Infinity)`;

export function octalAsBits(octal: Expr): Expr {
  return template`${octal}.findAll('[0-7]').map(d, '000 001 010 011 100 101 110 111'.split(' ')[int(d)]).join()`;
}

/** CEL reads no binary. So each four bits become a hexadecimal digit, by their place in a text that has all sixteen. */
export function numberOfBits(bits: Expr): Expr {
  return template`[${bits}].map(bits, double('0x.' + (bits + '000').findAll('....')
    .map(four, '0124936da5b7fec8'.charAt('0000100110101111000'.indexOf(four))).join() + 'p' + string(size(bits))))[0]`;
}

/** `Number(text)` for each of `texts`, which have no white space around them. */
export function exactNumbers(texts: Expr): Expr {
  const variable = unusedLoopVariable([texts]);
  const text = ir.identifier(variable);
  const bits = template`${text}.matches('[bB]') ? ${text}.substring(2) : ${octalAsBits(text)}`;
  const number = template`${text}.matches(${ir.text(`^${JS_DECIMAL}$`)}) ? double(${text}) :
    ${text} == '' ? 0.0 :
    ${text}.matches('^0[xX][0-9a-fA-F]+$') ? double(${text} + 'p0') :
    ${text}.matches('^0([oO][0-7]+|[bB][01]+)$') ? ${numberOfBits(bits)} : double('NaN')`;
  const loop = { range: texts, variables: [variable] as const, hints: ['text'] };
  return noted(ir.comprehension(loop, 'map', number), { longForm: 'number' });
}

/** `exactNumbers` of one text. */
export function exactNumber(text: Expr): Expr {
  return ir.member(exactNumbers(ir.list([text])), ir.int(0));
}

/** The argument of `exactNumber`, if `expr` is what that gave. */
export function textOfExactNumber(expr: Expr): Expr | undefined {
  const loop = expr.kind === 'index' ? expr.operand : undefined;
  const isNumber = loop?.kind === 'comprehension' && notesOf(loop).longForm === 'number';
  return isNumber && loop.range.kind === 'list' ? loop.range.elements[0]?.value : undefined;
}
