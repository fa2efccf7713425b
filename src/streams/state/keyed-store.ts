import type { ByteString } from '../../ports/key-value-store';
import type { StoreSpec } from '../topology/graph';
import type { ByteStore } from './byte-store';
import { codecOf, decodeTime, type Codec } from './byte-strings';
import { DATA, MAX_KEY_BYTES } from './key-spaces';
import { rowCodecOf, type RowCodec } from './row-codec';

export interface Stamped {
  readonly value: unknown;
  readonly timestamp: number;
}

/** Keys and values by their serdes. An `id` is a key as it is stored, and a `row` is a timestamp and then a value. */
export class KeyedStore {
  protected readonly keys: Codec<unknown>;
  private readonly rows: RowCodec;

  constructor(
    readonly spec: StoreSpec,
    readonly bytes: ByteStore,
  ) {
    this.keys = codecOf(spec.key, bytes.topic);
    this.rows = rowCodecOf(spec.value, bytes.topic);
  }

  idOf(key: unknown): ByteString {
    return DATA + this.keys.encode(key);
  }

  keyOf(id: ByteString): unknown {
    return this.keys.decode(id.slice(DATA.length));
  }

  /** Undefined for a key that is too long to have been stored. */
  rowAt(id: ByteString): ByteString | undefined {
    return this.keyBytesOf(id) > MAX_KEY_BYTES ? undefined : this.bytes.get(id);
  }

  valueOf(row: ByteString | undefined): unknown {
    return row === undefined ? null : this.rows.decode(row);
  }

  get(key: unknown): Stamped | undefined {
    const row = this.rowAt(this.idOf(key));
    return row === undefined ? undefined : { value: this.valueOf(row), timestamp: timestampOf(row) };
  }

  /** Null deletes. Gives the new row. */
  write(id: ByteString, value: unknown, timestamp: number): ByteString | undefined {
    const keyBytes = this.keyBytesOf(id);
    if (keyBytes > MAX_KEY_BYTES) {
      throw new RangeError(
        `a key of ${this.spec.name} has ${keyBytes} bytes, and a store takes up to ${MAX_KEY_BYTES}`,
      );
    }
    const row = value === null || value === undefined ? undefined : this.rows.encode(timestamp, value);
    this.bytes.put(id, row ?? null);
    return row;
  }

  protected keyBytesOf(id: ByteString): number {
    return id.length - DATA.length;
  }
}

/** −1 without a row. */
export function timestampOf(row: ByteString | undefined): number {
  return row === undefined ? -1 : decodeTime(row, 0);
}
