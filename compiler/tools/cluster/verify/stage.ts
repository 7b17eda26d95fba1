import { isDeepStrictEqual } from 'node:util';
import { causeOf } from '#base';
import { isCrd } from '#analysis/fixtures';
import { describeObject, isNamespace, keyOf, type ApiObject } from '../objects.js';
import { isAccount } from './accounts.js';
import { affectsAggregation, aggregateRoles } from './aggregation.js';
import { Unsendable } from './unsendable.js';
import type { ObjectWriter } from './writer.js';

/** The objects that a server has to hold for one fixture. */
export interface StoredState {
  /** By `keyOf`. */
  readonly objects: ReadonlyMap<string, ApiObject>;
  /** What the request is about. If that is not among `objects`, it must not exist. */
  readonly subject?: ApiObject;
}

/** An object that this run has written, or has made room for. */
interface WrittenObject {
  readonly object: ApiObject;
  /** `unfinished` until all the steps of storing it have succeeded. */
  state: 'unfinished' | 'stored' | 'absent';
  /** What a throwaway server had there of its own. */
  readonly original?: ApiObject;
}

/** Gives a server each fixture's objects in turn, writing only what differs. In someone's cluster it changes nothing of theirs. */
export class FixtureStage {
  private readonly entries = new Map<string, WrittenObject>();
  private needsAggregation = true;

  constructor(private readonly writer: ObjectWriter) {}

  /** Returns those of the objects that the cluster has of its own, as it has them. */
  async set({ objects, subject }: StoredState): Promise<Map<string, ApiObject>> {
    const absent = subject && !objects.has(keyOf(subject)) ? subject : undefined;
    for (const [key, entry] of [...this.entries].reverse()) {
      const isSpare = !objects.has(key) && !(absent && keyOf(absent) === key);
      if (isSpare && (entry.state === 'absent' || !holdsOthers(entry.object))) await this.takeBack(key, entry);
    }
    const theirs = new Map<string, ApiObject>();
    const written: WrittenObject[] = [];
    for (const object of [...objects.values()].sort((a, b) => turnOf(a) - turnOf(b))) {
      const entry = this.entries.get(keyOf(object));
      const drifts = isTerminating(object) || Boolean(object['aggregationRule']);
      if (entry?.state === 'stored' && !drifts && isDeepStrictEqual(entry.object, object)) continue;
      const existing = await this.writer.read(object);
      const mayBeTheirs = !entry && !this.writer.isThrowaway;
      try {
        if (existing && mayBeTheirs) theirs.set(keyOf(object), existing);
        else written.push(await this.put(object, existing, entry));
      } catch (error) {
        // A controller gives a new Namespace its `default` account, and may have been quicker.
        const made = mayBeTheirs && isAccount(object) ? await this.writer.read(object) : undefined;
        if (made === undefined) throw error;
        theirs.set(keyOf(object), made);
      }
    }
    // Last, since nothing can be created in a namespace that is being deleted.
    for (const { object } of written.filter(({ object }) => isTerminating(object))) await this.writer.delete(object);
    if (absent) await this.makeRoomFor(absent);

    if (this.needsAggregation && this.writer.isThrowaway) await aggregateRoles(this.writer, subject);
    this.needsAggregation = false;
    return theirs;
  }

  /** Removes all that this run has stored, and says what it could not. */
  async clear(): Promise<string[]> {
    const failures: string[] = [];
    const entries = [...this.entries].sort(
      ([, a], [, b]) => Number(holdsOthers(a.object)) - Number(holdsOthers(b.object)),
    );
    for (const [key, entry] of entries) {
      const { kind, metadata } = entry.object;
      await this.takeBack(key, entry).catch((error) =>
        failures.push(`${describeObject(kind, metadata)}: ${causeOf(error)}`),
      );
    }
    return failures;
  }

  private async put(
    object: ApiObject,
    existing: ApiObject | undefined,
    earlier: WrittenObject | undefined,
  ): Promise<WrittenObject> {
    const isKept = existing !== undefined && holdsOthers(object) && !isTerminating(existing);
    const entry: WrittenObject = { object, state: 'unfinished', original: earlier ? earlier.original : existing };
    // A creation that the server refuses leaves nothing, and what is there then is not this run's to remove.
    if (existing) this.entries.set(keyOf(object), entry);
    if (existing && !isKept) await this.remove(existing);
    const stored = isKept ? await this.writer.update(object, existing) : await this.writer.create(object);
    this.entries.set(keyOf(object), entry);
    this.needsAggregation ||= affectsAggregation(object);
    await this.writer.complete(object, stored);
    entry.state = 'stored';
    return entry;
  }

  private async makeRoomFor(object: ApiObject): Promise<void> {
    const entry = this.entries.get(keyOf(object));
    const existing = entry?.state === 'absent' ? undefined : await this.writer.read(object);
    if (existing === undefined) return;
    if (!entry && !this.writer.isThrowaway) {
      throw new Unsendable(`the cluster already has the ${describeObject(object.kind, object.metadata)}`);
    }
    await this.remove(existing);
    const original = entry && !isCrd(object) ? entry.original : this.writer.isThrowaway ? existing : undefined;
    this.entries.set(keyOf(object), { object, state: 'absent', original });
  }

  private async takeBack(key: string, { object, state, original }: WrittenObject): Promise<void> {
    if (state !== 'absent') await this.remove(object);
    this.entries.delete(key);
    if (original === undefined) return;
    await this.writer.complete(original, await this.writer.create(original));
    this.needsAggregation ||= affectsAggregation(original);
  }

  private async remove(object: ApiObject): Promise<void> {
    await this.writer.remove(object);
    this.needsAggregation ||= affectsAggregation(object);
  }
}

/** Namespaces and CRDs are stored first, changed in place, and left there for later fixtures. */
const holdsOthers = (object: ApiObject): boolean => isNamespace(object) || isCrd(object);
/** The order of storing. A Pod needs its account. */
const turnOf = (object: ApiObject): number => (holdsOthers(object) ? 0 : isAccount(object) ? 1 : 2);
const isTerminating = ({ metadata }: ApiObject): boolean => Boolean(metadata['deletionTimestamp']);
