import { expect, test } from 'vitest';
import { metadataApi } from '../../src/protocol/apis/metadata';
import { MAX_SPARE_STALL_MS, OVERDUE_MS } from '../../src/rpc/spare-turns';
import { frameOf, heartbeat, produce, testServer } from './server-rig';

/** Twelve of these fit in the spare turns, as twelve requests of 1 MB do in those of the default budget. */
const frame = produce(1, Buffer.alloc(250_000));
const BUDGET = 16 * 1024 * 1024;
const STEP_MS = 25;
const mostOfIt = frame.subarray(0, 240_000);

/** Its clients send whatever they have left whenever the server reads. */
function network(onStart) {
  const limits = { maxIdleMs: Infinity, maxBufferedBytes: BUDGET, maxStallMs: 30_000 };
  const rig = testServer(onStart, { limits });
  const clients = [];
  const send = async (client, bytes: Buffer) => {
    // A short first read, as while others wait.
    client.receive(bytes.subarray(0, 64_000));
    client.rest = await client.stream(bytes.subarray(64_000));
    return client;
  };
  const join = async (bytes: Buffer, ...earlier: Buffer[]) => {
    const client = rig.connect();
    for (const request of earlier) await client.stream(request);
    clients.push(client);
    return send(client, bytes);
  };
  const crowd = async (count: number, bytes: Buffer, ...earlier: Buffer[]) => {
    for (let joined = 0; joined < count; joined++) await join(bytes, ...earlier);
  };
  const step = async () => {
    await rig.clock.advance(STEP_MS);
    for (const client of clients) client.rest = await client.stream(client.rest);
    expect(rig.server.counts.bufferedBytes).toBeLessThanOrEqual(BUDGET);
  };
  const run = async (durationMs: number) => {
    for (let ms = 0; ms < durationMs; ms += STEP_MS) await step();
  };
  const closedCount = () => clients.filter(({ isClosed }) => isClosed()).length;
  return { ...rig, clients, send, join, crowd, step, run, closedCount };
}

/** The stalled ones that are closed come straight back. Returns the time until the client has one more reply. */
async function timeAmongStalled(net: ReturnType<typeof network>, client, rejoin: () => Promise<unknown>) {
  const [startMs, replies] = [net.clock.monotonicMs(), client.writes.length];
  expect(client.isPaused()).toBe(true);
  for (let rejoined = 0; client.writes.length === replies && !client.isClosed(); await net.step()) {
    for (; rejoined < net.closedCount(); rejoined++) await rejoin();
  }
  expect(client.isClosed()).toBe(false);
  return net.clock.monotonicMs() - startMs;
}

/** The budget is held by requests that wait, so no line has room, and the first to come is its line's finisher. */
async function withoutRoom(net: ReturnType<typeof network>) {
  const topics = Array.from({ length: 10_000 }, () => ({ name: '' }));
  const holders = Array.from({ length: 10 }, () => net.connect());
  for (const { receive } of holders) receive(frameOf(metadataApi, 1, 1, { topics }));
  expect(net.server.counts.bufferedBytes).toBeGreaterThan((BUDGET * 3) / 4 - frame.length);
  return holders;
}
const answerAllButMetadata = (exchange) => void (exchange.apiVersion !== 1 && exchange.reply({}));

test.each([
  ['says nothing first', []],
  ['shakes hands as it does', [heartbeat(1)]],
])('a newcomer is soon served behind a stalled crowd that %s', async (_, greeting) => {
  const net = network(answerAllButMetadata);
  await withoutRoom(net);
  await net.crowd(32, mostOfIt, ...greeting);
  const newcomer = await net.join(frame, heartbeat(1));
  const waitedMs = await timeAmongStalled(net, newcomer, () => net.join(mostOfIt, ...greeting));
  expect(waitedMs).toBeLessThanOrEqual(OVERDUE_MS + Math.ceil(32 / 12) * MAX_SPARE_STALL_MS);
  expect(net.records.map(({ length }) => length)).toEqual([250_000]);
});

test('so is a known producer, behind a crowd that is known too', async () => {
  const net = network(answerAllButMetadata);
  for (let count = 0; count < 21; count++) await net.join(frame);
  await withoutRoom(net);
  const [producer, ...others] = net.clients;
  for (const client of others) await net.send(client, mostOfIt);
  await net.send(producer, frame);
  const waitedMs = await timeAmongStalled(net, producer, async () => {});
  expect(waitedMs).toBeLessThanOrEqual(OVERDUE_MS + 3 * MAX_SPARE_STALL_MS);
});

test('a slow sender keeps its spare turn until an overdue request needs it', async () => {
  const net = network(answerAllButMetadata);
  await withoutRoom(net);
  await net.crowd(14, frame.subarray(0, 100_000));
  await net.run(OVERDUE_MS + MAX_SPARE_STALL_MS);
  expect([net.closedCount(), net.server.counts.waitingConnections]).toEqual([1, 0]);
  await net.clock.advance(10 * OVERDUE_MS);
  const slow = net.clients.filter(({ isClosed }) => !isClosed());
  expect(slow).toHaveLength(13);
  for (const client of slow) await client.stream(frame.subarray(100_000));
  expect(slow.map(({ writes }) => writes)).toEqual(slow.map(() => [[1]]));
});

test('no timer is left once those that waited have gone', async () => {
  const net = network(answerAllButMetadata);
  const holders = await withoutRoom(net);
  await net.crowd(3, mostOfIt);
  expect(net.server.counts.waitingConnections).toBe(2);
  for (const { events } of [...net.clients, ...holders]) events.closed();
  expect(net.clock.pendingTimers).toBe(0);
});

test('senders that keep going are not closed, however long the line', async () => {
  const net = network(answerAllButMetadata);
  await withoutRoom(net);
  await net.crowd(18, frame.subarray(0, 70_000));
  const unsent = net.clients.map(() => frame.subarray(70_000));
  for (let round = 0; round < 200 && unsent.some(({ length }) => length > 0); round++) {
    await net.run(MAX_SPARE_STALL_MS - STEP_MS);
    for (const [index, client] of net.clients.entries()) {
      if (client.isPaused()) continue;
      client.receive(unsent[index].subarray(0, 8000));
      unsent[index] = unsent[index].subarray(8000);
    }
  }
  expect(net.clients.map(({ writes }) => writes)).toEqual(net.clients.map(() => [[1]]));
});

test('no spare turn adds to the work of a broker that is behind', async () => {
  const net = network(() => {});
  await net.crowd(60, frame);
  const { bufferedBytes, waitingConnections } = net.server.counts;
  expect(waitingConnections).toBeGreaterThan(0);
  await net.run(2 * OVERDUE_MS);
  expect(net.server.counts).toMatchObject({ bufferedBytes, waitingConnections });
  expect(net.closedCount()).toBe(0);
});

test("a large request passes writes that can't start, as a follower's fetch must pass those that wait for it", async () => {
  const net = network((exchange) => void (exchange.apiVersion === 3 && exchange.overlap()));
  await net.crowd(60, frame, produce(1), heartbeat(2));
  expect(net.server.counts.waitingConnections).toBeGreaterThan(0);
  const topics = Array.from({ length: 1000 }, () => ({ name: 'x'.repeat(200) }));
  await net.join(frameOf(metadataApi, 1, 1, { topics }));
  await net.step();
  expect(net.started.at(-1)?.apiVersion).toBe(1);
});
