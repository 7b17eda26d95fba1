import type { Document } from '#base';
import type { ManifestMetadata } from '#k8s/api';
import { authoredAnnotations } from '../param-objects.js';
import { mapAt } from './cel-policy.js';

/** The originals' labels and annotations, which hold the title, description and severity. A later original wins. */
export function keptMetadata(name: string, ...originals: Document[]): ManifestMetadata {
  const merged = (key: string): Record<string, string> =>
    Object.fromEntries(
      originals
        .flatMap((original) => Object.entries(mapAt(original, 'metadata', key) ?? {}))
        .map(([member, value]) => [member, typeof value === 'string' ? value : JSON.stringify(value)]),
    );
  return { name, labels: merged('labels'), annotations: authoredAnnotations(merged('annotations')) };
}
