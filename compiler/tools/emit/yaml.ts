import { stringifyYaml } from '#base';
import { expressionsOf, targetOf, type CompiledPolicy } from '#targets';
import { objectsOf, type Manifest, type Release, type Unit } from './release.js';

export function joinDocuments(documents: readonly string[]): string {
  return documents.join('---\n');
}

export function releaseYaml({ crds, units }: Release): string {
  return joinDocuments([...crds.map(stringifyYaml), ...units.map(unitYaml)]);
}

export function unitYaml(unit: Unit): string {
  return joinDocuments(objectsOf(unit).map((object) => objectYaml(object, unit)));
}

export function objectYaml(object: Manifest, unit: Unit): string {
  const yaml = stringifyYaml(object);
  return object === unit.manifest ? withNames(yaml, unit.policy) : yaml;
}

/** A rule or step has no name in the manifest, so a comment gives it one. Text inside a value is indented further. */
function withNames(yaml: string, policy: CompiledPolicy): string {
  const { role, list } = targetOf(policy.manifest).mainRole;
  const names = expressionsOf(policy, role).map(({ name }) => name.replace(/[^\p{L}\p{N}\p{P}\p{S} ]/gu, '\ufffd'));
  let section = '';
  const lines = yaml.split('\n').map((line) => {
    section = /^ {0,2}(\w+):/.exec(line)?.[1] ?? section;
    const indent = section === list ? /^( {2,4})- /.exec(line)?.[1] : undefined;
    return indent === undefined ? line : `${indent}# ${role}: ${names.shift()}\n${line}`;
  });
  return lines.join('\n');
}
