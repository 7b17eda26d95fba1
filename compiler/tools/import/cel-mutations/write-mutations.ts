/** A mutating policy in CEL as a module. It is translated once for each kind, and the kinds that come out alike share a mutation. */
import type { Diagnostic, Document, Span } from '#base';
import type { ManifestMetadata, MatchResources, Operation, ParamRef, ResourceRule } from '#k8s/api';
import { propertyName, shapeOfResource } from '#k8s/schema';
import { nodesOf, type Expr } from '#cel';
import type { NamedCel, SourceCel } from '../cel-forms/cel-policy.js';
import { isNamed, treeOf } from '../cel-forms/rewrite.js';
import { Untranslatable, type ImportContext, type PolicyTranslation } from '../format.js';
import { inputsOf } from '../inputs.js';
import { fieldLines } from '../kyverno/module.js';
import { camelCase, ModuleNames, unique } from '../names.js';
import { paramObjectCode } from '../param-objects.js';
import { indented, StepBlock, stepLines } from '../steps/block.js';
import {
  editsFixedPodField,
  mutationsText,
  namesAppArmorAnnotation,
  podUpdateWarning,
  stepNameOf,
  type ImportedStep,
} from '../steps/mutation-module.js';
import { ObjectPlace, unknownKindShape } from '../steps/place.js';
import { MatchedResources, OPERATIONS, operationsOf, type MatchedResource } from '../targets.js';
import { array, data, oneLine, record, type TypeScriptCode } from '../translate/code.js';
import { codeOfTest } from '../translate/tests.js';
import { ApplyConfigurationWriter } from './apply-configuration.js';
import { writeJsonPatches } from './json-patches.js';
import { alwaysFails, celText, isCall, namesAlong, specialised, withoutDyn, type KindSetting } from './specialise.js';
import { StepCursor, type StepSurroundings } from './step-cursor.js';
import type { KnownDifference } from '../known-differences.js';
import { describingFields } from '../describing.js';

export interface MutationLogic {
  readonly conditions: readonly NamedCel[];
  readonly variables: readonly NamedCel[];
  readonly mutations: readonly (SourceCel & { readonly isJsonPatch: boolean })[];
}

export interface CelMutation {
  /** The name of the original. */
  readonly rule: string;
  readonly metadata: ManifestMetadata;
  readonly match: MatchResources;
  /** `isImplied` is set for a kind that the policy does not name itself. */
  logicFor(kind: string | undefined): MutationLogic & { readonly isImplied?: boolean };
  /** Kyverno patches the JSON as it is: a field that the kind lacks is dropped later, and an empty map stays for the next mutation. */
  readonly isOfKyverno?: boolean;
  readonly ignoresErrors: boolean;
  readonly reinvocationPolicy?: string;
  readonly paramKind?: { readonly apiVersion: string; readonly kind: string };
  readonly paramObjects?: readonly Document[];
  readonly bindings?: readonly {
    readonly name: string;
    readonly match?: MatchResources;
    readonly paramRef?: ParamRef;
  }[];
  span(): Span;
}

/** In characters, once its variables are put in. */
const LONGEST_EXPRESSION = 50_000;

interface KindTranslation {
  readonly when: readonly string[];
  readonly steps: readonly ImportedStep[];
  readonly edited: ReadonlySet<string>;
  readonly differences: readonly KnownDifference[];
}

