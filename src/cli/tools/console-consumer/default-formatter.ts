import type { ConsumerRecord, Header } from '../../../client/api/common';
import type { BatchFacts } from '../../../client/consumer/batch-facts';
import type { Properties } from '../../records/properties';
import { deserializerOf, type Deserializer } from './deserializers';

export type ShownRecord = ConsumerRecord & BatchFacts;

/** Gives the pieces of a record's output. It throws if the record can't be shown. */
export type Formatter = (record: ShownRecord) => Buffer[];

type Column = (record: ShownRecord) => Buffer | string;

export function defaultFormatter(properties: Properties): Formatter {
  const mark = (name: string, byDefault: string): Buffer => Buffer.from(properties.text(name) ?? byDefault);
  const columnEnd = mark('key.separator', '\t');
  const lineEnd = mark('line.separator', '\n');
  const headerEnd = mark('headers.separator', ',');
  const nullText = mark('null.literal', 'null');
  const fieldOf = (...names: string[]): ((bytes: Buffer | null) => Buffer) => {
    const deserialize: Deserializer = deserializerOf(properties.entry(...names));
    return (bytes) => (bytes === null ? nullText : asBytes(deserialize(bytes)));
  };
  const key = fieldOf('key.deserializer');
  const value = fieldOf('value.deserializer');
  const headerValue = fieldOf('headers.deserializer', 'header.deserializer');
  const header = (each: Header): Buffer[] => [headerEnd, Buffer.from(`${each.key}:`), headerValue(each.value)];

  // In the order of the output.
  const allColumns: Readonly<Record<string, Column>> = {
    'print.timestamp': (record) => `${record.timestampType}:${record.timestamp}`,
    'print.partition': (record) => `Partition:${record.partition}`,
    'print.offset': (record) => `Offset:${record.offset}`,
    // Only share groups count deliveries.
    'print.delivery': () => 'Delivery:NOT_PRESENT',
    'print.epoch': (record) => `Epoch:${record.leaderEpoch < 0 ? 'NOT_PRESENT' : record.leaderEpoch}`,
    'print.headers': ({ headers }) =>
      headers.length > 0 ? Buffer.concat(headers.flatMap(header).slice(1)) : 'NO_HEADERS',
    'print.key': (record) => key(record.key),
    'print.value': (record) => value(record.value),
  };
  const columns = Object.entries(allColumns).flatMap(([name, column]) =>
    properties.isOn(name, name === 'print.value') ? column : [],
  );
  return (record) => {
    const pieces: Buffer[] = [];
    for (const column of columns) pieces.push(asBytes(column(record)), columnEnd);
    if (pieces.length > 0) pieces[pieces.length - 1] = lineEnd;
    return pieces;
  };
}

function asBytes(piece: Buffer | string): Buffer {
  return typeof piece === 'string' ? Buffer.from(piece) : piece;
}
