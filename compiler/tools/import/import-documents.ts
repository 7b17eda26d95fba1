/** Imports whatever policies some documents hold, of any format. */
import { InputError, type Diagnostic, type Document } from '#base';
import { isCrd } from '#k8s/schema';
import { policySetOf, type LoadOptions } from '#analysis/project';
import type { OriginalPolicy } from './format.js';
import { SOURCE_FORMATS } from './formats.js';
import { importPolicies, knownKinds, type ImportedModules } from './import-policies.js';
import { isOriginalTest } from './tests/read-tests.js';
import { filesOfModules, identityOf, newestOf, translatePolicies, type TranslatedPolicy } from './translations.js';
import { differenceWarnings, distinctDifferences } from './known-differences.js';
import { inScratchProject, type ScratchProject } from './scratch-project.js';

const NATIVE_POLICY = 'ValidatingAdmissionPolicy';

export async function importDocuments(
  documents: readonly Document[],
  options: LoadOptions,
  scratch?: ScratchProject,
): Promise<ImportedModules> {
  if (!scratch) return inScratchProject((own) => importDocuments(documents, options, own));
  const foreign = documents.flatMap((document) => {
    const format = SOURCE_FORMATS.find((one) => one.isPolicy(document.value));
    return format ? [{ document, format }] : [];
  });
  const isForeign = new Set(foreign.map(({ document }) => document));
  const { valid, invalid } = sortedByValidity(
    documents.filter((one) => !isForeign.has(one)),
    options,
  );
  const set = policySetOf([], valid, options);
  if (invalid.size > 0 && set.policies.length + foreign.length === 0)
    throw new InputError([...invalid.values()].flat());

  // Beside another engine's policies lie its tests and their objects, which are too many for a warning each.
  const native = await importPolicies(set, options.kubernetes, foreign.length > 0 ? [] : valid);
  const { translated, kubernetes } = await translatePolicies(
    foreign,
    {
      documents,
      known: knownKinds(set.objects),
      kubernetes: options.kubernetes,
      takenNames: set.policies.map(({ manifest }) => manifest.metadata.name),
    },
    scratch,
  );
  // A template of Gatekeeper's is reported through its constraints.
  const reported = translated.filter(({ translation }) => translation.imported.length + translation.leftOut.length > 0);
  const originals = reported.map(({ document, translation: { imported, leftOut, differences } }) => ({
    ...identityOf(document),
    file: document.file,
    imported,
    leftOut,
    ...(imported.length > 0 && differences?.[0] && { differences: distinctDifferences(differences) }),
  }));
  const refused = [...invalid].filter(([document]) => identityOf(document).kind === NATIVE_POLICY);
  return {
    ...native,
    files: new Map([...native.files, ...filesOfModules(translated.flatMap(({ translation }) => translation.modules))]),
    kubernetes: newestOf(native.kubernetes, kubernetes),
    policies: native.policies + originals.filter(({ imported }) => imported.length > 0).length,
    diagnostics: [
      ...native.diagnostics,
      ...new Set(translated.flatMap(({ translation }) => translation.warnings ?? [])),
      ...differenceWarnings(originals),
      ...(foreign.length > 0 ? passedOver(valid, translated) : []),
      ...[...invalid.values()].flat(),
      ...originals.flatMap(errorsOf),
    ],
    originals: [
      ...native.originals,
      ...refused.map(([document, [first]]) => ({
        ...identityOf(document),
        file: document.file,
        imported: [],
        leftOut: [{ reason: first!.message, help: 'correct it, and import it again', span: first!.span }],
      })),
      ...originals,
    ],
  };
}

/** Sets aside the manifests that an API server would refuse, so that they do not stop the others. */
function sortedByValidity(
  documents: readonly Document[],
  { kubernetes }: LoadOptions,
): { valid: Document[]; invalid: Map<Document, readonly Diagnostic[]> } {
  const invalid = new Map<Document, readonly Diagnostic[]>();
  for (const document of documents) {
    try {
      policySetOf([], [document], { kubernetes });
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      invalid.set(document, error.diagnostics);
    }
  }
  return { valid: documents.filter((document) => !invalid.has(document)), invalid };
}

function errorsOf({ kind, name, leftOut }: OriginalPolicy): Diagnostic[] {
  return leftOut.map(({ rule, reason, help, span }) => ({
    id: 'not-importable',
    severity: 'error',
    message: `${rule === undefined ? '' : `the rule ${rule} of `}the ${kind} ${name} is left out: ${reason}`,
    help,
    span,
  }));
}

/** One warning, which counts the other objects by kind. */
function passedOver(documents: readonly Document[], translated: readonly TranslatedPolicy[]): Diagnostic[] {
  const used = new Set(translated.flatMap(({ translation }) => translation.used ?? []));
  const counts = new Map<string, number>();
  for (const document of documents) {
    const { kind } = identityOf(document);
    if (
      kind === '' ||
      kind.startsWith(NATIVE_POLICY) ||
      used.has(document) ||
      isOriginalTest(document) ||
      isCrd(document.value)
    )
      continue;
    counts.set(kind, (counts.get(kind) ?? 0) + 1);
  }
  if (counts.size === 0) return [];
  const total = [...counts.values()].reduce((sum, count) => sum + count);
  const kinds = [...counts].map(([kind, count]) => `${count} ${kind}`).join(', ');
  const message = `passed over ${total} other ${total === 1 ? 'object' : 'objects'}: ${kinds}`;
  return [{ id: 'not-imported', severity: 'warning', message }];
}
