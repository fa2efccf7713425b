import { expect, test } from 'vitest';
import { LONG_READ_BYTES } from '../../src/rpc/long-reads';
import { answerAtOnce, produce, testServer } from './server-rig';

const MIB = 1024 * 1024;
const request = (id: number, bytes = 70_000) => produce(id, Buffer.alloc(bytes));

type Server = ReturnType<typeof testServer>;

function busyProducer(server: Server) {
  const client = server.connect();
  for (const id of [1, 2]) client.receive(request(id));
  return client;
}

const readBytesOf = ({ events }: ReturnType<Server['connect']>) => events.nextReadTarget()?.length;

test('a busy producer gets long reads, until it slows down', () => {
  const client = busyProducer(testServer(answerAtOnce));
  expect(readBytesOf(client)).toBe(LONG_READ_BYTES);

  client.receive(request(3, 100));

  expect(readBytesOf(client)).toBeUndefined();
});

test('the budget bounds how many get them, and one that closes frees its place', () => {
  const server = testServer(answerAtOnce, { limits: { maxBufferedBytes: 16 * MIB } });
  const clients = [1, 2, 3].map(() => busyProducer(server));
  expect(clients.map(readBytesOf)).toEqual([LONG_READ_BYTES, LONG_READ_BYTES, undefined]);

  clients[0].events.closed();

  expect(clients.map(readBytesOf)).toEqual([undefined, LONG_READ_BYTES, LONG_READ_BYTES]);
});

test("a connection whose next request couldn't start gets none", () => {
  expect(readBytesOf(busyProducer(testServer()))).toBeUndefined();
});

test('nor does one that sends large requests', () => {
  const client = busyProducer(testServer(answerAtOnce));

  client.receive(request(3, LONG_READ_BYTES / 2));

  expect(readBytesOf(client)).toBeUndefined();
});
