/** The text of a module for a ClusterPolicy's validations. */
import type { Document } from '#base';
import type { Operation } from '#k8s/api';
import type { ImportContext, ImportedRule, ModulePart, WrittenModule } from '../format.js';
import { camelCase, unique } from '../names.js';
import { paramObjectCode } from '../param-objects.js';
import { array, data, oneLine, type TypeScriptCode } from '../translate/code.js';
import { identityOf } from '../translations.js';
import { standardNameOf, type RuleCheck } from './checks.js';
import type { KyvernoRule } from './cluster-policy.js';
import { fieldLines, functionLines, KyvernoModule, type KindsAndOperations } from './module.js';
import { ignoresErrors, keptLabelsOf } from './settings.js';
import { not } from './symbolic/logic.js';
import { formulaCode } from './symbolic/print.js';
import { textCode } from './symbolic/scalars.js';
import { describingFields } from '../describing.js';

export interface PlacedCheck {
  readonly rule: KyvernoRule;
  readonly check: RuleCheck;
  readonly places: KindsAndOperations;
  /** The options of its Pod Security standard. */
  readonly standard?: TypeScriptCode;
}

/** Lines of a module, with the original rule that they come from. */
type Block = { readonly lines: readonly string[]; readonly rule?: string };

export function writeValidations(
  policy: Document,
  checks: readonly PlacedCheck[],
  context: ImportContext,
): { module: WrittenModule; imported: ImportedRule[]; used: Document[] } {
  const module = new KyvernoModule(context.known);
  const { kind, name, namespace } = identityOf(policy);
  const base = context.claimName(kind === 'Policy' ? `${namespace}-${name}` : name);
  const file = `${base}.ts`;
  const used: Document[] = [];

  // Rules that agree in all but their checks share a policy.
  const groups = new Map<string, { head: string[]; tail: string[]; members: PlacedCheck[] }>();
  for (const placed of checks) {
    const { configMap, bindings, when, namespaceSelector } = placed.check;
    const params = context.documents.findLast((one) => {
      const identity = identityOf(one);
      return (
        configMap?.namespace &&
        identity.kind === 'ConfigMap' &&
        identity.name === configMap.name &&
        identity.namespace === configMap.namespace
      );
    });
    if (params) used.push(params);
    const head = [
      ...fieldLines({
        ...module.matchingOf(placed.places),
        namespaceSelector: namespaceSelector && data(namespaceSelector),
        params: configMap && module.configMap(),
        paramObjects: params && array([paramObjectCode(params)]),
        failurePolicy: ignoresErrors(policy.value) ? data('Ignore') : undefined,
      }),
      ...(when.length === 0
        ? []
        : ['when: {', ...indented(when.flatMap(([key, formula]) => functionLines(key, formulaCode(formula)))), '},']),
    ];
    const paramRef = configMap && {
      ...configMap,
      parameterNotFoundAction: ignoresErrors(policy.value) ? 'Allow' : undefined,
    };
    const key = JSON.stringify([head, bindings, paramRef]);
    if (!groups.has(key))
      groups.set(key, {
        head,
        tail: fieldLines({ bindings: data(bindings.map((binding) => ({ ...binding, paramRef }))) }),
        members: [],
      });
    groups.get(key)!.members.push(placed);
  }

  const became = new Map<string, ImportedRule['became'][number][]>();
  const describing = fieldLines(describingFields(keptLabelsOf(policy.value)));
  const isShared = groups.size > 1 && describing.length > 0;
  const all = [...groups.values()];
  const policies = all.map(({ head, tail, members }, i): Block[] => {
    const policyName =
      i === 0
        ? base
        : context.claimName(
            `${base.slice(0, 36)}-${distinction(
              members[0]!,
              all.slice(0, i).flatMap((one) => one.members),
            )}`,
          );
    const taken = new Set<string>();
    const rules = members.flatMap(({ rule, check }) => {
      const blocks = rulesOf(rule, check, taken);
      became.set(rule.name, [
        ...(became.get(rule.name) ?? []),
        ...blocks.map((one) => ({ file, policy: policyName, rule: one.name })),
      ]);
      return blocks.map(({ lines }) => ({ lines: indented(indented(lines)), rule: rule.name }));
    });
    const opening = [
      'policy({',
      ...indented([
        ...fieldLines({ name: data(policyName) }),
        ...(isShared ? ['...about,'] : describing),
        ...head,
        'rules: {',
      ]),
    ];
    return [
      { lines: opening, rule: members[0]!.rule.name },
      ...rules,
      { lines: [...indented(['},', ...tail]), '})'], rule: members[0]!.rule.name },
    ];
  });

  const standards = new Map(checks.flatMap(({ rule, standard }) => (standard ? [[rule, standard] as const] : [])));
  const blocks: Block[] = [
    ...[...standards].map(([rule, options]) => ({
      lines: [...module.constantLines(standardNameOf(rule), 'podSecurityStandard', options), ''],
      rule: rule.name,
    })),
    ...(isShared ? [{ lines: ['const about = {', ...indented(describing), '} as const;', ''] }] : []),
    ...exported(policies),
  ];
  const written = module.withPreamble(blocks.flatMap(({ lines }) => lines));
  let line = written.firstLine;
  const parts = blocks.flatMap(({ lines, rule }): ModulePart[] => {
    const firstLine = line;
    line += lines.length;
    return rule === undefined ? [] : [{ key: rule, firstLine, lastLine: line - 1 }];
  });
  return {
    module: { ...written, file, parts },
    imported: [...became].map(([rule, targets]) => ({ rule, became: targets })),
    used,
  };
}

