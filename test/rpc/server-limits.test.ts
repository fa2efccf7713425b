import { describe, expect, test } from 'vitest';
import { metadataApi } from '../../src/protocol/apis/metadata';
import { ANONYMOUS, withoutLogin } from '../../src/rpc/authentication';
import { WARNING_PERIOD_MS, WARNINGS_PER_PERIOD } from '../../src/rpc/flood-proof-logger';
import { MAX_CONTENDED_STALL_MS } from '../../src/rpc/memory-budget';
import type { Exchange } from '../../src/rpc/route';
import { settle } from '../support/fake-clock';
import { answerAtOnce, frameOf, heartbeat, produce, testServer } from './server-rig';

const MIB = 1024 * 1024;
const BUDGET = 8 * MIB;
const STALL_MS = 30_000;
const limits = {
  maxRequestBytes: 100 * MIB,
  maxIdleMs: Infinity,
  maxBufferedBytes: BUDGET,
  maxStallMs: STALL_MS,
  peerListenerName: 'BROKERS',
};
const ordinary = produce(1, Buffer.alloc(1_000_000));
const large = produce(1, Buffer.alloc(12 * MIB));

type Rig = ReturnType<typeof testServer>;
const limited = (onStart?: (exchange: Exchange) => void) => testServer(onStart, { limits });

/** Each sends as much of the bytes as the server takes. */
async function crowd({ connect }: Rig, count: number, bytes: Buffer) {
  const clients = [];
  while (clients.length < count) {
    const client = connect();
    clients.push({ ...client, rest: await client.stream(bytes) });
  }
  return clients;
}

