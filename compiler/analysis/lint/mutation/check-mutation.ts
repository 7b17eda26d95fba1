/** The traps of a hand-written MutatingAdmissionPolicy. The compiler avoids them, and `build` tests what is left. */
import { GENERATED_LABEL } from '#analysis/project';
import { checkFields } from '../checks/fields.js';
import type { LintFinding } from '../finding.js';
import type { LintedPolicy } from '../linted-policy.js';
import { checkApplyConfigurations } from './apply.js';
import { checkGoTypes } from './go-types.js';
import { checkJsonPatches } from './json-patch.js';
import { checkKindRules } from './kinds.js';
import { allWrites, readsOf } from './mutation-lint.js';
import { checkOrder } from './order.js';
import { checkSettings } from './settings.js';
import { checkTiming } from './timing.js';
import { mayBeWithin, pathOfPlace } from './writes.js';

export function checkMutation(linted: LintedPolicy, all: readonly LintedPolicy[]): LintFinding[] {
  if (!isHandWritten(linted)) return [];
  const findings = linted.surveys.flatMap((survey) =>
    [checkApplyConfigurations, checkJsonPatches, checkTiming, checkGoTypes, checkKindRules, checkOrder].flatMap(
      (check) => check(linted, survey, all),
    ),
  );
  // A place is reported for the first kind of request only.
  const keys = findings.map(({ id, span, rule }) => JSON.stringify([id, span, rule]));
  const distinct = findings.filter((_, at) => keys.indexOf(keys[at]!) === at);
  return [
    ...checkSettings(linted, all.filter(isHandWritten)),
    ...distinct,
    ...checkFields(linted).filter((finding) => !isProvidedEarlier(finding, linted)),
  ];
}

function isHandWritten({ policy, manifest }: LintedPolicy): boolean {
  return !policy.compiled && !manifest.metadata.labels?.[GENERATED_LABEL];
}

/** A step may rely on a field that a step before it has set. */
function isProvidedEarlier({ id, cause, rule = 0 }: LintFinding, linted: LintedPolicy): boolean {
  const read = id === 'unguarded-field' && linted.surveys.flatMap(readsOf).find(({ place }) => place.text === cause);
  if (!read) return false;
  const path = pathOfPlace(read.place);
  return allWrites(linted).some(
    (write) =>
      write.site.index < rule &&
      write.op !== 'remove' &&
      (mayBeWithin(write.path, path) || (write.op !== 'merge' && mayBeWithin(path, write.path))),
  );
}
