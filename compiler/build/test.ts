/** Proves a project: each policy by itself, and then each against the others. */
import { InputError, type Diagnostic } from '../diagnostics/diagnostic.js';
import { suggestName } from '../diagnostics/suggest.js';
import { checkRollout } from '../emit/index.js';
import { nameIncludes } from '../fixtures/fixture.js';
import type { PolicyFixtures } from '../fixtures/read.js';
import type { CompiledPolicy } from '../language/compiled.js';
import { OverlapCheck } from '../prove/overlap.js';
import type { TestCase } from '../reports/index.js';
import { variantsOf } from './environments.js';
import type { Project } from './project.js';
import { proofOf, type InvariantCase, type Proof } from './proof.js';

export interface Selection {
  /** Parts of the names of the policies to prove; all unless given. */
  readonly policies?: readonly string[];
  /** Part of the names of the fixtures to run; all unless given. */
  readonly name?: string;
}

export interface TestOptions extends Selection {
  readonly solver: boolean;
}

export interface TestResult {
  readonly policies: readonly CompiledPolicy[];
  /** The fixtures, and then the invariants. */
  readonly cases: readonly TestCase[];
  readonly invariants: readonly InvariantCase[];
  readonly diagnostics: readonly Diagnostic[];
  readonly generated: number;
}

export async function testProject(project: Project, options: TestOptions): Promise<TestResult> {
  const selected = selectFixtures(project, options);
  const variants = variantsOf(project);
  const overlap = new OverlapCheck(project.policies);
  const proofs: Proof[] = [];
  const overlaps: Diagnostic[] = [];
  for (const [policy, fixtures] of selected) {
    const fixturesOnly = options.name !== undefined;
    proofs.push(
      await proofOf(policy, fixtures, {
        solver: options.solver,
        fixturesOnly,
        variants: variants.get(policy.definition.name) ?? [],
      }),
    );
    overlaps.push(...fixtures.fixtures.flatMap((fixture) => overlap.check(fixture)));
  }
  const invariants = proofs.flatMap((proof) => proof.invariants);
  return {
    policies: [...selected.keys()],
    cases: [...proofs.flatMap(({ cases }) => cases), ...invariants],
    invariants,
    diagnostics: [
      ...checkRollout(project.policies, project.config),
      ...proofs.flatMap(({ diagnostics }) => diagnostics),
      ...overlaps,
    ],
    generated: proofs.reduce((sum, { generated }) => sum + generated, 0),
  };
}

/** A filter that matches nothing is an error, so that a misspelt one cannot pass. */
export function selectFixtures(
  project: Project,
  { policies: patterns = [], name }: Selection,
): Map<CompiledPolicy, PolicyFixtures> {
  const policies = selectPolicies(project.policies, patterns);
  const read = project.fixtureFiles.read(policies);
  const selected = policies.flatMap((policy): [CompiledPolicy, PolicyFixtures][] => {
    const { fixtures = [], cluster = [] } = read.get(policy.definition.name) ?? {};
    const named = name === undefined ? fixtures : fixtures.filter((fixture) => nameIncludes(fixture.name, name));
    return name !== undefined && named.length === 0 ? [] : [[policy, { fixtures: named, cluster }]];
  });
  if (name !== undefined && selected.length === 0)
    throw new InputError({ id: 'no-match', message: `no fixture has "${name}" in its name` });
  return new Map(selected);
}

function selectPolicies(all: readonly CompiledPolicy[], patterns: readonly string[]): CompiledPolicy[] {
  const names = all.map(({ definition }) => definition.name);
  const idle = patterns.find((pattern) => !names.some((name) => nameIncludes(name, pattern)));
  if (idle !== undefined)
    throw new InputError({
      id: 'no-match',
      message: `no policy has \`${idle}\` in its name`,
      help: suggestName(idle, names),
    });
  return all.filter(
    ({ definition }) => patterns.length === 0 || patterns.some((pattern) => nameIncludes(definition.name, pattern)),
  );
}
