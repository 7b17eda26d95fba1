/** One policy and its bindings as the text of a TypeScript module. */
import type { Document, Path } from '#base';
import type { BindingManifest, MatchResources, PolicyManifest, ResourceRule, ResourceSpec } from '#k8s/api';
import { propertyName, stringLiteral, type Definition } from '#k8s/schema';
import { render } from '#cel';
import { workloads } from '#authoring';
import { PolicyFunctions, type WrittenExpression } from './functions.js';
import { inputsOf, MATCHED, type ContextInput } from './inputs.js';
import { ModuleNames, namesIn } from './names.js';
import { authoredAnnotations, contentOf, metadataOf, paramObjectCode } from './param-objects.js';
import { OPERATIONS, operationsOf, MatchedResources, type KnownKinds, type MatchedResource } from './targets.js';
import { array, data, oneLine, record, word, type TypeScriptCode } from './translate/code.js';
import { interfaceOf, InferredKinds, kindNameOf, resourceDeclaration } from './inferred-kinds.js';
import { ruleNamesOf } from './rule-names.js';
import { InferredType } from './translate/inferred.js';
import { describingFields } from './describing.js';

export interface ModuleSource {
  readonly policy: PolicyManifest;
  readonly bindings: readonly BindingManifest[];
  readonly paramObjects: readonly Document[];
  /** Names for the first validations. The others are named after their messages. */
  readonly ruleNames?: readonly string[];
  /** Further members of `when`, as TypeScript. They come before the manifest's. */
  conditions?(names: ModuleNames): readonly string[];
  /** What the match condition at this index counts as where it fails, if not what `failurePolicy` says. */
  onConditionError?(index: number): boolean | undefined;
}

export interface PolicyModule {
  readonly text: string;
  readonly expressions: readonly (WrittenExpression & { readonly firstLine: number; readonly lastLine: number })[];
  readonly definitions: readonly Definition[];
  readonly hasInferredParams: boolean;
  /** Whether it reads fields of objects whose CRD was not imported. */
  readonly hasInferredKinds: boolean;
  readonly ruleNames: readonly string[];
}

/** A line, or the lines of an expression at some depth. */
type Piece = string | { readonly written: WrittenExpression; readonly indent?: string };

const WIDTH = 120;
/** Each pass can find out the type of a field that an earlier expression needed. Few policies need more than two. */
const MOST_PASSES = 6;

interface InferredTypes {
  readonly params: InferredType;
  readonly object: InferredType;
}

export function writeModule(
  source: ModuleSource,
  known: KnownKinds,
  refusalOf: (path: Path) => string | undefined,
): PolicyModule {
  const inferred = { params: new InferredType(), object: new InferredType() };
  const types = (): string => [inferred.params.print(), inferred.object.print(), inferred.object.isKindRead].join();
  for (let pass = 1; ; pass++) {
    const before = types();
    const module = new ModuleWriter(source, known, inferred).write(refusalOf);
    if (types() === before || pass === MOST_PASSES) return module;
  }
}

class ModuleWriter {
  private readonly names = new ModuleNames();
  private readonly targets: MatchedResources;

  constructor(
    private readonly source: ModuleSource,
    known: KnownKinds,
    private readonly inferred: InferredTypes,
  ) {
    this.targets = new MatchedResources(known, this.names);
  }

