import { deleteTopicsApi } from '../../../../src/protocol/apis/delete-topics';
import { fetchApi, type FetchRequestInput } from '../../../../src/protocol/apis/fetch';
import { makeBatch } from '../../../support/batches';
import { inEveryVersion, inVersions, inVersionsSince } from '../script';
import type { Session } from '../session';
import { append, createTopic, fetchTopic, MISSING_TOPIC, moveLogStart, settle, TIMEOUT_MS } from '../topic-steps';

const batch = makeBatch(['a', 'b', 'c']);
const check = (s: Session, step: string, request: FetchRequestInput) =>
  s.check(step, fetchApi, request, { keepsOrder: true });

const reads = inEveryVersion(fetchApi, 'offsets, limits and errors', async (s) => {
  const topic = await createTopic(s, 't', 3);
  await append(s, topic, [batch, batch, batch]);
  await append(s, topic, [batch], 1);
  const from = (...partitions: Parameters<typeof fetchTopic>[1][]) => ({ topics: [fetchTopic(topic, ...partitions)] });
  const both = from({ partition: 1 }, { partition: 0 });

  for (const fetchOffset of [0, 4, 8, 9, 10, -1, 2 ** 63])
    await check(s, `offset ${fetchOffset}`, from({ fetchOffset }));
  await check(s, 'an empty partition', from({ partition: 2 }));
  await check(s, 'committed records only', { ...from({}, { partition: 2 }), isolationLevel: 1 });
  await check(s, 'committed records from past the end', { ...from({ fetchOffset: 99 }), isolationLevel: 1 });
  for (const partitionMaxBytes of [0, 1, batch.length, 2 * batch.length - 1, 2 * batch.length]) {
    await check(
      s,
      `${partitionMaxBytes} bytes a partition`,
      from({ partitionMaxBytes }, { partition: 1, partitionMaxBytes }),
    );
  }
  for (const maxBytes of [0, 1, batch.length + 1, 2 * batch.length]) {
    await check(s, `${maxBytes} bytes in all`, { ...both, maxBytes });
  }
  await check(s, 'a large batch after an empty partition', from({ partition: 2 }, { partitionMaxBytes: 1 }));
  await check(s, 'no topics', {});
  await s.check('missing partitions', fetchApi, from({ partition: 3 }, { partition: 1 }, { partition: -1 }));
  await check(s, 'a missing topic', { topics: [fetchTopic(MISSING_TOPIC, {})] });
  await check(s, 'one partition twice', from({}, { fetchOffset: 6 }));
  if (s.version >= 9) {
    for (const currentLeaderEpoch of [-2, 0, 1]) {
      await check(s, `leader epoch ${currentLeaderEpoch}`, from({ currentLeaderEpoch, fetchOffset: 6 }));
    }
  }
  if (s.version >= 12) {
    await check(s, 'a last epoch that agrees', from({ lastFetchedEpoch: 0, fetchOffset: 6 }));
    await check(s, 'a last epoch that ended earlier', from({ lastFetchedEpoch: 0, fetchOffset: 12 }));
    await check(s, 'a last epoch yet to come', from({ lastFetchedEpoch: 4, fetchOffset: 6 }));
  }
  await append(s, topic, [makeBatch(['z'], { codec: 'zstd' })], 2);
  await check(s, 'a zstd batch', from({ partition: 2 }));
  await moveLogStart(s, topic, 4);
  await check(s, 'below the log start', from({ fetchOffset: 3 }));
  await check(s, 'a log start inside a batch', from({ fetchOffset: 4 }));
});

const oddRequests = inVersions(fetchApi, [9, 10, 18], 'odd requests', async (s) => {
  const topic = await createTopic(s, 't');
  await append(s, topic, [batch]);
  const topics = [fetchTopic(topic, {})];
  const replica = (replicaId: number) => (s.version < 15 ? { replicaId } : { replicaState: { replicaId } });
  await check(s, 'a replica that the partition does not have', { topics, ...replica(7) });
  await check(s, 'the debugging replica', { topics, ...replica(-2) });
  await check(s, 'a rack', { topics, rackId: 'east' });
  await check(s, 'negative limits', { topics, maxBytes: -1, minBytes: -1, maxWaitMs: -1 });
  await check(s, 'a negative partition limit', { topics: [fetchTopic(topic, { partitionMaxBytes: -1 })] });
  await s.check(
    'an unknown isolation level',
    fetchApi,
    { topics, isolationLevel: 2 },
    { view: ({ errorCode }) => ({ errorCode }) },
  );
  const zstd = await createTopic(s, 'zstd', 1, { 'compression.type': 'zstd' });
  await append(s, zstd, [batch]);
  await check(s, 'a zstd topic', { topics: [fetchTopic(zstd, {})] });
});

