/** The proof of one policy. It is a function of its arguments alone, and its result is plain JSON. */
import type { Diagnostic, Span } from '#base';
import { rulesOf, type CompiledPolicy } from '#targets';
import type { Fixture, PolicyFixtures } from '#analysis/fixtures';
import { faultsOf, faultsOfEach, type RunFault } from './faults.js';
import { generateNonAsciiRequests, generateRequests } from './generate/requests.js';
import { withRefusedRights } from './generate/rights.js';
import { firstWitness, MOST_TRIES_FOR_A_WITNESS, witnessOf } from './generate/witness.js';
import { evaluationsOf } from './outcome.js';
import { Trial, type Probe, type TrialRun } from './trial.js';
import { shapeFaultOf, typeFaultOf } from './typing.js';
import { checkExpectation } from './verdict.js';

export interface FixtureResult {
  readonly name: string;
  readonly span: Span;
  /** Why it failed. It passed if there is none. */
  readonly failures: readonly Diagnostic[];
}

/** A rule that no fixture makes pass, or none makes fail. */
export interface RuleGap {
  readonly rule: number;
  readonly side: 'pass' | 'fail';
  /** The YAML of a fixture that would fill the gap, if one was found. */
  readonly suggestion?: string;
}

export interface PolicyProof {
  readonly policy: string;
  readonly fixtures: readonly FixtureResult[];
  readonly gaps: readonly RuleGap[];
  /** What belongs to no single fixture. */
  readonly diagnostics: readonly Diagnostic[];
  readonly generated: number;
  /** The YAML of a fixture for each `runtime-error` among the diagnostics. It expects what happens now. */
  readonly errorFixtures: readonly string[];
}

const GENERATED_REQUESTS = 120;
const NON_ASCII_REQUESTS = 24;
/** A gap stops the build anyway, so there is time to look harder for a fixture to suggest. */
const GENERATED_FOR_GAPS = 2000;

/** `fixturesOnly` is for `test --name`: it runs the given fixtures, but looks for no gaps and generates no requests. */
export function provePolicy(
  policy: CompiledPolicy,
  { fixtures, cluster }: PolicyFixtures,
  fixturesOnly = false,
): PolicyProof {
  const trial = new Trial(policy);
  const runs = fixtures.map((fixture) => trial.run(fixture));
  const faultsByRun = faultsOfEach(runs, policy);
  const replayed = fixtures.map((fixture, index) => judge(fixture, runs[index]!, faultsByRun[index]!, policy));
  const proof = { policy: policy.definition.name, fixtures: replayed.map(({ result }) => result) };
  const diagnostics = [...replayed.flatMap(({ warnings }) => warnings), ...slowWarnings(faultsByRun.flat(), policy)];
  if (fixturesOnly) return { ...proof, gaps: [], diagnostics, generated: 0, errorFixtures: [] };

  const gaps = rulesOf(policy)
    .flatMap((_, rule): RuleGap[] => [
      { rule, side: 'pass' },
      { rule, side: 'fail' },
    ])
    .filter((gap) => !replayed.some(({ fixture, run }) => fills(run, gap) || intendsToFill(fixture, gap, policy)));
  const matched = replayed.filter(({ run }) => run.outcome.verdict !== 'not-matched').map(({ fixture }) => fixture);
  const seeds = matched.length > 0 ? matched : fixtures;
  // A mistake that a fixture shows, or expects, is not reported again.
  const known = new Set(replayed.flatMap(({ faults }) => faults.map(({ key }) => key)));
  const usual = [...generateRequests(policy, seeds, cluster, GENERATED_REQUESTS)];
  const nonAscii = generateNonAsciiRequests(policy, seeds, cluster, NON_ASCII_REQUESTS);
  const found = tryRequests(usual, nonAscii, trial, known);
  return {
    ...proof,
    gaps: gaps.map((gap) => ({
      ...gap,
      suggestion: firstWitness(
        gapFixtureName(gap, policy),
        [...withRefusedRights(seeds, trial), ...generateRequests(policy, seeds, cluster, GENERATED_FOR_GAPS)],
        trial,
        (run) => fills(run, gap),
      )?.text,
    })),
    diagnostics: [...diagnostics, ...found.diagnostics],
    errorFixtures: found.errorFixtures,
    generated: usual.length + nonAscii.length,
  };
}

export function gapFixtureName({ rule, side }: RuleGap, policy: CompiledPolicy): string {
  return `${rulesOf(policy)[rule]?.name} ${side === 'pass' ? 'passes' : 'fails'}`;
}

interface Replayed {
  readonly fixture: Fixture;
  readonly run: TrialRun;
  readonly faults: readonly RunFault[];
  readonly result: FixtureResult;
  readonly warnings: readonly Diagnostic[];
}

