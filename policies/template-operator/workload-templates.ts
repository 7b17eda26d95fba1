/**
 * The control plane may set the operator's labels, and it copies a workload's templates to the Pods, Jobs and claims
 * that it makes. So what a tenant may not write on an object, it may not write in a template either.
 */
import { isAdmin, only, policy, type Policy } from 'vapc';
import { PodEphemeralContainers, ResourceClaimTemplate, type TemplateMeta } from 'vapc/k8s';
import { podMetadata, podSpec, workloads, type Workload } from 'vapc/rules';
import { workloadTemplatesFixtures } from './fixtures/workload-templates.js';
import { exemptions, namesLocalInstance } from './rendered-objects.js';
import type { TemplateOperatorSettings } from './settings.js';

type TemplateHolder = Workload | ResourceClaimTemplate;

interface CopiedMetadata {
  /** Which of the holder's templates this is, such as `pod` or `volume data`. */
  readonly place: string;
  readonly labels: Readonly<Record<string, string>>;
  readonly annotations: Readonly<Record<string, string>>;
}

const copied = (place: string, metadata: TemplateMeta | undefined): CopiedMetadata => ({
  place,
  labels: metadata?.labels ?? {},
  annotations: metadata?.annotations ?? {},
});

function templatesOf(holder: TemplateHolder | null): CopiedMetadata[] {
  if (holder === null) return [];
  if (holder.kind === 'ResourceClaimTemplate') return [copied('claim', holder.spec.metadata)];
  const claims = holder.kind === 'StatefulSet' ? (holder.spec.volumeClaimTemplates ?? []) : [];
  return [
    ...(holder.kind === 'Pod' ? [] : [copied('pod', podMetadata(holder))]),
    ...(holder.kind === 'CronJob' ? [copied('job', holder.spec.jobTemplate.metadata)] : []),
    ...claims.map(({ metadata }) => copied(`claim ${metadata?.name ?? ''}`, metadata)),
    ...(podSpec(holder)?.volumes ?? []).map(({ name, ephemeral }) =>
      copied(`volume ${name}`, ephemeral?.volumeClaimTemplate?.metadata),
    ),
  ];
}

/** Reads one label or annotation. */
type ReadMark = (template: CopiedMetadata) => string | undefined;

/** Whether each mark in the templates of `holder` is harmless, or is in the same place in `other` too. */
function addsNoMark(
  holder: TemplateHolder | null,
  other: TemplateHolder | null,
  read: ReadMark,
  isHarmless: (mark: string) => boolean,
): boolean {
  return templatesOf(holder).every((template) => {
    const mark = read(template);
    return (
      mark === undefined ||
      isHarmless(mark) ||
      templatesOf(other).some((before) => before.place === template.place && read(before) === mark)
    );
  });
}

export function workloadTemplates(settings: TemplateOperatorSettings): Policy {
  const { ownerLabel, strictLabel, instanceRef } = settings;
  const owner: ReadMark = ({ labels }) => labels[ownerLabel];
  const sync: ReadMark = ({ labels }) => labels[strictLabel.key];
  const instance: ReadMark = ({ annotations }) => annotations[instanceRef.annotation];
  return policy({
    name: `${settings.prefix}-workload-templates`,
    resources: [
      ...workloads.filter((kind) => kind !== PodEphemeralContainers),
      only(ResourceClaimTemplate, { versions: ['*'] }),
    ],
    when: exemptions(settings),
    rules: {
      ownerUnchanged: {
        check: ({ object, oldObject }) =>
          addsNoMark(object, oldObject, owner, () => false) && addsNoMark(oldObject, object, owner, () => false),
        message: `only the Template Operator may set, change or remove the label ${ownerLabel} in a template`,
        reason: 'Forbidden',
      },
      notMadeStrict: {
        check: ({ object, oldObject }) => addsNoMark(object, oldObject, sync, (value) => value !== strictLabel.value),
        message: `only the Template Operator may set the label ${strictLabel.key}: ${strictLabel.value} in a template`,
        reason: 'Forbidden',
      },
      instanceInOwnNamespace: {
        check: ({ object, oldObject, authorizer }) =>
          addsNoMark(object, oldObject, instance, (value) =>
            namesLocalInstance(value, object, instanceRef.separator),
          ) || isAdmin(authorizer),
        message: `in a template, ${instanceRef.annotation} must name a TemplateInstance in the object's own namespace, as NAMESPACE${instanceRef.separator}NAME`,
        reason: 'Forbidden',
      },
    },
    accept: {
      'cost-limit:ownerUnchanged': 'no workload has hundreds of claim templates, and one that has is refused',
      'long-cel': 'most of it lists the templates of ten kinds, once for all three rules',
    },
    fixtures: workloadTemplatesFixtures(settings),
  });
}
