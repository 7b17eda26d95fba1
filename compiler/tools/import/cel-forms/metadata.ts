import type { Document } from '#base';
import type { ManifestMetadata } from '#k8s/api';
import { describingOptionsOf } from '../kyverno/settings.js';

/** The originals' labels and annotations, which hold the title, description and severity. A later original wins. */
export function keptMetadata(name: string, ...originals: Document[]): ManifestMetadata {
  const described = originals.map(({ value }) => describingOptionsOf(value));
  const merged = (key: string): Record<string, string> =>
    Object.fromEntries(described.flatMap((one) => Object.entries((one[key] ?? {}) as Record<string, string>)));
  return { name, labels: merged('labels'), annotations: merged('annotations') };
}
