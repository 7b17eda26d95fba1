/** Applies what a step's CEL gave to the object. The defaults that follow each step are not added here. */
import { isJsonObject, stringifyJson, type Json, type JsonObject } from '#base';
import { isAtLeast, type GroupVersionKind, type KubernetesVersion } from '#k8s/api';
import { builtinTypeName, type Catalogue } from '#k8s/schema';
import { joinApiVersion, splitApiVersion } from '#k8s/admission';
import { isList, JsonPatchValue, ObjectValue, typeOf, type CelValue } from '#cel';
import { REPEATED_KEYS_SINCE } from '../releases.js';
import { atomicPathsIn, misfitOf } from './fit.js';
import { asWritten, goDataOf, isGoMap, requireTypeNames, type GoMap } from './go-data.js';
import { asGoType, GoTypeError } from './go-types.js';
import { applyServerJsonPatch, type PatchOperation } from './json-patch.js';
import { jsonValueOf } from './json-value.js';
import { builtinMergeSchema, customMergeSchema, type MergeSchema } from './merge-schema.js';
import { merged } from './merge.js';
import { internalError, PatchError } from './patch-error.js';

/** The kind that is being patched, and where. */
export interface PatchedKind {
  readonly kind: GroupVersionKind;
  readonly catalogue: Catalogue;
  readonly kubernetes: KubernetesVersion;
}

export interface Patched {
  readonly object: JsonObject;
  readonly failedTest?: string;
  readonly assumption?: string;
}

/** Throws a `PatchError`. */
export function applyJsonPatchValue(value: CelValue, object: JsonObject, target: PatchedKind): Patched {
  if (!isList(value)) throw new PatchError('type mismatch: JSONPatchType.expression should evaluate to array');
  const { kind, kubernetes } = target;
  const apiVersion = joinApiVersion(kind);
  const type = builtinTypeName(apiVersion, kind.kind);
  const operations = value.map((item) => operationOf(item, kubernetes));
  const outcome = applyServerJsonPatch(type ? object : asWritten(object), operations);
  if ('failedTest' in outcome) return { object, failedTest: outcome.failedTest };
  const { patched } = outcome;
  if (patched === object) return { object };
  if (!isJsonObject(patched)) throw internalError("couldn't get version/kind; json parse error: json: not an object");
  if (type === undefined) return { object: inOwnVersion(patched, target) };

  const named: JsonObject = {
    ...patched,
    apiVersion: patched['apiVersion'] || apiVersion,
    kind: patched['kind'] || kind.kind,
  };
  const [otherVersion, otherKind] = [textOf(named['apiVersion']), textOf(named['kind'])];
  if (otherVersion !== apiVersion || otherKind !== kind.kind) {
    throw internalError(
      builtinTypeName(otherVersion, otherKind)
        ? `failed to convert object: converting (${otherVersion}.${otherKind}) to (${apiVersion}.${kind.kind}): unknown conversion`
        : `no kind "${otherKind}" is registered for version "${otherVersion}" in scheme "pkg/api/legacyscheme/scheme.go:30"`,
    );
  }
  try {
    return { object: asGoType(named, object, type, 'json', kubernetes) };
  } catch (error) {
    throw error instanceof GoTypeError ? internalError(error.message) : error;
  }
}

const textOf = (value: Json | undefined): string => (typeof value === 'string' ? value : '');

/** A custom resource that a patch has given another version of its group is converted back. */
function inOwnVersion(patched: JsonObject, { kind }: PatchedKind): JsonObject {
  if (!patched['kind']) throw internalError(`Object 'Kind' is missing in '${stringifyJson(patched)}'`);
  const apiVersion = joinApiVersion(kind);
  if (patched['apiVersion'] === apiVersion) return patched;
  const { group, version } = splitApiVersion(textOf(patched['apiVersion']));
  if (group === kind.group) return { ...patched, apiVersion };
  const found = `${group}/${version}, Kind=${textOf(patched['kind'])}`;
  throw internalError(
    `failed to convert object: ${found} is unstructured and is not suitable for converting to "${apiVersion}"`,
  );
}

function operationOf(item: CelValue, kubernetes: KubernetesVersion): PatchOperation {
  if (!(item instanceof JsonPatchValue)) {
    const cause = `unsupported type conversion from '${typeOf(item).name}' to *mutation.JSONPatchVal`;
    throw new PatchError(`type mismatch: JSONPatchType.expression should evaluate to array of JSONPatch: ${cause}`);
  }
  const value = item.fields.get('value');
  return {
    op: item.text('op'),
    path: item.text('path'),
    from: item.text('from'),
    value: value === undefined ? undefined : jsonValueOf(value, kubernetes),
  };
}

/** Throws a `PatchError`. */
export function applyConfigurationValue(value: CelValue, object: JsonObject, target: PatchedKind): Patched {
  if (!(value instanceof ObjectValue) || value.isUnwrapped) {
    const name = value instanceof ObjectValue ? 'map(dyn, dyn)' : typeOf(value).name;
    throw new PatchError(`unsupported return type from ApplyConfiguration expression: ${name}`);
  }
  const { kind, catalogue, kubernetes } = target;
  requireTypeNames(value);
  const data = goDataOf(value, kubernetes);
  if (!isGoMap(data)) throw new PatchError('invalid return type: *dynamic.ObjectVal');

  const apiVersion = joinApiVersion(kind);
  const served = catalogue.byKind(apiVersion, kind.kind);
  const described = `${kind.group}/${kind.version}, Kind=${kind.kind}`;
  // The server looks for a kind in the OpenAPI of its own group, where one that only subresources carry is not.
  if (served?.subresource !== undefined) {
    throw refusal('failed to convert patch object to typed object', `no corresponding type for ${described}`);
  }
  const type = builtinTypeName(apiVersion, kind.kind);
  const schema = type ? builtinMergeSchema(type, kubernetes) : customMergeSchema(served?.schema as Json, kubernetes);
  const patch = { ...data, apiVersion, kind: kind.kind };
  requireMergeable(patch, object, schema, kubernetes);
  const result = merged(object, patch, schema) as JsonObject;

  if (type === undefined) {
    const isGuess = served?.schema === undefined && Object.keys(data).some((key) => key !== 'metadata');
    if (!isGuess) return { object: result };
    const assumption = `there is no CRD for ${apiVersion} ${kind.kind}, so its fields were not checked, and its lists were replaced where a server would merge or refuse them`;
    return { object: result, assumption };
  }
  try {
    return { object: asGoType(result, object, type, 'values', kubernetes) };
  } catch (error) {
    if (!(error instanceof GoTypeError)) throw error;
    throw new PatchError(`unable to convert unstructured object to ${described}: ${error.message}`);
  }
}

function requireMergeable(patch: GoMap, object: JsonObject, schema: MergeSchema, kubernetes: KubernetesVersion): void {
  const ofPatch = misfitOf(patch, schema);
  if (ofPatch) throw refusal('failed to convert patch object to typed object', ofPatch);
  const atomic = atomicPathsIn(patch, schema).sort();
  if (atomic.length > 0) {
    throw refusal('invalid ApplyConfiguration', `may not mutate atomic arrays, maps or structs: ${atomic.join(', ')}`);
  }
  const ofObject = misfitOf(object, schema, { allowsRepeats: isAtLeast(kubernetes, REPEATED_KEYS_SINCE) });
  if (ofObject) throw refusal('failed to convert original object to typed object', ofObject);
}

const refusal = (stage: string, why: string): PatchError => new PatchError(`error applying patch: ${stage}: ${why}`);
