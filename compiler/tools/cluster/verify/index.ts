/** Sends fixtures to a real API server as dry runs, and compares its answers with the local evaluator's. */
import { randomBytes } from 'node:crypto';
import { causeOf, InputError, ownValue, type Diagnostic } from '#base';
import {
  isStaticName,
  newerReleaseWarning,
  OLDEST_KUBERNETES,
  parseKubernetesVersion,
  type KubernetesVersion,
} from '#k8s/api';
import { isCompiledMutation, partsOf, type CompiledPolicy } from '#targets';
import type { Fixture } from '#analysis/fixtures';
import type { Connection } from '../connection/index.js';
import { keyOf } from '../objects.js';
import { labelled } from './confinement.js';
import { definitionsFor, type NeededCrds } from './definitions.js';
import { PolicyInstallation } from './installation.js';
import { instrument, MARK, type InstrumentedPolicy } from './instruments.js';
import { ServiceAddresses } from './service-addresses.js';
import { FixtureStage } from './stage.js';
import { tryFixture, type VerifyRun, type ServerComparison } from './trial.js';
import { Unsendable } from './unsendable.js';
import { ObjectWriter } from './writer.js';
import { mutationHelpFor } from '../policy-api.js';

/** Webhooks would call out to what fixtures name. The others only refuse, and would keep requests from the policies. */
export const OBSTRUCTING_PLUGINS = [
  'MutatingAdmissionWebhook',
  'ValidatingAdmissionWebhook',
  'PodSecurity',
  'CertificateApproval',
  'CertificateSigning',
];

export interface SendOptions {
  readonly connection: Connection;
  /** Whether the server is this run's own. If not, nothing that it already holds is changed, and all else is removed. */
  readonly isThrowaway: boolean;
  readonly policies: readonly CompiledPolicy[];
  readonly fixtures: readonly Fixture[];
  readonly signal?: AbortSignal;
  readonly onProgress?: (text: string) => void;
  readonly warn: (diagnostic: Diagnostic) => void;
}

export type Verification = { readonly fixture: Fixture } &
  /** A request is sent for each part of the policy. `differences` are those of them all. */
  (
    | (ServerComparison & { readonly comparisons: readonly ServerComparison[] })
    | { readonly skipped: string }
    /** The server's reason for not accepting the fixture's policy. */
    | { readonly policyRefused: string }
  );

const CANNOT_INSTALL = 'a static policy is read from a file on the server, and cannot be installed through the API';

export async function sendFixtures(options: SendOptions): Promise<{ version: string; results: Verification[] }> {
  const { connection, isThrowaway, fixtures, signal, onProgress } = options;
  const { version, kubernetes } = await versionOf(connection);
  const newer = newerReleaseWarning(version, 'the server');
  if (newer) options.warn(newer);
  const policies = options.policies.filter(
    ({ definition, kubernetes: target }) =>
      !isStaticName(definition.name, target) && fixtures.some(({ policy }) => policy === definition.name),
  );
  const definitions = definitionsFor(policies, fixtures);
  const run = `${MARK}-${randomBytes(4).toString('hex')}`;
  const writer = new ObjectWriter(connection, definitions.catalogue, isThrowaway);
  const [stage, installation] = [new FixtureStage(writer), new PolicyInstallation(connection, run, signal)];
  const addresses = new ServiceAddresses(connection);
  const bench: VerifyRun = {
    run,
    kubernetes,
    standIns: definitions.standIns,
    writer,
    stage,
    installation,
    addresses,
    signal,
  };
  try {
    onProgress?.('installing CRDs and policies');
    await installDefinitions(definitions, bench, options);
    await installation.prepare(paramKindsOf(policies));
    const obstacle = policies.some(isCompiledMutation) ? await installation.enableMutations() : undefined;
    const unserved = new Set(
      obstacle ? policies.filter(isCompiledMutation).map(({ definition }) => definition.name) : [],
    );
    if (obstacle) {
      const message = `the server ${version} ${obstacle}, so these mutations are not verified: ${[...unserved].join(', ')}`;
      options.warn({ id: 'mutations-unserved', severity: 'warning', message, help: mutationHelpFor(kubernetes) });
    }
    const installed = await installPolicies(
      policies.filter(({ definition }) => !unserved.has(definition.name)),
      bench,
    );
    const results: Verification[] = [];
    for (const fixture of fixtures) {
      signal?.throwIfAborted();
      onProgress?.(`${results.length + 1}/${fixtures.length} ${fixture.policy}: ${fixture.name}`);
      const policy = installed.get(fixture.policy);
      const skipped = unserved.has(fixture.policy) ? `the server ${obstacle}` : CANNOT_INSTALL;
      results.push(policy ? await verifyFixture(fixture, policy, bench) : { fixture, skipped });
    }
    return { version, results };
  } finally {
    if (!isThrowaway) await cleanUp(bench, options);
  }
}

