import type { ByteString, Write } from '../../ports/key-value-store';
import { SortedKeys } from './sorted-keys';

/** A map's slot and two strings' headers, roughly. */
const ENTRY_OVERHEAD_BYTES = 120;

/** Keys in memory. Null marks one that is deleted here but may still be on disk. */
export class MemoryLayer {
  /** An estimate. */
  bytes = 0;
  private readonly values = new Map<ByteString, ByteString | null>();
  /** Kept only from the first scan on, since most stores never have one. */
  private order: SortedKeys | undefined;

  get(key: ByteString): ByteString | null | undefined {
    return this.values.get(key);
  }

  /** Gives what it had. */
  set(key: ByteString, value: ByteString | null): ByteString | null | undefined {
    const before = this.values.get(key);
    this.values.set(key, value);
    if (before === undefined) {
      this.bytes += key.length + ENTRY_OVERHEAD_BYTES;
      this.order?.add(key);
    }
    this.bytes += (value?.length ?? 0) - (before?.length ?? 0);
    return before;
  }

  /** Gives what it had. */
  remove(key: ByteString): ByteString | null | undefined {
    const before = this.values.get(key);
    if (before === undefined) return undefined;
    this.values.delete(key);
    this.order?.delete(key);
    this.bytes -= key.length + (before?.length ?? 0) + ENTRY_OVERHEAD_BYTES;
    return before;
  }

  /** As `KeyValueFile.scan`. */
  scan(from: ByteString, to: ByteString, limit: number, isReverse: boolean): Write[] {
    this.order ??= new SortedKeys([...this.values.keys()].sort());
    return this.withValues(this.order.between(from, to, limit, isReverse));
  }

  sorted(): Write[] {
    return this.withValues(this.order?.all() ?? [...this.values.keys()].sort());
  }

  private withValues(keys: readonly ByteString[]): Write[] {
    return keys.map((key) => [key, this.values.get(key) ?? null]);
  }
}
