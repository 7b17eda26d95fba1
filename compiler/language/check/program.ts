/** TypeScript's own check of the policy files. It only reports the author's type errors, and tells declared types. */
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createRequire } from 'node:module';
import { Project, ts } from 'ts-morph';
import type { Problem } from '../../diagnostics/diagnostic.js';
import { readText } from '../../input/text.js';
import { installedPath } from '../../values/installation.js';
import { spanIn } from '../load/transpile.js';

/** The options of a project's tsconfig.json that make the check stricter, and that the build follows as the editor does. */
const FOLLOWED = ['noUncheckedIndexedAccess', 'exactOptionalPropertyTypes', 'noPropertyAccessFromIndexSignature'];

/** Node's types take longer to read than all the rest, so they are read only if a file may use them. */
const USES_NODE =
  /\b(import\.meta|process|Buffer|console|URL\b(?<!isURL)|require|__dirname|fetch|structuredClone|TextDecoder|TextEncoder|atob|btoa|setTimeout|performance|crypto)\b|['"](node:|fs['"/]|path['"]|url['"]|os['"])/;

/** @param sources The text of each file to check, by its path. */
export function createProgram(sources: ReadonlyMap<string, string>): ts.Program {
  const files = [...sources].filter(([file]) => /\.[cm]?ts$/.test(file));
  const declarations = (path: string): string[] => [installedPath(`dist/${path}/index.d.ts`)];
  const project = new Project({
    skipFileDependencyResolution: true,
    compilerOptions: {
      ...followedOptions(files[0]?.[0]),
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
      types: files.some(([, text]) => USES_NODE.test(text)) ? ['node'] : [],
      typeRoots: [join(dirname(createRequire(import.meta.url).resolve('@types/node/package.json')), '..')],
      paths: {
        vapc: declarations('compiler/api'),
        'vapc/k8s': declarations('compiler/api/k8s'),
        'vapc/*': declarations('compiler/*'),
        'vapc/packs/*': declarations('policies/*'),
      },
    },
  });
  for (const [file, text] of files) project.createSourceFile(file, text, { overwrite: true });
  return project.getProgram().compilerObject;
}

function followedOptions(file: string | undefined): ts.CompilerOptions {
  const config = file && ts.findConfigFile(dirname(file), (path) => existsSync(path));
  const { compilerOptions = {} } = (
    config ? (ts.readConfigFile(config, (path) => readText(path)).config ?? {}) : {}
  ) as { compilerOptions?: Record<string, unknown> };
  return Object.fromEntries(FOLLOWED.map((name) => [name, compilerOptions[name] === true]));
}

export function typeErrorsOf(program: ts.Program): Problem[] {
  return program
    .getRootFileNames()
    .filter((file) => !file.includes('/node_modules/'))
    .flatMap((file) => program.getSemanticDiagnostics(program.getSourceFile(file)))
    .map(({ file, start = 0, length = 1, messageText, code }) => ({
      id: 'type',
      message: `${ts.flattenDiagnosticMessageText(messageText, '\n')} (TS${code})`,
      span: file && spanIn(file, start, start + length),
    }));
}
