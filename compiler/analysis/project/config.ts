import { existsSync } from 'node:fs';
import { join, resolve, sep } from 'node:path';
import { Cache, describePath, InputError, readText, type Diagnostic, type Path, type Problem, type Span } from '#base';
import { newerReleaseWarning, parseKubernetesVersion, type KubernetesVersion } from '#k8s/api';
import type { EmitFormat, Environment, ProjectConfig, SolverLimits } from '#authoring';
import type { ProjectDefaults } from '#targets';
import { configFaults, type ConfigFault } from './config-checks.js';

export const CONFIG_FILE = 'vapc.config.ts';

/** A project's settings, with every default filled in and every path absolute. */
export interface Config {
  readonly root: string;
  /** Absent where the project has no config file. */
  readonly file?: string;
  readonly policies: string;
  readonly fixtures: string;
  readonly emitted: string;
  readonly kubernetes?: KubernetesVersion;
  /** Set where the file names a release that is newer than `kubernetes`, the newest known one. */
  readonly releaseWarning?: Diagnostic;
  readonly labels: Readonly<Record<string, string>>;
  readonly defaults?: ProjectDefaults;
  readonly environments: Readonly<Record<string, Environment>>;
  readonly format: EmitFormat;
  readonly chart: { readonly name: string; readonly version: string };
  readonly externalCrds: readonly string[];
  readonly secondOpinion: boolean;
  readonly solver: SolverLimits;
}

export async function loadConfig(directory = process.cwd()): Promise<Config> {
  const root = resolve(directory);
  const file = join(root, CONFIG_FILE);
  if (!existsSync(file)) return resolveConfig({}, root);

  const { Modules, realPathOf } = await import('#language/load');
  const modules = new Modules(new Cache(root));
  const { default: exported } = await modules.import(realPathOf(file));
  if (exported === undefined) {
    const help = 'write `export default defineConfig({ … })`';
    throw new InputError({ id: 'config', message: 'the config has no default export', span: { file }, help });
  }
  return resolveConfig(exported, root, file, modules.sources);
}

/** Checks what a config file exports, and fills in the rest. */
export function resolveConfig(
  exported: unknown,
  root: string,
  file?: string,
  sources: ReadonlyMap<string, string> = new Map(),
): Config {
  refuse(configFaults(exported), file);
  const given = exported as ProjectConfig;
  const newer = given.kubernetes && newerReleaseWarning(given.kubernetes, 'the config');
  const config: Config = {
    root,
    file,
    policies: resolve(root, given.directories?.policies ?? 'policies'),
    fixtures: resolve(root, given.directories?.fixtures ?? 'fixtures'),
    emitted: resolve(root, given.directories?.emitted ?? 'emitted'),
    kubernetes: given.kubernetes && parseKubernetesVersion(given.kubernetes),
    ...(newer && { releaseWarning: { ...newer, span: spanInConfig(file, ['kubernetes']) } }),
    labels: given.labels ?? {},
    ...(given.defaults && { defaults: { ...given.defaults, spans: conditionSpans(given, file), sources } }),
    environments: given.environments ?? {},
    format: given.format ?? 'kustomize',
    chart: { name: given.chart?.name ?? 'policies', version: given.chart?.version ?? '0.1.0' },
    externalCrds: given.externalCrds ?? [],
    secondOpinion: given.secondOpinion ?? true,
    solver: given.solver ?? {},
  };
  refuse(overlaps(config), file);
  return config;
}

function conditionSpans({ defaults }: ProjectConfig, file: string | undefined): ProjectDefaults['spans'] {
  const names = Object.keys(defaults?.when ?? {});
  return Object.fromEntries(names.map((name) => [name, spanInConfig(file, ['defaults', 'when', name])]));
}

/** The config without what it says of other policies, for work on a part of the project. */
export function narrowedTo(config: Config, policyNames: readonly string[]): Config {
  const environments = Object.entries(config.environments).map(([name, environment]): [string, Environment] => {
    const kept = Object.entries(environment.policies ?? {}).filter(([policy]) => policyNames.includes(policy));
    return [name, { ...environment, policies: Object.fromEntries(kept) }];
  });
  const skip = Object.entries(config.defaults?.skip ?? {}).filter(([policy]) => policyNames.includes(policy));
  const defaults = config.defaults && { ...config.defaults, skip: Object.fromEntries(skip) };
  return { ...config, defaults, environments: Object.fromEntries(environments) };
}

/** Guesses where a setting stands. The config is code, so this only searches its text for the path's keys, in order. */
export function spanInConfig(file: string | undefined, path: Path): Span | undefined {
  if (file === undefined) return undefined;
  const text = readText(file);
  const keys = text.matchAll(/(?<![\w$./-])([\w$./-]+)(?=['"]?\s*[:(]|\s*[,}])/g);
  const wanted = path.filter((step) => typeof step === 'string');
  let span: Span = { file };
  for (const { 0: key, index } of keys) {
    if (key !== wanted[0]) continue;
    // Only the last key may be a method or a shorthand, as in `when: { notOnlyCleaningUp }`: an import looks the same.
    if ((wanted.length > 1 || !span.line) && !/^['"]?\s*:/.test(text.slice(index + key.length))) continue;
    wanted.shift();
    const lines = text.slice(0, index).split('\n');
    const column = (lines.at(-1)?.length ?? 0) + 1;
    span = { file, line: lines.length, column, endColumn: column + key.length };
  }
  return span;
}

/** Output that lay among the inputs would be read as fixtures by the next build. */
function overlaps(config: Config): ConfigFault[] {
  const holds = (outer: string, inner: string): boolean => join(inner, sep).startsWith(join(outer, sep));
  const clash = (['policies', 'fixtures'] as const).find((input) => holds(config.emitted, config[input]));
  const message = clash
    ? `must not hold the ${clash} directory`
    : holds(config.fixtures, config.emitted) && 'must not lie in the fixtures directory';
  return message ? [{ path: ['directories', 'emitted'], message, help: 'give the output a directory of its own' }] : [];
}

function refuse(faults: readonly ConfigFault[], file: string | undefined): void {
  if (faults.length === 0) return;
  const problems = faults.map(({ path, message, help }): Problem => {
    const subject = path.length === 0 ? 'the config' : `\`${describePath(path)}\``;
    return { id: 'config', message: `${subject} ${message}`, span: spanInConfig(file, path), help };
  });
  throw new InputError(problems);
}
