/** The options of TypeScript's check. They are vapc's own, apart from a few of the project's tsconfig.json. */
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import type { ts } from 'ts-morph';
import { installedPath, readText } from '#base';
import { aliasesFor, nearestTsconfig, tsMorph, type Aliases } from '#language/load';

/** All that the check depends on beside the files themselves. It is plain JSON. */
export interface CheckSettings {
  readonly tsconfig: string;
  readonly aliases: Aliases;
  readonly usesNode: boolean;
}

/** The options of a project's tsconfig.json that make the check stricter, and that the build follows as the editor does. */
const FOLLOWED = ['noUncheckedIndexedAccess', 'exactOptionalPropertyTypes', 'noPropertyAccessFromIndexSignature'];

/** Node's types take longer to read than all the rest, so they are read only if a file may use them. */
const USES_NODE =
  /\b(import\.meta|(process|Buffer|console|performance|crypto)\.|new (URL|Text(De|En)coder)|__dirname|(require|fetch|structuredClone|atob|btoa|setTimeout)\()|['"](node:|(fs|path|url|os|util|crypto|child_process)['"/])/;

export const NODE_TYPES = dirname(createRequire(import.meta.url).resolve('@types/node/package.json'));

const declarations = (path: string): string[] => [installedPath(`dist/${path}.d.ts`)];

/** `vapc` always names the running copy, whichever is installed in the project. */
export const VAPC_MODULES: Aliases = {
  vapc: declarations('compiler/authoring/vapc'),
  'vapc/k8s': declarations('compiler/authoring/k8s'),
  'vapc/rules': declarations('compiler/authoring/rules/index'),
  'vapc/testing': declarations('compiler/commands/testing/index'),
  'vapc/commands': declarations('compiler/commands/index'),
  'vapc/packs/*': declarations('policies/*/index'),
};

export function settingsOf(roots: readonly string[], sources: ReadonlyMap<string, string>): CheckSettings {
  const [first = '/'] = roots;
  const file = nearestTsconfig(first);
  return {
    tsconfig: file === undefined ? '{}' : readText(file),
    aliases: {
      ...Object.fromEntries(Object.entries(aliasesFor(first)).filter(([name]) => !/^vapc($|\/)/.test(name))),
      ...VAPC_MODULES,
    },
    usesNode: roots.some((root) => USES_NODE.test(sources.get(root)!)),
  };
}

export function compilerOptionsOf({ tsconfig, aliases, usesNode }: CheckSettings): ts.CompilerOptions {
  const { ts } = tsMorph();
  const given = (
    ts.parseConfigFileTextToJson('tsconfig.json', tsconfig).config as
      { compilerOptions?: Record<string, unknown> } | undefined
  )?.compilerOptions;
  return {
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
    paths: aliases,
  };
}
