/** What an audit says of the changes that mutating policies would make. */
import { changesBetween, describeChanges, type Span } from '#base';
import { hideSecrets, secretTextsOf, type AdmissionRequest } from '#k8s/admission';
import type { MutatingPolicyTrace, MutationTrace } from '#targets';

/** How the mutating policies would change one object; or in an audit log, one user's requests for one object. */
export interface AuditMutation {
  /** Set where several contexts are audited. */
  readonly context?: string;
  /** Those that changed something. */
  readonly policies: readonly string[];
  /** `Pod shop/web` */
  readonly object: string;
  /** Set if they change not the object, but one of this kind that its controller makes: `Pod`. */
  readonly makes?: string;
  readonly kustomization?: string;
  readonly user?: string;
  readonly operation?: AdmissionRequest['operation'];
  /** Lines such as `- spec.replicas: 5` and `+ spec.replicas: 3`. */
  readonly diff: readonly string[];
  count: number;
  readonly span?: Span;
}

/** Undefined if nothing changed. */
export function changeIn({
  before,
  after,
  passes,
  request,
}: MutationTrace): Pick<AuditMutation, 'policies' | 'diff'> | undefined {
  if (before === after) return undefined;
  const changing = passes
    .flat()
    .filter((trace) => runsOf(trace).some(({ inputs, object }) => inputs.object !== object));
  const params = changing.flatMap(runsOf).map(({ inputs }) => inputs.params);
  const secrets = secretTextsOf([before, after, request.oldObject, ...params]);
  return {
    policies: [...new Set(changing.map(({ policy }) => policy.metadata.name))],
    diff: describeChanges(changesBetween(before, after)).map((line) => hideSecrets(line, secrets)),
  };
}

function runsOf({ bindings }: MutatingPolicyTrace): MutatingPolicyTrace['bindings'][number]['evaluations'] {
  return bindings.flatMap(({ evaluations }) => evaluations);
}
