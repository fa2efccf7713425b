import { describe, expect, test, vi } from 'vitest';
import { handleDeliverMarkers } from '../../../src/broker/handlers/deliver-markers';
import { LONGEST_PAUSE_MS, MarkerSender, QUICK_WAIT_MS } from '../../../src/broker/transactions/marker-sender';
import { MAX_MARKERS_PER_REQUEST } from '../../../src/broker/transactions/marker-sender-lane';
import { type ClusterImage, NO_LEADER } from '../../../src/metadata/cluster-image';
import { ErrorCode } from '../../../src/protocol/error-codes';
import type { deliverMarkersApi } from '../../../src/protocol/internal/deliver-markers';
import type { RequestOf } from '../../../src/protocol/schema/api';
import type { Exchange } from '../../../src/rpc/route';
import { RpcFailure } from '../../../src/rpc/rpc-client';
import { FakeClock, settle } from '../../support/fake-clock';
import { recordingLogger } from '../../support/recording-logger';

type Request = RequestOf<typeof deliverMarkersApi>;

const MARKER = { producerId: 7, producerEpoch: 1, coordinatorEpoch: 0, isCommit: true, transactionVersion: 2 };
const never = new Promise<never>(() => undefined);

/** Broker 1's sender, and the handlers of the other brokers, whose connections answer in order. */
function senderRig(...leaders: number[]) {
  const clock = new FakeClock();
  const logger = recordingLogger();
  const imageWith = (partitions: { leader: number }[]) =>
    ({ clusterId: 'ours', topics: new Map([['orders', { partitions }]]) }) as unknown as ClusterImage;
  const cluster = { image: imageWith(leaders.map((leader) => ({ leader }))) };
  const writes: [brokerId: number, partition: number][] = [];
  const requests: [brokerId: number, markerCount: number][] = [];
  /** By partition; NONE unless set. */
  const outcomes = new Map<number, ErrorCode | Promise<ErrorCode>>();
  const unreachable = new Set<number>();

  const writerOf = (brokerId: number) => ({
    write: (_: unknown, places: readonly { partition: number }[]) =>
      Promise.all(
        places.map(async ({ partition }) => {
          writes.push([brokerId, partition]);
          return outcomes.get(partition) ?? ErrorCode.NONE;
        }),
      ),
  });
  const serve = (brokerId: number, request: Request) =>
    new Promise((resolve) => {
      const exchange = { reply: resolve, hangUp: resolve, overlap: () => undefined };
      const parts = { cluster, clock, markers: writerOf(brokerId) };
      handleDeliverMarkers(parts, request, exchange as unknown as Exchange<typeof deliverMarkersApi>);
    });
  function newPeers() {
    const lastReplies = new Map<number, Promise<unknown>>();
    function request(brokerId: number, _api: unknown, _version: number, body: unknown) {
      requests.push([brokerId, (body as Request).markers.length]);
      if (unreachable.has(brokerId)) return Promise.resolve(new RpcFailure('refused', false));
      const reply = Promise.all([serve(brokerId, body as Request), lastReplies.get(brokerId)]).then(([own]) => own);
      lastReplies.set(brokerId, reply);
      return reply as never;
    }
    return { request };
  }
  const sender = new MarkerSender({ brokerId: 1, cluster, writer: writerOf(1), newPeers }, { clock, logger });
  return {
    ...{ clock, logger, writes, requests, outcomes, unreachable, serve },
    deliver(...indexes: number[]) {
      const done = vi.fn();
      const partitions = indexes.map((partition) => ({ topic: 'orders', partition }));
      return { done, ...sender.deliver(MARKER, partitions, done) };
    },
    elect(...newLeaders: number[]) {
      cluster.image = imageWith(newLeaders.map((leader) => ({ leader })));
      sender.imageChanged();
    },
    /** One turn gathers the markers, and the next sends them. */
    flush: () => settle().then(settle),
  };
}

test("one turn's markers go to each leader in one request, and our own over no connection", async () => {
  const rig = senderRig(1, 2, 2, 3);
  const deliveries = [rig.deliver(0, 1, 2, 3), rig.deliver(1), rig.deliver()];
  for (const { done } of deliveries) expect(done).not.toHaveBeenCalled();
  await rig.flush();
  for (const { done } of deliveries) expect(done).toHaveBeenCalledOnce();
  expect(rig.requests).toEqual([
    [2, 3],
    [3, 1],
  ]);
  expect(rig.writes).toContainEqual([1, 0]);
});