describe('memory', () => {
  test('a claim takes next to nothing, and a closed connection nothing', async () => {
    const rig = limited(answerAtOnce);
    const clients = await crowd(rig, 100, large.subarray(0, 20));
    expect(rig.server.counts.bufferedBytes).toBeLessThanOrEqual(100 * 64);
    expect(clients.filter(({ isPaused }) => isPaused())).toEqual([]);
    for (const { events } of clients) events.closed();
    expect([rig.server.counts.bufferedBytes, rig.clock.pendingTimers]).toEqual([0, 0]);
  });

  test.each([
    ['ordinary', ordinary, 16],
    ['larger than the budget', large, 3],
  ])('frames that are %s and arrive side by side all get through', async (_, frame, count) => {
    const rig = limited(answerAtOnce);
    const clients = await crowd(rig, count, frame.subarray(0, 1000));
    for (const client of clients) client.rest = frame.subarray(1000);
    let mostWaiting = 0;
    for (let round = 0; round < 1000 && clients.some(({ rest }) => rest.length > 0); round++) {
      for (const client of clients) {
        const piece = client.rest.subarray(0, 100_000);
        if ((await client.stream(piece)).length === 0) client.rest = client.rest.subarray(piece.length);
        mostWaiting = Math.max(mostWaiting, rig.server.counts.waitingConnections);
        expect(rig.server.counts.bufferedBytes).toBeLessThanOrEqual(BUDGET + 16 * MIB);
      }
    }
    expect(mostWaiting).toBeGreaterThan(0);
    expect(clients.map(({ writes }) => writes)).toEqual(clients.map(() => [[1]]));
    expect(rig.server.counts).toMatchObject({ bufferedBytes: 0, waitingConnections: 0 });
  });

  test('stalled senders hold up neither small requests, nor a known producer, nor a broker', async () => {
    const rig = limited(answerAtOnce);
    const known = rig.connect();
    await known.stream(ordinary);
    await crowd(rig, 5, large.subarray(0, 10 * MIB));
    await crowd(rig, 40, ordinary.subarray(0, 900_000));
    expect(rig.server.counts.waitingConnections).toBeGreaterThan(0);
    expect(rig.server.counts.bufferedBytes).toBeLessThanOrEqual(BUDGET + 16 * MIB);

    const [fresh, broker] = [rig.connect(), rig.connect('BROKERS')];
    await fresh.stream(produce(2, Buffer.alloc(50_000)));
    await known.stream(ordinary);
    await broker.stream(ordinary);
    expect([fresh.writes, known.writes, broker.writes]).toEqual([[[2]], [[1], [1]], [[1]]]);
  });

  test('throttled producers that send on take no room from the others, and go on after their pause', async () => {
    const pauseMs = 2 * STALL_MS;
    const begin = (_api, _request, _bytes, client) => void client.mute(pauseMs);
    const rig = testServer(answerAtOnce, { limits: { ...limits, throttle: { begin } } });
    const clients = await crowd(rig, 12, ordinary);
    for (const client of clients) client.rest = await client.stream(ordinary);
    expect(rig.server.counts.waitingConnections).toBe(0);
    expect(rig.server.counts.bufferedBytes).toBeLessThanOrEqual(12 * 128 * 1024);
    await rig.clock.advance(pauseMs);
    for (const client of clients) await client.stream(client.rest);
    expect(clients.map(({ writes }) => writes)).toEqual(clients.map(() => [[1], [1]]));
    expect(rig.records.filter((records) => records.length !== 1_000_000)).toHaveLength(0);
  });

  test('a sender that stalls or drips while another waits is closed soon, and the other goes on', async () => {
    const rig = limited(answerAtOnce);
    const [dripping] = await crowd(rig, 1, large.subarray(0, 10 * MIB));
    await rig.clock.advance(5 * MAX_CONTENDED_STALL_MS);
    expect(dripping.isClosed()).toBe(false);
    const [waiting] = await crowd(rig, 1, large);
    expect(waiting.isPaused()).toBe(true);
    dripping.receive(Buffer.alloc(1000));
    await rig.clock.advance(MAX_CONTENDED_STALL_MS);
    expect(dripping.isClosed()).toBe(true);
    await waiting.stream(waiting.rest);
    expect(waiting.writes).toEqual([[1]]);
  });

  test('unread replies count, and past the budget the longest unread go first', async () => {
    const rig = limited(answerAtOnce);
    const broker = rig.connect('BROKERS');
    const clients = [broker, ...Array.from({ length: 8 }, () => rig.connect())];
    for (const { socket, receive } of clients) {
      socket.send = () => void (socket.backlogBytes = MIB);
      receive(heartbeat(1));
      await rig.clock.advance(10);
    }
    expect(clients.map(({ isClosed }) => Number(isClosed())).join('')).toBe('011000000');
    for (const { isClosed, events } of clients) if (isClosed()) events.closed();
    expect(rig.server.counts).toMatchObject({ bufferedBytes: 7 * MIB, closedConnections: { memory: 2 } });
  });

  test('requests that wait count with the objects that they decode to', async () => {
    const rig = limited();
    const topics = Array.from({ length: 20_000 }, () => ({ name: '' }));
    const clients = await crowd(rig, 5, frameOf(metadataApi, 1, 1, { topics }));
    expect(clients.filter(({ isClosed }) => isClosed()).length).toBeGreaterThan(0);
  });

  test('while the broker is behind with its work, producers wait and none is closed', async () => {
    const rig = limited();
    const clients = await crowd(rig, 12, ordinary);
    expect(rig.started.length).toBeLessThan(7);
    for (let answered = 0; answered < clients.length; answered++) {
      rig.started[answered].reply({});
      await settle();
      for (const client of clients) client.rest = await client.stream(client.rest);
    }
    expect(clients.map(({ writes }) => writes)).toEqual(clients.map(() => [[1]]));
  });

  test('a large request that holds little waits out a busy spell, and a crowd of them is thinned', async () => {
    const rig = limited();
    await crowd(rig, 5, ordinary);
    const clients = await crowd(rig, 2, large);
    expect(clients.map(({ isClosed }) => isClosed())).toEqual([false, false]);
    const huge = await crowd(rig, 10, produce(1, Buffer.alloc(13 * MIB)));
    expect(huge.filter(({ isClosed }) => isClosed())).toHaveLength(8);
    for (const client of clients) {
      for (const exchange of rig.started.splice(0)) exchange.reply({});
      await settle();
      expect(await client.stream(client.rest)).toHaveLength(0);
    }
    rig.started[0].reply({});
    await settle();
    expect(clients.map(({ writes }) => writes)).toEqual([[[1]], [[1]]]);
  });

  test('small writes wait too, once the work in hand fills most of the budget', async () => {
    const rig = limited();
    await crowd(rig, 100, produce(1, Buffer.alloc(60_000)));
    expect(rig.started.length).toBeLessThan(100);
    for (const exchange of [...rig.started]) exchange.reply({});
    await settle();
    expect(rig.started).toHaveLength(100);
  });
});

