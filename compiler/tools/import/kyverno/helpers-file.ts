/** The file of helpers that imported modules share, for what Kyverno does and JavaScript has no word for. */
export const HELPERS_FILE = 'kyverno/helpers.ts';

/** `String.raw` cannot hold a backtick or `${`, so the text has `´` and `#{` for them. */
export const HELPERS_TEXT = String.raw`// How Kyverno reads values, for the policies that were imported from it.
import { cel, duration, isQuantity, quantity, type JsonMap, type JsonValue } from 'vapc';
import * as k8s from 'vapc/k8s';

/** What Kyverno matches for a Pod rule that it extends to workloads. */
export const podsAndControllers = [
  k8s.Pod,
  k8s.PodEphemeralContainers,
  k8s.Deployment,
  k8s.StatefulSet,
  k8s.DaemonSet,
  k8s.ReplicaSet,
  k8s.ReplicationController,
  k8s.Job,
  k8s.CronJob,
] as const;

/** Whether a text fits a pattern in which * is any text and ? is one character. */
export const fits = (text: string, pattern: string): boolean =>
  /[*?]/.test(pattern) ? fitsWildcards(text, pattern) : text === pattern;

// Only raw CEL can match against a pattern that comes from the request.
const fitsWildcards = (text: string, pattern: string): boolean => cel´#{text}.matches(#{regexOf(pattern)})´;
const regexOf = (pattern: string): string =>
  ´(?s)^\\Q#{pattern.replaceAll('\\', '\\E\\\\\\Q').replaceAll('*', '\\E.*\\Q').replaceAll('?', '\\E.\\Q')}\\E$´;

/** Whether a text is one of the values, or stands for one. So the verb * is among ['get']. */
export const isAmong = (text: string, values: readonly string[]): boolean =>
  /[*?]/.test(text) ? values.some((value) => fitsWildcards(value, text)) : values.includes(text);

export const isDuration = (text: string): boolean => /^[+-]?(0|((\d+\.?\d*|\.\d+)(ns|us|µs|μs|ms|s|m|h))+)$/.test(text);
export const isNumeric = (text: string): boolean => /^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$/.test(text);

const isSameDuration = (a: string, b: string): boolean =>
  !duration(a).isLessThan(duration(b)) && !duration(a).isGreaterThan(duration(b));
const isSameQuantity = (a: string, b: string): boolean => quantity(a).compareTo(quantity(b)) === 0;

/** How a pattern compares: 60s is 1m, and 1024Mi is 1Gi. */
export function isSameValue(a: string, b: string): boolean {
  if (isDuration(a) && isDuration(b)) return isSameDuration(a, b);
  return isQuantity(a) && isQuantity(b) ? isSameQuantity(a, b) : a === b;
}

/** The operator Equals. */
export function equalsText(key: string, value: string): boolean {
  if (key !== '0' && value !== '0' && isDuration(key) && isDuration(value)) return isSameDuration(key, value);
  return isQuantity(key) ? isQuantity(value) && isSameQuantity(key, value) : fits(key, value);
}

/** The operator NotEquals. A key that is a quantity neither equals nor differs from other text. */
export const differsFromText = (key: string, value: string): boolean =>
  !equalsText(key, value) &&
  (!isQuantity(key) || isQuantity(value) || value === '' || (key !== '0' && isDuration(key) && isDuration(value)));

/** Whether a text is a JSON array of strings that have no escapes, as ConfigMaps often hold. */
export const isJsonList = (text: string): boolean => /^\s*\[\s*("[^"\\]*"\s*(,\s*"[^"\\]*"\s*)*)?\]\s*$/.test(text);
export const itemsIn = (text: string): string[] => (text.match(/"[^"]*"/g) ?? []).map((item) => item.replaceAll('"', ''));

// For fields that can hold more than one type.
export const isMap = (value: unknown): value is JsonMap =>
  typeof value === 'object' && value !== null && !Array.isArray(value);
export const asMap = (value: unknown): JsonMap | undefined => (isMap(value) ? value : undefined);
export const asList = (value: unknown): JsonValue[] | undefined => (Array.isArray(value) ? value : undefined);
export const asString = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);
export const asNumber = (value: unknown): number | undefined => (typeof value === 'number' ? value : undefined);
export function textOf(value: unknown): string {
  if (typeof value === 'string') return value;
  if (typeof value === 'number') return String(value);
  return typeof value === 'boolean' ? String(value) : 'null';
}

/** The parts of an image's name. Unlike a container runtime, Kyverno gives nginx the path nginx, not library/nginx. */
export function imageInfo(image: string) {
  const hasRegistry = /^(localhost|[^/]*[.:A-Z][^/]*)\//.test(image);
  const registry = hasRegistry ? (image.split('/')[0] ?? '') : 'docker.io';
  const rest = hasRegistry ? image.replace(/^[^/]*\//, '') : image;
  const tagged = rest.split('@')[0] ?? '';
  const path = tagged.split(':')[0] ?? '';
  const digest = rest.split('@')[1];
  const tag = tagged.split(':')[1] ?? (digest === undefined ? 'latest' : undefined);
  return { registry, path, name: path.split('/').at(-1) ?? '', tag, digest };
}
`
  .replaceAll('´', '`')
  .replaceAll('#{', '${');

export const PODS_AND_CONTROLLERS = [...HELPERS_TEXT.matchAll(/^ {2}k8s\.(\w+),/gm)].map(([, name]) => name!);

export const HELPER_NAMES = [...HELPERS_TEXT.matchAll(/^export \w+ (\w+)/gm)].map(([, name]) => name!);