export async function versionOf(connection: Connection): Promise<{ version: string; kubernetes: KubernetesVersion }> {
  const version = ownValue(await connection.expect({ path: '/version' }), 'gitVersion') as string;
  const kubernetes = parseKubernetesVersion(version);
  if (kubernetes) return { version, kubernetes };
  throw new InputError({
    id: 'server-version',
    message: `the server is ${version}, and policies need ${OLDEST_KUBERNETES} or later`,
  });
}

/** A CRD that the server refuses costs only the fixtures that need it. */
async function installDefinitions(
  { given, standIns }: NeededCrds,
  { stage, run }: VerifyRun,
  { warn, signal, isThrowaway }: SendOptions,
): Promise<void> {
  for (const crd of [...given, ...standIns]) {
    signal?.throwIfAborted();
    await stage
      .set({ objects: new Map([[keyOf(crd), isThrowaway ? crd : labelled(crd, run)]]) })
      .catch((error: unknown) => {
        if (!(error instanceof Unsendable)) throw error;
        warn({ id: 'crd-refused', severity: 'warning', message: error.message });
      });
  }
}

function paramKindsOf(policies: readonly CompiledPolicy[]): { apiVersion: string; kind: string }[] {
  const kinds = policies.flatMap(({ manifest }) => manifest.spec.paramKind ?? []);
  return [...new Map(kinds.map((type) => [`${type.apiVersion} ${type.kind}`, type])).values()];
}

/** For each policy's name, the installed form of each of its parts, or the server's reason for refusing one. */
async function installPolicies(
  policies: readonly CompiledPolicy[],
  { run, installation, writer }: VerifyRun,
): Promise<Map<string, InstrumentedPolicy[] | string>> {
  const installed = new Map<string, InstrumentedPolicy[] | string>();
  for (const policy of policies) {
    const parts = partsOf(policy).map((part) => instrument(part, run, !writer.isThrowaway));
    let refusal: string | undefined;
    for (const part of parts) refusal ??= await installation.add(part);
    installed.set(policy.definition.name, refusal ?? parts);
  }
  await installation.settle();
  return installed;
}

async function verifyFixture(
  fixture: Fixture,
  parts: readonly InstrumentedPolicy[] | string,
  bench: VerifyRun,
): Promise<Verification> {
  if (typeof parts === 'string') return { fixture, policyRefused: parts };
  try {
    const comparisons: ServerComparison[] = [];
    for (const part of parts) comparisons.push(await tryFixture(fixture, part, bench));
    const differences = comparisons.flatMap((each) => each.differences);
    return { fixture, ...comparisons[0], differences, comparisons };
  } catch (error) {
    if (error instanceof Unsendable) return { fixture, skipped: error.message };
    throw error;
  }
}

async function cleanUp(
  { run, installation, stage }: VerifyRun,
  { connection, warn, onProgress }: SendOptions,
): Promise<void> {
  onProgress?.('cleaning up');
  const left: string[] = [];
  await installation
    .remove()
    .catch((error) => left.push(`policies and bindings labelled ${MARK}=${run}: ${causeOf(error)}`));
  left.push(...(await stage.clear()));
  if (left.length === 0) return;
  const notes = left.map((message) => ({ message }));
  warn({
    id: 'left-behind',
    severity: 'warning',
    message: 'these may still be in the cluster',
    notes,
    help: `remove them with \`vapc verify --write-to-context ${connection.context} --clean-up\``,
  });
}