describe('stalls', () => {
  test('a half-sent request closes its connection at the stated time, unless it gets on', async () => {
    const rig = limited(answerAtOnce);
    const [stalled, dripping, slow] = await crowd(rig, 3, ordinary.subarray(0, 1000));
    await rig.clock.advance(STALL_MS - 1);
    expect(stalled.isClosed()).toBe(false);
    dripping.receive(Buffer.alloc(10));
    slow.receive(Buffer.alloc(100_000));
    await rig.clock.advance(300);
    expect([stalled, dripping, slow].map(({ isClosed }) => isClosed())).toEqual([true, true, false]);
    expect(rig.logger.entries[0].fields.reason).toContain('millrace.connections.max.stall.ms');
  });

  test('so does an unread reply, unless it is being read', async () => {
    const rig = limited(answerAtOnce);
    const [stalled, slow] = [rig.connect(), rig.connect()];
    for (const { socket, receive } of [stalled, slow]) {
      socket.backlogBytes = 100_000;
      receive(heartbeat(1));
    }
    await rig.clock.advance(STALL_MS / 2);
    slow.socket.backlogBytes -= 16_384;
    await rig.clock.advance(STALL_MS / 2 + 300);
    expect([stalled.isClosed(), slow.isClosed()]).toEqual([true, false]);
  });

  test('the time for which we read nothing is not held against the client', async () => {
    const rig = limited();
    const client = rig.connect();
    client.receive(heartbeat(1), produce(2, Buffer.alloc(100_000)), ordinary.subarray(0, 1000));
    await rig.clock.advance(2 * STALL_MS);
    expect([client.isPaused(), client.isClosed()]).toEqual([true, false]);
  });
});

describe('before a login', () => {
  function withLogins(serves = true) {
    const logins: { isAuthenticated: boolean }[] = [];
    const authenticate = () => {
      const login = { ...withoutLogin(() => ANONYMOUS), isAuthenticated: false };
      logins.push(login);
      return login;
    };
    const options = { limits: { ...limits, maxLoginBytes: 1000, maxLoginMs: 500 }, hooks: { authenticate }, serves };
    return { ...testServer(answerAtOnce, options), logins };
  }

  test('a request must be small', () => {
    const { connect, logins, logger } = withLogins();
    const [stranger, user] = [connect(), connect()];
    logins[1].isAuthenticated = true;
    for (const { receive } of [stranger, user]) receive(heartbeat(1), produce(2, Buffer.alloc(1000)));
    expect([stranger.writes.flat(), stranger.isClosed(), user.writes.flat()]).toEqual([[1], true, [1, 2]]);
    expect(logger.entries[0].fields.reason).toContain('sasl.server.max.receive.size is 1000');
  });

  test('time is short, however busy the client keeps', async () => {
    const { connect, logins, clock } = withLogins();
    const [stranger, user] = [connect(), connect()];
    await clock.advance(499);
    stranger.receive(heartbeat(1));
    logins[1].isAuthenticated = true;
    expect(stranger.isClosed()).toBe(false);
    await clock.advance(1);
    expect([stranger.isClosed(), user.isClosed()]).toEqual([true, false]);
  });

  test('the time does not run out while the broker starts', async () => {
    const { connect, clock, server } = withLogins(false);
    const client = connect();
    await clock.advance(1900);
    server.serve();
    await clock.advance(499);
    expect(client.isClosed()).toBe(false);
    await clock.advance(501);
    expect(client.isClosed()).toBe(true);
  });
});

test('a flood of bad connections gets a few warnings and a count', async () => {
  const { connect, logger, clock } = testServer();
  for (let count = 0; count < 500; count++) connect().receive(Buffer.from('GET / HTTP/1.1\r\n'));
  expect(logger.entries).toHaveLength(WARNINGS_PER_PERIOD);
  await clock.advance(WARNING_PERIOD_MS);
  expect(logger.entries.slice(WARNINGS_PER_PERIOD)).toMatchObject([{ fields: { count: 500 - WARNINGS_PER_PERIOD } }]);
  connect().receive(Buffer.from('GET / HTTP/1.1\r\n'));
  expect(logger.entries.at(-1)?.message).toBe('Closed a connection');
});
