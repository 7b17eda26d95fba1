import type { AuditEvent } from './event.js';

/** This bounds memory. Up to twice as many are kept. */
const MOST_REMEMBERED = 50_000;

/** Whether another file has had this event already. */
export type CopyTest = (event: AuditEvent) => boolean;

/**
 * Finds the events that several files share, as `audit.log` does with its gzipped copy, or two exports that overlap.
 * A second reading would count a request twice, and would take an update's result for its own old object.
 */
export class EventCopies {
  private recent = new Map<string, CopyTest>();
  private older = new Map<string, CopyTest>();

  testForFile(): CopyTest {
    const test: CopyTest = ({ auditID, stage, stageTimestamp, verb, requestObject, responseObject }) => {
      if (!auditID || !stageTimestamp || verb === 'get' || verb === 'list' || verb === 'watch') return false;
      // A client can choose its audit ID, so the time counts too. A copy that was cut must not hide the whole event.
      const key = [auditID, stage, stageTimestamp, Boolean(requestObject), Boolean(responseObject)].join();
      const first = this.recent.get(key) ?? this.older.get(key);
      if (first) return first !== test;
      if (this.recent.size === MOST_REMEMBERED) [this.older, this.recent] = [this.recent, new Map<string, CopyTest>()];
      this.recent.set(key, test);
      return false;
    };
    return test;
  }
}