export function writeCelMutation(source: CelMutation, context: ImportContext): PolicyTranslation {
  const refusal = context.refusalOf(source.rule);
  if (refusal) throw new Untranslatable(refusal);
  const names = new ModuleNames();
  names.claim(names.imported('vapc', 'mutation'));
  const targets = new MatchedResources(context.known, names);
  const params = source.paramKind && targets.ofParams(source.paramKind);
  if (source.paramKind && !params)
    throw new Untranslatable(
      `vapc does not know ${source.paramKind.kind}, the kind of its params`,
      'import its CustomResourceDefinition together with the policy',
    );
  const warnings = new Map<string, Diagnostic>();
  const warn = (message: string, help: string): void =>
    void warnings.set(message, { id: 'not-imported', severity: 'warning', message, help, span: source.span() });

  const groups = new Map<
    string,
    KindTranslation & { readonly rules: ResourceRule[]; readonly first: MatchedResource }
  >();
  for (const rule of rulesByKind(source.match.resourceRules ?? [], targets)) {
    const operations = operationsOf(rule);
    const [matched] = targets.of(rule, operations) as [MatchedResource];
    const kind = matched.served?.kind;
    const logic = source.logicFor(kind);
    let translation: KindTranslation;
    try {
      translation = translateFor(
        matched,
        logic,
        {
          names,
          inputs: inputsOf([matched], operations, params, names),
          isNamespaced: matched.served?.scope === 'Namespaced',
        },
        source,
        warn,
      );
      if (logic.isImplied && translation.steps.some(({ body }) => body[0]?.startsWith('throw')))
        throw new ImpliedKindFails();
    } catch (error) {
      if (!(error instanceof ImpliedKindFails)) throw error;
      warn(
        `${source.rule} is not extended to workloads: Kyverno does not rewrite a JSONPatch or a variable for them, so it fails there`,
        'nothing needs doing: their Pods are mutated',
      );
      continue;
    }
    if (translation.steps.length === 0) continue;
    const isFixed =
      kind === 'Pod' &&
      !matched.served?.subresource &&
      operations.includes('UPDATE') &&
      operations.length > 1 &&
      (editsFixedPodField(translation.edited) || translation.steps.some(({ body }) => namesAppArmorAnnotation(body)));
    if (isFixed) warn(...podUpdateWarning(source.rule));
    const key = JSON.stringify([translation.when, translation.steps]);
    if (!groups.has(key)) groups.set(key, { ...translation, rules: [], first: matched });
    groups.get(key)!.rules.push(isFixed ? { ...rule, operations: operations.filter((one) => one !== 'UPDATE') } : rule);
  }
  if (groups.size === 0) throw new Untranslatable('it changes no request', 'correct it, or delete it');

  const { name: base } = source.metadata;
  const mutations = [...groups.values()].map(({ rules, first, when, steps }, i) => {
    const operations = OPERATIONS.filter((operation) => rules.some((rule) => rule.operations.includes(operation)));
    const listed = (some: readonly ResourceRule[] | undefined): TypeScriptCode | undefined =>
      some?.length ? array(some.flatMap((rule) => targets.of(rule, operations)).map(({ code }) => code)) : undefined;
    const name = i === 0 ? base : context.claimName(`${base.slice(0, 36)}-${first.served?.plural ?? 'others'}`);
    const bindings = source.bindings?.map(({ name: own, match, paramRef }) => {
      const fields = {
        name:
          own === source.rule ? undefined : data(own + name.slice(i === 0 ? name.length : Math.min(36, base.length))),
        resources: listed(match?.resourceRules),
        ...selection(match, listed),
        paramRef: filled(paramRef),
      };
      return record(
        Object.entries(fields).filter((entry): entry is [string, TypeScriptCode] => entry[1] !== undefined),
      );
    });
    const options = fieldLines({
      resources: listed(rules),
      operations: operations.join() === 'CREATE' ? undefined : data(operations),
      ...selection(source.match, listed),
      params: params?.code,
      paramObjects:
        i === 0 && source.paramObjects?.length ? array(source.paramObjects.map(paramObjectCode)) : undefined,
      failurePolicy: source.ignoresErrors ? data('Ignore') : undefined,
      reinvocationPolicy: source.reinvocationPolicy === 'IfNeeded' ? data('IfNeeded') : undefined,
      bindings: bindings && bindings.map(oneLine).join() !== '{}' ? array(bindings) : undefined,
    });
    return { name, options: [...options, ...(when.length > 0 ? ['when: {', ...indented(when), '},'] : [])], steps };
  });
  const written = mutationsText(`${base}.ts`, fieldLines(describingFields(source.metadata)), mutations, (body) => {
    const preamble = [...names.preamble(body.join('\n')), ''].join('\n');
    return {
      text: `${preamble}\n${body.join('\n')}\n`,
      definitions: [...targets.used],
      firstLine: preamble.split('\n').length + 1,
    };
  });
  const differences = [...groups.values()].flatMap((group) => group.differences);
  return { ...written, leftOut: [], warnings: [...warnings.values()], differences };
}

class ImpliedKindFails extends Error {}

const filled = (value: object | undefined | null): TypeScriptCode | undefined =>
  value && Object.keys(value).length > 0 ? data(value) : undefined;

function selection(
  match: MatchResources | undefined,
  listed: (rules: readonly ResourceRule[] | undefined) => TypeScriptCode | undefined,
): Record<string, TypeScriptCode | undefined> {
  return {
    exclude: listed(match?.excludeResourceRules),
    namespaceSelector: filled(match?.namespaceSelector),
    objectSelector: filled(match?.objectSelector),
    matchPolicy: match?.matchPolicy === 'Exact' ? data('Exact') : undefined,
  };
}

/** One rule for each kind that is known. Nothing is mutated on DELETE. */
function rulesByKind(rules: readonly ResourceRule[], targets: MatchedResources): ResourceRule[] {
  return rules.flatMap((given) => {
    const rule = { ...given, operations: operationsOf(given).filter((one) => one !== 'DELETE') };
    return (rule.operations.length > 0 ? targets.of(rule, rule.operations) : []).flatMap(({ served }) => {
      if (!served) return rule;
      const operations: Operation[] = rule.operations.filter((one) => served.operations.includes(one));
      const resources = [[served.plural, served.subresource].filter(Boolean).join('/')];
      return operations.length > 0
        ? { ...rule, apiGroups: [served.group], apiVersions: [served.version], resources, operations }
        : [];
    });
  });
}

