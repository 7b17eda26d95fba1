import { dirname, relative, resolve, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { partOf, PARTS } from './parts.js';

const COMPILER = fileURLToPath(new URL('../compiler', import.meta.url));

const partAt = (file) => partOf(relative(COMPILER, file).replaceAll(sep, '/'));

/** What is wrong with an import in `file`, if anything. */
export function importProblem(file, specifier) {
  const own = partAt(file);
  if (own === undefined) return 'This file lies in none of the parts of scripts/parts.js.';
  if (specifier.startsWith('#')) {
    const other = specifier.slice(1).replace(/^commands\/[\w-]+$/, 'commands');
    return PARTS.slice(0, PARTS.indexOf(own)).includes(other)
      ? undefined
      : `${own} may import only the parts before it in scripts/parts.js.`;
  }
  const other = specifier.startsWith('.') ? partAt(resolve(dirname(file), specifier)) : own;
  return other === own ? undefined : `Import this from '#${other}', and export it in that part's index.ts.`;
}

/** An ESLint rule: the parts of compiler/ meet only at their index.ts, and in one direction. */
export const partsRule = {
  create(context) {
    const check = ({ source }) => {
      const message = typeof source?.value === 'string' && importProblem(context.filename, source.value);
      if (message) context.report({ node: source, message });
    };
    return {
      ImportDeclaration: check,
      ImportExpression: check,
      ExportNamedDeclaration: check,
      ExportAllDeclaration: check,
    };
  },
};
