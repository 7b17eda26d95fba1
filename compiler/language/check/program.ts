/** TypeScript's own check of the policy files. It only reports the author's type errors, and tells declared types. */
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import type { Project, ts } from 'ts-morph';
import { installedPath, readText, type Problem } from '#base';
import { aliasesFor, nearestTsconfig, spanIn, tsMorph, type Aliases } from '#language/load';

export type Program = ts.Program;

/** The options of a project's tsconfig.json that make the check stricter, and that the build follows as the editor does. */
const FOLLOWED = ['noUncheckedIndexedAccess', 'exactOptionalPropertyTypes', 'noPropertyAccessFromIndexSignature'];

/** Node's types take longer to read than all the rest, so they are read only if a file may use them. */
const USES_NODE =
  /\b(import\.meta|(process|Buffer|console|performance|crypto)\.|new (URL|Text(De|En)coder)|__dirname|(require|fetch|structuredClone|atob|btoa|setTimeout)\()|['"](node:|(fs|path|url|os|util|crypto|child_process)['"/])/;

const NODE_TYPES = dirname(createRequire(import.meta.url).resolve('@types/node/package.json'));

/** All that the check depends on beside the files themselves. */
export function settingsOf(
  roots: readonly string[],
  sources: ReadonlyMap<string, string>,
): { config?: string; inherited?: Aliases; usesNode: boolean } {
  const usesNode = roots.some((file) => USES_NODE.test(sources.get(file)!));
  const file = nearestTsconfig(roots[0] ?? '/');
  const config = file && readText(file);
  return { config, inherited: config?.includes('"extends"') ? aliasesFor(roots[0]!) : undefined, usesNode };
}

/** A program of `files` and what they import, with the settings of the project that `roots` make up. */
export function createProgram(
  files: readonly string[],
  roots: readonly string[],
  sources: ReadonlyMap<string, string>,
): Program {
  const { ts } = tsMorph();
  const { config = '{}', usesNode } = settingsOf(roots, sources);
  const given = (
    ts.parseConfigFileTextToJson('tsconfig.json', config).config as
      { compilerOptions?: Record<string, unknown> } | undefined
  )?.compilerOptions;
  const declarations = (path: string): string[] => [installedPath(`dist/${path}.d.ts`)];
  const options: ts.CompilerOptions = {
    ...Object.fromEntries(FOLLOWED.map((name) => [name, given?.[name] === true])),
    strict: true,
    noEmit: true,
    skipLibCheck: true,
    target: ts.ScriptTarget.ES2023,
    lib: ['lib.es2023.d.ts'],
    module: ts.ModuleKind.Preserve,
    moduleResolution: ts.ModuleResolutionKind.Bundler,
    moduleDetection: ts.ModuleDetectionKind.Force,
    allowImportingTsExtensions: true,
    allowJs: true,
    maxNodeModuleJsDepth: 1,
    types: usesNode ? ['node'] : [],
    typeRoots: [dirname(NODE_TYPES)],
    paths: {
      ...Object.fromEntries(Object.entries(aliasesFor(roots[0] ?? '/')).filter(([name]) => !/^vapc($|\/)/.test(name))),
      vapc: declarations('compiler/authoring/vapc'),
      'vapc/k8s': declarations('compiler/authoring/k8s'),
      'vapc/rules': declarations('compiler/authoring/rules/index'),
      'vapc/testing': declarations('compiler/commands/testing/index'),
      'vapc/commands': declarations('compiler/commands/index'),
      'vapc/packs/*': declarations('policies/*/index'),
    },
  };
  return ts.createProgram(files, options, hostFor(sources));
}

/** Parsed files by their path, which a watching process keeps from one run to the next. */
const parsed = new Map<string, ts.SourceFile>();
let disk: ReturnType<Project['getModuleResolutionHost']> | undefined;

/** ts-morph keeps TypeScript's own declarations in memory, under this folder. */
const LIBRARY = '/node_modules/typescript/lib';

function hostFor(sources: ReadonlyMap<string, string>): ts.CompilerHost {
  const { ts, Project } = tsMorph();
  const files = (disk ??= new Project().getModuleResolutionHost());
  const readFile = (file: string): string | undefined => {
    if (file.startsWith(LIBRARY)) return files.readFile(file);
    return sources.get(file) ?? (existsSync(file) ? readText(file) : undefined);
  };
  return {
    ...files,
    readFile,
    getSourceFile: (file, options) => {
      const text = readFile(file);
      if (text !== undefined && parsed.get(file)?.text !== text)
        parsed.set(file, ts.createSourceFile(file, text, options));
      return text === undefined ? undefined : parsed.get(file);
    },
    jsDocParsingMode: ts.JSDocParsingMode.ParseForTypeErrors,
    getDefaultLibLocation: () => LIBRARY,
    getDefaultLibFileName: () => `${LIBRARY}/lib.es2023.d.ts`,
    getCurrentDirectory: () => process.cwd(),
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

/** `files` and all that they import, types too, but for the declarations that come with vapc. */
export function dependenciesOf(program: Program, files: readonly string[]): string[] {
  const { ts } = tsMorph();
  const checker = program.getTypeChecker();
  const isOwn = ({ fileName }: ts.SourceFile): boolean =>
    [LIBRARY, NODE_TYPES, installedPath('dist/')].some((path) => fileName.startsWith(path));
  const found = new Set(files.flatMap((file) => program.getSourceFile(file) ?? []));
  for (const file of found) {
    const imported = file.statements.flatMap((node) => {
      const specifier = ts.isImportDeclaration(node) || ts.isExportDeclaration(node) ? node.moduleSpecifier : undefined;
      return (specifier && checker.getSymbolAtLocation(specifier)?.declarations) ?? [];
    });
    // The rarer ways to import are not followed: such a file rests on every other.
    const hasOthers = /\b(import|require)\s*\(|<reference/.test(file.text);
    for (const other of hasOthers ? program.getSourceFiles() : imported.map((each) => each.getSourceFile())) {
      if (!isOwn(other)) found.add(other);
    }
  }
  return [...found].map(({ fileName }) => fileName);
}
