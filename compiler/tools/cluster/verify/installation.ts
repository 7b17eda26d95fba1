import { setTimeout as sleep } from 'node:timers/promises';
import type { JsonObject } from '#base';
import type { BindingManifest, PolicyManifest } from '#k8s/api';
import { ClusterError, resourcePath, type ClusterRequest, type Connection } from '../connection/index.js';
import { MARK, tolerant, type InstrumentedPolicy } from './instruments.js';
import { refusalOf } from './unsendable.js';

type Manifest = PolicyManifest | BindingManifest;

const API = { group: 'admissionregistration.k8s.io', version: 'v1' };
const API_VERSION = `${API.group}/${API.version}`;
const PLURALS = {
  ValidatingAdmissionPolicy: 'validatingadmissionpolicies',
  ValidatingAdmissionPolicyBinding: 'validatingadmissionpolicybindings',
};

/** The server reads its policies anew each second, and the list of its kinds every 30. */
const PATIENCE_MS = 90_000;

/** One run's policies on a server. A probe, a policy on a ConfigMap that is never stored, shows when they are in force. */
export class PolicyInstallation {
  private barriers = 0;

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
      await this.connection.expect(this.creation(tolerant(warning(name, name, { name: this.run }))));
    }
    if (paramKinds.length > 0) await this.settle();
  }

  /** Gives the server's reason if it refuses a manifest. */
  async add({ policies, bindings }: InstrumentedPolicy): Promise<string | undefined> {
    for (const manifest of [...policies, ...bindings.map(tolerant)]) {
      this.signal?.throwIfAborted();
      const request = this.creation(manifest);
      const response = await this.connection.request(request);
      if (response.status === 400 || response.status === 422) return refusalOf(response);
      this.connection.objectOf(request, response);
    }
    return undefined;
  }

  /** Runs `work` while these bindings are as written, and so deny where a param is missing. */
  async requiringParams<T>(bindings: readonly BindingManifest[], work: () => Promise<T>): Promise<T> {
    const apply = async (wanted: readonly BindingManifest[]): Promise<void> => {
      for (const { kind, metadata, spec } of wanted) {
        const body = { spec } as unknown as JsonObject;
        const path = pathOf(kind, metadata.name);
        await this.connection.expect({ method: 'PATCH', path, contentType: 'application/merge-patch+json', body });
      }
      await this.settle();
    };
    await apply(bindings);
    return work().finally(() => apply(bindings.map(tolerant)));
  }

  /** The server takes up bindings in the order of their writing, so once a new one acts, all before it do. */
  async settle(): Promise<void> {
    const barrier = `${this.run}-barrier-${++this.barriers}`;
    await this.connection.expect(this.creation(warning(barrier, this.run)));
    const path = `/api/v1/namespaces/${this.connection.namespace}/configmaps`;
    for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(50, undefined, { signal: this.signal })) {
      const response = await this.connection.request({
        method: 'POST',
        path,
        dryRun: true,
        body: { metadata: { name: this.run } },
      });
      const obstacle = response.ok ? 'the server has not taken them up' : refusalOf(response);
      const isWaitingForParams = obstacle.includes(`ValidatingAdmissionPolicy '${this.run}-params-`);
      if (!isWaitingForParams && response.warnings.some((text) => text.includes(`'${barrier}'`))) return;
      if (Date.now() > deadline)
        throw new ClusterError(`the policies were not in force after ${PATIENCE_MS / 1000} s: ${obstacle}`);
    }
  }

  async remove(): Promise<void> {
    for (const kind of ['ValidatingAdmissionPolicyBinding', 'ValidatingAdmissionPolicy'] as const) {
      await this.connection.expect({
        method: 'DELETE',
        path: pathOf(kind),
        query: { labelSelector: `${MARK}=${this.run}` },
      });
    }
  }

  private creation(manifest: Manifest): ClusterRequest {
    const metadata = { name: manifest.metadata.name, labels: { [MARK]: this.run } };
    return { method: 'POST', path: pathOf(manifest.kind), body: { ...manifest, metadata } as unknown as JsonObject };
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

function pathOf(kind: Manifest['kind'], name?: string): string {
  return resourcePath({ ...API, plural: PLURALS[kind] }, { name });
}
