/**
 * Kyverno extends a policy on Pods to their controllers by replacing text: in its copy for Deployments, `object.spec`
 * reads `object.spec.template.spec`. Here one policy covers them all, and a variable holds the Pod's part of the object.
 */
import type { Diagnostic } from '#base';
import { nodesOf, type Expr } from '#cel';
import { Untranslatable } from '../format.js';
import { mapCel, type CelLogic, type NamedCel, type SourceCel } from './cel-policy.js';
import { freeVariableName, rewritten, treeOf, variable } from './rewrite.js';

const REPLACED_TEXT = /(?:object|oldObject)\.(?:spec|metadata)/g;

const VARIABLE_NAMES = new Map([
  ['object.spec', 'podSpec'],
  ['object.metadata', 'podMetadata'],
  ['oldObject.spec', 'oldPodSpec'],
  ['oldObject.metadata', 'oldPodMetadata'],
]);

/** `controllers` are kinds, such as `Deployment`. */
export function readingPodTemplates(logic: CelLogic, controllers: readonly string[]): CelLogic {
  if (controllers.length === 0) return logic;
  const added = new Map<string, NamedCel>();
  const changed = mapCel(logic, (cel, isMessage) => {
    if (!isMessage) refuseOtherReplacements(cel);
    return rewritten(cel, (node) => {
      const path = node.kind === 'select' ? replacedPath(node, cel) : undefined;
      if (path === undefined) return undefined;
      const name = freeVariableName(logic, VARIABLE_NAMES.get(path)!);
      if (!added.has(name)) added.set(name, { name, text: podPart(path, controllers), span: cel.span });
      return variable(name);
    });
  });
  return { ...changed, variables: [...added.values(), ...changed.variables] };
}

/** A Pod template has no name or namespace, so a policy that reads the Pod's may refuse every controller. */
export function templateWarnings(logic: CelLogic, controllers: readonly string[]): Diagnostic[] {
  const all = [...logic.conditions, ...logic.variables, ...logic.validations.map(({ check }) => check)];
  const reading = controllers.length > 0 && all.find(({ text }) => /\bobject\.metadata\.\??name(space)?\b/.test(text));
  if (!reading) return [];
  return [
    {
      id: 'kyverno-behaviour',
      severity: 'warning',
      message:
        'on a controller this reads the name or namespace of the Pod template, which has none, as it does in Kyverno',
      help: 'if the controller itself is meant, read `object.metadata` in the module',
      span: reading.span(),
    },
  ];
}

/** Only the exact text is replaced, so `object.?spec` still reads the controller's own spec. */
function replacedPath(node: Expr, { text }: SourceCel): string | undefined {
  if ((node.kind !== 'select' && node.kind !== 'has') || node.operand.kind !== 'identifier') return undefined;
  const path = `${node.operand.name}.${node.field}`;
  return VARIABLE_NAMES.has(path) && text.startsWith(path, node.operand.start) ? path : undefined;
}

function podPart(path: string, controllers: readonly string[]): string {
  const [root, field] = path.split('.');
  const [template, cronJob] = [`${root}.spec.template.${field}`, `${root}.spec.jobTemplate.spec.template.${field}`];
  const inController = !controllers.includes('CronJob')
    ? template
    : controllers.length === 1
      ? cronJob
      : `${root}.kind == 'CronJob' ? ${cronJob} : ${template}`;
  return `${root}.kind == 'Pod' ? ${path} : ${inController}`;
}

/** Kyverno also replaces the text in a string, or at the end of a longer name. */
function refuseOtherReplacements(cel: SourceCel): void {
  const isAffected = (node: Expr): boolean => {
    if (node.kind === 'literal') return String(node.value).search(REPLACED_TEXT) >= 0;
    if (node.kind === 'comprehension') return node.variables.some((name) => /^(object|oldObject)$/.test(name));
    if (node.kind !== 'select' && node.kind !== 'has') return false;
    const { operand } = node;
    const owner = operand.kind === 'identifier' ? operand.name : operand.kind === 'select' ? `.${operand.field}` : '';
    return !/^(object|oldObject)$/.test(owner) && `${owner}.${node.field}`.search(REPLACED_TEXT) >= 0;
  };
  if (![...nodesOf(treeOf(cel))].some(isAffected)) return;
  throw new Untranslatable(
    'for controllers, Kyverno replaces the text `object.spec` or `object.metadata` here, where it is no field of the object',
    'spell it otherwise, and import it again',
    cel.span(),
  );
}
