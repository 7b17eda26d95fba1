/**
 * Which files the types of a file depend on. The graph is cached, and only the files that have changed are read again.
 * It holds the project's files and those of its packages, but not those that come with vapc.
 */
import type { ts } from 'ts-morph';
import { keyOf, type Cache, type Key } from '#base';
import { tsMorph } from '#language/load';
import { comesWithVapc, DISK, hostFor } from './program.js';
import { compilerOptionsOf, type CheckSettings } from './settings.js';

export interface GraphFile {
  readonly hash: Key;
  /** ES module or CommonJS, which the nearest package.json can decide. */
  readonly format?: number;
  readonly imports: readonly string[];
  /** Those of which it takes more than it names, as `import * as k8s` does. */
  readonly wholeImports: readonly string[];
  /** Whether it can affect files that do not import it, as `declare global` does. */
  readonly isGlobal: boolean;
}

type DiskQuestion = keyof typeof DISK;

interface StoredGraph {
  readonly files: Record<string, GraphFile>;
  /** What the disk answered while imports were resolved. With another answer, an import may name another file. */
  readonly answers: Record<DiskQuestion, Record<string, string>>;
}

const GLOBAL_DECLARATION = /\bdeclare\s+(global|module)\b|\bexport\s+as\s+namespace\b|<reference\s/;

export class ImportGraph {
  private readonly texts: Map<string, string>;
  private readonly hashes = new Map<string, Key>();
  private readonly graph: StoredGraph;
  /** The files that can affect all others. */
  readonly globals: readonly string[];

  /** @param importsOnlyVapc Whether a file is known to, so that it need not be parsed. */
  constructor(
    roots: readonly string[],
    sources: ReadonlyMap<string, string>,
    private readonly settings: CheckSettings,
    cache: Cache,
    private readonly importsOnlyVapc: (file: string, hash: Key) => boolean,
  ) {
    this.texts = new Map(sources);
    const entry = ['imports', keyOf(JSON.stringify(settings))] as const;
    const stored = cache.get<StoredGraph>(...entry);
    this.graph = stored && stillHold(stored.answers) ? stored : emptyGraph();
    const changed = this.closureOf(roots).filter((file) => this.graph.files[file]?.hash !== this.hashOf(file));
    if (changed.length > 0) {
      this.read(changed);
      const files = Object.fromEntries(this.closureOf(roots).map((file) => [file, this.graph.files[file]]));
      cache.set(...entry, { ...this.graph, files });
    }
    this.globals = this.closureOf(roots).filter((file) => this.graph.files[file]?.isGlobal);
  }

  /** `files` and all that can affect their types. */
  dependenciesOf(files: readonly string[]): string[] {
    return this.closureOf([...files, ...this.globals]);
  }

  /** The same for as long as all that can affect the types of `files` is. */
  keyOf(files: readonly string[]): Key {
    const dependencies = this.dependenciesOf(files).map((file) => [file, this.graph.files[file]]);
    return keyOf(JSON.stringify([this.settings, dependencies]));
  }

  has(file: string): boolean {
    return file in this.graph.files;
  }

  importsOf(file: string): readonly string[] {
    return this.graph.files[file]?.imports ?? [];
  }

  wholeImportsOf(file: string): readonly string[] {
    return this.graph.files[file]?.wholeImports ?? [];
  }

  /** Each file is read once, so what is hashed is what is checked. */
  textOf(file: string): string | undefined {
    const text = this.texts.get(file) ?? DISK.readFile(file);
    if (text !== undefined) this.texts.set(file, text);
    return text;
  }

  textsRead(): ReadonlyMap<string, string> {
    return this.texts;
  }

  hashOf(file: string): Key {
    if (!this.hashes.has(file)) this.hashes.set(file, keyOf(this.textOf(file)));
    return this.hashes.get(file);
  }

  private closureOf(files: readonly string[]): string[] {
    const found = new Set(files);
    for (const file of found) for (const imported of this.importsOf(file)) found.add(imported);
    return [...found];
  }

