/** Warns of the fields of objects that the target release would drop. Each field is reported once, where it is first met. */
import { describePath, nearestName, ownValue, type Diagnostic, type Json, type Path, type Span } from '#base';
import { KUBERNETES_VERSIONS, NEWEST_KUBERNETES, type KubernetesVersion } from '#k8s/api';
import {
  builtinTypeName,
  describeLifetime,
  droppedFields,
  existsIn,
  shapeOfResource,
  type Catalogue,
  type DroppedField,
  type ServedResource,
  type Shape,
} from '#k8s/schema';
import type { PolicySet } from './policy-set.js';

type SpanAt = (path: Path) => Span | undefined;

interface KnownKind {
  readonly apiVersion: string;
  readonly kind: string;
  readonly served: ServedResource | undefined;
  readonly shape: Shape | undefined;
  readonly isInRelease: boolean;
}

/** An input with more kinds of unknown field than this is not worth listing in full. */
const MOST_WARNINGS = 100;

const NAME_THE_RELEASE = "name your cluster's release with --kubernetes, or in vapc.config.ts";

export class FieldCheck {
  readonly warnings: Diagnostic[] = [];
  private readonly reported = new Set<string>();
  private latest?: KnownKind;

  /** `readNames` are the words of the policies. A gate that is off matters only for a field that a policy names. */
  constructor(
    private readonly kubernetes: KubernetesVersion,
    private readonly catalogue: Catalogue,
    private readonly readNames: ReadonlySet<string> = new Set(),
  ) {}

  /** An object as someone wrote it, to which vapc adds the defaults. That drops what no release has. */
  checkWritten(object: Json | undefined, spanAt: SpanAt): void {
    this.check(object, spanAt, true);
  }

  /** An object that is judged as it is, such as one from a server. That it has a field shows that the gate is on. */
  checkServed(object: Json | undefined, spanAt: SpanAt): void {
    this.check(object, spanAt, false);
  }

  private check(object: Json | undefined, spanAt: SpanAt, isWritten: boolean): void {
    const [apiVersion, kind] = [ownValue(object, 'apiVersion'), ownValue(object, 'kind')];
    if (typeof apiVersion !== 'string' || typeof kind !== 'string') return;
    const { served, shape, isInRelease } = this.kindOf(apiVersion, kind);
    if (!served || !shape) return;
    if (!isInRelease) {
      return this.report(`${apiVersion} ${kind}`, () => ({
        id: 'not-in-release',
        message: `Kubernetes ${this.kubernetes} does not serve ${kind} of ${apiVersion} by default: ${describeLifetime(served)}`,
        span: spanAt(['kind']),
        help: NAME_THE_RELEASE,
      }));
    }
    const isGateWanted = isWritten ? (name: string): boolean => this.readNames.has(name) : undefined;
    for (const field of droppedFields(object!, shape, this.kubernetes, isGateWanted)) {
      const key = `${apiVersion} ${kind} ${field.path.filter((step) => typeof step === 'string').join('.')}`;
      const isBuiltin = builtinTypeName(apiVersion, kind) !== undefined;
      this.report(key, () => ({ ...this.describe(field, kind, isBuiltin, isWritten), span: spanAt(field.path) }));
    }
  }

  /** Objects mostly come in runs of one kind. */
  private kindOf(apiVersion: string, kind: string): KnownKind {
    if (this.latest?.kind === kind && this.latest.apiVersion === apiVersion) return this.latest;
    const served = this.catalogue.byKind(apiVersion, kind);
    const isInRelease = served !== undefined && existsIn(served, this.kubernetes);
    return (this.latest = { apiVersion, kind, served, shape: served && shapeOfResource(served), isInRelease });
  }

  private describe(
    field: DroppedField,
    kind: string,
    isBuiltin: boolean,
    isWritten: boolean,
  ): Omit<Diagnostic, 'severity'> {
    const subject = `\`${describePath(field.path)}\``;
    if (field.cause === 'release') {
      return {
        id: 'not-in-release',
        message: `${kind} has no field ${subject} in Kubernetes ${this.kubernetes}: ${describeLifetime(field.lifetime)}`,
        help: `it is judged as written, but a server of ${this.kubernetes} drops it; ${NAME_THE_RELEASE}`,
      };
    }
    if (field.cause === 'gate') {
      return {
        id: 'gated-field',
        message: `Kubernetes ${this.kubernetes} drops ${subject} of ${kind} unless the feature gate ${field.gate} is turned on`,
        help: 'it is judged as written, which is right only for a cluster that has the gate on',
      };
    }
    const where = isBuiltin ? `in any release from ${KUBERNETES_VERSIONS[0]} to ${NEWEST_KUBERNETES}` : 'in its schema';
    const near = nearestName(String(field.path.at(-1)), field.known.keys());
    return {
      id: 'unknown-field',
      message: `${kind} has no field ${subject} ${where}; it is judged ${isWritten ? 'without it' : 'as written'}`,
      help: near && `did you mean \`${near}\`?`,
    };
  }

  private report(key: string, describe: () => Omit<Diagnostic, 'severity'>): void {
    if (this.reported.size > MOST_WARNINGS || this.reported.has(key)) return;
    this.reported.add(key);
    const more = {
      id: 'unknown-field',
      message: `more than ${MOST_WARNINGS} fields are unknown, and the rest are not listed`,
    } as const;
    this.warnings.push({ ...(this.reported.size > MOST_WARNINGS ? more : describe()), severity: 'warning' });
  }
}

export function fieldCheckOf({ kubernetes, policies, mutating }: PolicySet, catalogue: Catalogue): FieldCheck {
  const words = JSON.stringify([...policies, ...mutating.policies].map(({ manifest }) => manifest.spec)).match(/\w+/g);
  return new FieldCheck(kubernetes, catalogue, new Set(words));
}
