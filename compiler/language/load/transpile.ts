import type { ts as TypeScript } from 'ts-morph';
import { PolicyError, type Span } from '#base';
import { keepTypeScriptCodeFor, tsMorph } from './typescript.js';

/** A module as CommonJS, whose `import.meta` and `import()` are the parameters named below. */
export interface Transpiled {
  readonly code: string;
  readonly map: string;
  readonly imports: readonly { readonly specifier: string; readonly span: Span }[];
}

export const IMPORT_META = '__importMeta';
export const DYNAMIC_IMPORT = '__import';

export function transpile(file: string, source: string): Transpiled {
  const { ts } = tsMorph();
  const specifiers: Transpiled['imports'][number][] = [];
  const output = ts.transpileModule(source, {
    // The `m` of `.mts` and `.mjs` would overrule the module format.
    fileName: file.replace(/\.m([jt]s)$/, '.$1'),
    reportDiagnostics: true,
    compilerOptions: { module: ts.ModuleKind.CommonJS, target: ts.ScriptTarget.ES2023, sourceMap: true, newLine: 1 },
    transformers: { before: [(context) => (module) => adaptToLoader(module, context, file, specifiers)] },
  });
  const faults = output.diagnostics ?? [];
  if (faults.length > 0) {
    const [{ messageText, file: parsed, start = 0, length = 1 }] = faults as [TypeScript.Diagnostic];
    const span = parsed ? spanIn(parsed, start, start + length, file) : { file };
    throw new PolicyError({ id: 'syntax', message: ts.flattenDiagnosticMessageText(messageText, '\n'), span });
  }
  keepTypeScriptCodeFor('transpiling');
  // An import of types alone has been dropped, and must not be loaded.
  const code = output.outputText.replace(/\/\/# sourceMappingURL=.*$/, '').replace(/^#!/, '//');
  const imports = specifiers.filter(({ specifier }) => code.includes(`require(${JSON.stringify(specifier)})`));
  return { code, map: output.sourceMapText!, imports };
}

function adaptToLoader(
  module: TypeScript.SourceFile,
  context: TypeScript.TransformationContext,
  file: string,
  specifiers: Transpiled['imports'][number][],
): TypeScript.SourceFile {
  const { ts } = tsMorph();
  const visit = (node: TypeScript.Node): TypeScript.Node => {
    if (ts.isImportDeclaration(node) || ts.isExportDeclaration(node)) {
      const from = node.moduleSpecifier;
      if (from && ts.isStringLiteral(from)) {
        specifiers.push({ specifier: from.text, span: spanIn(module, from.getStart(module), from.end, file) });
      }
      return node;
    }
    if (ts.isMetaProperty(node) && node.name.text === 'meta') return ts.factory.createIdentifier(IMPORT_META);
    if (node.kind === ts.SyntaxKind.ImportKeyword) return ts.factory.createIdentifier(DYNAMIC_IMPORT);
    return ts.visitEachChild(node, visit, context);
  };
  return ts.visitEachChild(module, visit, context);
}

export function spanIn(source: TypeScript.SourceFile, start: number, end: number, file = source.fileName): Span {
  const [from, to] = [source.getLineAndCharacterOfPosition(start), source.getLineAndCharacterOfPosition(end)];
  return { file, line: from.line + 1, column: from.character + 1, endLine: to.line + 1, endColumn: to.character + 1 };
}
