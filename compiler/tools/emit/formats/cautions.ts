/** The ways in which kustomize or Helm can part a binding from its params, and which the emitted files cannot prevent. */
import type { Config } from '#analysis/project';
import type { Release } from '../release.js';
import { isFixed, paramLinksOf, type ParamLink } from './param-links.js';

interface Caution {
  readonly format: Config['format'];
  readonly concerns: (link: ParamLink) => boolean;
  /** Takes the params concerned, as in `ConfigMap limits`. */
  readonly text: (params: string) => string;
}

/** Both tools apply these before any kind that they do not know, such as a binding. */
const APPLIED_EARLY = ['Namespace', 'ConfigMap', 'Secret'];
const MOST_NAMED = 3;

const CAUTIONS: readonly Caution[] = [
  {
    format: 'kustomize',
    concerns: ({ param, deniesWithout }) => deniesWithout && !APPLIED_EARLY.includes(param.kind),
    text: (params) =>
      `a parent kustomization needs \`sortOptions: { order: fifo }\`, or bindings come before ${params}, and deny until then`,
  },
  {
    format: 'kustomize',
    concerns: ({ param }) => param.metadata.namespace !== undefined,
    text: (params) =>
      `a parent kustomization must not set \`namespace\`, which moves ${params} to where no binding looks`,
  },
  {
    format: 'helm',
    concerns: ({ binding, param, deniesWithout }) =>
      deniesWithout && param.kind > binding.kind && !APPLIED_EARLY.includes(param.kind),
    text: (params) => `\`helm install\` creates bindings before ${params}, so install a stage that only warns first`,
  },
  {
    format: 'helm',
    concerns: (link) => link.deniesWithout && !isFixed(link),
    text: (params) => `delete the bindings before \`helm uninstall\`, or they deny once it has deleted ${params}`,
  },
];

export function cautionsOf(releases: readonly Release[], format: Config['format']): string[] {
  const links = releases.flatMap(paramLinksOf);
  return CAUTIONS.filter((caution) => caution.format === format).flatMap(({ concerns, text }) => {
    const names = [...new Set(links.filter(concerns).map(({ param }) => `${param.kind} ${param.metadata.name}`))];
    const more = names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : '';
    return names.length > 0 ? text(names.slice(0, MOST_NAMED).join(', ') + more) : [];
  });
}
