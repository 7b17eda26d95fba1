import { setTimeout as sleep } from 'node:timers/promises';
import { valueAt, type JsonObject } from '#base';
import type { AnyBindingManifest, AnyPolicyManifest, BindingManifest, PolicyManifest } from '#k8s/api';
import { allowingMissingParams, mutating, validating, type PolicyTarget } from '#targets';
import { ClusterError, type ClusterRequest, type ClusterResponse, type Connection } from '../connection/index.js';
import { MARK, patchStep, type InstrumentedPolicy } from './instruments.js';
import { refusalOf } from './unsendable.js';
import { policyPathOf, servedApiVersionOf } from '../policy-api.js';

type Manifest = AnyPolicyManifest | AnyBindingManifest;

const API_VERSION = 'admissionregistration.k8s.io/v1';

/** The server reads its policies anew each second, and the list of its kinds every 30. */
const PATIENCE_MS = 90_000;
/** Once the validating policies are in force, the mutating ones follow within a second, if they ever do. */
const MUTATION_PATIENCE_MS = 15_000;

/** One run's policies on a server. A probe, a policy on a ConfigMap that is never stored, shows when they are in force. */
export class PolicyInstallation {
  private barriers = 0;
  private runsMutations = false;
  /** The kinds of policy that this run installs, each with the version in which the server serves it. */
  private readonly apiVersions = new Map<PolicyTarget, string>([[validating, API_VERSION]]);

  constructor(
    private readonly connection: Connection,
    private readonly run: string,
    private readonly signal?: AbortSignal,
  ) {}

  /** Until the server can read a policy's params it denies all that the policy matches, so probes go first. */
  async prepare(paramKinds: readonly NonNullable<PolicyManifest['spec']['paramKind']>[]): Promise<void> {
    await this.connection.expect(this.creation(this.probe(this.run)));
    for (const [at, paramKind] of paramKinds.entries()) {
      const name = `${this.run}-params-${at}`;
      await this.connection.expect(this.creation(this.probe(name, paramKind)));
      await this.connection.expect(this.creation(allowingMissingParams(warning(name, name, { name: this.run }))));
    }
    if (paramKinds.length > 0) await this.settle();
  }

  /** Call this after `prepare`. It gives the reason if the server cannot run mutations. */
  async enableMutations(): Promise<string | undefined> {
    const apiVersion = await servedApiVersionOf(this.connection, mutating);
    if (apiVersion === undefined) return `does not serve ${mutating.policyKind}`;
    this.apiVersions.set(mutating, apiVersion);
    await this.settleValidations();
    this.runsMutations = await this.settleMutations(MUTATION_PATIENCE_MS);
    return this.runsMutations ? undefined : `stores a ${mutating.policyKind} but does not run it`;
  }

  /** Gives the server's reason if it refuses a manifest. It looks for params before it tries the gate, so none may be needed. */
  async add({ policies, bindings }: InstrumentedPolicy): Promise<string | undefined> {
    for (const manifest of [...policies, ...bindings.map(allowingMissingParams)]) {
      this.signal?.throwIfAborted();
      const request = this.creation(manifest);
      const response = await this.connection.request(request);
      if (response.status === 400 || response.status === 422) return refusalOf(response);
      this.connection.objectOf(request, response);
    }
    return undefined;
  }

  /** Runs `work` while these bindings are as written, and so deny where a param is missing. */
  async requiringParams<T>(bindings: readonly AnyBindingManifest[], work: () => Promise<T>): Promise<T> {
    const apply = async (wanted: readonly AnyBindingManifest[]): Promise<void> => {
      for (const { kind, metadata, spec } of wanted) {
        const body = { spec } as unknown as JsonObject;
        const path = this.pathOf(kind, metadata.name);
        await this.connection.expect({ method: 'PATCH', path, contentType: 'application/merge-patch+json', body });
      }
      await this.settle();
    };
    await apply(bindings);
    return work().finally(() => apply(bindings.map(allowingMissingParams)));
  }

  /** The server takes up bindings in the order of their writing, so once a new one acts, all before it do. */
  async settle(): Promise<void> {
    await this.settleValidations();
    if (this.runsMutations && !(await this.settleMutations(PATIENCE_MS)))
      throw new ClusterError(`the mutations were not in force after ${PATIENCE_MS / 1000} s`);
  }

