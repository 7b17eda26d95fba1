/** Why a part of the request can never have a value: it is of another type, outside an enum, or no valid name. */
import { nearestName, suggestName } from '#base';
import { apiVersionOf } from '#k8s/api';
import { formats } from '#k8s/values';
import type { ServedResource, Shape } from '#k8s/schema';
import type { RequestPlace } from '../analysis/place.js';
import { placeOf, type AbstractValue } from '../analysis/values.js';
import type { LintedPolicy } from '../linted-policy.js';
import { isNamespaceName, NAMESPACE_HELP, PATTERN_MARKS } from './dead-matches.js';

export interface Mismatch {
  readonly message: string;
  readonly help: string;
}

const OPERATIONS = ['CREATE', 'UPDATE', 'DELETE', 'CONNECT'];

const TYPE_NAMES: Readonly<Record<string, string>> = {
  bool: 'a boolean',
  boolean: 'a boolean',
  int: 'a number',
  number: 'a number',
  string: 'a string',
  list: 'a list',
  map: 'an object',
  object: 'an object',
};

const NAMESPACE = /^(request\.namespace|namespaceObject\.metadata\.name|(old)?[oO]bject\.metadata\.namespace)$/;
const NAME =
  /^(request\.(name|userInfo\.(username|groups\[\*]))|(old)?[oO]bject\.metadata\.name)$|[cC]ontainers\[\*]\.image$|\.serviceAccountName$/;

/** The facts of a request that name a resource, each with the way to read it from one. */
const RESOURCE_FACTS: readonly (readonly [RegExp, (served: ServedResource) => string | undefined])[] = [
  [/^(request\.(kind|requestKind)|object|oldObject)\.kind$/, ({ kind }) => kind],
  [/^request\.(resource|requestResource)\.resource$/, ({ plural }) => plural],
  [/^request\.\w+\.group$/, ({ group }) => group],
  [/^request\.(subResource|requestSubResource)$/, ({ subresource }) => subresource],
  [/^(object|oldObject)\.apiVersion$/, apiVersionOf],
];

/** `operator` is `==`, `!=` or `in`, or a method such as `startsWith`. Undefined if the test can succeed. */
export function whyNeverEqual(
  value: AbstractValue,
  sought: AbstractValue,
  operator: string,
  linted: LintedPolicy,
): Mismatch | undefined {
  const place = placeOf(value);
  if (place === undefined || value.kind === 'some' || sought.kind === 'some') return undefined;
  const isWhole = ['==', '!=', 'in'].includes(operator);
  const [type, other] = [typeNameOf(value), typeNameOf(sought)];
  if (isWhole && type && other && type !== other) {
    const name =
      sought.kind === 'constant' && !sought.heldBy
        ? quoted(sought.value)
        : (placeOf(sought)?.text ?? 'the other value');
    return {
      message: `\`${place.text}\` is ${type} and \`${name}\` is ${other}, so they are never equal`,
      help: `compare it with ${type}${sought.kind === 'constant' ? sameAs(sought.value, type) : ', converting with `int(…)` or `string(…)` if need be'}`,
    };
  }
  if (sought.kind !== 'constant' || sought.heldBy || !isText(sought.value) || sought.value === '') return undefined;
  const help = whyNeverText(place, sought.value, isWhole, linted);
  const never = isWhole ? 'is never' : `never ${operator.replace('With', ' with')}`;
  return help === undefined
    ? undefined
    : {
        message: `\`${place.text}\` ${never} \`${quoted(sought.value)}\`, so this test always gives the same result`,
        help,
      };
}

function whyNeverText(place: RequestPlace, text: string, isWhole: boolean, linted: LintedPolicy): string | undefined {
  const isLabel = /\.metadata\.labels$/.test(place.parent?.path ?? '');
  const isNamespace = NAMESPACE.test(place.text);
  if ((isLabel || isNamespace || NAME.test(place.text)) && (isLabel || isNamespace ? PATTERN_MARKS : /\*/).test(text)) {
    return 'the text is compared letter by letter: use `startsWith` without the `*`, or `matches` with a regular expression';
  }
  if (!isWhole) return undefined;
  if (isNamespace && !isNamespaceName(text)) return NAMESPACE_HELP;
  if (isLabel && formats.labelValue(text).length > 0)
    return "a label's value has at most 63 letters, digits, `-`, `_` and `.`";
  const choices = place.text === 'request.operation' ? OPERATIONS : enumOf(place.shape);
  const factOf = RESOURCE_FACTS.find(([pattern]) => pattern.test(place.text))?.[1];
  if (factOf === undefined) return choices && !choices.includes(text) ? suggestName(text, choices) : undefined;

  // A kind that exists but is not matched is no mistake: one rule may serve several policies.
  if (linted.resources.some((served) => factOf(served) === text)) return undefined;
  const matched = linted.surveys.map(({ scenario }) => scenario.request.served);
  if (matched.some(({ kind }) => kind === '*')) return undefined;
  const near = nearestName(
    text,
    matched.flatMap((served) => factOf(served) || []),
  );
  return near && `did you mean \`${near}\`?`;
}

function enumOf(shape: Shape | undefined): readonly string[] | undefined {
  return shape?.kind === 'string' ? shape.enum : undefined;
}

/** The analysis writes a type, such as `string` in `type(x) == string`, as text that begins with NUL. */
function isText(value: unknown): value is string {
  return typeof value === 'string' && !value.startsWith('\0');
}

/** Undefined for null, and where the type is not known. */
function typeNameOf(value: AbstractValue): string | undefined {
  if (value.kind === 'input') return TYPE_NAMES[value.place.shape?.kind ?? ''];
  if (value.kind !== 'constant') return TYPE_NAMES[value.kind];
  return value.value === null || (typeof value.value === 'string' && !isText(value.value))
    ? undefined
    : TYPE_NAMES[typeof value.value];
}

function quoted(value: unknown): string {
  return typeof value === 'string' ? `'${value}'` : String(value);
}

/** How to write `value` as `type`, if it can be. */
function sameAs(value: unknown, type: string): string {
  const text = String(value);
  if (type === 'a string') return `: \`'${text}'\``;
  return (type === 'a number' ? /^-?\d+(\.\d+)?$/ : /^(true|false)$/).test(text) && /boolean|number/.test(type)
    ? `: \`${text}\``
    : '';
}
