/** Asks TypeScript for type errors and declared types. An answer is cached until a file that it depends on changes. */
import { fileURLToPath } from 'node:url';
import { deserialize, serialize } from 'node:v8';
import { keyOf, type Cache, type Key, type Problem } from '#base';
import type { CallSite, Target } from '#k8s/api';
import type { ObjectShape } from '#k8s/schema';
import { keepTypeScriptCodeFor, placeOfCall } from '#language/load';
import { declaredShapeOf } from './declared-shape.js';
import { ImportGraph } from './import-graph.js';
import { Outlines } from './outlines.js';
import { createProgram, isVapcFile, typeErrorsOf, type Program } from './program.js';
import { settingsOf, type CheckSettings } from './settings.js';

/** For each file that had no errors, the key of all that its types depended on. */
type PassedFiles = Record<string, Key>;

const PASSED_ENTRY = ['types', 'passed'] as const;

interface Remembered {
  readonly cache: Cache;
  readonly graph: ImportGraph;
  readonly outlines: Outlines;
}

export class Types {
  private readonly roots: readonly string[];
  private readonly settings: CheckSettings;
  private readonly smallPrograms = new Map<string, Program | undefined>();
  private remembered?: Remembered;
  private whole?: Program;

  /** @param sources The text of each file that has run, by its path. */
  constructor(
    private readonly sources: ReadonlyMap<string, string>,
    private readonly cache?: Cache,
  ) {
    this.roots = [...sources.keys()].filter((file) => /\.[cm]?ts$/.test(file));
    this.settings = settingsOf(this.roots, sources);
  }

  /** Checks the files that have changed, or that depend on one which has. */
  errors(): Problem[] {
    const files = this.roots.filter((file) => !file.includes('/node_modules/'));
    if (files.length === 0) return [];
    if (!this.cache) return typeErrorsOf(this.wholeProgram(), files);

    const { cache, graph } = this.recall(this.cache);
    const passed = cache.get<PassedFiles>(...PASSED_ENTRY) ?? {};
    const keys = new Map(files.map((file) => [file, graph.keyOf([file])]));
    const stale = files.filter((file) => passed[file] !== keys.get(file));
    if (stale.length === 0) return [];

    // Errors are reported from the whole program alone, so that their wording never depends on the cache.
    const small = this.smallProgram(stale);
    const suspects = small ? stale.filter((file) => typeErrorsOf(small, [file]).length > 0) : stale;
    const errors = new Map(suspects.map((file) => [file, typeErrorsOf(this.wholeProgram(), [file])]));
    cache.set<PassedFiles>(
      ...PASSED_ENTRY,
      Object.fromEntries([...keys].filter(([file]) => !errors.get(file)?.length)),
    );
    keepTypeScriptCodeFor('checking');
    return [...errors.values()].flat();
  }

  /** The shape of a kind that was declared by hand, and a hash of it. */
  declaredShape(resource: Target): { shape: ObjectShape; hash: Key } {
    const sites = resource.declaredAt ?? [];
    const graph = this.cache && this.recall(this.cache).graph;
    const scripts = [...new Set(sites.flatMap(sourceFileOf))].filter((file) => graph?.has(file));
    const entry = [`shape ${JSON.stringify(sites)}`, graph?.keyOf(scripts)] as const;
    let text = this.cache?.get<string>(...entry);
    if (text === undefined) {
      text = serialize(declaredShapeOf(resource, this.smallProgram(scripts) ?? this.wholeProgram())).toString('base64');
      this.cache?.set(...entry, text);
    }
    return { shape: deserialize(Buffer.from(text, 'base64')) as ObjectShape, hash: keyOf(text) };
  }

  private recall(cache: Cache): Remembered {
    if (this.remembered) return this.remembered;
    const outlines = new Outlines(cache);
    const isGenerated = (file: string, hash: Key): boolean => outlines.ofGenerated(file, hash) !== undefined;
    const graph = new ImportGraph(this.roots, this.sources, this.settings, cache, isGenerated);
    return (this.remembered = { cache, graph, outlines });
  }

  /** Gives nothing once the whole program is there anyway. */
  private smallProgram(files: readonly string[]): Program | undefined {
    if (this.whole || !this.remembered) return undefined;
    const { graph, outlines } = this.remembered;
    const name = files.join('\n');
    if (!this.smallPrograms.has(name)) this.smallPrograms.set(name, outlines.programFor(files, graph, this.settings));
    return this.smallPrograms.get(name);
  }

  private wholeProgram(): Program {
    if (this.whole) return this.whole;
    this.whole = createProgram(this.roots, this.settings, this.remembered?.graph.textsRead() ?? this.sources);
    this.remembered?.outlines.learnFrom(this.whole, this.remembered.graph);
    return this.whole;
  }
}

/** The file in which a call was written, unless vapc made the call. */
function sourceFileOf(site: CallSite): string[] {
  const isOwn = isVapcFile(site.script.startsWith('file:') ? fileURLToPath(site.script) : site.script);
  const place = isOwn ? undefined : placeOfCall(site);
  return place ? [place.script.file] : [];
}
