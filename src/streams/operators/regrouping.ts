import type { Serde } from '../../client/api/serde';
import { deserialize, serialize, toBuffer, toByteString } from '../state/byte-strings';
import { timestampOf } from '../state/keyed-store';
import { StreamsError } from '../streams-error';
import { derived, type OperatorFactory } from '../task/operator';
import type { Fold } from './aggregates';
import { pairFrom, type Callback } from './callbacks';
import { TableWriter, type TableOutput } from './table-writer';

/** What happens to a group: a value joins it, one leaves, or both. */
interface Change {
  readonly added: unknown;
  readonly removed: unknown;
}

const CHANGE_FORMAT = 1;
const HEADER_BYTES = 9;
const ABSENT = -1;

/** The format's version, the lengths of the added and the removed value or −1, and those values. */
export function changeSerde(values: Serde<unknown>): Serde<unknown> {
  return {
    serialize(change, topic) {
      const { added, removed } = change as Change;
      const header = Buffer.alloc(HEADER_BYTES, CHANGE_FORMAT);
      const parts = [added, removed].flatMap((value, index) => {
        const field = serialize(values, value, topic);
        header.writeInt32BE(field === null ? ABSENT : Buffer.byteLength(field), 1 + 4 * index);
        return field === null ? [] : toBuffer(field);
      });
      return Buffer.concat([header, ...parts]);
    },
    deserialize(bytes, topic): Change {
      if (bytes[0] !== CHANGE_FORMAT) {
        throw new StreamsError('NEWER_FORMAT', `${topic} has a record that a newer Millrace or another program wrote.`);
      }
      const [addedBytes, removedBytes] = [bytes.readInt32BE(1), bytes.readInt32BE(5)];
      const valueAt = (start: number, length: number): unknown =>
        length === ABSENT ? null : deserialize(values, bytes.subarray(start, start + length), topic);
      return {
        added: valueAt(HEADER_BYTES, addedBytes),
        removed: valueAt(HEADER_BYTES + Math.max(0, addedBytes), removedBytes),
      };
    },
  };
}

/** A row that stays in its group is one change, so that the group's aggregate never shows it missing. */
export function regrouping(selector: Callback, keySerde: Serde<unknown>): OperatorFactory {
  return ({ forward, name }) => {
    const groupOf = (key: unknown, value: unknown): readonly [unknown, unknown] | undefined => {
      const pair = value === null ? undefined : pairFrom(selector(key, value));
      return pair?.includes(null) ? undefined : pair;
    };
    const bytesOf = (key: unknown): string => toByteString(serialize(keySerde, key, name) ?? '');
    return {
      process(item) {
        const [now, before] = [groupOf(item.key, item.value), groupOf(item.key, item.oldValue)];
        const send = (key: unknown, change: Change): void => forward(derived(item, key, change));
        if (now && before && bytesOf(now[0]) === bytesOf(before[0])) {
          send(now[0], { added: now[1], removed: before[1] });
          return;
        }
        if (before) send(before[0], { added: null, removed: before[1] });
        if (now) send(now[0], { added: now[1], removed: null });
      },
    };
  };
}

export function aggregatingChanges(add: Fold, subtract: Fold, output: TableOutput): OperatorFactory {
  return (context) => {
    const writer = new TableWriter(output, context);
    const { store } = writer;
    return {
      process(item) {
        const { key } = item;
        const { added, removed } = item.value as Change;
        const id = store.idOf(key);
        const row = store.rowAt(id);
        let aggregate = store.valueOf(row);
        if (removed !== null && aggregate !== null) aggregate = subtract(key, removed, aggregate);
        if (added !== null) aggregate = add(key, added, aggregate);
        writer.write(id, row, derived(item, key, aggregate, Math.max(item.timestamp, timestampOf(row))));
      },
      flush: () => writer.flush(),
    };
  };
}
