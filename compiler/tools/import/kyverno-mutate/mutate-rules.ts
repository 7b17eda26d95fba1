/** A ClusterPolicy's `mutate` rules. They become the steps of one mutation, or of one for each set of kinds that needs other code. */
import { stringifyJson, valueAt, type Diagnostic, type Document } from '#base';
import type { Operation } from '#k8s/api';
import { Untranslatable, type ImportContext, type LeftOutRule, type PolicyTranslation } from '../format.js';
import type { KyvernoRule, RuleTranslator } from '../kyverno/cluster-policy.js';
import { exceptionsOf } from '../kyverno/match.js';
import { fieldLines, KyvernoModule } from '../kyverno/module.js';
import { SymbolicRequest } from '../kyverno/request.js';
import { ignoresErrors, keptLabelsOf, requireOrdinarySettings } from '../kyverno/settings.js';
import { newRecords, type ConfigMapName } from '../kyverno/variables.js';
import { variantsOf, type MatchedKind, type UnknownKinds } from '../kyverno/variants.js';
import { StepBlock } from '../steps/block.js';
import {
  editsFixedPodField,
  mutationsText,
  namesAppArmorAnnotation,
  podUpdateWarning,
  stepNameOf,
  type ImportedStep,
} from '../steps/mutation-module.js';
import { data } from '../translate/code.js';
import { identityOf } from '../translations.js';
import { writeRuleStep } from './rule-step.js';
import { differencesInCode, type KnownDifference } from '../known-differences.js';
import { describingFields } from '../describing.js';

export const mutateRules: RuleTranslator = { takes: ({ value }) => valueAt(value, ['mutate']) != null, translate };

interface PlacedStep extends ImportedStep {
  readonly kind: MatchedKind;
  readonly operation: Operation;
  readonly configMap?: ConfigMapName;
  readonly edited: ReadonlySet<string>;
  readonly differences: readonly KnownDifference[];
}

function translate(rules: readonly KyvernoRule[], context: ImportContext): PolicyTranslation {
  const { policy } = rules[0]!;
  requireOrdinarySettings(policy.value);
  const exceptions = exceptionsOf(policy, context.documents);
  const unknown = new Map<string, UnknownKinds>();
  const inferredTypes = (): string => [...unknown.values()].map(({ inferred }) => inferred.print()).join();
  const module = new KyvernoModule(context.known);
  const warnings = new Map<string, Diagnostic>();
  const leftOut = new Map<string, LeftOutRule>();
  let steps: PlacedStep[] = [];
  // A later use of a field can settle a type that an earlier one needed.
  for (let before: string | undefined; before !== inferredTypes();) {
    before = inferredTypes();
    leftOut.clear();
    steps = rules.flatMap((rule) => {
      const warn = (message: string, help: string): void =>
        void warnings.set(message, {
          id: 'kyverno-behaviour',
          severity: 'warning',
          message,
          help,
          span: rule.document.span(['mutate']),
        });
      try {
        return stepsOf(rule, { context, exceptions, unknown, module, warn });
      } catch (error) {
        if (!(error instanceof Untranslatable)) throw error;
        leftOut.set(rule.name, error.leftOut(rule.name, rule.document.span(['name'])));
        return [];
      }
    });
  }
  if (steps.length === 0) return { modules: [], imported: [], leftOut: [...leftOut.values()] };
  return {
    ...written(policy, steps, module, context),
    leftOut: [...leftOut.values()],
    used: exceptions,
    warnings: [...warnings.values()],
    differences: [
      ...steps.flatMap(({ differences }) => differences),
      ...(steps.some((step, i) => steps.slice(i + 1).some((later) => readsItemsOf(step, later)))
        ? (['defaults-between-rules'] as const)
        : []),
    ],
  };
}

/** The lists whose items the server fills in, such as a container with its `imagePullPolicy`. */
const DEFAULTED_LIST = /(?:^|\.)(\w*[cC]ontainers|volumes|ports|env|subjects|webhooks)$/;

/** Whether `later` reads a list to which `step` may have added an item that lacks its defaults. */
function readsItemsOf(step: PlacedStep, later: PlacedStep): boolean {
  if (later.rule === step.rule || later.kind.served !== step.kind.served) return false;
  const lists = [...step.edited].flatMap((path) => DEFAULTED_LIST.exec(path)?.[1] ?? []);
  return lists.some((list) => later.body.some((line) => line.includes(list) || line.includes('containers(')));
}

interface RuleSetting {
  readonly context: ImportContext;
  readonly exceptions: readonly Document[];
  readonly unknown: Map<string, UnknownKinds>;
  readonly module: KyvernoModule;
  readonly warn: (message: string, help: string) => void;
}