const indented = (lines: readonly string[]): string[] => lines.map((line) => `  ${line}`);

function exported(policies: readonly (readonly Block[])[]): Block[] {
  const between = (before: string, blocks: readonly Block[], after: string): Block[] =>
    blocks.map((block, i) => ({
      ...block,
      lines: block.lines.map(
        (line, j) =>
          (i === 0 && j === 0 ? before : '') +
          line +
          (i === blocks.length - 1 && j === block.lines.length - 1 ? after : ''),
      ),
    }));
  if (policies.length === 1) return between('export default ', policies[0]!, ';');
  const items = policies
    .flatMap((blocks) => between('', blocks, ','))
    .map((block) => ({ ...block, lines: indented(block.lines) }));
  return [{ lines: ['export default ['] }, ...items, { lines: ['];'] }];
}

/** What tells a policy from the earlier ones of its module, for its name. */
function distinction({ rule, places, check }: PlacedCheck, earlier: readonly PlacedCheck[]): string {
  const siblings = earlier.filter((one) => one.rule === rule);
  if (siblings.length === 0) return rule.name;
  const operationsOf = (some: KindsAndOperations): Operation[] => [...new Set([...some.values()].flat())];
  const operations = operationsOf(places);
  if (operations.length === 1 && operationsOf(siblings[0]!.places).join() !== operations.join())
    return `on-${operations[0]}`;
  const [kind] = places.keys();
  return siblings.some((one) => one.places.has(kind!))
    ? check.bindings[0]!.actions[0]!
    : (kind!.served?.plural ?? 'others');
}

/** Kyverno's errors get a rule of their own, since `onlyNewViolations` must not excuse them. */
function rulesOf(
  rule: KyvernoRule,
  { violates, fails, message, onlyNewViolations }: RuleCheck,
  taken: Set<string>,
): { name: string; lines: string[] }[] {
  const block = (wanted: string, fields: readonly string[]): { name: string; lines: string[] } => {
    const name = unique(wanted, (one) => taken.has(one));
    taken.add(name);
    return { name, lines: [`${name}: {`, ...indented(fields), '},'] };
  };
  const name = camelCase(rule.name)
    .replace(/^(?![a-z])/, 'rule')
    .slice(0, 50);
  const { text } = message;
  const main = (): ReturnType<typeof block> =>
    block(name, [
      ...functionLines('check', formulaCode(not(violates))),
      ...(text === undefined
        ? []
        : text.constant === undefined
          ? functionLines('message', textCode(text))
          : [`message: ${oneLine(text.code)},`]),
      ...(onlyNewViolations ? ['onlyNewViolations: true,'] : []),
    ]);
  const ofErrors = (): ReturnType<typeof block> =>
    block(`${name}HasItsFields`, [
      ...functionLines('check', formulaCode(not(fails))),
      ...fieldLines({
        message: data(`a field that the rule ${rule.name.replace(/\s+/g, ' ')} reads is missing, or has another type`),
      }),
    ]);
  return fails === false ? [main()] : violates === false ? [ofErrors()] : [main(), ofErrors()];
}
