/** Puts findings in order, and makes one finding of a cause that many policies share. */
import type { Diagnostic } from '#base';
import type { OwnedDiagnostic } from './finding.js';

export interface LintDiagnostic extends Diagnostic {
  /** Set if it stands for the same fault in several policies. `notes` then has every place but the first. */
  readonly policies?: readonly string[];
}

const FEWEST_IN_GROUP = 3;
const MOST_NOTES_SHOWN = 2;

/** A fault in a variable or a helper is found for each rule that uses it, with that rule's name in the message. */
const FOUND_PER_RULE = /^(unknown-field|unguarded-field|null-object|bypass-.*-containers)$/;

/** By file and line. */
export function groupedFindings(diagnostics: readonly OwnedDiagnostic[]): LintDiagnostic[] {
  const byCause = new Map<string, OwnedDiagnostic[]>();
  for (const diagnostic of inOrder(diagnostics)) {
    const key = JSON.stringify([diagnostic.id, diagnostic.severity, diagnostic.cause ?? diagnostic.message]);
    if (!byCause.has(key)) byCause.set(key, []);
    byCause.get(key)!.push(diagnostic);
  }
  const grouped = [...byCause.values()].flatMap((all): LintDiagnostic[] => {
    const policies = [...new Set(all.map(({ policy }) => policy))];
    if (policies.length < FEWEST_IN_GROUP) return all.map(plain);
    const [first, ...others] = distinct(all);
    const notes = others.map(({ policy, message, span }) => ({
      message: `${policy}: ${message}`,
      ...(span && { span }),
    }));
    return [
      {
        ...plain(first!),
        message: `${first!.message} (likewise in ${policies.length - 1} more policies)`,
        notes,
        policies,
      },
    ];
  });
  return distinct(inOrder(grouped));
}

/** For a terminal: a group shows its first few places, and only names the policies. */
export function abridged({ policies, ...diagnostic }: LintDiagnostic): Diagnostic {
  if (policies === undefined) return diagnostic;
  const shown = diagnostic.notes?.slice(0, MOST_NOTES_SHOWN) ?? [];
  return { ...diagnostic, notes: [...shown, { message: `in the policies ${policies.join(', ')}` }] };
}

function plain({ id, severity, message, span, notes, help }: Diagnostic): Diagnostic {
  return { id, severity, message, ...(span && { span }), ...(notes && { notes }), ...(help !== undefined && { help }) };
}

function distinct<T extends LintDiagnostic>(diagnostics: readonly T[]): T[] {
  const byPlace = new Map<string, T>();
  for (const diagnostic of diagnostics) {
    const { id, span, message, policies } = diagnostic;
    const key = JSON.stringify([id, span, policies, FOUND_PER_RULE.test(id) || message]);
    if (!byPlace.has(key)) byPlace.set(key, diagnostic);
  }
  return [...byPlace.values()];
}

function inOrder<T extends Diagnostic>(diagnostics: readonly T[]): T[] {
  return diagnostics.toSorted(({ span: a }, { span: b }) => {
    const [first, second] = [a?.file ?? '', b?.file ?? ''];
    if (first !== second) return first < second ? -1 : 1;
    return (a?.line ?? 0) - (b?.line ?? 0) || (a?.column ?? 0) - (b?.column ?? 0);
  });
}