  /** Has TypeScript parse `files` and follow their imports, and notes what it finds. */
  private read(files: readonly string[]): void {
    const { ts } = tsMorph();
    const isSkipped = (file: string): boolean => comesWithVapc(file) || this.importsOnlyVapc(file, this.hashOf(file));
    const options = { ...compilerOptionsOf(this.settings), noLib: true, lib: undefined, types: [] };
    const host = hostFor(options, (file) => (isSkipped(file) ? '' : this.textOf(file)), recordingDisk(this.graph));
    const importsOf = new Map<string, { target: string; isWhole: boolean }[]>();
    const resolve = host.resolveModuleNameLiterals.bind(host);
    host.resolveModuleNameLiterals = (literals, file, ...rest) => {
      const results = resolve(literals, file, ...rest);
      const imports = results.flatMap(({ resolvedModule }, index) =>
        resolvedModule ? { target: resolvedModule.resolvedFileName, isWhole: !isByName(literals[index]!) } : [],
      );
      importsOf.set(file, imports);
      return results;
    };
    const program = ts.createProgram(files, options, host);

    // A file that is gone stays without an entry.
    for (const file of files) delete this.graph.files[file];
    for (const source of program.getSourceFiles().filter(({ fileName }) => !comesWithVapc(fileName))) {
      const { fileName: file, isDeclarationFile } = source;
      const imports = importsOf.get(file) ?? [];
      const targets = [...imports.map(({ target }) => target), ...referencesOf(source, options, host)];
      this.graph.files[file] = {
        hash: this.hashOf(file),
        format: source.impliedNodeFormat,
        imports: targets.filter((target) => !comesWithVapc(target)),
        wholeImports: imports.filter(({ isWhole }) => isWhole).map(({ target }) => target),
        isGlobal: GLOBAL_DECLARATION.test(source.text) || (isDeclarationFile && !ts.isExternalModule(source)),
      };
      // TypeScript reads only the first level of a package that is plain JavaScript.
      for (const target of this.importsOf(file).filter((each) => !program.getSourceFile(each)))
        this.graph.files[target] ??= { hash: this.hashOf(target), imports: [], wholeImports: [], isGlobal: false };
    }
  }
}

/** The files that `/// <reference path>` and `/// <reference types>` may name. */
function referencesOf(source: ts.SourceFile, options: ts.CompilerOptions, host: ts.CompilerHost): string[] {
  const { ts } = tsMorph();
  const paths = source.referencedFiles.flatMap(({ fileName }) => {
    const path = ts.resolveTripleslashReference(fileName, source.fileName);
    return [path, `${path}.ts`, `${path}.d.ts`].filter((each) => host.fileExists(each));
  });
  const packages = source.typeReferenceDirectives.flatMap(({ fileName }) => {
    const found = ts.resolveTypeReferenceDirective(fileName, source.fileName, options, host);
    return found.resolvedTypeReferenceDirective?.resolvedFileName ?? [];
  });
  return [...paths, ...packages];
}

/** Whether the import of this module lists what it takes, as `import { Pod }` and `import('vapc/k8s').Pod` do. */
function isByName(module: ts.Node): boolean {
  const { ts } = tsMorph();
  const parent = module.parent as ts.Node | undefined;
  if (!parent) return false;
  if (ts.isExportDeclaration(parent)) return !!parent.exportClause && ts.isNamedExports(parent.exportClause);
  if (ts.isLiteralTypeNode(parent)) return ts.isImportTypeNode(parent.parent) && !!parent.parent.qualifier;
  const clause = ts.isImportDeclaration(parent) ? parent.importClause : undefined;
  return !!clause?.namedBindings && !clause.name && ts.isNamedImports(clause.namedBindings);
}

function emptyGraph(): StoredGraph {
  return { files: {}, answers: { fileExists: {}, directoryExists: {}, readFile: {}, realpath: {} } };
}

const QUESTIONS = Object.keys(DISK) as DiskQuestion[];

const noteOf = (question: DiskQuestion, answer: string | boolean | undefined): string =>
  question === 'readFile' ? keyOf(String(answer))! : String(answer);

function stillHold(answers: StoredGraph['answers']): boolean {
  return QUESTIONS.every((question) =>
    Object.entries(answers[question]).every(([path, note]) => noteOf(question, DISK[question](path)) === note),
  );
}

function recordingDisk({ answers }: StoredGraph): typeof DISK {
  const recording = QUESTIONS.map((question) => [
    question,
    (path: string): unknown => {
      const answer = DISK[question](path);
      answers[question][path] = noteOf(question, answer);
      return answer;
    },
  ]);
  return Object.fromEntries(recording) as typeof DISK;
}
