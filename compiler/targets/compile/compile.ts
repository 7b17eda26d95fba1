/** From TypeScript files to compiled policies. */
import { availableParallelism } from 'node:os';
import { keyOf, PolicyError, readText, type Cache, type Problem } from '#base';
import type { KubernetesVersion } from '#k8s/api';
import { isMutation } from '#authoring';
import { Captures, fingerprintOf, isRemembered, realPathOf, spanOfProperty } from '#language/load';
import { checkInThread, foreignShapeOf, isThreadRunning, shapesOf, Types } from '#language/check';
import {
  conflictsWithDefaults,
  definitionIn,
  environmentGroupsOf,
  mutating,
  partsOf,
  validating,
  withDefaults,
  type AnyDefinition,
  type CompiledPolicy,
  type ProjectDefaults,
} from '#targets';
import { loadPolicies } from './load.js';

export interface CompileOptions {
  readonly kubernetes: KubernetesVersion;
  /** Whether TypeScript's own errors fail the compilation. They do unless this is false. */
  readonly typeCheck?: boolean;
  /** The modules run even so, since they may read files. Only what follows from their results is remembered. */
  readonly cache?: Cache;
  readonly defaults?: ProjectDefaults;
}

const FILES_WORTH_A_THREAD = 8;

/** Throws one error with every diagnostic. */
export async function compileFiles(files: readonly string[], options: CompileOptions): Promise<CompiledPolicy[]> {
  const { cache, typeCheck = true } = options;
  // Default conditions become part of the policies, so their files are type-checked too.
  const configSources = options.defaults?.when ? [...options.defaults.sources] : [];
  if (cache && typeCheck) startColdCheck(files, cache, configSources);
  const { policies, captures, sources: policySources } = await loadPolicies(files, cache);
  const sources = new Map([...policySources, ...configSources]);
  const types = new Types(sources, cache);
  const inThread = cache && typeCheck && isThreadRunning() ? checkInThread({ sources, root: cache.root }) : undefined;
  return compileAll(policies, { ...options, captures, types }, async () =>
    typeCheck ? ((await inThread) ?? types.errors()) : [],
  );
}

/**
 * With an empty cache, starts the type check before the modules have run. The files that they load are usually just
 * these, and then the real check finds its answers in the cache.
 */
function startColdCheck(files: readonly string[], cache: Cache, others: readonly [string, string][]): void {
  if (files.length < FILES_WORTH_A_THREAD || availableParallelism() < 2 || isThreadRunning()) return;
  if (isRemembered(realPathOf(files[0]!), cache) || isRemembered(realPathOf(files.at(-1)!), cache)) return;
  const sources = new Map([...files.map(realPathOf).map((file) => [file, readText(file)] as const), ...others]);
  void checkInThread({ sources, root: cache.root });
}

/** For `policy()` and `mutation()` values that the caller has imported itself. */
export async function compilePolicies(
  policies: readonly AnyDefinition[],
  { kubernetes, defaults }: CompileOptions,
): Promise<CompiledPolicy[]> {
  return compileAll(policies, { kubernetes, defaults, captures: new Captures() }, () => Promise.resolve([]));
}

interface Setting extends CompileOptions {
  readonly captures: Captures;
  readonly types?: Types;
}

async function compileAll(
  policies: readonly AnyDefinition[],
  setting: Setting,
  typeErrors: () => Promise<readonly Problem[]>,
): Promise<CompiledPolicy[]> {
  const problems: Problem[] = [];
  const compiled: CompiledPolicy[] = [];
  for (const policy of policies) {
    try {
      compiled.push(await compileOne(policy, setting));
    } catch (thrown) {
      if (!(thrown instanceof PolicyError)) throw thrown;
      problems.push(...thrown.diagnostics);
    }
  }
  const all = distinct([...(await typeErrors()), ...problems, ...nameClashes(compiled)]);
  if (all.length > 0) throw new PolicyError(all);
  return compiled;
}

/** The part of a compiled policy that is plain JSON. */
type Result = Omit<CompiledPolicy, 'definition' | 'shapes'>;

async function compileOne(
  written: AnyDefinition,
  { kubernetes, captures, types, cache, defaults }: Setting,
): Promise<CompiledPolicy> {
  const authoring = await (isMutation(written) ? mutating : validating).loadAuthoring();
  const mistakes = authoring.problemsOf(written);
  if (mistakes.length > 0) throw new PolicyError(mistakes);
  const definition = withDefaults(written, defaults);
  const conflicts = conflictsWithDefaults(definition).map(({ property, ...said }): Problem => ({
    id: 'defaults',
    ...said,
    span: spanOfProperty(definition, property),
  }));
  if (conflicts.length > 0) throw new PolicyError(conflicts);
  const hashes: (string | undefined)[] = [];
  const shapes = shapesOf(definition, (resource) => {
    const declared = types?.declaredShape(resource);
    hashes.push(declared?.hash);
    return declared?.shape ?? foreignShapeOf(resource);
  });
  const fingerprint = cache && keyOf(kubernetes, fingerprintOf(definition, captures), ...hashes);
  const entry = [`policy ${definition.name}`, fingerprint] as const;
  let result = cache?.get<Result>(...entry);
  if (!result) {
    const compiled = await authoring.compile(definition, { kubernetes, captures, shapes });
    const variants = [];
    for (const environments of environmentGroupsOf(definition)) {
      const there = definitionIn(definition, environments[0]!);
      const { manifest, bindings, expressions, parts } = await authoring.compile(there, {
        kubernetes,
        captures,
        shapes,
      });
      variants.push({ environments, manifest, bindings, expressions, parts });
    }
    result = {
      ...compiled,
      ...(variants.length > 0 && { variants }),
      definition: undefined,
      shapes: undefined,
    } as Result;
    if (cache) result = JSON.parse(JSON.stringify(cache.set(...entry, result))) as Result;
  }
  return { ...result, definition, shapes, fingerprint };
}

function nameClashes(compiled: readonly CompiledPolicy[]): Problem[] {
  const owners = new Map<string, CompiledPolicy>();
  return compiled.flatMap((each) => {
    const parts = partsOf(each);
    const policyNames = new Set([each.definition.name, ...parts.map(({ manifest }) => manifest.metadata.name)]);
    const names = [
      ...[...policyNames].map((name) => `policies are named \`${name}\``),
      ...parts.flatMap(({ bindings }) => bindings).map(({ metadata }) => `bindings are named \`${metadata.name}\``),
    ];
    const clashes = names.flatMap((name): Problem[] => {
      const first = owners.get(name);
      owners.set(name, first ?? each);
      return first
        ? [
            {
              id: 'duplicate-name',
              message: `two ${name}`,
              span: each.source,
              notes: [{ message: 'is the first', span: first.source }],
            },
          ]
        : [];
    });
    return clashes.slice(0, 1);
  });
}

/** A fault in a helper is told once, however many rules call it. */
function distinct(problems: readonly Problem[]): Problem[] {
  const byPlace = new Map(
    problems.toReversed().map((problem) => [JSON.stringify([problem.span, problem.message]), problem]),
  );
  const kept = new Set(byPlace.values());
  return problems.filter((problem) => kept.has(problem));
}
