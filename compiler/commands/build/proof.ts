/** All that is checked of one policy by itself. The result is plain JSON, and depends on nothing but the arguments. */
import type { Diagnostic, TestCase } from '#base';
import type { KubernetesVersion } from '#k8s/api';
import type { SolverLimits } from '#authoring';
import { invariantsOf, rulesOf, type CompiledPolicy } from '#targets';
import type { PolicyFixtures } from '#analysis/fixtures';
import { checkVariant, provePolicy, type EnvironmentVariant, type RuleGap } from '#analysis/prove';
import { Solver, type FixtureAnswer } from './solver.js';
import { checkFixtureFields } from './fixture-fields.js';

export interface Proof {
  /** One for each fixture. */
  readonly cases: readonly TestCase[];
  readonly diagnostics: readonly Diagnostic[];
  readonly generated: number;
  readonly invariants: readonly InvariantCase[];
}

export interface InvariantCase extends TestCase {
  /** For which requests it was proved, or else why it was not. */
  readonly summary: string;
  /** Absent where the solver is switched off. */
  readonly answer?: 'proved' | 'refuted' | 'unknown';
  /** Whether the solver ran out of time or memory. */
  readonly isCutShort?: boolean;
}

export interface ProofOptions {
  /** Absent where the solver is switched off. */
  readonly solver?: SolverLimits;
  /** Under a name filter, nothing is asked of the policy as a whole. */
  readonly fixturesOnly: boolean;
  readonly variants: readonly EnvironmentVariant[];
  readonly namedRelease?: KubernetesVersion;
}

export async function proofOf(policy: CompiledPolicy, fixtures: PolicyFixtures, options: ProofOptions): Promise<Proof> {
  const suite = policy.definition.name;
  const proved = provePolicy(policy, fixtures, options.fixturesOnly);
  const cases = proved.fixtures.map(({ name, span, failures }): TestCase => {
    return failures.length === 0
      ? { suite, name, span, status: 'passed' }
      : { suite, name, span, status: 'failed', diagnostics: failures };
  });
  const diagnostics = [
    ...proved.diagnostics,
    ...checkFixtureFields(fixtures.fixtures, options.namedRelease),
    ...options.variants.flatMap((variant) => checkVariant(policy, fixtures.fixtures, variant)),
  ];
  const solver = options.solver && new Solver(policy, fixtures.cluster, options.solver);
  if (cases.length === 0 && !options.fixturesOnly) diagnostics.push(noFixtures(policy, proved.gaps));
  for (const gap of cases.length === 0 ? [] : proved.gaps) {
    const answer = gap.suggestion === undefined ? await solver?.fill(gap) : undefined;
    const suggestion = answer?.status === 'found' ? answer.fixture.text : gap.suggestion;
    diagnostics.push(unprovenRule(policy, { ...gap, suggestion }, answer));
  }
  const invariants = options.fixturesOnly ? [] : await invariantCases(policy, solver);
  diagnostics.push(...invariants.flatMap(({ status, diagnostics: said = [] }) => (status === 'failed' ? [] : said)));
  return {
    cases,
    diagnostics,
    generated: proved.generated,
    invariants: invariants.map((one) => (one.status === 'failed' ? one : { ...one, diagnostics: undefined })),
  };
}

async function invariantCases(policy: CompiledPolicy, solver?: Solver): Promise<InvariantCase[]> {
  const results = await solver?.invariants();
  return invariantsOf(policy).map(({ name, source }) => {
    const {
      status,
      isCutShort,
      summary = 'the solver is switched off',
      diagnostics = [],
    } = results?.find((result) => result.name === name) ?? {};
    const about = {
      suite: policy.definition.name,
      name: `invariant ${name}`,
      span: source,
      summary,
      diagnostics,
      answer: status,
      isCutShort,
    };
    if (diagnostics.some(({ severity }) => severity === 'error')) return { ...about, status: 'failed' };
    return status === 'proved' ? { ...about, status: 'passed' } : { ...about, status: 'skipped', reason: summary };
  });
}

function noFixtures({ definition, source }: CompiledPolicy, gaps: readonly RuleGap[]): Diagnostic {
  const suggestions = gaps.flatMap(({ suggestion }) => suggestion ?? []);
  return {
    id: 'unproven-rule',
    severity: 'error',
    message: `${definition.name} has no fixtures, so none of its rules is proved: ${Object.keys(definition.rules).join(', ')}`,
    span: source,
    notes:
      suggestions.length > 0 ? [{ message: `these would be a start:\n${suggestions.join('---\n').trimEnd()}` }] : [],
    help: `each rule needs a fixture that it passes and one that it fails, in a file of \`fixtures/${definition.name}/\``,
  };
}

function unprovenRule(policy: CompiledPolicy, { rule, side, suggestion }: RuleGap, answer?: FixtureAnswer): Diagnostic {
  const { name = '', source: span } = rulesOf(policy)[rule] ?? {};
  const subject = `${policy.definition.name}:`;
  if (answer?.status === 'never') {
    const help =
      side === 'fail' ? 'it checks nothing: mend it or remove it' : 'it refuses every request that the policy matches';
    return {
      id: 'vacuous-rule',
      severity: 'error',
      message: `${subject} no request can make the rule \`${name}\` ${side}`,
      span,
      notes: [{ message: answer.summary }],
      help,
    };
  }
  return {
    id: 'unproven-rule',
    severity: 'error',
    message: `${subject} no fixture makes the rule \`${name}\` ${side}`,
    span,
    notes: suggestion === undefined ? [] : [{ message: `this one would:\n${suggestion.trimEnd()}` }],
    help: 'a rule is proved by a fixture that it passes and one that it fails',
  };
}
