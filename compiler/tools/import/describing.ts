/** The options that describe an imported policy, from the metadata of its original. */
import type { Labelled } from '#authoring';
import { problemWithDetail } from '#targets';
import { authoredAnnotations } from './param-objects.js';
import { data, type TypeScriptCode } from './translate/code.js';

const KYVERNO = 'policies.kyverno.io/';

/** In characters. A longer text stays a plain annotation, since descriptions have a limit of their own. */
const LONGEST_DESCRIPTION = 10_000;

/** Kyverno's title, description and severity become options. Any other annotation, or one that does not fit, stays one. */
export function describingFields({ labels, annotations }: Labelled): Record<string, TypeScriptCode | undefined> {
  const kept = authoredAnnotations(annotations);
  const take = (key: string, fits: (text: string) => boolean): string | undefined => {
    const text = kept[KYVERNO + key]?.trim();
    if (!text || !fits(text)) return undefined;
    delete kept[KYVERNO + key];
    return text;
  };
  const texts = ['title', 'description'].flatMap(
    (key) => take(key, ({ length }) => length <= LONGEST_DESCRIPTION) ?? [],
  );
  const severity = take('severity', (text) => !problemWithDetail('severity', text.toLowerCase()))?.toLowerCase();
  const ifAny = (map?: object): TypeScriptCode | undefined =>
    Object.keys(map ?? {}).length > 0 ? data(map) : undefined;
  return {
    description: texts.length > 0 ? data(texts.join(': ')) : undefined,
    severity: severity === undefined ? undefined : data(severity),
    labels: ifAny(labels),
    annotations: ifAny(kept),
  };
}
