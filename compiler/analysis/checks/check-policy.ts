/** The checks of one policy. They depend on their arguments alone, and the result is plain JSON. */
import type { Diagnostic, Note, Span } from '#base';
import { isCompiledMutation, type CompiledPolicy } from '#targets';
import type { Fixture, PolicyFixtures } from '#analysis/fixtures';
import { faultsOf, faultsOfEach, type RunFault } from './faults.js';
import { followUpsOf, generateNonAsciiRequests, generateRequests } from './generate/requests.js';
import { withRefusedRights } from './generate/rights.js';
import { firstWitness, MOST_TRIES_FOR_A_WITNESS, witnessOf } from './generate/witness.js';
import { evaluationsOf } from './outcome.js';
import { Trial, type Probe, type TrialRun } from './trial.js';
import { shapeFaultOf, typeFaultOf } from './typing.js';
import { checkExpectation, checkUnmatched } from './verdict.js';
import { fills, gapFixtureName, gapsOf, type FixtureGap } from './gaps.js';

export interface FixtureResult {
  readonly name: string;
  readonly span: Span;
  /** Why it failed. It passed if there is none. */
  readonly failures: readonly Diagnostic[];
}

export interface PolicyChecks {
  readonly policy: string;
  readonly fixtures: readonly FixtureResult[];
  readonly gaps: readonly FixtureGap[];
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
export function runChecks(
  policy: CompiledPolicy,
  { fixtures, cluster }: PolicyFixtures,
  fixturesOnly = false,
): PolicyChecks {
  const trial = new Trial(policy);
  const runs = fixtures.map((fixture) => trial.run(fixture));
  const faultsByRun = faultsOfEach(runs, policy);
  const seen = new Set<string>();
  const isFirst = (key: string): boolean => seen.size < seen.add(key).size;
  const replayed = fixtures.map((fixture, index) => judge(fixture, runs[index]!, faultsByRun[index]!, trial, isFirst));
  const checks = { policy: policy.definition.name, fixtures: replayed.map(({ result }) => result) };
  const diagnostics = [...replayed.flatMap(({ warnings }) => warnings), ...slowWarnings(faultsByRun.flat(), policy)];
  if (fixturesOnly) return { ...checks, gaps: [], diagnostics, generated: 0, errorFixtures: [] };

  const matched = replayed.filter(({ run }) => run.outcome.verdict !== 'not-matched').map(({ fixture }) => fixture);
  const seeds = matched.length > 0 ? matched : fixtures;
  // A mistake that a fixture shows, or expects, is not reported again.
  const known = new Set(replayed.flatMap(({ faults }) => faults.map(({ key }) => key)));
  const followUps = replayed.flatMap(({ fixture, run }) => followUpsOf(fixture, run, policy));
  const usual = [...followUps, ...generateRequests(policy, seeds, cluster, GENERATED_REQUESTS)];
  const nonAscii = generateNonAsciiRequests(policy, seeds, cluster, NON_ASCII_REQUESTS);
  const found = tryRequests(usual, nonAscii, trial, known);
  const suggest = (gap: FixtureGap, holds: (run: TrialRun) => boolean): FixtureGap => {
    const candidates = [
      ...followUps,
      ...withRefusedRights(seeds, trial),
      ...generateRequests(policy, seeds, cluster, GENERATED_FOR_GAPS),
    ];
    return { ...gap, suggestion: firstWitness(gapFixtureName(gap, policy), candidates, trial, holds)?.text };
  };
  const gaps = gapsOf(policy, replayed).flatMap((wanted) => {
    const gap = suggest(wanted, (run) => fills(run, wanted));
    if (gap.side !== 'leave' || gap.suggestion !== undefined) return gap;
    // A step may change all that the policy matches, as when `when` holds its test. Then a request that is not matched will do.
    const isLeftOut = ({ outcome }: TrialRun): boolean => outcome.verdict === 'not-matched';
    return runs.some(isLeftOut) ? [] : suggest(wanted, isLeftOut);
  });
  return {
    ...checks,
    gaps,
    diagnostics: [...diagnostics, ...found.diagnostics],
    errorFixtures: found.errorFixtures,
    generated: usual.length + nonAscii.length,
  };
}

interface Replayed {
  readonly fixture: Fixture;
  readonly run: TrialRun;
  readonly faults: readonly RunFault[];
  readonly result: FixtureResult;
  readonly warnings: readonly Diagnostic[];
}

/** `isFirst` says whether no earlier fixture has shown a fault. */
function judge(
  fixture: Fixture,
  run: TrialRun,
  allFaults: readonly RunFault[],
  trial: Trial,
  isFirst: (key: string) => boolean,
): Replayed {
  const { policy } = trial;
  const faults = distinct(allFaults);
  const [failures, warnings] = [checkExpectation(fixture, run, policy), checkUnmatched(fixture, run, policy)];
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
  for (const { id, key, message, span, help, params, details = [] } of faults) {
    // A fixture may expect an error, and a slow function is reported once for the whole policy.
    if (id === 'runtime-error' || id === 'slow-javascript') continue;
    const untyped = id === 'compiler-fault' && typeFaultOf(policy, fixture.request, params);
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
        notes: [
          { message: 'it is written here', span },
          ...details,
          ...(run.mutation && isFirst(key) ? smallestNotes(fixture, key, trial) : []),
        ],
        help,
      });
    }
  }
  const span = failures.length > 0 ? fixture.span() : { file: fixture.file };
  return { fixture, run, faults, warnings, result: { name: fixture.name, span, failures } };
}