function translateFor(
  { served }: MatchedResource,
  logic: ReturnType<CelMutation['logicFor']>,
  around: Omit<StepSurroundings, 'kind' | 'variables'>,
  source: CelMutation,
  warn: (message: string, help: string) => void,
): KindTranslation {
  const shape = served && shapeOfResource(served)!;
  const kindWith = (inlines: (node: Expr) => boolean): { kind: KindSetting; variables: Map<string, Expr> } => {
    const [inlined, variables] = [new Map<string, Expr>(), new Map<string, Expr>()];
    const kind = { kind: served?.kind, shape, inlined: (name: string) => inlined.get(name) };
    for (const one of logic.variables) {
      const node = specialised(treeOf(one), kind);
      if (celText(node).length > LONGEST_EXPRESSION)
        throw new Untranslatable('its variables are too long once they are put in');
      (inlines(node) ? inlined : variables).set(one.name, node);
    }
    return { kind, variables };
  };
  const newBlock = (): StepBlock => new StepBlock((wanted, outer) => around.names.local(wanted, outer));
  const edited = new Set<string>();
  const differences: KnownDifference[] = [];
  const none = { when: [], steps: [], edited, differences };

  const when: string[] = [];
  const taken = new Set<string>();
  const inConditions = kindWith(() => true);
  for (const condition of logic.conditions) {
    const node = specialised(treeOf(condition), inConditions.kind);
    if (logic.isImplied && [...nodesOf(node)].some(alwaysFails)) throw new ImpliedKindFails();
    if ([...nodesOf(node)].some((one) => isNamed(one, 'namespaceObject')))
      throw new Untranslatable(
        `the condition ${condition.name} reads the Namespace, which only a step can`,
        'use a `namespaceSelector`, and import it again',
        condition.span(),
      );
    const block = newBlock();
    const cursor = new StepCursor({ ...around, ...inConditions }, block);
    const test = source.ignoresErrors ? cursor.lenientTest(node) : cursor.test(node);
    if (test === false) return none;
    if (test === true) continue;
    cursor.block.give(codeOfTest(test));
    cursor.finish();
    const name = unique(stepNameOf(condition.name), (one) => taken.has(one));
    taken.add(name);
    when.push(...stepLines(propertyName(name), block.lines));
  }

  const inSteps = kindWith(isPartOfPaths);
  const steps = logic.mutations.flatMap((mutation, i): ImportedStep[] => {
    const node = specialised(treeOf(mutation), inSteps.kind);
    if (logic.isImplied && [...nodesOf(node)].some(alwaysFails)) throw new ImpliedKindFails();
    // The server drops an empty map between two steps, so a later one has to make it again.
    const followsEmpty =
      source.isOfKyverno &&
      logic.mutations.slice(0, i).some(({ text }) => /\{\s*\}|:\s*(dyn\()?\[\s*\]\)?\s*[,}]/.test(text));
    const root = new ObjectPlace({
      shape: shape ?? unknownKindShape(),
      path: '',
      read: 'object',
      needsParents: mutation.isJsonPatch && !followsEmpty,
    });
    const block = newBlock();
    const cursor = new StepCursor({ ...around, ...inSteps }, block);
    const dropped = (path: string): void =>
      warn(
        `${source.rule} adds ${path} to a ${served?.kind}, which has no such field, so the server drops it`,
        'see whether the path is right',
      );
    try {
      if (mutation.isJsonPatch)
        writeJsonPatches(node, { cursor, root, dropsUnknownField: source.isOfKyverno ? dropped : undefined });
      else new ApplyConfigurationWriter(cursor, root, served).merge(node);
    } catch (error) {
      if (!(error instanceof Untranslatable)) throw error;
      if (logic.isImplied && /^the kind has no field/.test(error.message)) throw new ImpliedKindFails();
      throw new Untranslatable(error.message, error.help, mutation.span());
    }
    if (cursor.block.lines.length === 0) return [];
    cursor.finish();
    for (const path of block.edited) edited.add(path);
    differences.push(...block.differences);
    if (mutation.isJsonPatch && followsEmpty) differences.push('made-parent');
    const [field = ''] = [...block.edited].map((path) =>
      path
        .replace(/\.\*$/, '')
        .replace(/^(.*?(labels|annotations))\..*/, '$1')
        .split('.')
        .at(-1),
    );
    return [
      {
        rule: source.rule,
        name: logic.mutations.length === 1 ? stepNameOf(source.rule) : camelCase(`edit ${field}`),
        body: block.lines,
      },
    ];
  });
  return { when, steps, edited, differences };
}

/** A variable that says where to edit is put in. Any other becomes a constant of the step, under its own name. */
function isPartOfPaths(given: Expr): boolean {
  const node = withoutDyn(given);
  if (
    node.kind === 'literal' ||
    node.kind === 'map' ||
    alwaysFails(node) ||
    namesAlong(node) ||
    isCall(node, 'orValue')
  )
    return true;
  return (
    [...nodesOf(node)].some(
      (one) =>
        isCall(one, 'indexOf') && namesAlong(one.target ?? one) !== undefined && one.args[0]?.kind === 'identifier',
    ) ||
    (node.kind === 'binary' && celText(node).startsWith("'/"))
  );
}