function stepsOf(rule: KyvernoRule, { context, exceptions, unknown, module, warn }: RuleSetting): PlacedStep[] {
  const refusal = context.refusalOf(rule.name);
  if (refusal) throw new Untranslatable(refusal);
  if (valueAt(rule.value, ['mutate', 'targets']) != null)
    throw new Untranslatable(
      'it changes objects that exist already, and a native policy changes only the object of the request',
      'keep it in Kyverno, or match the targets themselves and apply them again',
    );
  const steps = variantsOf(rule, context.known.catalogue, unknown).flatMap((variant) => {
    const { served } = variant.matched;
    // Of a request that adds an ephemeral container, the server keeps nothing else.
    if (
      served?.subresource === 'ephemeralcontainers' &&
      !/ephemeralContainers["/]/.test(stringifyJson(rule.value['mutate']!).replace(/"list":"[^"]*"/g, ''))
    )
      return [];
    return variant.operations
      .filter((one) => one !== 'DELETE' && (one !== 'CONNECT' || served))
      .flatMap((operation): PlacedStep[] => {
        const block = new StepBlock((wanted, outer) => module.names.local(wanted, outer));
        const records = newRecords();
        writeRuleStep(block, {
          policy: rule.policy,
          exceptions,
          request: new SymbolicRequest({ variant, operation }),
          records,
          warn,
        });
        if (block.lines.length === 0) return [];
        if (
          operation === 'UPDATE' &&
          served?.kind === 'Pod' &&
          !served.subresource &&
          (editsFixedPodField(block.edited) || namesAppArmorAnnotation(block.lines))
        ) {
          warn(...podUpdateWarning(rule.name));
          return [];
        }
        return [
          {
            rule: rule.name,
            name: stepNameOf(rule.name),
            body: block.lines,
            kind: variant.matched,
            operation,
            configMap: records.configMap,
            edited: block.edited,
            differences: [...records.differences, ...block.differences, ...differencesInCode(block.lines.join('\n'))],
          },
        ];
      });
  });
  if (steps.length === 0)
    throw new Untranslatable('it changes no request', 'correct its `match`, preconditions or patch, or delete it');
  return steps;
}

function written(
  policy: Document,
  steps: readonly PlacedStep[],
  module: KyvernoModule,
  context: ImportContext,
): Pick<PolicyTranslation, 'modules' | 'imported' | 'kubernetes'> {
  // No request meets two of the mutations, since the server would run them in any order.
  const groups = new Map<string, { steps: PlacedStep[]; places: Map<MatchedKind, Operation[]> }>();
  const idOf = ({ kind }: PlacedStep): unknown => kind.served ?? kind;
  const isAlike = (a: PlacedStep, b: PlacedStep): boolean => idOf(a) === idOf(b) && a.operation === b.operation;
  for (const first of steps.filter((step, i) => steps.findIndex((other) => isAlike(step, other)) === i)) {
    const own = steps.filter((step) => isAlike(step, first));
    const key = JSON.stringify([own.map(({ rule, body }) => [rule, body]), first.kind.served ? '' : first.kind.kinds]);
    if (!groups.has(key)) groups.set(key, { steps: own, places: new Map() });
    const { places } = groups.get(key)!;
    const kind = [...places.keys()].find((one) => (one.served ?? one) === idOf(first)) ?? first.kind;
    places.set(kind, [...(places.get(kind) ?? []), first.operation]);
  }

  const { kind, name, namespace } = identityOf(policy);
  const base = context.claimName(kind === 'Policy' ? `${namespace}-${name}` : name);
  const describing = describingFields(keptLabelsOf(policy.value));
  const mutations = [...groups.values()].map(({ steps: own, places }, i) => {
    const [configMap, ...others] = own.flatMap((step) => step.configMap ?? []);
    if (others.some((other) => JSON.stringify(other) !== JSON.stringify(configMap)))
      throw new Untranslatable(
        'its mutations read two ConfigMaps, and a native policy has one object as its params',
        'merge them into one',
      );
    const operations = [...new Set([...places.values()].flat())];
    const [first] = places.keys();
    const paramRef = configMap && {
      ...configMap,
      parameterNotFoundAction: ignoresErrors(policy.value) ? 'Allow' : undefined,
    };
    const options = fieldLines({
      ...module.matchingOf(places),
      operations: operations.join() === 'CREATE' ? undefined : data(operations),
      params: configMap && module.configMap(),
      failurePolicy: ignoresErrors(policy.value) ? data('Ignore') : undefined,
      bindings: paramRef && data([{ paramRef }]),
    });
    const distinction = operations.join() === 'UPDATE' ? 'on-update' : (first!.served?.plural ?? 'others');
    return { name: i === 0 ? base : context.claimName(`${base.slice(0, 36)}-${distinction}`), options, steps: own };
  });
  module.names.imported('vapc', 'mutation');
  return mutationsText(`${base}.ts`, fieldLines(describing), mutations, (body) => module.withPreamble(body));
}
