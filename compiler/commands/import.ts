import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve, sep } from 'node:path';
import { causeOf, hasErrors, InputError, readText, type Diagnostic } from '#base';
import { OLDEST_KUBERNETES, type KubernetesVersion } from '#k8s/api';
import { isCompiledValidation } from '#targets';
import { CONFIG_FILE, loadConfig, spanInConfig, type Config } from '#analysis/project';
import {
  importDocuments,
  inScratchProject,
  newestOf,
  prepareBuild,
  readImportInput,
  type FixtureTally,
  type GapSolver,
  type OriginalPolicy,
  type ScratchProject,
} from '#tools/import';
import { Neighbourhoods } from './build/neighbours.js';
import { Solver } from './build/solver.js';
import type { ProjectCommandOptions } from './options.js';
import { namedRelease } from './release.js';

/** One import may have many gaps to fill, so the solver gets less time for each than in a build. */
const SECONDS_FOR_A_GAP = 10;

export interface ImportOptions extends ProjectCommandOptions {
  /** Files or directories with policies, and with their bindings, exceptions, params and CRDs. */
  readonly paths: readonly string[];
  /** Where the modules go. The project's policies directory unless given. */
  readonly out?: string;
  /** Where the fixtures go, or false for none. Unless given, they are written only if the modules go into the project. */
  readonly fixtures?: string | false;
}

export interface ImportResult {
  readonly ok: boolean;
  /** The paths of the files that were written. */
  readonly files: readonly string[];
  readonly diagnostics: readonly Diagnostic[];
  /** Each policy of the input, with what its rules became and why any is left out. */
  readonly originals: readonly OriginalPolicy[];
  /** How many of them were imported, whole or in part. */
  readonly policies: number;
  /** How many CEL expressions the ValidatingAdmissionPolicies have. */
  readonly expressions: number;
  /** How many of the expressions became TypeScript. The others stay CEL. */
  readonly translated: number;
  /** The oldest release that runs them all. */
  readonly kubernetes: KubernetesVersion;
  /** Whether `kubernetes` still has to be set in the project's config. */
  readonly needsSetting: boolean;
  /** Absent if no fixtures were asked for. */
  readonly fixtures?: FixtureTally;
}

export function importPolicies(options: ImportOptions): Promise<ImportResult> {
  return inScratchProject((scratch) => importWith(scratch, options));
}

async function importWith(scratch: ScratchProject, given: ImportOptions): Promise<ImportResult> {
  const { paths, out, root, onWarning, onProgress } = given;
  const kubernetes = namedRelease(given);
  const options = { kubernetes, warn: onWarning };
  const { documents, tests, errors } = readImportInput(paths, options);
  onProgress?.('translating and compiling');
  const imported = await importDocuments(documents, options, scratch);
  if (imported.originals.length === 0) {
    const message = `there is no policy of Kubernetes, Kyverno or Gatekeeper in ${paths.join(', ')}`;
    throw new InputError([...errors, { id: 'no-policies', message }]);
  }
  const config = await loadConfig(root);
  const directory = out ?? config.policies;
  const isInProject = `${resolve(directory)}${sep}`.startsWith(config.policies + sep);
  const fixtures = given.fixtures ?? (isInProject && config.fixtures);
  const target = newestOf(imported.kubernetes, config.kubernetes);
  const prepared =
    fixtures === false
      ? undefined
      : await prepareBuild(imported, {
          scratch,
          onProgress,
          tests,
          documents,
          directory,
          kubernetes: target,
          solve: gapSolver(config),
          solverSeconds: SECONDS_FOR_A_GAP,
          neighbours(policies) {
            const neighbourhoods = new Neighbourhoods(policies);
            return (policy) => neighbourhoods.of(policy);
          },
        });

  const isTooOld = target !== (config.kubernetes ?? OLDEST_KUBERNETES);
  // In a project that has policies, a newer release would change what is emitted for them.
  const getsConfig = isTooOld && isInProject && config.file === undefined && !hasFiles(config.policies);
  const files = [
    ...filesIn(directory, prepared?.modules ?? imported.files),
    ...(fixtures && prepared ? filesIn(fixtures, prepared.fixtures) : []),
    ...(getsConfig ? [{ file: join(config.root, CONFIG_FILE), text: configText(target) }] : []),
  ];
  writeNewFiles(files);
  const ofDefaults = isInProject && config.defaults ? [defaultsWarning(config)] : [];
  const diagnostics = [...ofDefaults, ...(prepared?.warnings ?? []), ...imported.diagnostics, ...errors];
  return {
    ...imported,
    ok: !hasErrors(diagnostics),
    diagnostics,
    files: files.map(({ file }) => file),
    needsSetting: isTooOld && !getsConfig,
    fixtures: prepared && {
      fromTests: prepared.fromTests,
      generated: prepared.generated,
      unfinished: prepared.unfinished,
    },
  };
}

const defaultsWarning = ({ file }: Config): Diagnostic => ({
  id: 'defaults',
  severity: 'warning',
  message: "the imported policies get the config's `defaults`, so they may admit more than their originals",
  span: spanInConfig(file, ['defaults']),
  help: 'to keep a policy exactly as it was, give it `skipDefaults: true`',
});

const filesIn = (directory: string, texts: ReadonlyMap<string, string>): { file: string; text: string }[] =>
  [...texts].map(([file, text]) => ({ file: join(directory, file), text }));

const hasFiles = (directory: string): boolean => existsSync(directory) && readdirSync(directory).length > 0;

const configText = (kubernetes: KubernetesVersion): string =>
  `import { defineConfig } from 'vapc';\n\nexport default defineConfig({ kubernetes: '${kubernetes}' });\n`;

function gapSolver({ solver }: Config): GapSolver {
  const limits = { ...solver, timeout: Math.min(solver.timeout ?? SECONDS_FOR_A_GAP, SECONDS_FOR_A_GAP) };
  return async (policy, cluster, gap) => {
    if (!isCompiledValidation(policy)) return { isImpossible: false };
    const answer = await new Solver(policy, cluster, limits).fill(gap);
    return {
      text: answer.status === 'found' ? answer.fixture.text : undefined,
      isImpossible: answer.status === 'never',
    };
  };
}

/** Writes nothing if any of the files is there with other content. */
function writeNewFiles(files: readonly { file: string; text: string }[]): void {
  const existing = files.filter(({ file, text }) => existsSync(file) && readText(file) !== text);
  if (existing.length > 0) {
    const [message, help] = [
      'this file exists, and would be replaced',
      'delete it, or choose another directory with --out',
    ];
    throw new InputError(existing.map(({ file }) => ({ id: 'file-exists', message, help, span: { file } })));
  }
  for (const { file, text } of files) {
    try {
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, text);
    } catch (error) {
      throw new InputError({ id: 'unwritable', message: `cannot write this file: ${causeOf(error)}`, span: { file } });
    }
  }
}