/** A mutation often has several findings, and each fixture of a file needs a name of its own. */
function witnessNameOf(key: string, policy: CompiledPolicy): string {
  return isCompiledMutation(policy) ? `a generated request (${key.replaceAll('`', '').trim()})` : 'a generated request';
}

/** For a mutation's finding on a fixture: the smallest fixture that shows it too. */
function smallestNotes(fixture: Fixture, key: string, trial: Trial): Note[] {
  const { policy } = trial;
  const shows = (run: TrialRun): boolean => faultsOf(run, policy).some((fault) => fault.key === key);
  const witness = witnessOf(witnessNameOf(key, policy), fixture, trial, shows);
  return witness ? [{ message: `this fixture shows it too:\n${witness.text.trimEnd()}` }] : [];
}

function distinct(faults: readonly RunFault[]): RunFault[] {
  return [...new Map(faults.map((fault) => [fault.key, fault])).values()];
}

function slowWarnings(faults: readonly RunFault[], { definition }: CompiledPolicy): Diagnostic[] {
  return distinct(faults.filter(({ id }) => id === 'slow-javascript')).map(({ id, message, span, help }) => {
    return { id, severity: 'warning', message: `${definition.name}: ${message}`, span, help };
  });
}

/** Reports each mistake once, with the smallest request that shows it. `known` holds the keys of those to leave out. */
function tryRequests(
  usual: readonly Probe[],
  nonAscii: readonly Probe[],
  trial: Trial,
  known: ReadonlySet<string>,
): Pick<PolicyChecks, 'diagnostics' | 'errorFixtures'> {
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
      let shown: RunFault | undefined;
      const witness = witnessOf(witnessNameOf(key, policy), probe, trial, (run) => {
        const again = faultsOf(run, policy).find((fault) => fault.key === key);
        shown = again ?? shown;
        return again !== undefined;
      });
      tries.set(key, witness === undefined ? (tries.get(key) ?? 0) + 1 : Infinity);
      if (witness === undefined || shown === undefined) continue;
      const { message, details = [] } = shown;
      const notes = [...details, { message: `on this request, which vapc generated:\n${witness.text.trimEnd()}` }];
      // Many fields hold only ASCII, by rules that vapc does not know. So there only a wrong translation stops a build.
      const severity = index < usual.length || id === 'compiler-fault' ? 'error' : 'warning';
      diagnostics.push({ id, severity, message: `${policy.definition.name}: ${message}`, span, notes, help });
      if (id === 'runtime-error') errorFixtures.push(witness.text);
    }
  }
  return { diagnostics, errorFixtures };
}
