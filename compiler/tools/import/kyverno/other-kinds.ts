import { ownValue, type Json } from '#base';
import { Untranslatable, type SourceFormat } from '../format.js';

const REASONS: readonly (readonly [kind: RegExp, reason: string])[] = [
  [/Cleanup|Deleting/, 'it deletes objects on a schedule, and a native policy only answers requests'],
  [/Generating/, 'it creates other objects, and a native policy cannot'],
  [/ImageValidating/, 'it asks a registry, and a native policy cannot'],
];

/** The `kind` of an object of one of Kyverno's API groups. */
export function kyvernoKindOf(value: Json): string | undefined {
  const [apiVersion, kind] = [ownValue(value, 'apiVersion'), ownValue(value, 'kind')];
  const isKyverno = typeof apiVersion === 'string' && /^([\w.]+\.)?kyverno\.io\//.test(apiVersion);
  return isKyverno && typeof kind === 'string' ? kind : undefined;
}

/** Kyverno's policies that no other format takes. They are listed as left out, so that nobody thinks them imported. */
export const otherKyvernoKinds: SourceFormat = {
  isPolicy: (value) => kyvernoKindOf(value)?.endsWith('Policy') ?? false,
  translate({ value }) {
    const [, reason] = REASONS.find(([kind]) => kind.test(kyvernoKindOf(value)!)) ?? [];
    throw new Untranslatable(reason ?? 'vapc has no translation for this kind', 'keep it in Kyverno');
  },
};
