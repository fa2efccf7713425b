import type { ByteString, Write } from '../../ports/key-value-store';
import { SortedKeys } from './sorted-keys';

/** A map's entry, a slot and two strings' headers, roughly. */
const ENTRY_OVERHEAD_BYTES = 150;

/** All that is known of a key, so that an update looks it up only once. */
export interface Slot {
  readonly key: ByteString;
  /** Null marks one that is deleted here, but may still be on disk or in the changelog. */
  value: ByteString | null;
  isUnlogged: boolean;
  /** For a table's writer: what it has yet to forward. */
  unforwarded: unknown;
}

/** Keys in memory. */
export class MemoryLayer {
  /** An estimate. */
  bytes = 0;
  private readonly slots = new Map<ByteString, Slot>();
  /** A write mostly follows a read of its key. */
  private lastKey: ByteString = '';
  private lastSlot: Slot | undefined;
  /** Of the keys from `orderedFrom` on. Most stores never have a scan, or only of their last key space. */
  private order: SortedKeys | undefined;
  private orderedFrom: ByteString = '';

  /** Scans give deleted keys only if there is a layer below, whose keys they hide. */
  constructor(private readonly scansDeletions: boolean) {}

  find(key: ByteString): Slot | undefined {
    if (key !== this.lastKey) {
      this.lastKey = key;
      this.lastSlot = this.slots.get(key);
    }
    return this.lastSlot;
  }

  set(key: ByteString, value: ByteString | null): Slot {
    let slot = this.find(key);
    const wasListed = slot !== undefined && this.isListed(slot);
    if (slot === undefined) {
      slot = this.lastSlot = { key, value: null, isUnlogged: false, unforwarded: undefined };
      this.slots.set(key, slot);
      this.bytes += key.length + ENTRY_OVERHEAD_BYTES;
    }
    this.bytes += (value?.length ?? 0) - (slot.value?.length ?? 0);
    slot.value = value;
    if (this.order !== undefined && wasListed !== this.isListed(slot) && key >= this.orderedFrom) {
      if (wasListed) this.order.delete(key);
      else this.order.add(slot.key);
    }
    return slot;
  }

  /** Frees a deleted key, if it hides nothing and is logged. */
  prune(slot: Slot): void {
    if (slot.isUnlogged || this.isListed(slot)) return;
    this.slots.delete(slot.key);
    this.bytes -= slot.key.length + ENTRY_OVERHEAD_BYTES;
    if (slot === this.lastSlot) this.lastSlot = undefined;
  }

  /** As `KeyValueFile.scan`. */
  scan(from: ByteString, to: ByteString, limit: number, isReverse: boolean): Write[] {
    if (this.order === undefined || from < this.orderedFrom) {
      const space = (this.orderedFrom = from.slice(0, 1));
      const slots = [...this.slots.values()].filter((slot) => slot.key >= space && this.isListed(slot));
      this.order = new SortedKeys(slots.map(({ key }) => key).sort());
    }
    return this.order.between(from, to, limit, isReverse).map((key) => [key, this.slots.get(key)?.value ?? null]);
  }

  sorted(): Write[] {
    const writes = Array.from(this.slots.values(), ({ key, value }): Write => [key, value]);
    return writes.sort((left, right) => (left[0] < right[0] ? -1 : 1));
  }

  private isListed({ value }: Slot): boolean {
    return value !== null || this.scansDeletions;
  }
}
