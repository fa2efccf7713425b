import { expect, test } from 'vitest';
import { metadataApi } from '../../src/protocol/apis/metadata';
import { settle } from '../support/fake-clock';
import { frameOf, heartbeat, testServer } from './server-rig';

test('connections with costly requests take turns, and a cheap request passes them', async () => {
  let elapsedMs = 0;
  const order: string[] = [];
  const { connect, clock } = testServer((exchange) => {
    const isCostly = exchange.apiVersion === 1;
    if (isCostly) elapsedMs += 8;
    order.push(isCostly ? 'M' : 'h');
    exchange.reply({});
  });
  clock.monotonicMs = () => elapsedMs;
  const [healthy, ...others] = Array.from({ length: 7 }, () => connect());
  for (const { receive } of others) receive(frameOf(metadataApi, 1, 1));
  for (let count = 0; count < 5; count++) {
    healthy.receive(heartbeat(count));
    await settle();
  }
  expect(order.join('')).toBe('MMhMhMhMhMh');
});

test("a connection's first request of an API doesn't wait for all those that keep making it costly", async () => {
  let elapsedMs = 0;
  const { connect, clock, started } = testServer((exchange) => {
    if (exchange.apiVersion === 1) elapsedMs += 8;
    exchange.reply({});
  });
  clock.monotonicMs = () => elapsedMs;
  const costly = new Array(10).fill(frameOf(metadataApi, 1, 1));
  for (let count = 0; count < 20; count++) connect().receive(...costly);
  while (started.length < 100) await settle();
  const [newcomer, startedBefore] = [connect(), started.length];
  newcomer.receive(frameOf(metadataApi, 2, 1));
  while (started.length < 201) await settle();
  expect(started.findIndex(({ apiVersion }) => apiVersion === 2) - startedBefore).toBeLessThanOrEqual(2);
});

test('while connections come in, costly requests leave them most turns, but not all', async () => {
  let elapsedMs = 0;
  const { connect, clock, started } = testServer((exchange) => {
    elapsedMs += 8;
    exchange.reply({});
  });
  clock.monotonicMs = () => elapsedMs;
  for (let count = 0; count < 20; count++) connect().receive(frameOf(metadataApi, 1, 1));
  const startedBefore = started.length;
  for (let turn = 0; turn < 40; turn++) {
    connect();
    await settle();
  }
  expect(started.length - startedBefore).toBe(2);
  for (let turn = 0; turn < 20; turn++) await settle();
  expect(started).toHaveLength(20);
});

test.each([0.4, 0.9, 1.1])('a crowd with runs of requests of %f ms each has short turns', async (requestMs) => {
  let elapsedMs = 0;
  const { connect, clock, started } = testServer((exchange) => {
    elapsedMs += requestMs;
    exchange.reply({});
  });
  clock.monotonicMs = () => elapsedMs;
  const run = new Array(64).fill(frameOf(metadataApi, 1, 1));
  for (let count = 0; count < 20; count++) connect().receive(...run);
  let longestTurnMs = elapsedMs;
  while (started.length < 20 * run.length) {
    const beforeMs = elapsedMs;
    await settle();
    longestTurnMs = Math.max(longestTurnMs, elapsedMs - beforeMs);
  }
  expect(longestTurnMs).toBeLessThan(20);
});

test('a client that sends nearly costly requests one at a time never waits', () => {
  let elapsedMs = 0;
  const { connect, clock } = testServer((exchange) => {
    elapsedMs += exchange.apiVersion === 1 ? 8 : 0.9;
    exchange.reply({});
  });
  clock.monotonicMs = () => elapsedMs;
  for (let count = 0; count < 5; count++) connect().receive(frameOf(metadataApi, 1, 1));
  const healthy = connect();
  for (let count = 0; count < 10; count++) healthy.receive(heartbeat(count));
  expect(healthy.writes).toHaveLength(10);
});
