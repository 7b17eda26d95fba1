import type { Diagnostic } from '#base';
import { DEFAULT_KUBERNETES, type KubernetesVersion } from '#k8s/api';
import { Catalogue } from '#k8s/schema';
import { FieldCheck } from '#analysis/project';
import type { Fixture } from '#analysis/fixtures';

/**
 * Warns of the fields in a policy's fixtures that the target lacks. A project that names no target is meant for many
 * releases, so there the fields of the default release for reading are taken as known.
 */
export function checkFixtureFields(fixtures: readonly Fixture[], named: KubernetesVersion | undefined): Diagnostic[] {
  const fields = new FieldCheck(named ?? DEFAULT_KUBERNETES, new Catalogue());
  // A pack brings fixtures for all the releases that it supports.
  for (const fixture of fixtures.filter(({ file }) => !/\.m?[jt]s$/.test(file))) {
    const { object, oldObject } = fixture.request;
    for (const each of [object, oldObject]) fields.checkServed(each, () => fixture.span());
  }
  return fields.warnings;
}
