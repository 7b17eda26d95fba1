/** All that is checked of one policy by itself. The result is plain JSON, and depends on nothing but the arguments. */
import { isDeepStrictEqual } from 'node:util';
import type { Diagnostic, TestCase } from '#base';
import type { KubernetesVersion } from '#k8s/api';
import type { SolverLimits } from '#authoring';
import { invariantsOf, partsOf, targetOf, withExceptionsOf, type CompiledPolicy } from '#targets';
import type { PolicyFixtures } from '#analysis/fixtures';
import {
  checkAcceptances,
  checkVariant,
  runChecks,
  testedExpressionsOf,
  type EnvironmentVariant,
  type FixtureGap,
} from '#analysis/checks';
import { solverFor, type FixtureAnswer, type Solver } from './solver.js';
import { checkFixtureFields } from './fixture-fields.js';

export interface PolicyResults {
  /** One for each fixture. */
  readonly cases: readonly TestCase[];
  readonly diagnostics: readonly Diagnostic[];
  readonly generated: number;
  readonly invariants: readonly InvariantCase[];
  /** Whether a fixture has a `then`, which only the whole project can decide. */
  readonly statesChains: boolean;
}

export interface InvariantCase extends TestCase {
  /** For which requests it was proved, or else why it was not. */
  readonly summary: string;
  /** Absent where the solver is switched off. */
  readonly answer?: 'proved' | 'refuted' | 'unknown';
  /** Whether the solver ran out of time or memory. */
  readonly isCutShort?: boolean;
}

export interface PolicyTestOptions {
  /** Absent where the solver is switched off. */
  readonly solver?: SolverLimits;
  /** Under a name filter, nothing is asked of the policy as a whole. */
  readonly fixturesOnly: boolean;
  /** Whether a rule may lack a fixture that it passes or fails. */
  readonly allowsGaps?: boolean;
  readonly variants: readonly EnvironmentVariant[];
  /** Those of the whole project, which `accept` can name. */
  readonly policyNames: readonly string[];
  readonly namedRelease?: KubernetesVersion;
}

/** Checks the policy as it is written, and then with the exceptions of each environment. */
export async function resultsOf(
  policy: CompiledPolicy,
  fixtures: PolicyFixtures,
  options: PolicyTestOptions,
): Promise<PolicyResults> {
  let whole = await resultsOfParts(policy, fixtures, options);
  const usual = whole.diagnostics;
  for (const { environments } of policy.variants ?? []) {
    const own = (fixtures.ofEnvironments ?? []).filter(({ exceptionsOf }) => environments.includes(exceptionsOf!));
    // The other fixtures are what requests are generated from. Here their verdicts may differ, and no rule needs both.
    const all = { ...fixtures, fixtures: [...own, ...fixtures.fixtures] };
    const there = await resultsOfParts(withExceptionsOf(policy, environments[0]), all, {
      ...options,
      variants: [],
      allowsGaps: true,
    });
    const mistranslated = there.cases
      .slice(own.length)
      .flatMap(({ diagnostics = [] }) => diagnostics.filter(({ id }) => id === 'compiler-fault'));
    const where = `with the exceptions of ${environments.join(' and ')}`;
    const placed = (said: Diagnostic): Diagnostic => ({ ...said, message: `${said.message} (${where})` });
    whole = {
      ...whole,
      cases: [...whole.cases, ...there.cases.slice(0, own.length)],
      diagnostics: [
        ...whole.diagnostics,
        ...joined(usual, [...there.diagnostics, ...mistranslated])
          .slice(usual.length)
          .map(placed),
      ],
      generated: whole.generated + there.generated,
      invariants: [
        ...whole.invariants,
        ...there.invariants.map((one) => ({
          ...one,
          name: `${one.name} ${where}`,
          diagnostics: one.diagnostics?.map(placed),
        })),
      ],
    };
  }
  return whole;
}

/** Each part of the policy is checked on all the fixtures. What several parts find alike is told once. */
async function resultsOfParts(
  policy: CompiledPolicy,
  fixtures: PolicyFixtures,
  options: PolicyTestOptions,
): Promise<PolicyResults> {
  const results: PolicyResults[] = [];
  for (const part of partsOf(policy)) results.push(await resultsOfPart(part, fixtures, options));
  return results.reduce((whole, part) => ({
    ...whole,
    cases: whole.cases.map((known, at) => {
      const other = part.cases[at]!;
      if (known.status === 'passed') return other;
      return { ...known, diagnostics: joined(known.diagnostics, other.diagnostics) };
    }),
    diagnostics: joined(whole.diagnostics, part.diagnostics),
    generated: whole.generated + part.generated,
  }));
}

