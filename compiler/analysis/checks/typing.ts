/** Checks a request against a policy's types. CEL is sure to agree with its TypeScript only on requests that fit them. */
import { describePath, isJsonObject, type Json, type Path } from '#base';
import { isResource, type Target } from '#k8s/api';
import { CIDR, formats, IP, Quantity, succeeds } from '#k8s/values';
import { mismatches, type Shape } from '#k8s/schema';
import { missingParts, type AdmissionRequest } from '#k8s/admission';
import type { CompiledPolicy } from '#targets';
import { EACH } from './generate/reads.js';
import { memberOf } from './generate/values.js';

/** The formats of text that a server refuses to decode or validate, by their names in a shape. */
const TEXT_FORMATS = new Map<string, (text: string) => boolean>([
  ['quantity', (text) => succeeds(() => Quantity.parse(text))],
  ['byte', (text) => text === '' || formats.byte(text).length === 0],
  ['date-time', (text) => formats.datetime(text).length === 0],
  ['date', (text) => formats.date(text).length === 0],
  ['uri', (text) => formats.uri(text).length === 0],
  ['uuid', (text) => formats.uuid(text).length === 0],
  ['ipv4', (text) => text.includes('.') && succeeds(() => IP.parse(text))],
  ['ipv6', (text) => text.includes(':') && succeeds(() => IP.parse(text))],
  ['cidr', (text) => succeeds(() => CIDR.parse(text))],
  ['duration', (text) => /\d\s*[a-zµ]|^0$/i.test(text)],
  ['email', (text) => /^[^@]+@[^@]+$/.test(text)],
  ['hostname', (text) => formats.dns1123Subdomain(text.toLowerCase()).length === 0],
  ['mac', (text) => /^[\da-f]{2,4}([-:.][\da-f]{2,4}){2,}$/i.test(text)],
]);

/** The index of the policy's resource that a request is for; a resource comes before a pattern. */
export function targetIndexOf(
  { definition }: CompiledPolicy,
  { resource, subResource = '' }: AdmissionRequest,
): number {
  const isExact = (target: Target): boolean =>
    isResource(target) &&
    target.group === resource.group &&
    target.plural === resource.resource &&
    (target.subresource ?? '') === subResource;
  const isCovered = (target: Target): boolean =>
    !isResource(target) &&
    target.resources.some((pattern) => [resource.resource, '*'].includes(pattern.split('/')[0] ?? ''));
  const { resources } = definition;
  const choices = [
    (target: Target) => isExact(target) && isResource(target) && target.version === resource.version,
    isExact,
    isCovered,
  ];
  return choices.map((fits) => resources.findIndex(fits)).find((index) => index >= 0) ?? -1;
}

/** The first way in which a request's objects, or its params, are not what the policy's types say. */
export function typeFaultOf(
  policy: CompiledPolicy,
  request: AdmissionRequest,
  params: Json = null,
): string | undefined {
  const shape = policy.shapes.resources[targetIndexOf(policy, request)];
  return (
    shapeFaultOf('object', request.object, shape) ??
    shapeFaultOf('oldObject', request.oldObject, shape) ??
    shapeFaultOf('params', params, policy.shapes.params) ??
    formatFaultOf(request.object, shape, ['object']) ??
    formatFaultOf(request.oldObject, shape, ['oldObject'])
  );
}

export function shapeFaultOf(name: string, value: Json | undefined, shape: Shape | undefined): string | undefined {
  if (value == null || shape === undefined) return undefined;
  const wrong = mismatches(value, shape).find((mismatch) => mismatch.problem === 'type');
  if (wrong) return `\`${describePath([name, ...wrong.path])}\` is not ${wrong.expected}`;
  const [missing] = missingParts(value, shape, [name]);
  return missing && `\`${describePath(missing)}\` is missing`;
}

/** Whether a text or an integer has the format that its shape names, such as `quantity` or `int32`. */
export function fitsFormat(value: Json, shape: Shape): boolean {
  if (typeof value === 'string')
    return shape.kind !== 'string' || TEXT_FORMATS.get(shape.format ?? '')?.(value) !== false;
  const isInt32 = shape.kind === 'int' && shape.format === 'int32';
  return !isInt32 || (typeof value === 'number' ? value >= -(2 ** 31) && value < 2 ** 31 : typeof value !== 'bigint');
}

function formatFaultOf(value: Json | undefined, shape: Shape | undefined, path: Path): string | undefined {
  if (value == null || !shape || shape.kind === 'any') return undefined;
  if ('format' in shape && !fitsFormat(value, shape)) return `\`${describePath(path)}\` is not a valid ${shape.format}`;
  const members = Array.isArray(value) ? [...value.entries()] : isJsonObject(value) ? Object.entries(value) : [];
  for (const [key, member] of members) {
    const fault = formatFaultOf(member, memberOf(shape, typeof key === 'number' ? EACH : key)?.shape, [...path, key]);
    if (fault) return fault;
  }
  return undefined;
}
