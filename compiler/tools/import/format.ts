/** What a source format, such as Kyverno's ClusterPolicy, gives to `vapc import`, and what it gets from it. */
import type { Diagnostic, Document, Json, Span } from '#base';
import type { KubernetesVersion } from '#k8s/api';
import type { Definition } from '#k8s/schema';
import type { KnownKinds } from './targets.js';
import type { KnownDifference } from './known-differences.js';

export interface SourceFormat {
  isPolicy(value: Json): boolean;
  /**
   * Turns one policy into modules, or throws `Untranslatable` to leave all of it out. It is called again each time that
   * the compiler refuses one of the modules' `parts`.
   */
  translate(policy: Document, context: ImportContext): PolicyTranslation;
}

export interface ImportContext {
  /** All of the input, in which a policy finds its exceptions, constraints and params. */
  readonly documents: readonly Document[];
  readonly known: KnownKinds;
  /** The release that the user named, if any. */
  readonly kubernetes?: KubernetesVersion;
  /** A name for a vapc policy and its file: `wanted`, made valid, and numbered if another has it. */
  claimName(wanted: string): string;
  /** Why the compiler refused the part with this key in an earlier attempt. */
  refusalOf(key: string): string | undefined;
}

export interface PolicyTranslation {
  readonly modules: readonly WrittenModule[];
  /** Each rule of the original that is in the modules. */
  readonly imported: readonly ImportedRule[];
  readonly leftOut: readonly LeftOutRule[];
  /** The other documents that went into the modules. */
  readonly used?: readonly Document[];
  readonly warnings?: readonly Diagnostic[];
  readonly differences?: readonly KnownDifference[];
  /** The oldest release that can run the modules, where the format knows that 1.30 cannot. */
  readonly kubernetes?: KubernetesVersion;
}

/** The translations of a policy's parts, as one. */
export function joinedTranslations(parts: readonly PolicyTranslation[]): PolicyTranslation {
  return {
    modules: parts.flatMap(({ modules }) => modules),
    imported: parts.flatMap(({ imported }) => imported),
    leftOut: parts.flatMap(({ leftOut }) => leftOut),
    used: parts.flatMap(({ used = [] }) => used),
    warnings: parts.flatMap(({ warnings = [] }) => warnings),
    differences: parts.flatMap(({ differences = [] }) => differences),
    kubernetes: parts
      .flatMap(({ kubernetes }) => kubernetes ?? [])
      .sort()
      .at(-1),
  };
}

export interface WrittenModule {
  /** Its path inside the policies' directory. */
  readonly file: string;
  readonly text: string;
  /** The CRDs whose types it imports. */
  readonly definitions?: readonly Definition[];
  /** Other files that it imports, by path. Several modules may bring the same. */
  readonly support?: Readonly<Record<string, string>>;
  /** The lines that the format can write otherwise, or leave out. An error elsewhere leaves out the whole module. */
  readonly parts?: readonly ModulePart[];
}

export interface ModulePart {
  readonly key: string;
  readonly firstLine: number;
  readonly lastLine: number;
}

export interface ImportedRule {
  /** Its name in the original. */
  readonly rule: string;
  /** The vapc rules, or steps of a mutation, that it became. With no `rule`, it became the whole policy. */
  readonly became: readonly { readonly file: string; readonly policy: string; readonly rule?: string }[];
}

export interface LeftOutRule {
  /** Absent if the whole policy is left out. */
  readonly rule?: string;
  readonly reason: string;
  /** What to do instead. */
  readonly help: string;
  readonly span?: Span;
}

/** Thrown for what cannot be translated with the same meaning. The message is the reason. */
export class Untranslatable extends Error {
  constructor(
    reason: string,
    readonly help = 'keep it where it runs today, or write it by hand',
    readonly span?: Span,
  ) {
    super(reason);
  }

  /** `span` is used if the error has no place of its own. */
  leftOut(rule: string | undefined, span: Span): LeftOutRule {
    return { rule, reason: this.message, help: this.help, span: this.span ?? span };
  }
}

/** What became of one policy of the input. */
export interface OriginalPolicy {
  readonly kind: string;
  readonly name: string;
  readonly namespace?: string;
  readonly file: string;
  readonly imported: readonly ImportedRule[];
  readonly leftOut: readonly LeftOutRule[];
  /** The cases in which what was imported may not do what the original does. Absent if none is known. */
  readonly differences?: readonly KnownDifference[];
}
