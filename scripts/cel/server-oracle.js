/** Asks a throwaway kube-apiserver what it makes of boolean expressions: refusal, value, error and cost. */
import { setTimeout as sleep } from 'node:timers/promises';

const POLICIES = '/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies';
const BINDINGS = '/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings';
const GROUP = 'oracle.vapc.test';
const LIMIT = 1_000_000;

/** So few that their warnings are not cut short, and their costs stay within a binding's budget. */
export const EXPRESSIONS_PER_POLICY = 4;

/**
 * The server never tells a cost, only whether it passed the limit. So each expression follows this one, whose cost the
 * request sets: 15, and a tenth of one length times a tenth of another, and a tenth of a third.
 */
const padding = (i) =>
  `string(object.pads[${i}][0]).contains(string(object.pads[${i}][1])) && string(object.pads[${i}][2]).startsWith('')`;
const PADDING_BASE = 15;
const padsCosting = (cost) => [1000, Math.floor(cost / 1000), cost % 1000].map((tenths) => 'a'.repeat(10 * tenths));

export class ServerOracle {
  /** Given the URL of the server's etcd, policies are written there, past the check of a new policy. */
  constructor(connection, etcd) {
    this.connection = connection;
    this.etcd = etcd;
  }

  async create(policy) {
    if (!this.etcd) return this.send('POST', POLICIES, policy);
    const { name } = policy.metadata;
    const stored = {
      apiVersion: 'admissionregistration.k8s.io/v1',
      kind: 'ValidatingAdmissionPolicy',
      ...policy,
      metadata: { name, uid: name },
    };
    const [key, value] = [`/registry/validatingadmissionpolicies/${name}`, JSON.stringify(stored)].map((text) =>
      Buffer.from(text).toString('base64'),
    );
    const response = await fetch(`${this.etcd}/v3/kv/put`, { method: 'POST', body: JSON.stringify({ key, value }) });
    if (!response.ok) throw new Error(`etcd refused the policy: ${await response.text()}`);
  }

  send(method, path, body, more) {
    return this.connection.request({ method, path, body, ...more });
  }

  async prepare() {
    const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
    await this.send('POST', '/apis/apiextensions.k8s.io/v1/customresourcedefinitions', {
      metadata: { name: `samples.${GROUP}` },
      spec: {
        group: GROUP,
        scope: 'Cluster',
        names: { kind: 'Sample', plural: 'samples' },
        versions: [{ name: 'v1', served: true, storage: true, schema }],
      },
    });
    return `1.${(await this.send('GET', '/version')).body.minor}`;
  }

  /** For each expression, the server's reason for refusing it, or undefined. */
  async refusals(expressions) {
    const sent = this.send('POST', POLICIES, policyOf('dry-run', expressions), { dryRun: true });
    const { ok, body } = await sent.catch(() => ({}));
    if (ok) return expressions.map(() => undefined);
    const causes = body?.details?.causes;
    if (causes?.[0].field) {
      const messages = expressions.map((_, i) => causes.find(({ field }) => field.includes(`[${i}]`))?.message);
      return messages.map((message) => message?.replace(/^Invalid value: "(?:\\.|[^"])*": |^Internal error: /, ''));
    }
    // The server has panicked on one of them.
    if (expressions.length === 1) return ['panic'];
    const half = expressions.length >> 1;
    return [...(await this.refusals(expressions.slice(0, half))), ...(await this.refusals(expressions.slice(half)))];
  }

  /** Puts a policy in force for each group of expressions, in place of any earlier ones, and gives their names. */
  async install(groups) {
    for (const path of [BINDINGS, POLICIES]) await this.send('DELETE', path);
    const names = [...groups, []].map((_, i) => `oracle-${Date.now()}-${i}`);
    for (const [i, name] of names.entries()) {
      const expressions = (groups[i] ?? ['false']).map((expression, n) => `${padding(n)} && (${expression})`);
      await this.create(policyOf(name, expressions));
      await this.send('POST', BINDINGS, {
        metadata: { name },
        spec: { policyName: name, validationActions: ['Warn'] },
      });
    }
    while ((await this.run(names.at(-1), {}, [1000]))[0] !== false) await sleep(300);
    return names;
  }

  /** Each expression's value or error, when it may cost no more than its allowance. */
  async run(name, spec, allowances) {
    const pads = allowances.map((allowance) => padsCosting(LIMIT - PADDING_BASE - allowance));
    const sample = { apiVersion: `${GROUP}/v1`, kind: 'Sample', metadata: { name, labels: { name } }, spec, pads };
    const { warnings } = await this.send('POST', `/apis/${GROUP}/v1/samples`, sample, { dryRun: true });
    return allowances.map((_, i) => {
      const warning = warnings.find((text) => text.endsWith(`#${i}`) || text.includes(`pads[${i}]`));
      return warning === undefined || (!warning.endsWith(`#${i}`) && warning.split("' resulted in error: ").at(-1));
    });
  }
}

function policyOf(name, expressions) {
  const resourceRules = [{ apiGroups: [GROUP], apiVersions: ['v1'], operations: ['CREATE'], resources: ['samples'] }];
  return {
    metadata: { name },
    spec: {
      matchConstraints: { resourceRules, objectSelector: { matchLabels: { name } } },
      validations: expressions.map((expression, i) => ({ expression, message: `#${i}` })),
    },
  };
}
