/** Compiles each translated policy. An expression that the compiler refuses is written again, as raw CEL. */
import type { Diagnostic, Document } from '#base';
import type { BindingManifest, KubernetesVersion, PolicyManifest } from '#k8s/api';
import type { Loaded } from '#analysis/project';
import { inScratchProject } from './scratch-project.js';
import { writeModule, type PolicyModule } from './module.js';
import type { KnownKinds } from './targets.js';
import { filesOfModules } from './translations.js';

/** One policy, and the latest attempt to write it as a module. */
export interface PolicyDraft {
  readonly file: string;
  readonly policy: Loaded<PolicyManifest>;
  readonly bindings: readonly Loaded<BindingManifest>[];
  paramObjects: readonly Document[];
  /** Param objects that were taken out again, because the module did not compile with them. */
  refusedParams?: { readonly objects: readonly Document[]; readonly reason: string };
  /** The compiler's reasons for refusing translations, by the path of the expression. */
  readonly refusals: Map<string, string>;
  module?: PolicyModule;
  /** Set where the compiler refuses something that has no fallback. */
  failure?: Diagnostic;
}

/** An error of the compiler's, with the lines of one draft that it points at. */
interface Fault {
  readonly draft: PolicyDraft;
  readonly message: string;
  readonly lines: readonly number[];
}

/** Gives each draft a module that compiles, or a failure. One refusal can hide others, so this may take some rounds. */
export async function refine(
  drafts: readonly PolicyDraft[],
  known: KnownKinds,
  kubernetes: KubernetesVersion,
): Promise<void> {
  for (let open = drafts; open.length > 0; open = open.filter(({ failure }) => failure === undefined)) {
    for (const draft of open) {
      const source = {
        policy: draft.policy.manifest,
        bindings: draft.bindings.map(({ manifest }) => manifest),
        paramObjects: draft.paramObjects,
      };
      draft.module = writeModule(source, known, (path) => draft.refusals.get(path.join()));
    }
    const faults = await faultsOf(open, kubernetes);
    if (faults.length === 0) return;
    const mended = new Set(faults.filter(fallBack).map(({ draft }) => draft));
    for (const { draft, message } of faults) {
      if (mended.has(draft)) continue;
      if (draft.paramObjects.length > 0) {
        draft.refusedParams = { objects: draft.paramObjects, reason: message };
        draft.paramObjects = [];
        mended.add(draft);
        continue;
      }
      const span = draft.policy.span(['metadata', 'name']);
      draft.failure ??= {
        id: 'not-importable',
        severity: 'error',
        message: `this policy is left out: ${message}`,
        span,
      };
    }
  }
}

export function filesOf(drafts: readonly PolicyDraft[]): Map<string, string> {
  return filesOfModules(drafts.map(({ file, module }) => ({ ...module!, file })));
}

async function faultsOf(drafts: readonly PolicyDraft[], kubernetes: KubernetesVersion): Promise<Fault[]> {
  const byFile = new Map(drafts.map((draft) => [draft.file, draft]));
  const errors = await inScratchProject((scratch) =>
    scratch.errorsIn([...byFile.keys()], filesOf(drafts), { kubernetes }),
  );
  return errors.map(({ file, message, lines }) => ({ draft: byFile.get(file)!, message, lines }));
}

/** Marks the translated expression that a fault lies in as refused, if there is one. */
function fallBack({ draft: { module, refusals }, message, lines }: Fault): boolean {
  const translated = module!.expressions.filter(({ fallback }) => !fallback);
  const [culprit] = lines.flatMap((line) =>
    translated.filter(({ firstLine, lastLine }) => firstLine <= line && line <= lastLine),
  );
  const key = culprit?.path.join();
  if (key !== undefined && !refusals.has(key)) refusals.set(key, `the compiler refuses its translation: ${message}`);
  return key !== undefined;
}
