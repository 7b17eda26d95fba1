/** The audit events of files and folders, in the order of time as far as flat memory allows. */
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { InputError, orSkipped, ownValue, STDIN, unreadable, type Document } from '#base';
import { EventCopies, type CopyTest } from './copies.js';
import { contentsOf } from './envelopes.js';
import type { LogListeners } from './faults.js';
import { eventsOfDocuments, eventsOfFile, type LoggedEvent } from './file.js';

/** A path, or the documents of a standard input that has been read already. */
export type LogSource = string | readonly Document[];

/** A cloud's export may have the newest event first, or no order. This much of it is sorted at a time. */
const SORTED_BYTES = 8 * 2 ** 20;

/** CloudWatch leaves this file in a bucket to see whether it may write there. */
const WRITE_TEST = 'aws-logs-write-test';

export async function* eventsOf(sources: readonly LogSource[], listeners: LogListeners): AsyncGenerator<LoggedEvent> {
  const copies = new EventCopies();
  for (const source of sources) {
    if (typeof source !== 'string') yield* sortedByTime(eventsOfDocuments(source));
    else if (isFolder(source)) yield* eventsOfFolder(source, listeners, copies);
    else yield* sorted(eventsOfFile(source, listeners), sources.length > 1 ? copies.testForFile() : undefined);
  }
}

/** Whether a folder, or a file by its first records, is an audit log and not manifests or fixtures. */
export async function isAuditLog(path: string): Promise<boolean> {
  if (path === STDIN || !(isFolder(path) || statOf(path)?.isFile())) return false;
  for (const file of isFolder(path) ? filesBelow(path, {}) : [path]) {
    // A log from `tail -c` begins with part of a line, so one bad record is let pass.
    let bad = 0;
    const onUnreadable = (error: InputError): void => {
      if (++bad > 1) throw error;
    };
    try {
      if (await firstEventOf(file, { onUnreadable })) return true;
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
    }
  }
  return false;
}

export function holdsAuditEvents({ value }: Document): boolean {
  return contentsOf(value).some((content) => content.type === 'event' && ownValue(content.value, 'verb') !== undefined);
}

async function* sorted(events: AsyncIterable<LoggedEvent>, isCopy?: CopyTest): AsyncGenerator<LoggedEvent> {
  const held: LoggedEvent[] = [];
  let size = 0;
  for await (const logged of events) {
    if (isCopy?.(logged.event)) continue;
    if (held.length === 0 && !logged.from) {
      yield logged;
      continue;
    }
    held.push(logged);
    size += logged.size;
    if (size < SORTED_BYTES) continue;
    yield* sortedByTime(held.splice(0));
    size = 0;
  }
  yield* sortedByTime(held);
}

/** An event without a time stays behind the one before it. */
function sortedByTime(events: readonly LoggedEvent[]): LoggedEvent[] {
  let latest = 0;
  const timed = events.map((logged) => ({ logged, time: (latest = logged.time || latest) }));
  return timed.sort((a, b) => a.time - b.time).map(({ logged }) => logged);
}

/**
 * Names say little: `audit.log.1` is newer than `audit.log.2`, and `audit-2026….log` older than `audit.log`. So files go by
 * their events' times. Those of several API servers overlap, and are merged. A file is opened when its time has come.
 */
async function* eventsOfFolder(
  folder: string,
  listeners: LogListeners,
  copies: EventCopies,
): AsyncGenerator<LoggedEvent> {
  const waiting: { file: string; time: number }[] = [];
  for (const file of filesBelow(folder, listeners)) {
    let isOtherText = false;
    const first = await firstEventOf(file, {
      onUnreadable: ({ diagnostics }) => (isOtherText = diagnostics.every(({ id }) => id !== 'unreadable')),
    });
    const message = 'this file holds no audit event, and is passed over';
    if (first || !isOtherText) waiting.push({ file, time: first?.time || 0 });
    else listeners.warn?.({ id: 'not-audit-events', severity: 'warning', message, span: { file } });
  }
  waiting.sort((a, b) => a.time - b.time);

  const open = new Map<AsyncGenerator<LoggedEvent>, LoggedEvent>();
  const advance = async (events: AsyncGenerator<LoggedEvent>): Promise<void> => {
    const next = await events.next();
    if (next.done) open.delete(events);
    else open.set(events, next.value);
  };
  try {
    while (open.size > 0 || waiting.length > 0) {
      const [earliest] = [...open].sort(([, a], [, b]) => (a.time || 0) - (b.time || 0));
      if (earliest && !(waiting[0] && waiting[0].time < earliest[1].time)) {
        yield earliest[1];
        await advance(earliest[0]);
      } else {
        await advance(sorted(eventsOfFile(waiting.shift()!.file, listeners), copies.testForFile()));
      }
    }
  } finally {
    for (const events of open.keys()) await events.return(undefined);
  }
}

async function firstEventOf(file: string, listeners: LogListeners): Promise<LoggedEvent | undefined> {
  for await (const logged of eventsOfFile(file, listeners)) return logged;
  return undefined;
}

/** Every file, since logs have all sorts of endings, or none. A link is followed only to a file. */
function filesBelow(folder: string, listeners: LogListeners): string[] {
  const entries = orSkipped(listeners, () => {
    try {
      return readdirSync(folder, { withFileTypes: true });
    } catch (error) {
      throw unreadable(folder, error);
    }
  });
  return entries
    .filter(({ name }) => !name.startsWith('.') && name !== WRITE_TEST)
    .sort((a, b) => a.name.localeCompare(b.name, 'en', { numeric: true }))
    .flatMap((entry) => {
      const path = join(folder, entry.name);
      return entry.isDirectory() ? filesBelow(path, listeners) : (statOf(path)?.isFile() ?? true) ? [path] : [];
    });
}

function isFolder(path: string): boolean {
  return path !== STDIN && statOf(path)?.isDirectory() === true;
}

/** Undefined for a path that cannot be looked at. Opening it then says why. */
function statOf(path: string): ReturnType<typeof statSync> {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}
