import { isDeepStrictEqual } from 'node:util';
import { mutation, resource } from 'vapc';
import { Pod } from 'vapc/k8s';
import { parseJson } from '#base';
import { withStepDefaults } from '#k8s/schema';
import { Captures } from '#language/load';
import { shapesOf } from '#language/check';
import { Admission, effectiveStep, expressionsOf, loadMutatingCompiler } from '#targets';
import { clusterOf, namespace, requestFor } from '../admission/support.js';
import { oneLine } from '../language/support.js';

const { compileMutation } = await loadMutatingCompiler();

const [string, integer, boolean] = ['string', 'integer', 'boolean'].map((type) => ({ type }));
const arrayOf = (items) => ({ type: 'array', items });
const mapOf = (additionalProperties) => ({ type: 'object', additionalProperties });
const objectOf = (properties, required = []) => ({ type: 'object', properties, required });

const owner = objectOf({ team: string, 'on-call': boolean, labels: mapOf(string) });
const port = objectOf({ name: string, number: integer, hosts: arrayOf(string) }, ['name']);
const part = objectOf({ name: string, size: integer, owner, ports: arrayOf(port), labels: mapOf(string) }, ['name']);

export const GADGET_SPEC = objectOf(
  {
    name: string,
    size: integer,
    note: { ...string, nullable: true },
    tags: arrayOf(string),
    labels: mapOf(string),
    owner,
    backup: owner,
    teams: mapOf(owner),
    parts: arrayOf(part),
    spares: arrayOf(part),
  },
  ['parts'],
);

const schema = objectOf({ spec: GADGET_SPEC }, ['spec']);
const [group, kind, plural, scope] = ['example.com', 'Gadget', 'gadgets', 'Namespaced'];

/** A kind with lists in lists, and objects in maps. */
export const Gadget = resource({ group, version: 'v1', kind, plural, scope, schema });

export const GADGET_CRD = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: `${plural}.${group}` },
  spec: {
    group,
    scope,
    names: { kind, plural },
    versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: schema } }],
  },
};

export const NAMESPACE = namespace('shop', { team: 'web', 'example.com/tier': 'gold', a: 'b' });

const objectOfKind = (apiVersion, kind) => (spec, metadata) => ({
  apiVersion,
  kind,
  metadata: { name: 'a', namespace: 'shop', ...metadata },
  spec,
});
export const gadget = objectOfKind('example.com/v1', 'Gadget');
export const pod = objectOfKind('v1', 'Pod');

const clusters = new Map();

/** A mutation as CEL and as JavaScript. Each side gives the object after the steps, or `'fails'`. */
export function bothWays(spec, kubernetes = '1.34') {
  const definition = mutation({ name: 'test', resources: [Pod], ...spec });
  const compiled = compileMutation(definition, { kubernetes, captures: new Captures(), shapes: shapesOf(definition) });
  if (!clusters.has(kubernetes)) clusters.set(kubernetes, clusterOf([GADGET_CRD, NAMESPACE], kubernetes));
  const cluster = clusters.get(kubernetes);
  const mutating = { policies: [compiled.manifest], bindings: compiled.bindings };
  const admission = new Admission({ policies: [], bindings: [], mutating, cluster, kubernetes });
  const withDefaults = (object) => withStepDefaults(parseJson(JSON.stringify(object)), cluster);
  const lines = (role) => expressionsOf(compiled, role).map(({ name, cel }) => [name, oneLine(cel)]);
  return {
    compiled,
    cel: [...lines('variable').map((line) => line.join(' = ')), ...lines('step').map(([, cel]) => cel)].join(';\n'),
    /** `patches` has what each step's CEL gave. */
    run(given) {
      const request = requestFor(withDefaults(given));
      const { before, after, response, passes } = admission.mutate(request);
      const inCel = response.allowed ? copyOf(after) : 'fails';
      const results = passes[0][0].bindings.flatMap(({ evaluations = [] }) =>
        evaluations.flatMap(({ steps }) => steps),
      );
      let inJavaScript = copyOf(before);
      try {
        for (const name of Object.keys(definition.steps)) {
          const object = copyOf(inJavaScript);
          effectiveStep(
            definition,
            name,
          )({ object, oldObject: null, request: copyOf(request), namespaceObject: namespaceOf() });
          inJavaScript = copyOf(withDefaults(object));
        }
      } catch {
        inJavaScript = 'fails';
      }
      const agree = isDeepStrictEqual(inCel, inJavaScript);
      return { inCel, inJavaScript, agree, before: copyOf(before), results, error: response.status?.message };
    },
  };
}

const copyOf = (value) => JSON.parse(JSON.stringify(value));

function namespaceOf() {
  const { metadata } = copyOf(NAMESPACE);
  return { metadata: { ...metadata, labels: { ...metadata.labels, 'kubernetes.io/metadata.name': metadata.name } } };
}

/** The operations that the steps' CEL gave in a run, as `add /spec/hostname`. */
export function patchOf({ results }) {
  return results.flatMap(({ value }) => value.map((patch) => `${patch.text('op')} ${patch.text('path')}`));
}
