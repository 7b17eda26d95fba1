import type { Json } from '#base';
import { structureProblems, type FieldProblem, type Structure } from '#k8s/admission';
import { Field } from './field.js';
import { checkMetadata } from './metadata.js';

/** Checks a manifest's types and field names, and if those are right, its version, its metadata and its `spec`. */
export function manifestProblems(
  manifest: unknown,
  apiVersions: readonly string[],
  structure: Structure,
  checkSpec: (spec: Field, name: string) => void,
): FieldProblem[] {
  const problems = structureProblems(manifest as Json, structure);
  if (problems.length > 0) return problems;
  const root = new Field(manifest as Json, problems);
  root.child('apiVersion').requireOneOf(apiVersions);
  checkMetadata(root.child('metadata'));
  checkSpec(root.child('spec'), root.child('metadata').child('name').text);
  return problems;
}