  write(refusalOf: (path: Path) => string | undefined): PolicyModule {
    const { names, source } = this;
    const { metadata, spec } = source.policy;
    // These come first, so that what they import keeps its name.
    const conditions = source.conditions?.(names) ?? [];
    const rules = spec.matchConstraints.resourceRules ?? [];
    const operations = OPERATIONS.filter((operation) => rules.some((rule) => operationsOf(rule).includes(operation)));
    const isAlone = !rules.some((rule) => this.targets.isKnown(rule));
    const inferredKinds = new InferredKinds(this.inferred.object, source.policy, isAlone, names);
    const matched = rules.flatMap((rule) => this.targets.of(rule, operations, inferredKinds));
    const listed = (some: readonly ResourceRule[] | undefined): TypeScriptCode | undefined =>
      some?.length
        ? array(some.flatMap((rule) => this.targets.of(rule, operations)).map(({ code }) => code))
        : undefined;

    const params = spec.paramKind && this.params(spec.paramKind);
    const inputs = inputsOf(matched, operations, params, names);
    const isNamespaced = matched.every(({ served }) => served?.scope === 'Namespaced');
    const functions = new PolicyFunctions({ spec, inputs, isNamespaced, names, refusalOf });
    const bindings = source.bindings.map((binding) => record(given(bindingFields(binding, metadata.name, listed))));

    const hasUsualOperations =
      operations.join() === 'CREATE,UPDATE' &&
      matched.every(({ served }) => !served?.subresource || served.operations.includes('UPDATE'));
    // A policy that only warns or audits would default to `Ignore`, so its `failurePolicy` is always written.
    const onlyReports =
      (spec.paramKind ?? spec.auditAnnotations) &&
      !source.bindings.some((one) => one.spec.validationActions.includes('Deny'));
    const body: Piece[] = [
      `export default ${names.imported('vapc', 'policy')}({`,
      ...fields({
        name: data(metadata.name),
        ...describingFields(metadata),
        resources: this.resources(matched),
        operations: hasUsualOperations ? undefined : data(operations),
        ...matchFields(spec.matchConstraints, listed),
        params: params && { layout: params.type, precedence: Infinity },
        paramObjects: source.paramObjects.length > 0 ? array(source.paramObjects.map(paramObjectCode)) : undefined,
        failurePolicy: spec.failurePolicy === 'Ignore' || onlyReports ? data(spec.failurePolicy ?? 'Fail') : undefined,
      }),
      ...functionFields(source, functions, conditions),
      ...fields({ bindings: array(bindings) }),
      '});',
    ];
    const helpers = functions.helpersFor(linesOf(body).text).flatMap((written) => [{ written }, '']);
    const hasInferredKinds = this.inferred.object.hasFields;
    const declarations = [
      ...(hasInferredKinds ? [inferredKinds.declarations()] : []),
      ...this.declarations(matched, params, linesOf(helpers).text),
    ].flatMap((one) => [one, '']);
    const pieces = [...declarations, ...helpers, ...body];
    const preamble = names.preamble(linesOf(pieces).text).flatMap((paragraph) => [paragraph, '']);
    return {
      ...linesOf([...preamble, ...pieces]),
      definitions: [...this.targets.used],
      hasInferredParams: params?.isInferred ?? false,
      hasInferredKinds,
      ruleNames: ruleNamesOf(spec.validations ?? [], source.ruleNames),
    };
  }

  /** `workloads` stands for its ten resources. */
  private resources(matched: readonly MatchedResource[]): TypeScriptCode {
    const isListed = (workload: ResourceSpec): boolean =>
      matched.some(
        ({ served, code, type }) =>
          served?.kind === workload.kind &&
          served.group === workload.group &&
          served.subresource === workload.subresource &&
          oneLine(code) === type,
      );
    const isWorkloads = matched.length === workloads.length && workloads.every(isListed);
    return isWorkloads ? word(this.names.imported('vapc/rules', 'workloads')) : array(matched.map(({ code }) => code));
  }

  private params(paramKind: NonNullable<PolicyManifest['spec']['paramKind']>): ContextInput & { isInferred: boolean } {
    const target = this.targets.ofParams(paramKind);
    if (target) return { ...target, isInferred: false };
    return {
      kinds: [this.inferred.params],
      type: this.names.claim(kindNameOf(paramKind.kind), `${kindNameOf(paramKind.kind)}Params`),
      isInferred: true,
    };
  }

  private *declarations(
    matched: readonly MatchedResource[],
    params: (ContextInput & { isInferred: boolean }) | undefined,
    helpers: string,
  ): Generator<string> {
    const { names, source } = this;
    if (params?.isInferred) {
      const { apiVersion, kind } = source.policy.spec.paramKind!;
      const [version = '', group = ''] = apiVersion.split('/').reverse();
      const isNamespaced =
        source.bindings.some(({ spec }) => spec.paramRef?.namespace) ||
        source.paramObjects.some((object) => metadataOf(object).namespace);
      const scope = isNamespaced ? 'Namespaced' : 'Cluster';
      for (const object of source.paramObjects) this.inferred.params.addFieldsOf(contentOf(object));
      const spec = { group, version, kind, plural: `${kind.toLowerCase()}s`, scope } as const;
      yield [
        '// The CRD was not among the imported files. This type is inferred from use, and `plural` and `scope` are guesses.',
        interfaceOf(params.type, this.inferred.params, names),
        resourceDeclaration(params.type, params.type, spec, names),
      ].join('\n');
    }
    if (namesIn(helpers).has(MATCHED))
      yield `type ${MATCHED} = ${[...new Set(matched.map(({ type }) => type))].join(' | ')};`;
  }
}

type Fields = Readonly<Record<string, TypeScriptCode | undefined>>;
type Listed = (rules: readonly ResourceRule[] | undefined) => TypeScriptCode | undefined;

const given = (all: Fields): [string, TypeScriptCode][] =>
  Object.entries(all).filter((entry): entry is [string, TypeScriptCode] => entry[1] !== undefined);

