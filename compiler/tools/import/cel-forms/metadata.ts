import type { Document } from '#base';
import type { ManifestMetadata } from '#k8s/api';
import { keptLabelsOf } from '../kyverno/settings.js';

/** The originals' labels and annotations, which hold the title, description and severity. A later original wins. */
export function keptMetadata(name: string, ...originals: Document[]): ManifestMetadata {
  const described = originals.map(({ value }) => keptLabelsOf(value));
  const merged = (key: 'labels' | 'annotations'): Record<string, string> =>
    Object.fromEntries(described.flatMap((one) => Object.entries(one[key] ?? {})));
  return { name, labels: merged('labels'), annotations: merged('annotations') };
}