function joined(known: readonly Diagnostic[] = [], more: readonly Diagnostic[] = []): Diagnostic[] {
  const isKnown = ({ message, span }: Diagnostic): boolean =>
    known.some((other) => other.message === message && isDeepStrictEqual(other.span, span));
  return [...known, ...more.filter((diagnostic) => !isKnown(diagnostic))];
}

async function resultsOfPart(
  policy: CompiledPolicy,
  fixtures: PolicyFixtures,
  options: PolicyTestOptions,
): Promise<PolicyResults> {
  const suite = policy.definition.name;
  const checks = runChecks(policy, fixtures, options.fixturesOnly);
  const cases = checks.fixtures.map(({ name, span, failures }): TestCase => {
    return failures.length === 0
      ? { suite, name, span, status: 'passed' }
      : { suite, name, span, status: 'failed', diagnostics: failures };
  });
  const diagnostics = [
    ...checks.diagnostics,
    ...checkAcceptances(policy, options.policyNames),
    ...checkFixtureFields(fixtures.fixtures, options.namedRelease),
    ...options.variants.flatMap((variant) =>
      checkVariant(withExceptionsOf(policy, variant.environment), fixtures.fixtures, variant),
    ),
  ];
  const solver = solverFor(policy, fixtures.cluster, options.solver);
  if (cases.length === 0 && !options.fixturesOnly) diagnostics.push(noFixtures(policy, checks.gaps));
  for (const gap of cases.length === 0 || options.allowsGaps ? [] : checks.gaps) {
    const answer = gap.suggestion === undefined ? await solver?.fill(gap) : undefined;
    const suggestion = answer?.status === 'found' ? answer.fixture.text : gap.suggestion;
    diagnostics.push(untestedSide(policy, { ...gap, suggestion }, answer));
  }
  const invariants = options.fixturesOnly ? [] : await invariantCases(policy, solver);
  diagnostics.push(...invariants.flatMap(({ status, diagnostics: said = [] }) => (status === 'failed' ? [] : said)));
  return {
    cases,
    diagnostics,
    generated: checks.generated,
    statesChains: fixtures.fixtures.some(({ expected }) => expected.finallyDeniedBy !== undefined),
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

/** The words for a missing fixture, by the role that it is about. */
function wordsFor({ manifest }: CompiledPolicy): {
  id: 'unproven-rule' | 'unproven-step';
  role: string;
  needs: string;
} {
  return targetOf(manifest).mainRole.role === 'step'
    ? { id: 'unproven-step', role: 'step', needs: 'a fixture that it changes and one that it leaves' }
    : { id: 'unproven-rule', role: 'rule', needs: 'a fixture that it passes and one that it fails' };
}

const SIDE_VERBS = { pass: 'pass', fail: 'fail', change: 'change the object', leave: 'leave the object as it is' };

function noFixtures(policy: CompiledPolicy, gaps: readonly FixtureGap[]): Diagnostic {
  const [{ definition, source }, { id, role, needs }] = [policy, wordsFor(policy)];
  const names = partsOf(policy)
    .flatMap(testedExpressionsOf)
    .map(({ name }) => name);
  const suggestions = gaps.flatMap(({ suggestion }) => suggestion ?? []);
  return {
    id,
    severity: 'error',
    message: `${definition.name} has no fixtures, so none of its ${role}s is tested: ${names.join(', ')}`,
    span: source,
    notes:
      suggestions.length > 0 ? [{ message: `these would be a start:\n${suggestions.join('---\n').trimEnd()}` }] : [],
    help: `each ${role} needs ${needs}, in a file of \`fixtures/${definition.name}/\``,
  };
}

function untestedSide(
  policy: CompiledPolicy,
  { index, side, suggestion }: FixtureGap,
  answer?: FixtureAnswer,
): Diagnostic {
  const { name = '', source: span } = testedExpressionsOf(policy)[index] ?? {};
  const { id, role, needs } = wordsFor(policy);
  const subject = `${policy.definition.name}:`;
  if (answer?.status === 'never') {
    const help =
      side === 'fail'
        ? 'it checks nothing: mend it or remove it'
        : `it refuses every request that the policy matches; if such a ban is meant, add \`accept: { 'vacuous-rule:${name}': 'the reason' }\``;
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
    id,
    severity: 'error',
    message: `${subject} no fixture makes the ${role} \`${name}\` ${SIDE_VERBS[side]}`,
    span,
    notes: suggestion === undefined ? [] : [{ message: `this one would:\n${suggestion.trimEnd()}` }],
    help: `a ${role} is tested by ${needs}`,
  };
}