function judge(fixture: Fixture, run: TrialRun, allFaults: readonly RunFault[], policy: CompiledPolicy): Replayed {
  const faults = distinct(allFaults);
  const [failures, warnings] = [checkExpectation(fixture, run, policy), [] as Diagnostic[]];
  const about = (message: string): Pick<Diagnostic, 'message' | 'span'> => ({
    message: `${fixture.policy}: in "${fixture.name}", ${message}`,
    span: fixture.span(),
  });

  const wrongParams = evaluationsOf(run.trace)
    .map(({ inputs }) => shapeFaultOf('params', inputs.params, policy.shapes.params))
    .find(Boolean);
  if (wrongParams && fixture.expected.verdict !== 'error') {
    const help = 'mend the param object, or the type that the policy gives its `params`';
    failures.push({ id: 'invalid-params', severity: 'error', ...about(wrongParams), help });
  }
  for (const { id, message, span, help, evaluation } of faults) {
    // A fixture may expect an error, and a slow function is reported once for the whole policy.
    if (id === 'runtime-error' || id === 'slow-javascript') continue;
    const untyped = id === 'compiler-fault' && typeFaultOf(policy, fixture.request, evaluation.inputs.params);
    if (untyped) {
      const mend = "make the fixture fit the policy's types; if the server can send such an object, widen the types";
      warnings.push({
        id: 'untyped-fixture',
        severity: 'warning',
        ...about(untyped),
        notes: [{ message, span }],
        help: mend,
      });
    } else {
      failures.push({
        id,
        severity: 'error',
        ...about(message),
        notes: [{ message: 'it is written here', span }],
        help,
      });
    }
  }
  const span = failures.length > 0 ? fixture.span() : { file: fixture.file };
  return { fixture, run, faults, warnings, result: { name: fixture.name, span, failures } };
}

function distinct(faults: readonly RunFault[]): RunFault[] {
  return [...new Map(faults.map((fault) => [fault.key, fault])).values()];
}

function slowWarnings(faults: readonly RunFault[], { definition }: CompiledPolicy): Diagnostic[] {
  return distinct(faults.filter(({ id }) => id === 'slow-javascript')).map(({ id, message, span, help }) => {
    return { id, severity: 'warning', message: `${definition.name}: ${message}`, span, help };
  });
}

export function fills({ trace, outcome }: TrialRun, { rule, side }: RuleGap): boolean {
  return (
    outcome.verdict !== 'error' &&
    evaluationsOf(trace).some(({ validations }) => validations[rule]?.value === (side === 'pass'))
  );
}

/** A fixture that was meant to fill a gap, and does not hold, has been reported already. */
function intendsToFill({ expected }: Fixture, { rule, side }: RuleGap, policy: CompiledPolicy): boolean {
  if (side === 'pass') return expected.verdict === 'allow';
  return [...expected.deny, ...expected.warn, ...expected.audit].includes(rulesOf(policy)[rule]?.name ?? '');
}

/** Reports each mistake once, with the smallest request that shows it. `known` holds the keys of those to leave out. */
function tryRequests(
  usual: readonly Probe[],
  nonAscii: readonly Probe[],
  trial: Trial,
  known: ReadonlySet<string>,
): Pick<PolicyProof, 'diagnostics' | 'errorFixtures'> {
  const { policy } = trial;
  const errorFixtures: string[] = [];
  const probes = [...usual, ...nonAscii];
  const faultsByProbe = faultsOfEach(
    probes.map((probe) => trial.run(probe)),
    policy,
  );
  const tries = new Map([...known].map((key) => [key, Infinity]));
  const diagnostics = slowWarnings(
    faultsByProbe.flat().filter(({ key }) => !known.has(key)),
    policy,
  );
  for (const [index, probe] of probes.entries()) {
    for (const { id, key, span, help } of faultsByProbe[index] ?? []) {
      // A message can quote anything that a request holds, so its form is checked only on fixtures.
      if (id === 'message-discarded' || id === 'slow-javascript') continue;
      if ((tries.get(key) ?? 0) >= MOST_TRIES_FOR_A_WITNESS) continue;
      let message = '';
      const witness = witnessOf('a generated request', probe, trial, (run) => {
        const again = faultsOf(run, policy).find((fault) => fault.key === key);
        message = again?.message ?? message;
        return again !== undefined;
      });
      tries.set(key, witness === undefined ? (tries.get(key) ?? 0) + 1 : Infinity);
      if (witness === undefined) continue;
      const notes = [{ message: `on this request, which vapc generated:\n${witness.text.trimEnd()}` }];
      // Many fields hold only ASCII, by rules that vapc does not know. So there only a wrong translation stops a build.
      const severity = index < usual.length || id === 'compiler-fault' ? 'error' : 'warning';
      diagnostics.push({ id, severity, message: `${policy.definition.name}: ${message}`, span, notes, help });
      if (id === 'runtime-error') errorFixtures.push(witness.text);
    }
  }
  return { diagnostics, errorFixtures };
}