test('many markers are spread over requests, few of them in flight', async () => {
  const count = 5 * MAX_MARKERS_PER_REQUEST;
  const rig = senderRig(...Array.from({ length: count }, () => 2));
  let commit!: (errorCode: ErrorCode) => void;
  rig.outcomes.set(0, new Promise((resolve) => (commit = resolve)));
  const { done } = rig.deliver(...Array.from({ length: count }, (_, index) => index));
  await rig.flush();
  expect(rig.requests).toHaveLength(4);
  commit(ErrorCode.NONE);
  await rig.flush();
  expect(done).toHaveBeenCalledOnce();
  expect(rig.writes).toHaveLength(count);
});

test.each([
  'NOT_LEADER_OR_FOLLOWER',
  'UNKNOWN_TOPIC_OR_PARTITION',
  'NOT_ENOUGH_REPLICAS',
  'KAFKA_STORAGE_ERROR',
  'TRANSACTION_COORDINATOR_FENCED',
] as const)('after %s only that marker is tried again, with pauses and one warning', async (name) => {
  const rig = senderRig(1, 1);
  rig.outcomes.set(1, ErrorCode[name]);
  const { done } = rig.deliver(0, 1);
  await rig.clock.advance(30 * LONGEST_PAUSE_MS);
  expect(done).not.toHaveBeenCalled();
  expect(rig.writes.length).toBeLessThan(40);
  expect(rig.logger.entries).toMatchObject([{ level: 'warn', fields: { partition: 1, error: name } }]);
  rig.outcomes.clear();
  await rig.clock.advance(LONGEST_PAUSE_MS);
  expect(done).toHaveBeenCalledOnce();
  expect(rig.writes.filter(([, partition]) => partition === 0)).toHaveLength(1);
});

test('a partition that has seen a later epoch needs no marker', async () => {
  const rig = senderRig(2);
  rig.outcomes.set(0, ErrorCode.INVALID_PRODUCER_EPOCH);
  const { done } = rig.deliver(0);
  await rig.flush();
  expect(done).toHaveBeenCalledOnce();
});

test('a marker goes to a new leader as soon as there is one', async () => {
  const rig = senderRig(2);
  rig.unreachable.add(2);
  const { done } = rig.deliver(0);
  await rig.flush();
  rig.elect(NO_LEADER);
  await rig.flush();
  expect(done).not.toHaveBeenCalled();
  rig.elect(3);
  await rig.flush();
  expect(done).toHaveBeenCalledOnce();
  expect([rig.writes, rig.clock.pendingTimers]).toEqual([[[3, 0]], 0]);
});

test('a deleted partition needs no marker', async () => {
  const rig = senderRig(1, NO_LEADER);
  const { done } = rig.deliver(0, 1);
  await rig.flush();
  expect(done).not.toHaveBeenCalled();
  rig.elect(1);
  expect(done).toHaveBeenCalledOnce();
});

test("a stalled partition holds up its leader's other markers only once", async () => {
  const rig = senderRig(2, 2);
  rig.outcomes.set(0, never);
  const [stalled, beside] = [rig.deliver(0), rig.deliver(1)];
  await rig.flush();
  await rig.clock.advance(QUICK_WAIT_MS);
  expect(beside.done).toHaveBeenCalledOnce();

  await rig.clock.advance(100);
  const [alsoStalled, later] = [rig.deliver(0), rig.deliver(1)];
  await rig.flush();
  expect(later.done).toHaveBeenCalledOnce();
  expect(stalled.done).not.toHaveBeenCalled();
  expect(alsoStalled.done).not.toHaveBeenCalled();
});

test('a cancelled delivery sends no more, and never calls back', async () => {
  const rig = senderRig(2, NO_LEADER, 1);
  const paused = rig.deliver(1);
  await rig.flush();
  const unsent = rig.deliver(0);
  const written = rig.deliver(2);
  await Promise.resolve();
  for (const { cancel } of [paused, unsent, written]) cancel();
  await rig.flush();
  expect([rig.requests, rig.writes, rig.clock.pendingTimers]).toEqual([[], [[1, 2]], 0]);
  expect(written.done).not.toHaveBeenCalled();
});

describe('a leader', () => {
  const marker = { ...MARKER, topic: 'orders', partition: 0 };

  test("writes no marker for another cluster's coordinator", async () => {
    const rig = senderRig(2);
    const reply = await rig.serve(2, { caller: { clusterId: 'theirs' }, maxWaitMs: 0, markers: [marker] });
    expect([reply, rig.writes]).toEqual([{ errorCodes: [ErrorCode.INCONSISTENT_CLUSTER_ID] }, []]);
  });

  test('hangs up on more markers than a coordinator sends', async () => {
    const rig = senderRig(2);
    const markers = Array.from({ length: MAX_MARKERS_PER_REQUEST + 1 }, () => marker);
    expect(await rig.serve(2, { caller: { clusterId: 'ours' }, maxWaitMs: 0, markers })).toMatch(/1000 markers/);
    expect(rig.writes).toEqual([]);
  });
});
