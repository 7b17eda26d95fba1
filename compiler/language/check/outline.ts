/**
 * Most of a short type check goes into reading declarations that no policy uses: other kinds, other CRDs, typed arrays.
 * An *outline* is a file of declarations cut into pieces, each with the name that it declares, so that the checker
 * can be given only the pieces that are named, directly or by other pieces.
 *
 * Every word of a text counts as a name, whatever its scope, so too much may be kept but never too little.
 */
import type { ts } from 'ts-morph';
import { tsMorph } from '#language/load';
import { isStandardFile } from './program.js';

/** A piece with no name is always kept. */
type Piece = readonly [text: string, name?: string];

export type Outline = readonly Piece[];

/**
 * The checker uses many standard types that no file names, such as `RegExp` for `/a/`. So of the standard declarations
 * only these, and the members of `Intl`, can be left out.
 */
const OPTIONAL_STANDARD =
  /^((Big)?(Int|Uint|Float)\d+\w*Array|(Shared)?ArrayBuffer\w*|Atomics|DataView|Date|Math|JSON|Reflect|Proxy\w*|Weak(Ref|Map|Set)|FinalizationRegistry|[A-Z]\w+Error)(Constructor)?$/;

/** Through these words a text can reach standard declarations that it does not name. */
export const REACHES_ALL_STANDARD = /\b(globalThis|Intl)\b|<reference\s/;

const WORD = /[\w$]+/g;
const COMMENT_LINES = /^[ \t]*\/\*[^]*?\*\/\n?/gm;

/** Gives nothing for a file that has more than declarations, or that uses a module without naming its members. */
export function outlineOf(file: ts.SourceFile): Outline | undefined {
  const { ts } = tsMorph();
  if (!isStandardFile(file.fileName) && /\btypeof import\(|<reference\s/.test(file.text)) return undefined;
  const statements = file.statements.map((statement) => piecesOf(statement, file));
  if (!statements.every((pieces) => pieces !== undefined)) return undefined;
  // Without an `export`, a file would no longer be a module.
  return [[ts.isExternalModule(file) ? 'export {};' : ''], ...statements.flat()];
}

function piecesOf(node: ts.Statement, file: ts.SourceFile): Piece[] | undefined {
  const { ts } = tsMorph();
  const textOf = (part: ts.Node, end = part.end): string =>
    file.text.slice(part.getStart(file), end).replace(COMMENT_LINES, '');

  if (ts.isImportDeclaration(node) || ts.isExportDeclaration(node)) {
    const list = ts.isImportDeclaration(node) ? node.importClause?.namedBindings : node.exportClause;
    if (!list) return ts.isExportDeclaration(node) ? [[textOf(node)]] : undefined;
    if (!('elements' in list) || (ts.isImportDeclaration(node) && node.importClause?.name)) return undefined;
    const [before, after] = [textOf(node, list.pos), file.text.slice(list.end, node.end)];
    return list.elements.map((element) => pieceOf(`${before} { ${textOf(element)} }${after}`, element.name.text));
  }
  if (isStandardFile(file.fileName)) {
    const name = nameOf(node);
    if (name !== 'Intl') return [pieceOf(textOf(node), OPTIONAL_STANDARD.test(name ?? '') ? name : undefined)];
    const { statements } = (node as ts.ModuleDeclaration).body as ts.ModuleBlock;
    return statements.map((member) => pieceOf(`declare namespace Intl { ${textOf(member)} }`, nameOf(member)));
  }
  if (ts.isModuleDeclaration(node) || ts.isImportEqualsDeclaration(node)) return undefined;
  if (file.isDeclarationFile || ts.isTypeAliasDeclaration(node)) return [pieceOf(textOf(node), nameOf(node))];

  // Of `export const Gateway: Resource<Gateway> = …` in a generated module, importers see only the type.
  const [constant, other] = ts.isVariableStatement(node) ? node.declarationList.declarations : [];
  if (!constant?.type || other || !textOf(node, constant.pos).startsWith('export const')) return undefined;
  return [pieceOf(`export declare const ${textOf(constant, constant.type.end)};`, nameOf(node))];
}

function nameOf(node: ts.Statement): string | undefined {
  const { ts } = tsMorph();
  const [declared, other] = ts.isVariableStatement(node) ? node.declarationList.declarations : [node];
  const name = other ? undefined : (declared as ts.NamedDeclaration).name;
  const isDefault = ts.getCombinedModifierFlags(declared as ts.Declaration) & ts.ModifierFlags.Default;
  return name && ts.isIdentifier(name) && !isDefault ? name.text : undefined;
}

function pieceOf(text: string, name: string | undefined): Piece {
  return name !== undefined && name !== 'default' && /^[\w$]+$/.test(name) ? [text, name] : [text];
}

/** The text of each outlined file, with only the pieces that `users` lead to. */
export function textsFor(users: readonly string[], outlines: ReadonlyMap<string, Outline>): Map<string, string> {
  const pending = [...users];
  const unused = new Map<string, Piece[]>();
  for (const piece of [...outlines.values()].flat()) {
    const [text, name] = piece;
    if (name === undefined) pending.push(text);
    else if (!unused.get(name)?.push(piece)) unused.set(name, [piece]);
  }
  for (let text = pending.pop(); text !== undefined; text = pending.pop()) {
    for (const word of new Set(text.match(WORD))) {
      for (const [piece] of unused.get(word) ?? []) pending.push(piece);
      unused.delete(word);
    }
  }
  const textOf = (outline: Outline): string =>
    outline.flatMap(([text, name]) => (name !== undefined && unused.has(name) ? [] : text)).join('\n');
  return new Map([...outlines].map(([file, outline]) => [file, textOf(outline)]));
}
