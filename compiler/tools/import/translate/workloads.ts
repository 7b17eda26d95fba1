/** Recognises CEL that does the job of a helper in `vapc/rules`. */
import { call, data, oneLine, word, type TypeScriptCode } from './code.js';
import type { TranslationScope } from './scope.js';

const POD_SPEC_PATHS: Readonly<Record<string, readonly string[]>> = {
  spec: ['Pod'],
  'template.spec': ['PodTemplate'],
  'spec.template.spec': ['Deployment', 'ReplicaSet', 'StatefulSet', 'DaemonSet', 'Job', 'ReplicationController'],
  'spec.jobTemplate.spec.template.spec': ['CronJob'],
};

/** `containers(object)`, if `lists` are a workload's ordinary, init and perhaps ephemeral containers, in that order. */
export function containersCall(lists: readonly TypeScriptCode[], scope: TranslationScope): TypeScriptCode | undefined {
  const [first = '', ...others] = lists.map(oneLine);
  const [, root, path] = /^(object|oldObject)\.([\w.]+)\.containers$/.exec(first) ?? [];
  const expected = ['initContainers', 'ephemeralContainers'].map((field) => `${root}.${path}.${field} ?? []`);
  if (!root || others.length === 0 || others.some((text, i) => text !== expected[i])) return undefined;
  const { input, names } = scope.around;
  const kinds = scope.kindsOf(input(root, { kind: 'identifier', name: root }));
  if (!kinds.every(({ name = '' }) => Object.hasOwn(POD_SPEC_PATHS, path!) && POD_SPEC_PATHS[path!]!.includes(name)))
    return undefined;
  const options = others.length === 1 ? [data({ ephemeral: false })] : [];
  return call(word(names.imported('vapc/rules', 'containers')), word(root), ...options);
}
