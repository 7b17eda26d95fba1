import type {
  ConditionContext,
  KubernetesObject,
  LabelSelector,
  Operation,
  ParamRef,
  ValidationAction,
} from '#k8s/api';
import type { DefaultsToSkip, Labelled, Predicate } from './policy.js';

export type EmitFormat = 'kustomize' | 'helm';

/** What an environment changes in a binding. Each field that is given replaces the binding's own. */
export interface BindingOverride {
  readonly actions?: readonly ValidationAction[];
  readonly namespaceSelector?: LabelSelector;
  readonly objectSelector?: LabelSelector;
  readonly paramRef?: ParamRef;
}

/** What an environment changes in a policy, and in all of its bindings. */
export interface PolicyOverride extends BindingOverride {
  /** `false` leaves the policy's bindings out, so that it does nothing here. */
  readonly enabled?: boolean;
  /** Each replaces the param object of the same name and namespace, or is added. */
  readonly paramObjects?: readonly {
    readonly metadata: Labelled & { readonly name: string; readonly namespace?: string };
    readonly [field: string]: unknown;
  }[];
  /** Changes to single bindings, by name. */
  readonly bindings?: Readonly<Record<string, BindingOverride>>;
}

/** A cluster, or a stage of a rollout. */
export interface Environment {
  /** For every binding, unless `policies` says otherwise. */
  readonly actions?: readonly ValidationAction[];
  /** By policy name. */
  readonly policies?: Readonly<Record<string, PolicyOverride>>;
}

export interface SolverLimits {
  /** The solver searches lists and maps of at least this many different items. Its proofs hold at any size. */
  readonly bound?: number;
  /** The most seconds that it spends on one invariant, mutant or changed policy. Then the answer is unknown. */
  readonly timeout?: number;
}

/** What every policy and mutation of a project gets, in addition to its own conditions and selectors. */
export interface PolicyDefaults {
  /** Match conditions. They run for every kind and operation, so `object` and `oldObject` can be null. */
  readonly when?: Readonly<Record<string, Predicate<ConditionContext<KubernetesObject, Operation>>>>;
  /** The names of namespaces in which no policy applies. */
  readonly exemptNamespaces?: readonly string[];
  readonly namespaceSelector?: LabelSelector;
  readonly objectSelector?: LabelSelector;
  /** By policy name: the defaults that it does not get. This is `skipDefaults` for a policy that a pack makes. */
  readonly skip?: Readonly<Record<string, DefaultsToSkip>>;
}

export interface ProjectConfig {
  /** From the directory of `vapc.config.ts`. Each is called as its key unless given. */
  readonly directories?: { readonly policies?: string; readonly fixtures?: string; readonly emitted?: string };
  /** The oldest release that the policies have to run on: `'1.30'` unless given. */
  readonly kubernetes?: `1.${number}`;
  /** For every emitted object. An object's own labels win. */
  readonly labels?: Readonly<Record<string, string>>;
  readonly defaults?: PolicyDefaults;
  /** Each is emitted as an overlay. */
  readonly environments?: Readonly<Record<string, Environment>>;
  /** `kustomize` unless given. */
  readonly format?: EmitFormat;
  /** The Helm chart's name and version: `policies` and `0.1.0` unless given. */
  readonly chart?: { readonly name?: string; readonly version?: string };
  /** Param kinds whose CRD something else installs, as `plural.group`. */
  readonly externalCrds?: readonly string[];
  /** Whether cel-js also evaluates the fixtures, as a check on vapc's own evaluator: `true` unless given. */
  readonly secondOpinion?: boolean;
  /** The solver's limits in `build` and `test`. Their flags win over these. */
  readonly solver?: SolverLimits;
}

/** Types the default export of `vapc.config.ts`. */
export function defineConfig(config: ProjectConfig): ProjectConfig {
  return config;
}
