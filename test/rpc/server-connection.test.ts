import { expect, test } from 'vitest';
import { heartbeatApi } from '../../src/protocol/apis/heartbeat';
import { metadataApi } from '../../src/protocol/apis/metadata';
import { settle } from '../support/fake-clock';
import { requestFrame } from '../support/wire-client';
import { answerAtOnce, frameOf, heartbeat, produce, testServer } from './server-rig';

test('the requests of one read are answered in one write', () => {
  const { receive, writes } = testServer(answerAtOnce).connect();
  receive(heartbeat(1), produce(2), heartbeat(2 ** 31 - 1), heartbeat(-(2 ** 31)));
  expect(writes).toEqual([[1, 2, 2 ** 31 - 1, -(2 ** 31)]]);
});

test('a request starts only once the one before has had its effects, and keeps its own bytes meanwhile', async () => {
  const { connect, started, records } = testServer();
  const { receive, writes } = connect();
  const large = 'x'.repeat(20_000);
  receive(heartbeat(1), produce(2, Buffer.from('small')), produce(3, Buffer.from(large)));
  await settle();
  expect(started).toHaveLength(1);
  started[0]!.reply({});
  await settle();
  expect(started).toHaveLength(2);
  started[1]!.reply({});
  await settle();
  expect(records).toEqual(['small', large]);
  expect(writes.flat()).toEqual([1, 2]);
});

test('writes overlap while they wait, replies keep their order, and other requests wait for all of them', async () => {
  const { connect, started } = testServer((exchange) => exchange.apiVersion === 3 && exchange.overlap());
  const { receive, writes } = connect();
  receive(produce(1), produce(2), produce(3), heartbeat(4));
  expect(started).toHaveLength(3);
  started[2]!.reply({});
  started[1]!.skipReply();
  await settle();
  expect([writes, started.length]).toEqual([[], 3]);
  started[0]!.reply({});
  await settle();
  expect([writes, started.length]).toEqual([[[1, 3]], 4]);
});

test('the number of overlapping requests has a limit', () => {
  const { connect, started } = testServer((exchange) => exchange.overlap());
  connect().receive(...Array.from({ length: 1100 }, (_, id) => produce(id)));
  expect(started).toHaveLength(1024);
});

test("a reply made during another connection's request goes to its own socket", async () => {
  const { connect, started } = testServer((exchange) => {
    if (started.length === 3) started[0]!.reply({});
    if (started.length > 1) exchange.reply({});
  });
  const [waiting, busy] = [connect(), connect()];
  waiting.receive(heartbeat(100));
  busy.receive(heartbeat(1), heartbeat(2));
  await settle();
  expect([waiting.writes.flat(), busy.writes.flat()]).toEqual([[100], [1, 2]]);
});

test('a client that leaves its replies unread gets no more, and is not read from without end', () => {
  const { connect, started } = testServer(answerAtOnce);
  const { socket, events, receive } = connect();
  socket.backlogBytes = 1_000_000;
  receive(heartbeat(1));
  expect(socket.pauseReading).not.toHaveBeenCalled();
  receive(produce(2, Buffer.alloc(100_000)));
  expect(socket.pauseReading).toHaveBeenCalledTimes(1);
  expect(started).toEqual([]);
  socket.backlogBytes = 0;
  events.drained();
  expect(started).toHaveLength(2);
  expect(socket.resumeReading).toHaveBeenCalledTimes(1);
});

test('a connection with much work gives the others a turn', async () => {
  let elapsedMs = 0;
  const { connect, started, clock } = testServer((exchange) => {
    elapsedMs += 6;
    exchange.reply({});
  });
  clock.monotonicMs = () => elapsedMs;
  const { receive, writes } = connect();
  receive(heartbeat(1), heartbeat(2), heartbeat(3));
  expect(started).toHaveLength(2);
  await settle();
  expect(writes).toEqual([[1, 2], [3]]);
});

test('what a client sent before it left still runs, and a request that only waits is told', async () => {
  const { connect, started } = testServer();
  const { receive, events, writes } = connect();
  receive(heartbeat(1), produce(2));
  started[0]!.onAbandoned = () => started[0]!.skipReply();
  events.closed();
  expect(started).toHaveLength(2);
  started[1]!.reply({});
  await settle();
  expect(writes).toEqual([]);
});

test.each([
  ['an unknown API', frameOf({ ...heartbeatApi, codec: () => ({ ...heartbeatApi.codec(0), apiKey: 999 }) }, 0, 2)],
  ['an unknown version', frameOf({ ...heartbeatApi, codec: () => ({ ...heartbeatApi.codec(0), version: 99 }) }, 0, 2)],
  ['a cut-off body', Buffer.from(requestFrame(heartbeatApi.codec(0), (writer) => writer.int16(500), 2))],
  ['a cut-off header', Buffer.from([0, 0, 0, 1, 0])],
  ['an oversized frame', Buffer.from('GET / HTTP/1.1\r\n')],
])('%s closes that connection alone, after the replies before it', (_, bad) => {
  const { connect, logger } = testServer(answerAtOnce);
  const [faulty, healthy] = [connect(), connect()];
  faulty.receive(heartbeat(1), bad, heartbeat(3));
  healthy.receive(heartbeat(4));
  expect([faulty.writes, healthy.writes]).toEqual([[[1]], [[4]]]);
  expect([faulty.socket.close.mock.calls.length, healthy.socket.close.mock.calls.length]).toEqual([1, 0]);
  expect(logger.entries).toMatchObject([{ level: 'warn', fields: { reason: expect.any(String) } }]);
});

test("a reply that the request's version can't carry closes the connection, with no part of it sent", () => {
  const { connect } = testServer((exchange) => exchange.reply({ topics: [{ name: null }] }));
  const { receive, writes, socket } = connect();
  receive(heartbeat(1), frameOf(metadataApi, 1, 2));
  expect(writes).toEqual([[1]]);
  expect(socket.close).toHaveBeenCalled();
});

test('an idle connection is closed, but not one that waits for us', async () => {
  const { connect, clock, started } = testServer();
  const [idle, waiting] = [connect(), connect()];
  waiting.receive(heartbeat(1));
  await clock.advance(2500);
  expect([idle.socket.close.mock.calls.length, waiting.socket.close.mock.calls.length]).toEqual([1, 0]);
  started[0]!.reply({});
  await clock.advance(999);
  expect(waiting.socket.close).not.toHaveBeenCalled();
  await clock.advance(1);
  expect(waiting.socket.close).toHaveBeenCalled();
});

test('requests that arrive before the server is ready wait for it', () => {
  const { connect, server } = testServer(answerAtOnce, { serves: false });
  const { receive, writes } = connect();
  receive(heartbeat(1));
  expect(writes).toEqual([]);
  server.serve();
  expect(writes).toEqual([[1]]);
});

test('a closed server starts none of the requests that it was holding', async () => {
  const { connect, started, server } = testServer();
  connect().receive(heartbeat(1), heartbeat(2));
  server.close();
  started[0]!.reply({});
  await settle();
  expect(started).toHaveLength(1);
});