const waits = inVersions(fetchApi, [11, 18], 'long polls', async (s) => {
  const topic = await createTopic(s, 't');
  const poll = (step: string, fetchOffset: number, minBytes: number, maxWaitMs = 10 * TIMEOUT_MS) =>
    s.check(
      step,
      fetchApi,
      { topics: [fetchTopic(topic, { fetchOffset })], minBytes, maxWaitMs },
      { client: 'poller' },
    );
  await poll('nothing comes', 0, 1, 50);
  await Promise.all([poll('a batch comes', 0, 1), append(s, topic, [batch])]);
  await Promise.all([poll('two batches make the minimum', 3, batch.length + 1), append(s, topic, [batch, batch])]);
  await poll('less than the minimum comes', 6, 10_000, 50);
  await poll('an error does not wait', 99, 1);
  await poll('a minimum of zero does not wait', 9, 0);
});

const sessions = inVersionsSince(fetchApi, 7, 'sessions', async (s) => {
  const topic = await createTopic(s, 't', 3);
  await append(s, topic, [batch]);
  const opening = { sessionEpoch: 0, topics: [fetchTopic(topic, {}, { partition: 1 })] };
  const { sessionId } = await s.ask('opening', fetchApi, opening, { keepsOrder: true });
  let sessionEpoch = 1;
  const next = (step: string, request: FetchRequestInput = {}) =>
    check(s, step, { sessionId, sessionEpoch: sessionEpoch++, ...request });

  await next('the same offsets again');
  await next('caught up', { topics: [fetchTopic(topic, { fetchOffset: 3 })] });
  await append(s, topic, [batch], 1);
  await next('one partition has news');
  await next('a partition is added', { topics: [fetchTopic(topic, { partition: 2 })] });
  await append(s, topic, [batch]);
  await next('room for one batch', { maxBytes: 1 });
  await next('room for one batch again', { maxBytes: 1 });
  await next('two are forgotten', { forgottenTopicsData: [{ ...fetchTopic(topic), partitions: [0, 1] }] });
  await next('a missing partition is added', { topics: [fetchTopic(topic, { partition: 7 })] });
  await next('its error is repeated');
  const topics = [fetchTopic(MISSING_TOPIC, {})];
  await s.check('a missing topic is added', fetchApi, { sessionId, sessionEpoch: sessionEpoch++, topics });
  await check(s, 'an old epoch', { sessionId, sessionEpoch: 1 });
  await check(s, 'an epoch yet to come', { sessionId, sessionEpoch: 99 });
  await check(s, 'an unknown session', { sessionId: sessionId ^ 1, sessionEpoch: 1 });
  await check(s, 'an epoch with no session', { sessionEpoch: 1 });
  await check(s, 'closing', { ...opening, sessionId, sessionEpoch: -1 });
  await next('after closing');

  await check(s, 'opening with no partitions', { sessionEpoch: 0 });
  const second = await s.send(fetchApi, opening);
  const forgottenTopicsData = [{ ...fetchTopic(topic), partitions: [0, 1] }];
  await check(s, 'all are forgotten', { sessionId: second.sessionId, sessionEpoch: 1, forgottenTopicsData });
  await check(s, 'after all are forgotten', { sessionId: second.sessionId, sessionEpoch: 2 });
  const third = await s.send(fetchApi, opening);
  const version = s.version < 13 ? 13 : 12;
  await s.check(
    'a change between names and ids',
    fetchApi,
    { sessionId: third.sessionId, sessionEpoch: 1 },
    { version },
  );
});

const recreation = inVersions(fetchApi, [12, 18], 'a topic that is made anew', async (s) => {
  const old = await createTopic(s, 't');
  await append(s, old, [batch]);
  const topics = [fetchTopic(old, { fetchOffset: 3 })];
  const { sessionId } = await s.ask('opening', fetchApi, { sessionEpoch: 0, topics });
  await s.send(deleteTopicsApi, { topics: [{ name: old.name }], timeoutMs: TIMEOUT_MS });
  await settle(s);
  await check(s, 'deleted', { topics });
  await check(s, 'deleted, in the session', { sessionId, sessionEpoch: 1 });
  await createTopic(s, 't');
  await check(s, 'made anew', { topics });
  await check(s, 'made anew, in the session', { sessionId, sessionEpoch: 2 });
});

export const fetchScripts = [reads, oddRequests, waits, sessions, recreation];
