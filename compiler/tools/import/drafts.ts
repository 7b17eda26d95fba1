/** Compiles each translated policy. An expression that the compiler refuses is written again, as raw CEL. */
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { PolicyError, type Diagnostic, type Document } from '#base';
import type { BindingManifest, KubernetesVersion, PolicyManifest } from '#k8s/api';
import { printModule } from '#k8s/schema';
import { compileFiles } from '#targets/compile';
import type { Loaded } from '#analysis/project';
import { writeModule, type PolicyModule } from './module.js';
import { crdFile, type KnownKinds } from './targets.js';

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
  const definitions = new Set(drafts.flatMap(({ module }) => module!.definitions));
  return new Map([
    ...drafts.map(({ file, module }) => [file, module!.text] as const),
    ...[...definitions].map((definition) => [crdFile(definition), printModule([definition])] as const),
  ]);
}

async function faultsOf(drafts: readonly PolicyDraft[], kubernetes: KubernetesVersion): Promise<Fault[]> {
  const directory = realpathSync(mkdtempSync(join(tmpdir(), 'vapc-import-')));
  const byFile = new Map(drafts.map((draft) => [join(directory, draft.file), draft]));
  try {
    for (const [file, text] of filesOf(drafts)) {
      mkdirSync(dirname(join(directory, file)), { recursive: true });
      writeFileSync(join(directory, file), text);
    }
    await compileFiles([...byFile.keys()], { kubernetes });
    return [];
  } catch (error) {
    if (!(error instanceof PolicyError)) throw error;
    const faults = error.diagnostics.flatMap(({ severity, message, span, notes = [] }) => {
      const spans = [span, ...notes.map((note) => note.span)].filter((one) => one && byFile.has(resolve(one.file)));
      if (severity !== 'error' || !spans[0]) return [];
      return {
        draft: byFile.get(resolve(spans[0].file))!,
        message: message.split('\n')[0]!,
        lines: spans.map((one) => one!.line ?? 0),
      };
    });
    if (faults.length === 0) throw error;
    return faults;
  } finally {
    rmSync(directory, { recursive: true, force: true });
  }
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
