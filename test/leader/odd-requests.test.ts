import { expect, test } from 'vitest';
import { handleDeleteRecords } from '../../src/broker/handlers/delete-records';
import { handleListOffsets } from '../../src/broker/handlers/list-offsets';
import { deleteRecordsApi } from '../../src/protocol/apis/delete-records';
import { listOffsetsApi } from '../../src/protocol/apis/list-offsets';
import { seededRandom } from '../support/seeded-random';
import { ORDERS, pass, range } from '../support/storage-rig';
import { fetch, send, type Sent } from './leader-requests';
import { epochOf, leaderRig } from './leader-rig';

const LONGEST_WAIT_MS = 2000;
const SIZES = [-(2 ** 31), -1, 0, 1, 100, 2 ** 31 - 1];
const WAITS = [-(2 ** 31), -1, 0, 1, 500, LONGEST_WAIT_MS];

test.each(range(0, 20))(
  'odd requests on the listener of followers are all answered, and harm nothing (%i)',
  async (seed) => {
    const rig = await leaderRig({ partitions: 2 });
    const random = seededRandom(seed);
    const oneOf = <T>(...values: T[]) => values[random.below(values.length)]!;
    const partition = () => oneOf(0, 0, 0, 1, -1, 2);
    const epoch = () => oneOf(rig.leader().epoch, rig.leader().epoch, 0, -1, -7, 2 ** 31 - 1);
    const offset = () =>
      oneOf(random.below(rig.log.logEndOffset + 2), rig.log.logEndOffset, -1, -3, -(2 ** 53 - 1), 2 ** 53 - 1);
    const sessions = new Map<number, { sessionId: number; sessionEpoch: number }>();

    async function oddFetch() {
      const replicaId = oneOf(-2, -1, 1, 2, 2, 3, 3, 9);
      const wanted = range(0, random.below(3)).map(() => ({
        ...{ partition: partition(), currentLeaderEpoch: epoch(), lastFetchedEpoch: epoch() },
        ...{ fetchOffset: offset(), logStartOffset: offset(), partitionMaxBytes: oneOf(...SIZES) },
      }));
      const session = (random.below(4) > 0 && sessions.get(replicaId)) || {
        sessionId: 0,
        sessionEpoch: oneOf(0, 0, -1, 5),
      };
      const sent = fetch(rig, wanted, {
        ...session,
        listener: 'INTERNAL',
        replicaState: { replicaId, replicaEpoch: oneOf(epochOf(replicaId), epochOf(replicaId), -1, 2 ** 53 - 1) },
        ...{ maxWaitMs: oneOf(...WAITS), minBytes: oneOf(...SIZES), maxBytes: oneOf(...SIZES) },
        forgottenTopicsData: [{ ...ORDERS, partitions: [partition()] }],
      });
      const sessionId = (await sent.reply())?.sessionId ?? session.sessionId;
      if (sessionId === 0) sessions.delete(replicaId);
      else sessions.set(replicaId, { sessionId, sessionEpoch: session.sessionEpoch + 1 });
      return sent;
    }

    function oddListOffsets() {
      const partitions = [{ partitionIndex: partition(), currentLeaderEpoch: epoch(), timestamp: offset() }];
      const input = { replicaId: oneOf(-2, -1, 2), topics: [{ name: ORDERS.topic, partitions }] };
      return send([listOffsetsApi, 9], input, (request, exchange) => handleListOffsets(rig.parts, request, exchange));
    }

    function oddDeleteRecords() {
      const topics = [{ name: ORDERS.topic, partitions: [{ partitionIndex: partition(), offset: offset() }] }];
      const input = { topics, timeoutMs: oneOf(...WAITS) };
      return send([deleteRecordsApi, 2], input, (request, exchange) =>
        handleDeleteRecords(rig.parts, request, exchange),
      );
    }

    const requests: Sent<unknown>[] = [];
    for (let step = 0; step < 100; step++) {
      const { highWatermark } = rig.log;
      requests.push(await oneOf(oddFetch, oddFetch, oddFetch, oddListOffsets, oddDeleteRecords)());
      if (random.below(3) === 0) rig.append(['a', 'b'], oneOf(0, 1));
      if (random.below(10) === 0)
        rig.change({ isr: oneOf([1], [1, 2]), leaderEpoch: rig.leader().epoch + oneOf(0, 1) });
      await rig.clock.advance(oneOf(0, 0, 100));
      const offsets = [highWatermark, rig.log.highWatermark, rig.log.logEndOffset];
      expect(offsets).toEqual(offsets.toSorted((left, right) => left - right));
    }
    await pass(rig, LONGEST_WAIT_MS);
    await pass(rig, LONGEST_WAIT_MS);
    for (const request of requests) expect(await request.reply()).toBeDefined();
    expect([rig.log.isOffline, rig.leader().consumerWatchers.size]).toEqual([false, 0]);
    expect(rig.leader().followerWatchers.size).toBeLessThanOrEqual(2);
  },
);
