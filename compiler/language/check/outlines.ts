/** Keeps the outlines of a project's declarations, and makes small programs from them. */
import { installedPath, keyOf, type Cache, type Key } from '#base';
import { GENERATED_HEADER } from '#k8s/schema';
import type { ImportGraph } from './import-graph.js';
import { outlineOf, REACHES_ALL_STANDARD, textsFor, type Outline } from './outline.js';
import { createProgram, isStandardFile, isVapcFile, STANDARD_ROOT, type Program } from './program.js';
import type { CheckSettings } from './settings.js';

/** Null stands for a file that has no outline. */
type OutlinesByFile = Record<string, Outline | null>;

const OWN_ENTRY = ['outlines', keyOf(installedPath())] as const;

export class Outlines {
  private own?: OutlinesByFile;
  private readonly generated = new Map<string, Outline | undefined>();

  constructor(private readonly cache: Cache) {}

  /** The outline of a module that `vapc types` wrote, whose text has this hash. */
  ofGenerated(file: string, hash: Key): Outline | undefined {
    if (!this.generated.has(file)) this.generated.set(file, this.cache.get<Outline>(`outline ${file}`, hash));
    return this.generated.get(file);
  }

  /** Outlines the files of a whole program that have no outline yet. */
  learnFrom(program: Program, graph: ImportGraph): void {
    const known = this.ofOwn();
    // A `/// <reference lib>` adds standard files that would not hold for another program.
    const hasUsualStandard = program
      .getSourceFiles()
      .every((file) => isStandardFile(file.fileName) || file.libReferenceDirectives.length === 0);
    const fresh = program
      .getSourceFiles()
      .filter(
        ({ fileName }) => (isStandardFile(fileName) ? hasUsualStandard : isVapcFile(fileName)) && !(fileName in known),
      );
    for (const file of fresh) known[file.fileName] = outlineOf(file) ?? null;
    if (fresh.length > 0) this.cache.set(...OWN_ENTRY, known);

    for (const file of program.getSourceFiles().filter(({ text }) => text.startsWith(GENERATED_HEADER))) {
      const { fileName } = file;
      if (graph.textOf(fileName) !== file.text || this.ofGenerated(fileName, graph.hashOf(fileName))) continue;
      const outline =
        graph.importsOf(fileName).length === 0 && !graph.globals.includes(fileName) ? outlineOf(file) : undefined;
      if (outline) this.cache.set(`outline ${fileName}`, graph.hashOf(fileName), outline);
    }
  }

  /**
   * A program in which `files` have the same types as in the whole one, though it holds only the declarations that they
   * can reach. Gives nothing where the outlines are not enough for that.
   */
  programFor(files: readonly string[], graph: ImportGraph, settings: CheckSettings): Program | undefined {
    const outlines = new Map<string, Outline>();
    for (const [file, outline] of Object.entries(this.ofOwn())) if (outline) outlines.set(file, outline);
    if (outlines.size === 0) return undefined;

    const dependencies = graph.dependenciesOf(files);
    const wholes = new Set([...files, ...dependencies.flatMap((file) => graph.wholeImportsOf(file))]);
    const inFull = new Map<string, string>();
    for (const file of dependencies) {
      const text = graph.textOf(file);
      const isOutlined = text?.startsWith(GENERATED_HEADER) && !wholes.has(file);
      const outline = isOutlined ? this.ofGenerated(file, graph.hashOf(file)) : undefined;
      if (outline) outlines.set(file, outline);
      else if (text !== undefined) inFull.set(file, text);
    }
    const needsAllStandard = settings.usesNode || [...inFull.values()].some((text) => REACHES_ALL_STANDARD.test(text));
    const needsAllOfVapc = [...wholes].some(isVapcFile);
    for (const file of outlines.keys()) {
      if (isVapcFile(file) ? needsAllOfVapc : isStandardFile(file) && (needsAllStandard || needsAllOfVapc))
        outlines.delete(file);
    }

    const texts = new Map([...inFull, ...withStandardJoined(textsFor([...inFull.values()], outlines))]);
    const program = createProgram([...files, ...graph.globals], settings, texts);
    // The words of any other file were not counted, so it may name a piece that was left out.
    const isAccountedFor = (file: string): boolean =>
      texts.has(file) || needsAllOfVapc || (needsAllStandard && !isVapcFile(file));
    return program.getSourceFiles().every(({ fileName }) => isAccountedFor(fileName)) ? program : undefined;
  }

  private ofOwn(): OutlinesByFile {
    return (this.own ??= this.cache.get<OutlinesByFile>(...OWN_ENTRY) ?? {});
  }
}

/** The standard declarations are some 60 files, and one is read sooner. They keep their order, which decides among overloads. */
function withStandardJoined(texts: ReadonlyMap<string, string>): Map<string, string> {
  const standard = [...texts].filter(([file]) => isStandardFile(file)).map(([, text]) => text);
  const others = new Map([...texts].filter(([file]) => !isStandardFile(file)));
  return standard.length > 0 ? others.set(STANDARD_ROOT, standard.join('\n')) : others;
}
