import { assert, required } from '../../base/assert';
import type { ByteString, Entry, KeyValueFile, Write } from '../../ports/key-value-store';
import { StreamsError } from '../streams-error';
import { DATA, NOTES, timeOrderKeyOf } from './key-spaces';
import { MemoryLayer, type Slot } from './memory-layer';

const FIRST_PAGE_KEYS = 16;
const MAX_PAGE_KEYS = 1024;
const UNLOGGED_OVERHEAD_BYTES = 40;

/**
 * One task's part of a store. Writes stay in memory until they are committed in Kafka and a checkpoint moves them to the
 * file, so the file never holds what a transaction may yet abort. Without a file, memory holds everything.
 */
export class ByteStore {
  /** An estimate of what the next commit will log. */
  unloggedBytes = 0;
  private memory: MemoryLayer;
  private readonly unlogged: Slot[] = [];

  constructor(
    /** Its changelog, which is also the name that its serdes are given. */
    readonly topic: string,
    private readonly hasWindows: boolean,
    private readonly file?: KeyValueFile,
  ) {
    this.memory = new MemoryLayer(file !== undefined);
  }

  /** What a checkpoint would free. */
  get cachedBytes(): number {
    return this.file === undefined ? 0 : this.memory.bytes;
  }

  get(key: ByteString): ByteString | undefined {
    const slot = this.memory.find(key);
    return slot === undefined ? this.file?.get(key) : (slot.value ?? undefined);
  }

  /** A key that was put has the same one at least until the next commit. */
  slotOf(key: ByteString): Slot {
    return required(this.memory.find(key), 'a written key');
  }

  /** Null deletes. */
  put(key: ByteString, value: ByteString | null): void {
    const slot = this.apply(key, value);
    if (slot.isUnlogged) return;
    slot.isUnlogged = true;
    this.unlogged.push(slot);
    this.unloggedBytes += key.length + (value?.length ?? 0) + UNLOGGED_OVERHEAD_BYTES;
  }

  /** The keys with `from <= key < to`. The store may change meanwhile: a key is given if it is still there when its turn comes. */
  *scan(from: ByteString, to: ByteString, isReverse = false): Generator<Entry, void> {
    let [low, high] = [from, to];
    for (let limit = FIRST_PAGE_KEYS; low < high; limit = Math.min(limit * 4, MAX_PAGE_KEYS)) {
      const { memory } = this;
      const { writes, last } = this.page(low, high, limit, isReverse);
      for (const [key, paged] of writes) {
        const isFresh = this.file !== undefined && memory === this.memory && memory.find(key) === undefined;
        const value = isFresh ? paged : this.get(key);
        if (value !== null && value !== undefined) yield [key, value];
      }
      if (last === undefined) return;
      if (isReverse) high = last;
      else low = `${last}\0`;
    }
  }

  /** For the changelog: each key that was written since it was last taken, once, or the first `limit` of them. */
  takeUnlogged(limit = Infinity): Write[] {
    const writes = this.unlogged.splice(0, limit).map((slot): Write => {
      slot.isUnlogged = false;
      this.memory.prune(slot);
      return [slot.key, slot.value];
    });
    if (this.unlogged.length === 0) this.unloggedBytes = 0;
    return writes;
  }

  /** Applies a record of the changelog. */
  restore(key: ByteString, value: ByteString | null): void {
    if (!key.startsWith(DATA) && !key.startsWith(NOTES)) {
      const problem = `${this.topic} has a record that a newer Millrace or another program wrote.`;
      throw new StreamsError('NEWER_FORMAT', `${problem} Upgrade, or reset the application.`);
    }
    this.memory.prune(this.apply(key, value));
  }

  /** All that was written must be committed, and nothing may be written until this resolves. */
  async checkpoint(position: string): Promise<void> {
    if (this.file === undefined) return;
    assert(this.unlogged.length === 0, 'a checkpoint follows a commit');
    await this.file.write(this.memory.sorted(), position);
    this.memory = new MemoryLayer(true);
  }

  private apply(key: ByteString, value: ByteString | null): Slot {
    const { memory } = this;
    const isOnlyUpdated = value !== null && typeof memory.find(key)?.value === 'string';
    const slot = memory.set(key, value);
    if (this.hasWindows && !isOnlyUpdated && key.startsWith(DATA)) {
      memory.prune(memory.set(timeOrderKeyOf(key), value === null ? null : ''));
    }
    return slot;
  }

  /** Both layers, merged as far as both are known. `last` is undefined if nothing follows. */
  private page(
    from: ByteString,
    to: ByteString,
    limit: number,
    isReverse: boolean,
  ): { writes: Write[]; last?: ByteString } {
    const layers = [this.file?.scan(from, to, limit, isReverse) ?? [], this.memory.scan(from, to, limit, isReverse)];
    const [stored = [], held = []] = layers;
    const inOrder = ([left]: Write, [right]: Write): number => (left < right !== isReverse ? -1 : 1);
    const writes = stored.length === 0 ? held : [...new Map([...stored, ...held])].sort(inOrder);
    const [last] = layers.flatMap((layer) => layer.slice(limit - 1)).sort(inOrder)[0] ?? [];
    if (last === undefined) return { writes };
    return { writes: writes.slice(0, writes.findIndex(([key]) => key === last) + 1), last };
  }
}
