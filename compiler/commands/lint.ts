/** `vapc lint` as a function. */
import { existsSync } from 'node:fs';
import { displayPath, PolicyError, readDocuments, type Diagnostic, type Span } from '#base';
import { loadConfig, loadPolicySet } from '#analysis/project';
import { lintPolicySet, type LintDiagnostic } from '#analysis/lint';
import type { ProjectCommandOptions } from './options.js';
import { namedRelease } from './release.js';

export interface LintOptions extends ProjectCommandOptions {
  /** Policies, as TypeScript or manifests. The default is those of the project. */
  readonly paths?: readonly string[];
  /** Files and folders with CRDs, Namespaces and params. For a project, the default is its fixtures. */
  readonly cluster?: readonly string[];
  /** Makes every warning an error. */
  readonly strict?: boolean;
}

export interface LintLocation {
  readonly file: string;
  readonly line: number;
  readonly column?: number;
}

/** One item of the array that `vapc lint --output json` prints. */
export interface LintResult extends LintLocation {
  readonly id: string;
  readonly severity: Diagnostic['severity'];
  readonly message: string;
  readonly help?: string;
  /** Set if the same fault is in several policies: all their names. */
  readonly policies?: readonly string[];
  /** Other places that the finding concerns, such as the other policies that have the same fault. */
  readonly related?: readonly (Partial<LintLocation> & { readonly message: string })[];
}

/** The findings that nobody has accepted. Throws an `InputError` if the input cannot be read. */
export async function lint(options: LintOptions = {}): Promise<LintResult[]> {
  return (await lintDiagnostics(options)).map(lintResultOf);
}

/** The same findings with their whole spans, which code frames and SARIF need. */
export async function lintDiagnostics(options: LintOptions): Promise<LintDiagnostic[]> {
  const { paths = [] } = options;
  const config = paths.length === 0 ? await loadConfig(options.root) : undefined;
  const kubernetes = namedRelease(options, config);
  const found: LintDiagnostic[] = [];
  const warn = (warning: Diagnostic): void => void found.push(warning);
  try {
    const set = await loadPolicySet(config?.policies ?? paths, {
      kubernetes,
      root: options.root,
      warn,
      validate: false,
    });
    const cluster = options.cluster ?? (config && existsSync(config.fixtures) ? [config.fixtures] : []);
    const objects = [...set.objects, ...readDocuments(cluster, { warn })];
    found.push(...lintPolicySet({ ...set, objects, isReleaseNamed: kubernetes !== undefined }));
  } catch (error) {
    if (!(error instanceof PolicyError)) throw error;
    found.push(...error.diagnostics); // What does not compile is a finding like any other.
  }
  return options.strict ? found.map((finding) => ({ ...finding, severity: 'error' })) : found;
}

export function lintResultOf({ id, severity, span, message, help, notes, policies }: LintDiagnostic): LintResult {
  const related = notes?.map((note) => ({ ...(note.span && locationOf(note.span)), message: note.message }));
  return {
    id,
    severity,
    ...locationOf(span),
    message,
    ...(help !== undefined && { help }),
    ...(policies && { policies }),
    ...(related && { related }),
  };
}

function locationOf({ file, line = 1, column }: Span = { file: '' }): LintLocation {
  return { file: displayPath(file), line, ...(column !== undefined && { column }) };
}
