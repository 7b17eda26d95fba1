/** Writes a CRD's names, values and descriptions into TypeScript so that they stay text. */
import { isJsonObject, WholeDouble, type Json } from '#base';

const WIDTH = 120;

export function stringLiteral(text: string): string {
  const escaped = text
    .replace(/['\\]/g, '\\$&')
    .replace(/[\p{C}\p{Zl}\p{Zp}]/gu, (c) => (c === '\n' ? '\\n' : `\\u{${c.codePointAt(0)!.toString(16)}}`));
  return `'${escaped}'`;
}

export function propertyName(name: string): string {
  return /^[A-Za-z_$][\w$]*$/.test(name) ? name : stringLiteral(name);
}

/** The letters and digits of `text`, each word with a capital. */
export function pascalCase(text: string): string {
  return (text.match(/[A-Za-z0-9]+/g) ?? []).map((word) => word.charAt(0).toUpperCase() + word.slice(1)).join('');
}

/** Nothing in `text` can end the comment, or pass for a tag or a directive such as `@ts-ignore`. */
export function docComment(text: Json | undefined, indent: string): string {
  if (typeof text !== 'string' || text.trim() === '') return '';
  const lines = text
    .trim()
    .replaceAll('*/', '*\\/')
    .replace(/(?<!\w)@/g, '\\@')
    .split(/\r\n|[\r\n\p{Zl}\p{Zp}]/u)
    .map((line) => line.replace(/\p{C}/gu, ' ').trimEnd());
  if (lines.length === 1) return `${indent}/** ${lines[0]} */\n`;
  return `${indent}/**\n${lines.map((line) => `${indent} * ${line}`.trimEnd()).join('\n')}\n${indent} */\n`;
}

/** A value as an expression, on one line where that fits. */
export function literal(value: Json, indent = ''): string {
  if (typeof value === 'string') return stringLiteral(value);
  const inner = `${indent}  `;
  const enclose = (open: string, members: string[], close: string, padding: string): string => {
    if (members.length === 0) return open + close;
    const width = members.reduce((sum, member) => sum + member.length + 2, inner.length);
    return width < WIDTH - 30 && !members.some((member) => member.includes('\n'))
      ? open + padding + members.join(', ') + padding + close
      : `${open}\n${members.map((member) => `${inner}${member},\n`).join('')}${indent}${close}`;
  };
  if (Array.isArray(value))
    return enclose(
      '[',
      value.map((item) => literal(item, inner)),
      ']',
      '',
    );
  if (!isJsonObject(value))
    return String(value instanceof WholeDouble ? value.value : typeof value === 'bigint' ? Number(value) : value);
  // Only as a computed key is `__proto__` a property like any other.
  const key = (name: string): string => (name === '__proto__' ? `['${name}']` : propertyName(name));
  return enclose(
    '{',
    Object.entries(value).map(([name, member]) => `${key(name)}: ${literal(member, inner)}`),
    '}',
    ' ',
  );
}
