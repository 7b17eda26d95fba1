/** TypeScript's own view of the policy files. It only reports the author's type errors, and tells declared types. */
import { realpathSync, statSync, type Stats } from 'node:fs';
import { posix } from 'node:path';
import type { ts } from 'ts-morph';
import { installedPath, readText, type Problem } from '#base';
import { spanIn, standardDeclarations, tsMorph } from '#language/load';
import { compilerOptionsOf, NODE_TYPES, VAPC_MODULES, type CheckSettings } from './settings.js';

export type Program = ts.Program;

/** TypeScript's own declarations are not on disk, and appear to lie in this folder. */
const STANDARD = '/node_modules/typescript/lib';
export const STANDARD_ROOT = `${STANDARD}/lib.es2023.d.ts`;
const [VAPC, PACKS] = [installedPath('dist/'), installedPath('dist/policies/')];

export const isStandardFile = (file: string): boolean => file.startsWith(`${STANDARD}/`);

/** The packs are left out: the cache's hash of vapc does not cover them, so they count as any other package. */
export const isVapcFile = (file: string): boolean => file.startsWith(VAPC) && !file.startsWith(PACKS);

/** Such a file changes only when vapc or its dependencies do, and then the whole cache is dropped. */
export const comesWithVapc = (file: string): boolean =>
  isStandardFile(file) || isVapcFile(file) || file.startsWith(`${NODE_TYPES}/`);

/** What TypeScript asks of the disk to find the file that an import names. */
export const DISK = {
  fileExists: (path: string): boolean => statOf(path)?.isFile() ?? false,
  directoryExists: (path: string): boolean => statOf(path)?.isDirectory() ?? false,
  readFile: (path: string): string | undefined => (statOf(path) ? readText(path) : undefined),
  realpath: (path: string): string => (statOf(path) ? realpathSync.native(path) : path),
};

function statOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/**
 * A program of `files` and what they import.
 * @param texts These stand in for the files on disk.
 */
export function createProgram(
  files: readonly string[],
  settings: CheckSettings,
  texts: ReadonlyMap<string, string>,
): Program {
  const options = compilerOptionsOf(settings);
  return tsMorph().ts.createProgram(
    files,
    options,
    hostFor(options, (file) => texts.get(file)),
  );
}

/** The last few parsed texts of each file, which a watching process keeps from one run to the next. */
const parsed = new Map<string, readonly ts.SourceFile[]>();

/** A file is read whole, in outline, or as empty. */
const TEXTS_KEPT = 3;

type Host = ts.CompilerHost & Required<Pick<ts.CompilerHost, 'resolveModuleNameLiterals'>>;

export function hostFor(
  options: ts.CompilerOptions,
  givenText: (file: string) => string | undefined,
  disk = DISK,
): Host {
  const { ts } = tsMorph();
  const files = { ...disk, getCurrentDirectory: () => process.cwd() };
  const resolverWith = (paths: ts.CompilerOptions['paths']) => {
    const chosen = { ...options, paths };
    const cache = ts.createModuleResolutionCache(process.cwd(), (file) => file, chosen);
    return (literal: ts.StringLiteralLike, source: ts.SourceFile): ts.ResolvedModuleWithFailedLookupLocations => {
      const mode = ts.getModeForUsageLocation(source, literal, chosen);
      return ts.resolveModuleName(literal.text, source.fileName, chosen, files, cache, undefined, mode);
    };
  };
  // The project's aliases must not catch the imports of vapc's own declarations, such as `#base`.
  const [resolve, resolveOwn] = [resolverWith(options.paths), resolverWith(VAPC_MODULES)];
  return {
    ...files,
    resolveModuleNameLiterals: (literals, file, _, __, source) =>
      literals.map((literal) => (isVapcFile(file) ? resolveOwn : resolve)(literal, source)),
    getSourceFile: (file, parsing) => {
      const text =
        givenText(file) ?? (isStandardFile(file) ? standardDeclarations(posix.basename(file)) : DISK.readFile(file));
      if (text === undefined) return undefined;
      const format = typeof parsing === 'object' ? parsing.impliedNodeFormat : undefined;
      const earlier = parsed.get(file) ?? [];
      const source =
        earlier.find((each) => each.text === text && each.impliedNodeFormat === format) ??
        ts.createSourceFile(file, text, parsing);
      parsed.set(file, [source, ...earlier.filter((each) => each !== source)].slice(0, TEXTS_KEPT));
      return source;
    },
    jsDocParsingMode: ts.JSDocParsingMode.ParseForTypeErrors,
    getDefaultLibLocation: () => STANDARD,
    getDefaultLibFileName: () => STANDARD_ROOT,
    getCanonicalFileName: (file) => file,
    useCaseSensitiveFileNames: () => true,
    getNewLine: () => '\n',
    writeFile: () => undefined,
  };
}

export function typeErrorsOf(program: Program, files: readonly string[]): Problem[] {
  const { ts } = tsMorph();
  return files
    .flatMap((file) => program.getSemanticDiagnostics(program.getSourceFile(file)))
    .map(({ file, start = 0, length = 1, messageText, code }) => ({
      id: 'type',
      message: `${ts.flattenDiagnosticMessageText(messageText, '\n')} (TS${code})`,
      span: file && spanIn(file, start, start + length),
    }));
}
