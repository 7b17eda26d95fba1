/** SARIF 2.1.0, with all that GitHub's code scanning asks of it. */
import { createHash } from 'node:crypto';
import { isAbsolute } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Diagnostic, Span } from '../diagnostics/diagnostic.js';
import { DIAGNOSTIC_TOPICS } from '../diagnostics/ids.js';
import { codeLinesOf } from '../diagnostics/secret-lines.js';
import { nameOf, STDIN } from '../input/text.js';
import { installedVersion } from '../installation.js';
import { diagnosticsOf, fullMessage, type Report, type ReportedDiagnostic, type ReportedRule } from './report.js';
import { repositoryPath } from './repository.js';

/** GitHub's limit on a rule's description. */
const LONGEST_DESCRIPTION = 1024;

/** GitHub turns these scores back into the same words. It has none for `info`. */
const SCORES: Readonly<Record<string, string>> = { low: '2.0', medium: '5.5', high: '8.0', critical: '9.5' };

/** Code scanning refuses a result with no place, so such a diagnostic is a notification of the run. */
export function sarifReport({ diagnostics: own, cases = [] }: Report): string {
  const diagnostics: ReportedDiagnostic[] = [
    ...own,
    ...cases.flatMap((testCase) =>
      diagnosticsOf(testCase).map((each) => ({ ...each, subject: () => [testCase.suite, testCase.name] })),
    ),
  ];
  const placed = diagnostics.filter(({ span }) => span !== undefined);
  const unplaced = diagnostics.filter(({ span }) => span === undefined);
  const rules = new Map(placed.map(ruleOf).map((rule) => [rule.id, rule]));
  const ids = [...rules.keys()].sort();
  const indexes = new Map(ids.map((id, index) => [id, index]));
  const writer = new ResultWriter();
  const run = {
    tool: { driver: { name: 'vapc', version: installedVersion(), rules: ids.map((id) => descriptor(rules.get(id)!)) } },
    invocations: [
      {
        executionSuccessful: unplaced.every(({ severity }) => severity !== 'error'),
        toolExecutionNotifications: unplaced.map(notification),
      },
    ],
    columnKind: 'utf16CodeUnits',
    results: placed.map((diagnostic) => writer.result(diagnostic, indexes.get(ruleOf(diagnostic).id)!)),
  };
  const log = { $schema: 'https://json.schemastore.org/sarif-2.1.0.json', version: '2.1.0', runs: [run] };
  return `${JSON.stringify(log, undefined, 2)}\n`;
}

/** The policy's rule that is broken; or else the kind of diagnostic, described as in docs/errors.md. */
function ruleOf({ id, rule }: ReportedDiagnostic): ReportedRule {
  if (rule) return { ...rule, description: rule.description ?? `An object breaks the rule ${rule.id}` };
  const topics = Object.values<Readonly<Record<string, string>>>(DIAGNOSTIC_TOPICS);
  return { id, description: topics.find((ids) => Object.hasOwn(ids, id))?.[id] };
}

function descriptor({ id, description = id, severity = '', link }: ReportedRule): object {
  const limited = (text: string): { text: string } => {
    const { text: whole } = plain(text);
    return { text: whole.length > LONGEST_DESCRIPTION ? `${whole.slice(0, LONGEST_DESCRIPTION - 1)}…` : whole };
  };
  const score = SCORES[severity];
  return {
    id,
    shortDescription: limited(description.trim().split('\n', 1).join('')),
    fullDescription: limited(description),
    help: plain(link ? `${description}\nSee ${link}` : description),
    helpUri: link && asUri(link),
    properties: severity ? { severity, ...(score && { tags: ['security'], 'security-severity': score }) } : undefined,
  };
}

/** Browsers take a few characters in a URL that a URI cannot have. */
function asUri(link: string): string {
  const { origin, pathname, search, hash } = new URL(link);
  const encoded = (part: string): string => part.replace(/[[\]\\^`{|}#]|%(?![\da-f]{2})/gi, encodeURIComponent);
  return origin + encoded(pathname + search) + (hash && `#${encoded(hash.slice(1))}`);
}

function notification(diagnostic: Diagnostic): object {
  return { descriptor: { id: diagnostic.id }, level: diagnostic.severity, message: plain(fullMessage(diagnostic)) };
}

/** In SARIF's plain text, `[text](target)` is a link and `{0}` a placeholder. */
function plain(text: string): { text: string } {
  const unlinked = text.includes('](') ? text.replace(/[\\[\]]/g, '\\$&') : text;
  return { text: unlinked.replace(/\{\d+\}/g, '{$&}') };
}

/** Writes the results of one report. It reads each file once, and numbers the results that have one fingerprint. */
class ResultWriter {
  private readonly files = new Map<string, { readonly uri: string; readonly lines: readonly string[] }>();
  private readonly counts = new Map<string, number>();

  result(diagnostic: ReportedDiagnostic, ruleIndex: number): object {
    const notes = (diagnostic.notes ?? []).flatMap(({ span, message }) => (span ? [{ span, message }] : []));
    // Piped text is no file of the repository, so a finding in it is shown at its rule.
    const isPiped = diagnostic.span!.file === nameOf(STDIN);
    const span = (isPiped ? notes[0]?.span : undefined) ?? diagnostic.span!;
    const related = notes.map((note, index) => ({
      id: index + 1,
      ...this.location(note.span),
      message: plain(note.message),
    }));
    return {
      ruleId: ruleOf(diagnostic).id,
      ruleIndex,
      level: diagnostic.severity,
      message: plain(fullMessage(diagnostic)),
      locations: [this.location(span)],
      relatedLocations: related.length === 0 ? undefined : related,
      // GitHub reads no other key.
      partialFingerprints: { primaryLocationLineHash: this.fingerprint(diagnostic, span) },
    };
  }

  /** It has no line number and no message in it, so an alert stays the same one when lines move or a value changes. */
  private fingerprint(diagnostic: ReportedDiagnostic, { file, line = 0 }: Span): string {
    const { uri, lines } = this.file(file);
    const subject = diagnostic.subject?.() ?? lines[line - 1]?.replace(/\s/g, '');
    const identity = JSON.stringify([ruleOf(diagnostic).id, uri, subject]);
    const hash = createHash('sha256').update(identity).digest('hex').slice(0, 16);
    this.counts.set(hash, (this.counts.get(hash) ?? 0) + 1);
    return `${hash}:${this.counts.get(hash)}`;
  }

  /** GitHub asks for all four bounds. What a span leaves open is filled in from its line, where that can be read. */
  private location({ file, line = 1, column, endLine, endColumn }: Span): object {
    const { uri, lines } = this.file(file);
    const text = lines[(endLine ?? line) - 1];
    const start = column ?? 1;
    const region = text
      ? {
          startLine: line,
          startColumn: start,
          endLine: endLine ?? line,
          endColumn: endColumn ?? Math.max(start, text.length + 1),
        }
      : { startLine: line, startColumn: column, endLine, endColumn };
    return { physicalLocation: { artifactLocation: { uri }, region } };
  }

  private file(file: string): { readonly uri: string; readonly lines: readonly string[] } {
    if (!this.files.has(file)) {
      const path = repositoryPath(file);
      const segments = Buffer.from(path).toString().split('/'); // A lone surrogate has no URI encoding.
      const uri = isAbsolute(path) ? pathToFileURL(path).href : segments.map(encodeURIComponent).join('/');
      this.files.set(file, { uri, lines: codeLinesOf(file) });
    }
    return this.files.get(file)!;
  }
}
