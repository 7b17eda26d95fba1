/** Translates the policies of other engines, until every module that is left compiles. */
import { valueAt, type Document } from '#base';
import { KUBERNETES_VERSIONS, OLDEST_KUBERNETES, type KubernetesVersion } from '#k8s/api';
import { printModule } from '#k8s/schema';
import type { ModuleError, ScratchProject } from './scratch-project.js';
import {
  Untranslatable,
  type ImportContext,
  type PolicyTranslation,
  type SourceFormat,
  type WrittenModule,
} from './format.js';
import { crdFile } from './targets.js';

export interface SourcePolicy {
  readonly document: Document;
  readonly format: SourceFormat;
}

export interface TranslatedPolicy {
  readonly document: Document;
  readonly translation: PolicyTranslation;
}

export interface TranslationSetting extends Pick<ImportContext, 'documents' | 'known' | 'kubernetes'> {
  /** The names of the policies that are imported in another way. */
  readonly takenNames?: readonly string[];
}

/** Leaves room in a name of 63 characters, which is the most that a label can hold, for a number. */
const LONGEST_NAME = 60;

export const newestOf = (...releases: (KubernetesVersion | undefined)[]): KubernetesVersion =>
  KUBERNETES_VERSIONS.findLast((release) => releases.includes(release)) ?? OLDEST_KUBERNETES;

/** The result's `kubernetes` is the release that was named, or else the oldest for which the modules compile. */
export async function translatePolicies(
  policies: readonly SourcePolicy[],
  setting: TranslationSetting,
  scratch: ScratchProject,
): Promise<{ translated: TranslatedPolicy[]; kubernetes: KubernetesVersion }> {
  const owners = new Map<string, Attempts | null>(setting.takenNames?.map((name) => [name, null]));
  const all = policies.map((policy) => new Attempts(policy, setting, owners));
  let kubernetes = setting.kubernetes ?? OLDEST_KUBERNETES;
  // One error can hide others, so this may take some rounds.
  for (let open = all; open.length > 0;) {
    for (const attempts of open) attempts.translate();
    kubernetes = setting.kubernetes ?? newestOf(kubernetes, ...open.map(({ translation }) => translation.kubernetes));
    const modules = open.flatMap(({ translation }) => translation.modules);
    const errors = await scratch.errorsIn(
      modules.map(({ file }) => file),
      filesOfModules(modules),
      { kubernetes },
    );
    const needed = setting.kubernetes ?? newestOf(kubernetes, ...errors.flatMap(releasesNamedBy));
    open = open.filter((attempts) => errors.some(({ file }) => attempts.moduleAt(file)));
    if (needed === kubernetes) for (const attempts of open) attempts.hear(errors);
    kubernetes = needed;
  }
  return { translated: all.map(({ policy, translation }) => ({ document: policy.document, translation })), kubernetes };
}

/** The modules' text by path, with that of the CRDs' types that they import. */
export function filesOfModules(modules: readonly WrittenModule[]): Map<string, string> {
  const definitions = new Set(modules.flatMap(({ definitions = [] }) => definitions));
  return new Map([
    ...modules.map(({ file, text }) => [file, text] as const),
    ...modules.flatMap(({ support = {} }) => Object.entries(support)),
    ...[...definitions].map((definition) => [crdFile(definition), printModule([definition])] as const),
  ]);
}

function releasesNamedBy({ id, message }: ModuleError): KubernetesVersion[] {
  return id === 'kubernetes-version' ? KUBERNETES_VERSIONS.filter((release) => message.includes(release)) : [];
}

/** One policy's latest translation, and what the compiler said of the earlier ones. */
class Attempts {
  translation: PolicyTranslation = { modules: [], imported: [], leftOut: [] };
  private readonly refusedParts = new Map<string, string>();
  private readonly refusedFiles = new Map<string, string>();

  constructor(
    readonly policy: SourcePolicy,
    private readonly setting: TranslationSetting,
    private readonly owners: Map<string, Attempts | null>,
  ) {}

  translate(): void {
    const { document, format } = this.policy;
    for (const [name, owner] of this.owners) if (owner === this) this.owners.delete(name);
    try {
      this.translation = this.withoutRefusedFiles(
        format.translate(document, {
          ...this.setting,
          claimName: (wanted) => this.claimName(wanted),
          refusalOf: (key) => this.refusedParts.get(key),
        }),
      );
    } catch (error) {
      if (!(error instanceof Untranslatable)) throw error;
      this.translation = { modules: [], imported: [], leftOut: [error.leftOut(undefined, document.span(['kind']))] };
    }
  }

  moduleAt(path: string): WrittenModule | undefined {
    return this.translation.modules.find(({ file }) => file === path);
  }

  /** Refuses the parts that the errors lie in. A module is given up once that changes nothing. */
  hear(errors: readonly ModuleError[]): void {
    for (const { file, parts = [] } of this.translation.modules) {
      const own = errors.filter((error) => error.file === file);
      const before = this.refusedParts.size;
      for (const { lines, message } of own) {
        const [part] = lines.flatMap((line) => parts.filter((one) => one.firstLine <= line && line <= one.lastLine));
        if (part && !this.refusedParts.has(part.key)) this.refusedParts.set(part.key, refusal(message));
      }
      if (own[0] && this.refusedParts.size === before) this.refusedFiles.set(file, refusal(own[0].message));
    }
  }

  private claimName(wanted: string): string {
    const words = wanted.toLowerCase().replace(/[^a-z0-9]+/g, '-');
    const stem = words.slice(0, LONGEST_NAME).replace(/^-|-$/g, '') || 'policy';
    let name = stem;
    for (let n = 2; this.owners.has(name); n++) name = `${stem}-${n}`;
    this.owners.set(name, this);
    return name;
  }

  private withoutRefusedFiles(translation: PolicyTranslation): PolicyTranslation {
    const { document } = this.policy;
    const leftOut = [...translation.leftOut];
    const imported = translation.imported.filter(({ rule, became }) => {
      const reason = became.map(({ file }) => this.refusedFiles.get(file)).find(Boolean);
      if (reason) leftOut.push(new Untranslatable(reason).leftOut(rule, document.span(['metadata', 'name'])));
      return !reason;
    });
    const modules = translation.modules.filter(({ file }) => !this.refusedFiles.has(file));
    return { ...translation, modules, imported, leftOut };
  }
}

const refusal = (message: string): string => `the compiler refuses its translation: ${message}`;

/** A document's `kind`, name and namespace, as far as it has them. */
export function identityOf({ value }: Document): { kind: string; name: string; namespace?: string } {
  const [kind, name, namespace] = [['kind'], ['metadata', 'name'], ['metadata', 'namespace']]
    .map((path) => valueAt(value, path))
    .map((text) => (typeof text === 'string' ? text : undefined));
  return { kind: kind ?? '', name: name ?? '', ...(namespace && { namespace }) };
}