  /** The barrier is a mutation that labels the probe's ConfigMap. */
  private async settleMutations(patienceMs: number): Promise<boolean> {
    const name = `${this.run}-barrier-${++this.barriers}`;
    const mutations = [patchStep(`[JSONPatch{op: 'add', path: '/metadata/labels/${name}', value: ''}]`)];
    const { matchConstraints } = this.probe(name).spec;
    const common = { apiVersion: API_VERSION, metadata: { name } };
    const spec = { matchConstraints, mutations, failurePolicy: 'Ignore', reinvocationPolicy: 'Never' } as const;
    await this.connection.expect(this.creation({ ...common, kind: mutating.policyKind, spec }));
    await this.connection.expect(this.creation({ ...common, kind: mutating.bindingKind, spec: { policyName: name } }));
    for (
      const deadline = Date.now() + patienceMs;
      Date.now() < deadline;
      await sleep(50, undefined, { signal: this.signal })
    ) {
      if (valueAt((await this.sendProbe()).body, ['metadata', 'labels', name]) !== undefined) return true;
    }
    return false;
  }

  private sendProbe(): Promise<ClusterResponse> {
    const path = `/api/v1/namespaces/${this.connection.namespace}/configmaps`;
    const body = { metadata: { name: this.run, labels: { [MARK]: this.run } } };
    return this.connection.request({ method: 'POST', path, dryRun: true, body });
  }

  private async settleValidations(): Promise<void> {
    const barrier = `${this.run}-barrier-${++this.barriers}`;
    await this.connection.expect(this.creation(warning(barrier, this.run)));
    for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(50, undefined, { signal: this.signal })) {
      const response = await this.sendProbe();
      const obstacle = response.ok ? 'the server has not taken them up' : refusalOf(response);
      const isWaitingForParams = obstacle.includes(`ValidatingAdmissionPolicy '${this.run}-params-`);
      if (!isWaitingForParams && response.warnings.some((text) => text.includes(`'${barrier}'`))) return;
      if (Date.now() > deadline)
        throw new ClusterError(`the policies were not in force after ${PATIENCE_MS / 1000} s: ${obstacle}`);
    }
  }

  async remove(): Promise<void> {
    for (const kind of [...this.apiVersions.keys()].flatMap(({ bindingKind, policyKind }) => [
      bindingKind,
      policyKind,
    ])) {
      await this.connection.expect({
        method: 'DELETE',
        path: this.pathOf(kind),
        query: { labelSelector: `${MARK}=${this.run}` },
      });
    }
  }

  private creation(manifest: Manifest): ClusterRequest {
    const metadata = { name: manifest.metadata.name, labels: { [MARK]: this.run } };
    const body = { ...manifest, apiVersion: this.servedAs(manifest.kind)[1], metadata } as unknown as JsonObject;
    return { method: 'POST', path: this.pathOf(manifest.kind), body };
  }

  private pathOf(kind: string, name?: string): string {
    return policyPathOf(...this.servedAs(kind), kind, name);
  }

  private servedAs(kind: string): [PolicyTarget, string] {
    return [...this.apiVersions].find(([{ policyKind, bindingKind }]) => kind === policyKind || kind === bindingKind)!;
  }

  private probe(name: string, paramKind?: PolicyManifest['spec']['paramKind']): PolicyManifest {
    const rule = { apiGroups: [''], apiVersions: ['v1'], resources: ['configmaps'], resourceNames: [this.run] };
    const matchConstraints = { resourceRules: [{ ...rule, operations: ['CREATE' as const] }] };
    const spec = { paramKind, matchConstraints, validations: [{ expression: 'false', message: 'probe' }] };
    return { apiVersion: API_VERSION, kind: 'ValidatingAdmissionPolicy', metadata: { name }, spec };
  }
}

function warning(name: string, policyName: string, paramRef?: { name: string }): BindingManifest {
  const spec = { policyName, paramRef, validationActions: ['Warn' as const] };
  return { apiVersion: API_VERSION, kind: 'ValidatingAdmissionPolicyBinding', metadata: { name }, spec };
}
