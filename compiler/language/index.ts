/** From TypeScript files to compiled policies. */
import type { Policy } from '../api/policy.js';
import { PolicyError, type Problem } from '../diagnostics/diagnostic.js';
import type { KubernetesVersion } from '../values/kubernetes-version.js';
import { declaredShapeOf } from './check/declared-shape.js';
import { createProgram, typeErrorsOf } from './check/program.js';
import { compilePolicy } from './compile.js';
import type { CompiledPolicy } from './compiled.js';
import { problemsOf } from './definition.js';
import { loadPolicies, newCaptures, type LoadedPolicies } from './load/policies.js';
import { anyObjectShape, shapesOf } from './shapes.js';

export { effectiveCheck } from './effective-check.js';
export { importModule, loadPolicies, type LoadedPolicies } from './load/policies.js';

export interface Options {
  readonly kubernetes: KubernetesVersion;
  /** Whether TypeScript's own errors fail the compilation. They do unless this is false. */
  readonly typeCheck?: boolean;
}

export async function compileFiles(files: readonly string[], options: Options): Promise<CompiledPolicy[]> {
  return compilePolicies(await loadPolicies(files), options);
}

/** Takes policies that were loaded, or `policy()` values that the caller has. Throws one error with every diagnostic. */
export function compilePolicies(
  given: LoadedPolicies | readonly Policy[],
  { kubernetes, typeCheck = true }: Options,
): CompiledPolicy[] {
  const { policies, captures, sources } =
    'captures' in given ? given : { policies: given, captures: newCaptures(), sources: new Map<string, string>() };
  let program: ReturnType<typeof createProgram> | undefined;
  const typed = (): NonNullable<typeof program> => (program ??= createProgram(sources));
  const typeErrors = typeCheck && sources.size > 0 ? typeErrorsOf(typed()) : [];
  const problems: Problem[] = [];
  const compiled = policies.flatMap((policy) => {
    try {
      const mistakes = problemsOf(policy);
      if (mistakes.length > 0) throw new PolicyError(mistakes);
      const shapes = shapesOf(policy, (resource) =>
        sources.size > 0 ? declaredShapeOf(resource, typed()) : anyObjectShape(),
      );
      return [compilePolicy(policy, { kubernetes, captures, shapes })];
    } catch (thrown) {
      if (!(thrown instanceof PolicyError)) throw thrown;
      problems.push(...thrown.diagnostics);
      return [];
    }
  });
  const all = distinct([...typeErrors, ...problems, ...nameClashes(compiled)]);
  if (all.length > 0) throw new PolicyError(all);
  return compiled;
}

function nameClashes(compiled: readonly CompiledPolicy[]): Problem[] {
  const owners = new Map<string, CompiledPolicy>();
  return compiled.flatMap((each) => {
    const names = [
      `policies are named \`${each.definition.name}\``,
      ...each.bindings.map(({ metadata }) => `bindings are named \`${metadata.name}\``),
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
