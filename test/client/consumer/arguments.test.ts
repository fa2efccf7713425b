import { expect, test } from 'vitest';
import { Client } from '../../../src/entry/client';

const client = new Client({ bootstrapServers: '127.0.0.1:1' });
const source = { topic: 'orders', partition: 0 };
const wrong = (value: unknown) => value as never;
const consumer = (options: object = {}) => client.consumer({ partitions: [source], ...options });
const deadLetters = (deadLetterTopic: string) => ({ onFailure: { deadLetterTopic } });

const calls: [string, () => unknown][] = [
  ['either topics', () => client.consumer({})],
  ['either topics', () => consumer({ topics: ['orders'] })],
  ['listed twice', () => consumer({ partitions: [source, source] })],
  ['from', () => consumer({ partitions: [{ ...source, from: 'first' }] })],
  ['deserialize', () => consumer({ value: JSON.parse })],
  ['onConsume or onCommit', () => consumer({ interceptors: [{}] })],
  ['Did you mean retries', () => consumer({ onFailure: { retires: 1 } })],
  ['go together', () => consumer({ onFailure: { action: 'dead-letter' } })],
  ['topics covers', () => client.consumer({ topics: [/^orders/], ...deadLetters('orders.dead') })],
  ['partitions covers', () => consumer(deadLetters('orders'))],
  ['partitions covers', () => consumer(deadLetters('dead')).assign([{ topic: 'dead', partition: 0 }])],
  ['maxPollRecords', () => consumer({ maxPollRecords: 0 })],
  ['the handler', () => consumer().run(wrong(undefined))],
  ['concurrency', () => consumer().runBatches(() => undefined, { concurrency: 0 })],
  ['timeoutMs', () => consumer().records(wrong({ timeoutMs: 1 }))],
  ['expected an object', () => consumer().poll(wrong(1000))],
  ['signal', () => consumer().ready({ signal: wrong({}) })],
  ['the place', () => consumer().seek(source, -1)],
  ['the place', () => consumer().seek(source, wrong(5n))],
  ['Date', () => consumer().seek(source, wrong(new Date()))],
  ['timeoutMs', () => consumer({ partitions: [{ ...source, from: 0 }] }).position(source, { timeoutMs: -1 })],
  ['must be an array', () => consumer().pause(wrong(source))],
  ['must be an array', () => consumer().pause(wrong(null))],
  ['not topics', () => client.consumer({ topics: ['orders'] }).assign([source])],
  ['timeoutMs', () => consumer().close({ timeoutMs: NaN })],
  ['topic', () => client.read(wrong({}))],
  ['groupId', () => client.read(wrong({ topic: 'orders', groupId: 'billing' }))],
  ['partition', () => client.read({ topic: 'orders', partitions: [-1] })],
  ['offset', () => client.fetch(wrong(source))],
  ['maxBytes', () => client.fetch({ ...source, offset: 0, maxBytes: 0 })],
];

test.for(calls)('a wrong argument fails at once, and the error says "%s"', async ([words, call]) => {
  await expect(Promise.resolve().then(call)).rejects.toMatchObject({
    code: expect.stringMatching(/^INVALID_/) as string,
    message: expect.stringContaining(words) as string,
  });
});