function fields(all: Fields, indent = '  '): string[] {
  return given(all).map(([key, { layout }]) =>
    render([key, ': ', layout, ','], WIDTH - indent.length).replace(/^/gm, indent),
  );
}

function filled(value: object | undefined | null): TypeScriptCode | undefined {
  return value && Object.keys(value).length > 0 ? data(value) : undefined;
}

function labelFields({ labels, annotations }: PolicyManifest['metadata']): Fields {
  return { labels: filled(labels), annotations: filled(authoredAnnotations(annotations)) };
}

function matchFields(match: MatchResources | undefined, listed: Listed): Fields {
  return {
    exclude: listed(match?.excludeResourceRules),
    namespaceSelector: filled(match?.namespaceSelector),
    objectSelector: filled(match?.objectSelector),
    matchPolicy: match?.matchPolicy === 'Exact' ? data('Exact') : undefined,
  };
}

function bindingFields({ metadata, spec }: BindingManifest, policyName: string, listed: Listed): Fields {
  return {
    name: metadata.name === policyName ? undefined : data(metadata.name),
    ...labelFields(metadata),
    actions: data(spec.validationActions),
    resources: listed(spec.matchResources?.resourceRules),
    ...matchFields(spec.matchResources, listed),
    paramRef: filled(spec.paramRef),
  };
}

function functionFields(source: ModuleSource, functions: PolicyFunctions, written: readonly string[]): Piece[] {
  const { spec } = source.policy;
  const ignoresErrors = spec.failurePolicy === 'Ignore';
  const section = (key: string, pieces: readonly Piece[]): Piece[] =>
    pieces.length === 0 ? [] : [`  ${key}: {`, ...pieces, '  },'];
  const conditions = (spec.matchConditions ?? []).map(({ name, expression }, i) => {
    const path = ['spec', 'matchConditions', i, 'expression'];
    const onError = source.onConditionError?.(i) ?? (ignoresErrors ? false : undefined);
    return {
      written: functions.predicate(propertyName(name), path, expression, onError),
      indent: '    ',
    };
  });
  const annotations = (spec.auditAnnotations ?? []).map(({ key, valueExpression }, i) => {
    const path = ['spec', 'auditAnnotations', i, 'valueExpression'];
    return { written: functions.annotation(propertyName(key), path, valueExpression), indent: '    ' };
  });

  const ruleNames = ruleNamesOf(spec.validations ?? [], source.ruleNames);
  const indent = '      ';
  const rules = (spec.validations ?? []).flatMap(({ expression, message, messageExpression, reason }, i): Piece[] => {
    const at = (field: string): Path => ['spec', 'validations', i, field];
    const dynamic =
      messageExpression && functions.message('message', at('messageExpression'), messageExpression, message ?? '');
    return [
      `    ${ruleNames[i]}: {`,
      { written: functions.predicate('check', at('expression'), expression, ignoresErrors), indent },
      ...(dynamic
        ? [{ written: dynamic, indent }]
        : message
          ? [`${indent}message: ${stringLiteral(message.trim())},`]
          : []),
      ...fields({ reason: reason && reason !== 'Invalid' ? data(reason) : undefined }, indent),
      '    },',
    ];
  });
  return [
    ...section('when', [...written.map((code) => `${code},`.replace(/^/gm, '    ')), ...conditions]),
    ...(rules.length === 0 ? ['  rules: {},'] : section('rules', rules)),
    ...section('auditAnnotations', annotations),
  ];
}

function linesOf(pieces: readonly Piece[]): Pick<PolicyModule, 'text' | 'expressions'> {
  const lines: string[] = [];
  const expressions: PolicyModule['expressions'][number][] = [];
  for (const piece of pieces) {
    const firstLine = lines.length + 1;
    lines.push(...textOf(piece).split('\n'));
    if (typeof piece !== 'string') expressions.push({ ...piece.written, firstLine, lastLine: lines.length });
  }
  return { text: `${lines.join('\n')}\n`, expressions };
}

function textOf(piece: Piece): string {
  if (typeof piece === 'string') return piece;
  const { written, indent } = piece;
  // Raw CEL keeps its own comments.
  const comments = written.fallback ? [`Left as CEL: ${written.fallback.reason}`] : (written.comments ?? []);
  const note = comments.map((comment) => `${indent ?? ''}// ${comment.replace(/[\s\p{C}]+/gu, ' ')}\n`).join('');
  if (indent === undefined) return note + written.code;
  // Indenting would change a CEL string that spans lines.
  const isFragile = written.fallback && /'''|"""/.test(written.code);
  return `${note}${indent}${isFragile ? written.code : written.code.replace(/\n(?=.)/g, `\n${indent}`)},`;
}
