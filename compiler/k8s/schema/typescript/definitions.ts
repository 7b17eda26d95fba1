import {
  describePath,
  describeType,
  InputError,
  isDeeperThan,
  isJsonObject,
  ownValue,
  stringifyJson,
  valueAt,
  type Document,
  type Json,
  type Path,
} from '#base';
import { resourcesOfCrd, type ServedResource } from '../catalogue.js';
import { MAX_SCHEMA_DEPTH } from '../openapi.js';

/** A CustomResourceDefinition that has all that types are made from. */
export interface Definition {
  /** `plural.group` */
  readonly name: string;
  readonly group: string;
  readonly kind: string;
  readonly resources: readonly ServedResource[];
  /** The version in which objects are stored, if it is served; else the last that is. */
  readonly mainVersion: string;
}

export function isCrd(value: Json): boolean {
  return ownValue(value, 'kind') === 'CustomResourceDefinition';
}

/** The CRDs among `documents` that serve something, by name. */
export function definitionsOf(documents: readonly Document[]): Definition[] {
  const found = new Map<string, { definition: Definition; document: Document }>();
  for (const document of documents.filter(({ value }) => isCrd(value))) {
    const definition = readDefinition(document);
    if (definition === undefined) continue;
    const earlier = found.get(definition.name);
    if (earlier && stringifyJson(earlier.definition) !== stringifyJson(definition)) {
      throw new InputError({
        id: 'duplicate-crd',
        message: `\`${definition.name}\` is defined twice, in different ways`,
        span: document.span(['metadata', 'name']),
        notes: [{ message: 'this is the other definition', span: earlier.document.span(['metadata', 'name']) }],
      });
    }
    found.set(definition.name, { definition, document });
  }
  return [...found.keys()].sort().map((name) => found.get(name)!.definition);
}

function readDefinition(document: Document): Definition | undefined {
  const expect = (path: Path, isRight: (value: Json | undefined) => boolean, expected: string, help?: string): void => {
    const value = valueAt(document.value, path);
    if (isRight(value)) return;
    const given = typeof value === 'string' ? `\`${value}\`` : describeType(value);
    const cause = value === undefined ? `is missing, and must be ${expected}` : `must be ${expected}, not ${given}`;
    const message = `the CRD's \`${describePath(path)}\` ${cause}`;
    throw new InputError({ id: 'invalid-crd', message, span: document.span(path), help });
  };
  const isName = (value: Json | undefined): boolean => typeof value === 'string' && value !== '';

  const current = 'apiextensions.k8s.io/v1';
  expect(['apiVersion'], (value) => value === current, `\`${current}\``, 'no supported server takes an older CRD');
  for (const path of [['group'], ['names', 'kind'], ['names', 'plural']]) expect(['spec', ...path], isName, 'a name');
  expect(['spec', 'scope'], (value) => value === 'Namespaced' || value === 'Cluster', '`Namespaced` or `Cluster`');
  expect(['spec', 'versions'], (value) => Array.isArray(value) && value.length > 0, 'a list of versions');
  const versions = valueAt(document.value, ['spec', 'versions']) as Json[];
  for (const index of versions.keys()) {
    const schema = ['spec', 'versions', index, 'schema', 'openAPIV3Schema'];
    expect(['spec', 'versions', index, 'name'], isName, 'a name');
    expect(schema, isJsonObject, 'a schema');
    if (isDeeperThan(valueAt(document.value, schema), MAX_SCHEMA_DEPTH)) {
      const message = `this schema is nested more than ${MAX_SCHEMA_DEPTH} levels deep`;
      throw new InputError({ id: 'too-deep', message, span: document.span(schema, 'key') });
    }
  }

  const resources = resourcesOfCrd(document.value);
  const stored = ownValue(
    versions.find((version) => ownValue(version, 'storage') === true),
    'name',
  );
  const whole = resources.filter(({ subresource }) => subresource === undefined);
  const main = whole.find(({ version }) => version === stored) ?? whole.at(-1);
  return (
    main && {
      name: `${main.plural}.${main.group}`,
      group: main.group,
      kind: main.kind,
      resources,
      mainVersion: main.version,
    }
  );
}
