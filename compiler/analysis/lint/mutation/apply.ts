/** Traps of `patchType: ApplyConfiguration`. */
import type { Json } from '#base';
import { apiVersionOf, isAtLeast } from '#k8s/api';
import { builtinTypeName } from '#k8s/schema';
import { builtinMergeSchema, customMergeSchema, releaseThatRuns, REPEATED_KEYS_SINCE } from '#targets';
import type { LintFinding } from '../finding.js';
import type { LintedPolicy, RequestSurvey } from '../linted-policy.js';
import { resourceName } from '../request-kinds.js';
import type { ExpressionSite } from '../site.js';
import { findingAt, findingOn, reachedWrites, type Wording } from './mutation-lint.js';
import { ValueCheck } from './values.js';
import { describeWritten, fieldOf } from './writes.js';

const WITH_CONTAINERS = [
  'Pod',
  'PodTemplate',
  'ReplicationController',
  'ReplicaSet',
  'Deployment',
  'StatefulSet',
  'DaemonSet',
  'Job',
  'CronJob',
];

/** Fields of which an object may have only one, by how their path ends. A merge keeps the one that is there. */
const RIVALS = [
  { ending: 'env[*].value`', rival: 'valueFrom' },
  { ending: 'env[*].valueFrom`', rival: 'value' },
];

export function checkApplyConfigurations(linted: LintedPolicy, survey: RequestSurvey): LintFinding[] {
  const { served, shape } = survey.scenario.request;
  const { kubernetes } = linted;
  const type = builtinTypeName(apiVersionOf(served), served.kind);
  const merge = type ? builtinMergeSchema(type, kubernetes) : customMergeSchema(served.schema as Json, kubernetes);
  const isApply = ({ list, index }: ExpressionSite): boolean =>
    list === 'mutations' && linted.manifest.spec.mutations![index]!.patchType === 'ApplyConfiguration';

  const findings = [...survey.events.keys()].filter(isApply).flatMap((site) => {
    const whole = { site, node: site.program.expr };
    const hindrance = lostInOptional(site, linted) ?? hindranceOf(linted, survey);
    const check = new ValueCheck(linted, survey, site, true);
    if (hindrance?.severity !== 'error') check.check(whole, { path: [], shape, merge, typeName: 'Object' });
    return [...(hindrance ? [findingAt(whole, hindrance)] : []), ...check.findings];
  });
  return [...findings, ...keptRivals(linted, survey)];
}

/** An optional that comes out of `optMap` or `?:` gives its `Object{…}` back as a plain map. */
function lostInOptional({ program: { expr } }: ExpressionSite, { kubernetes }: LintedPolicy): Wording | undefined {
  const optional = expr.kind === 'call' && expr.name === 'orValue' ? expr.target : undefined;
  const isLost = optional?.kind === 'conditional' || optional?.kind === 'comprehension';
  if (!isLost || isAtLeast(kubernetes, '1.37')) return undefined;
  const message = 'an `Object{…}` that comes out of this optional has become a map, so the step fails';
  return { id: 'patch-literal', severity: 'error', message, help: 'write `has(…) ? Object{…} : Object{}`' };
}

/** What keeps any ApplyConfiguration from working on this kind. */
function hindranceOf(linted: LintedPolicy, { scenario }: RequestSurvey): Wording | undefined {
  const [{ catalogue }, kubernetes] = [linted, releaseThatRuns(linted.manifest, linted.kubernetes)];
  const { served } = scenario.request;
  const help = 'write the step with `patchType: JSONPatch`';
  if (catalogue.byKind(apiVersionOf(served), served.kind)?.subresource !== undefined) {
    const message = `an ApplyConfiguration fails on ${resourceName(served)}, for which the server has no schema`;
    return { id: 'patch-unsupported', severity: 'error', message, help };
  }
  if (served.schema || !WITH_CONTAINERS.includes(served.kind) || isAtLeast(kubernetes, REPEATED_KEYS_SINCE))
    return undefined;
  const message = `before Kubernetes ${REPEATED_KEYS_SINCE}, any ApplyConfiguration fails on a container that has two \`env\` entries of one name`;
  return { id: 'patch-repeated-key', severity: 'warning', message, help };
}

function keptRivals(linted: LintedPolicy, survey: RequestSurvey): LintFinding[] {
  const texts = linted.sites.map(({ program }) => program.text).join(' ');
  return reachedWrites(linted, survey).flatMap((write) => {
    const { op, path, value, struct } = write;
    const written = describeWritten(path);
    const isRollingNoMore =
      /[sS]trategy\.type`$/.test(written) && value?.kind === 'literal' && value.value !== 'RollingUpdate';
    const rival = isRollingNoMore ? 'rollingUpdate' : RIVALS.find(({ ending }) => written.endsWith(ending))?.rival;
    // A policy that looks at the variables which are there, or adds a whole container, has thought of this.
    const isNew = reachedWrites(linted, survey).some(
      (other) => other.site === write.site && other.path.at(-1) === 'image',
    );
    if (
      op !== 'merge' ||
      !rival ||
      fieldOf(struct, rival) ||
      (!isRollingNoMore && (isNew || /\.\??env\b(?![.{])|\.env\.(?:exists|all|filter)/.test(texts)))
    )
      return [];
    const message = `setting ${written} keeps the \`${rival}\` beside it, and the server refuses an object that has both`;
    const help = `use a JSONPatch that replaces the whole, or leave out the objects that have \`${rival}\``;
    return findingOn(write, { id: 'patch-union', severity: 'warning', message, help });
  });
}
