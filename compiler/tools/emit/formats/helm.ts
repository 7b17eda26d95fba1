/** A chart whose manifests are plain files. Its one template only includes them, so a user's `{{` is never run. */
import { stringifyYaml } from '#base';
import { OVERLAYS, type Config } from '#analysis/project';
import type { AnyManifest, Release } from '../release.js';
import { isFixed, paramLinksOf } from './param-links.js';
import { BASE, crdFiles, CRDS, kustomization, pathsOf, policyFiles, within, type File } from './tree.js';

// Helm removes `<no value>` from what a template gives, once, so the text is nested to survive that.
const TEMPLATE = `{{- $directory := "${BASE}" }}
{{- with .Values.environment }}
  {{- $directory = printf "${OVERLAYS}/%v" . }}
{{- end }}
{{- $listing := .Files.Get (printf "%s/kustomization.yaml" $directory) }}
{{- if not $listing }}
  {{- fail (printf "there is no environment %q; values.yaml names them" (toString .Values.environment)) }}
{{- end }}
{{- range (fromYaml $listing).resources }}
---
{{ $.Files.Get (printf "%s/%s" $directory .) | replace "<no value>" "<no <no value>value>" }}
{{- end }}
`;

export function helmFiles(base: Release, environments: ReadonlyMap<string, Release>, { chart }: Config): File[] {
  const whole = (release: Release): File[] => {
    const files = policyFiles(keepingParams(release));
    return [...files, kustomization(pathsOf(files))];
  };
  const crds = within(CRDS, crdFiles(base));
  const kinds = [...new Set(base.units.map(({ manifest }) => manifest.kind))].sort().reverse();
  const description = `${kinds.map((kind) => kind.replace(/y$/, 'ies')).join(', ') || 'Policies'} and their bindings`;
  const choices = environments.size > 0 ? `, or one of: ${[...environments.keys()].join(', ')}` : '';
  return [
    ['Chart.yaml', stringifyYaml({ apiVersion: 'v2', ...chart, description, type: 'application' })],
    ['values.yaml', `# Empty for the policies as they are written${choices}.\nenvironment: ""\n`],
    ['templates/policies.yaml', TEMPLATE],
    ...crds,
    ...within(BASE, whole(base)),
    ...[...environments].flatMap(([name, release]) => within(`${OVERLAYS}/${name}`, whole(release))),
    // By this, vapc's own commands can read the chart's directory.
    kustomization([...pathsOf(crds), BASE]),
  ];
}

/**
 * `helm uninstall` deletes params before the bindings that need them, which then deny everything. So it is told to leave
 * them. Params that are found by label or by namespace are not kept: one that an upgrade drops would stay in force.
 */
function keepingParams(release: Release): Release {
  const links = paramLinksOf(release);
  const kept = (param: AnyManifest): AnyManifest => {
    const own = links.filter((link) => link.param === param);
    if (!own.some(({ deniesWithout }) => deniesWithout) || !own.every(isFixed)) return param;
    const annotations = { 'helm.sh/resource-policy': 'keep', ...param.metadata.annotations };
    return { ...param, metadata: { ...param.metadata, annotations } };
  };
  return { ...release, units: release.units.map((unit) => ({ ...unit, params: unit.params.map(kept) })) };
}
