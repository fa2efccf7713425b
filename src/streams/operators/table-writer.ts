import type { Header } from '../../client/api/common';
import type { ByteString } from '../../ports/key-value-store';
import type { KeyedStore } from '../state/keyed-store';
import type { Slot } from '../state/memory-layer';
import { newItem, NO_HEADERS, type Item, type OperatorContext } from '../task/operator';

/** Later steps of the DSL can still change it, until the topology is built. */
export interface TableOutput {
  readonly store: string;
  isCached: boolean;
  /** Decoding them costs, and most tables only go to a stream. */
  sendsOldValues: boolean;
}

interface Held {
  readonly slot: Slot;
  readonly oldRow: ByteString | undefined;
  row: ByteString | undefined;
  timestamp: number;
  headers: readonly Header[];
}

/** Stores a table's updates at once, and forwards them at once or, if cached, as one for each key at the next commit. */
export class TableWriter {
  readonly store: KeyedStore;
  private held: Held[] | undefined;

  constructor(
    private readonly output: TableOutput,
    private readonly context: OperatorContext,
  ) {
    this.store = context.store(output.store);
    if (output.isCached && context.mayCache) this.held = [];
  }

  /** `update` has the table's key, and null for a deletion. `oldRow` is what the store has at `id`. */
  write(id: ByteString, oldRow: ByteString | undefined, update: Item): void {
    const { key, value, timestamp, headers } = update;
    const row = this.store.write(id, value, timestamp);
    if (this.held === undefined) {
      this.context.forward(newItem(key, value, timestamp, headers, this.oldValueOf(oldRow)));
      return;
    }
    const slot = this.store.bytes.slotOf(id);
    const held = slot.unforwarded as Held | undefined;
    if (held === undefined) {
      this.held.push((slot.unforwarded = { slot, oldRow, row, timestamp, headers: copied(headers) }));
    } else {
      held.row = row;
      held.timestamp = timestamp;
      held.headers = copied(headers);
    }
  }

  flush(): void {
    const { held, store, context } = this;
    if (held === undefined || held.length === 0) return;
    this.held = [];
    for (const { slot } of held) slot.unforwarded = undefined;
    for (const { slot, oldRow, row, timestamp, headers } of held) {
      // It came and went unseen.
      if (oldRow === undefined && row === undefined) continue;
      context.guarded(null, () => {
        context.forward(
          newItem(store.keyOf(slot.key), store.valueOf(row), timestamp, headers, this.oldValueOf(oldRow)),
        );
      });
    }
  }

  private oldValueOf(oldRow: ByteString | undefined): unknown {
    return this.output.sendsOldValues ? this.store.valueOf(oldRow) : null;
  }
}

/** A header's bytes would keep their whole fetch alive. */
function copied(headers: readonly Header[]): readonly Header[] {
  if (headers.length === 0) return NO_HEADERS;
  return headers.map(({ key, value }) => ({ key, value: value && Buffer.from(new Uint8Array(value).buffer) }));
}
