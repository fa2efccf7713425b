import { expect, onTestFinished, test } from 'vitest';
import { QuotaRules } from '../../src/broker/limits/quota-rules';
import { MAX_TRACKED_CLIENTS, UsageTable } from '../../src/broker/limits/usage-table';
import { WindowedRate } from '../../src/broker/limits/windowed-rate';
import { ClientThrottle } from '../../src/broker/limits/client-throttle';
import type { QuotaEntity } from '../../src/metadata/access-image';
import { AclOperation } from '../../src/protocol/acl-codes';
import { alterClientQuotasApi } from '../../src/protocol/apis/alter-client-quotas';
import { apiVersionsApi } from '../../src/protocol/apis/api-versions';
import { createPartitionsApi } from '../../src/protocol/apis/create-partitions';
import { createTopicsApi } from '../../src/protocol/apis/create-topics';
import { deleteTopicsApi } from '../../src/protocol/apis/delete-topics';
import { fetchApi } from '../../src/protocol/apis/fetch';
import { metadataApi } from '../../src/protocol/apis/metadata';
import { produceApi } from '../../src/protocol/apis/produce';
import { ErrorCode } from '../../src/protocol/error-codes';
import { fetchImageApi } from '../../src/protocol/internal/fetch-image';
import { makeBatch, offsetsIn } from '../support/batches';
import { FakeClock } from '../support/fake-clock';
import { startFaultyBroker } from '../support/faulty-broker';
import { produceRequest, wantedPartitions } from '../support/record-client';
import { WireClient } from '../support/wire-client';

const WINDOWS = { count: 11, sizeMs: 1000 };
const BATCH = makeBatch([Buffer.alloc(3900)]);

/** The quota is the default for all client ids, and then lifted for the test's own `client`. */
async function withQuota(key: string, value: number) {
  const broker = await startFaultyBroker();
  const { wire } = broker.client;
  await broker.client.createTopic();
  const setQuota = async (entityName: string | null, op: { value?: number; remove?: boolean }) => {
    const entries = [{ entity: [{ entityType: 'client-id', entityName }], ops: [{ key, ...op }] }];
    expect((await wire.send(alterClientQuotasApi, 1, { entries })).entries[0].errorCode).toBe(ErrorCode.NONE);
  };
  await setQuota('wire-client', { value: 1e12 });
  await setQuota(null, { value });
  const connectAs = async (clientId: string) => {
    const client = await WireClient.connect(wire.socket.remotePort!, clientId);
    onTestFinished(() => client.close());
    return client;
  };
  /** Two round trips elsewhere, by when the broker has read all that was sent before. */
  const catchUp = async () => {
    for (let count = 0; count < 2; count++) await wire.send(apiVersionsApi, 0, {});
  };
  const expectMuted = async (client: WireClient, durationMs: number) => {
    let isAnswered = false;
    const answer = client.send(apiVersionsApi, 0, {}).then(() => (isAnswered = true));
    await catchUp();
    await broker.clock.advance(durationMs - 1);
    await catchUp();
    expect(isAnswered).toBe(false);
    await broker.clock.advance(1);
    await answer;
  };
  return { ...broker, setQuota, connectAs, catchUp, expectMuted };
}

test.each([3, 12])('a producer over its quota is answered at once in version %i, and then muted', async (version) => {
  const { connectAs, expectMuted, setQuota } = await withQuota('producer_byte_rate', 1000);
  const [first, second, other] = await Promise.all(['a', 'a', 'b'].map(connectAs));
  const produce = (client: WireClient) => client.send(produceApi, version, produceRequest([BATCH]));
  expect([(await produce(first)).throttleTimeMs, (await produce(second)).throttleTimeMs]).toEqual([0, 0]);

  const { throttleTimeMs, responses } = await produce(first);
  expect(responses[0].partitionResponses[0]).toMatchObject({ errorCode: ErrorCode.NONE, baseOffset: 2 });
  // Three requests of about 4,000 bytes, where ten windows allow 10,000.
  expect(Math.round(throttleTimeMs / 500)).toBe(4);
  expect((await produce(other)).throttleTimeMs).toBe(0);
  await expectMuted(first, throttleTimeMs);
  await setQuota(null, { remove: true });
  expect((await produce(first)).throttleTimeMs).toBe(0);
});

test('a producer with acks=0 is held to its quota too, and loses nothing', async () => {
  const { connectAs, catchUp, client, clock } = await withQuota('producer_byte_rate', 1000);
  const producer = await connectAs('a');
  for (let count = 0; count < 5; count++) producer.sendWithoutReply(produceApi, 12, produceRequest([BATCH], 0));
  await catchUp();
  expect((await client.listOffset(-1)).offset).toBe(3);
  await clock.advance(15_000);
  expect((await client.listOffset(-1)).offset).toBe(5);
});

test('a consumer gets what its quota allows, and nothing on a new connection while it is far over', async () => {
  const { connectAs, client, clock, expectMuted } = await withQuota('consumer_byte_rate', 1000);
  for (let count = 0; count < 10; count++) await client.produce(BATCH);
  const fetch = (consumer: WireClient, fetchOffset: number) =>
    consumer.send(fetchApi, 12, { topics: wantedPartitions([{ fetchOffset }]) });
  const [first, second, third] = await Promise.all(['a', 'a', 'a'].map(connectAs));

  const reply = await fetch(first, 0);
  expect(offsetsIn(reply.responses[0].partitions[0].records)).toEqual([0, 1]);
  expect(reply.throttleTimeMs).toBeLessThanOrEqual(1100);
  expect(await fetch(second, 2)).toMatchObject({ responses: [], throttleTimeMs: reply.throttleTimeMs });
  await expectMuted(first, reply.throttleTimeMs);
  await clock.advance(10_000);
  expect(offsetsIn((await fetch(third, 2)).responses[0].partitions[0].records)).toEqual([2, 3]);
});

test('a consumer that is far over gets nothing by starting its session anew, and can still close it', async () => {
  const { connectAs, client } = await withQuota('consumer_byte_rate', 1000);
  for (let count = 0; count < 10; count++) await client.produce(BATCH);
  const fetch = async (request: object) => (await connectAs('a')).send(fetchApi, 12, request);
  const topics = wantedPartitions([{ fetchOffset: 0 }]);
  const { sessionId, throttleTimeMs } = await fetch({ topics, sessionEpoch: 0 });
  expect([sessionId !== 0, throttleTimeMs > 0]).toEqual([true, true]);

  for (const sessionEpoch of [0, -1]) {
    expect(await fetch({ topics, sessionId, sessionEpoch })).toMatchObject({ sessionId: 0, responses: [] });
  }
  await fetch({ sessionId, sessionEpoch: -1 });
  expect((await fetch({ sessionId, sessionEpoch: 1 })).errorCode).toBe(ErrorCode.FETCH_SESSION_ID_NOT_FOUND);
});

test('topics past the mutation quota are refused, or in old versions let through, and failures cost nothing', async () => {
  const { connectAs, expectMuted, clock } = await withQuota('controller_mutation_rate', 1);
  const [admin, second] = await Promise.all(['a', 'a'].map(connectAs));
  const topic = (name: string, numPartitions: number, replicationFactor = 1) => ({
    name,
    numPartitions,
    replicationFactor,
  });
  const codes = (outcomes: { errorCode: number }[]) => outcomes.map(({ errorCode }) => errorCode);
  const { NONE, THROTTLING_QUOTA_EXCEEDED: EXCEEDED } = ErrorCode;
  expect((await admin.send(createTopicsApi, 7, { topics: [topic('bad', 50, 9)] })).throttleTimeMs).toBe(0);
  expect(
    (await admin.send(createTopicsApi, 7, { topics: [topic('dry', 50)], validateOnly: true })).throttleTimeMs,
  ).toBe(0);

  const created = await admin.send(createTopicsApi, 7, { topics: [topic('a', 11), topic('b', 3), topic('c', 1)] });
  expect([codes(created.topics), created.throttleTimeMs]).toEqual([[NONE, NONE, EXCEEDED], 3000]);
  const refused = await second.send(deleteTopicsApi, 6, { topics: [{ name: 'a' }] });
  expect(refused.responses).toMatchObject([{ name: 'a', errorCode: EXCEEDED }]);
  await expectMuted(admin, 3000);

  const grown = await admin.send(createPartitionsApi, 3, { topics: [{ name: 'b', count: 5, assignments: null }] });
  expect([codes(grown.results), grown.throttleTimeMs]).toEqual([[NONE], 2000]);
  const old = await second.send(deleteTopicsApi, 4, { topicNames: ['b'], timeoutMs: 1000 });
  expect([codes(old.responses), old.throttleTimeMs]).toEqual([[NONE], 7000]);
  await clock.advance(7000);
});

function timeThrottle(authorizer: object = { isEnabled: false }) {
  const settings = { broker: { interBrokerListenerName: 'BROKERS', numPartitions: 1 } };
  const parts = { settings, cluster: {}, windows: WINDOWS, mutationWindows: WINDOWS, clock: new FakeClock() };
  const throttle = new ClientThrottle({ ...parts, authorizer });
  const values = new Map([
    ['request_percentage', 1],
    ['consumer_byte_rate', 1],
  ]);
  throttle.follow([{ entity: { user: null }, values }]);
  const mutes: number[] = [];
  const begin = (api, request, { apiVersion = 12, listenerName = 'BROKERS' } = {}) =>
    throttle.begin(api, request, 100, {
      principal: 'User:a',
      clientId: '',
      apiVersion,
      listenerName,
      mute: (ms) => mutes.push(ms),
    });
  return { throttle, begin, mutes };
}

test("request_percentage limits a client's share of the event loop, with pauses of one window at most", () => {
  const { throttle, begin, mutes } = timeThrottle();
  begin(metadataApi, {})!.worked(100);
  expect(begin(metadataApi, {})!.finish({})).toEqual({});
  begin(metadataApi, {})!.worked(5);
  expect(begin(metadataApi, {})!.finish({})).toEqual({ throttleTimeMs: 500 });
  begin(metadataApi, {})!.worked(500);
  // This version has no field to say it in.
  expect(begin(metadataApi, {}, { apiVersion: 2 })!.finish({})).toEqual({});
  expect([mutes, throttle.counts.request]).toEqual([[500, 1000], { count: 2, totalMs: 1500 }]);
});

test("replicas and the brokers' own requests are never throttled, but a client can't pose as them", () => {
  const { begin } = timeThrottle();
  const fetchAs = (replicaId: number) => ({ replicaId: -1, replicaState: { replicaId }, maxBytes: 100 });
  expect([begin(fetchApi, fetchAs(2)), begin(fetchImageApi, {})]).toEqual([undefined, undefined]);
  expect(begin(fetchApi, fetchAs(-1))).toBeDefined();
  expect(begin(fetchApi, fetchAs(2), { listenerName: 'CLIENTS' })).toBeDefined();
});

test("with ACLs, only a principal with a broker's rights is spared on the brokers' listener", () => {
  const areMetered = (operations: number) => {
    const { begin } = timeThrottle({ isEnabled: true, operationsOn: () => operations });
    const asFollower = { replicaId: -1, replicaState: { replicaId: 2 }, maxBytes: 100 };
    return [begin(fetchApi, asFollower), begin(fetchImageApi, {})].map((meter) => meter !== undefined);
  };
  expect(areMetered(1 << AclOperation.CLUSTER_ACTION)).toEqual([false, false]);
  expect(areMetered(1 << AclOperation.DESCRIBE)).toEqual([true, true]);
});

const BY_PRECEDENCE: QuotaEntity[] = [
  { user: 'ann', clientId: 'app' },
  { user: 'ann', clientId: null },
  { user: 'ann' },
  { user: null, clientId: 'app' },
  { user: null, clientId: null },
  { user: null },
  { clientId: 'app' },
  { clientId: null },
];

test.each(BY_PRECEDENCE.map((entity, index) => [entity, index] as const))(
  'the quota of %j comes before the later ones, and is shared by those that it does not tell apart',
  (entity, index) => {
    const quotas = BY_PRECEDENCE.map((each, rank) => ({
      entity: each,
      values: new Map([[rank < index ? 'other' : 'rate', rank + 1]]),
    }));
    expect(new QuotaRules(quotas.toReversed(), 'rate').ofClient('User:ann', 'app')?.perSecond).toBe(index + 1);
    const rules = new QuotaRules([quotas[index]], 'rate');
    const isShared = (user: string, clientId: string) =>
      rules.ofClient(user, clientId)?.key === rules.ofClient('User:ann', 'app')?.key;
    expect([isShared('User:bob', 'app'), isShared('User:ann', 'tool')]).toEqual([
      !('user' in entity),
      !('clientId' in entity),
    ]);
  },
);

test('a client that obeys its pauses keeps to the rate in the long run', () => {
  const rate = new WindowedRate(WINDOWS);
  let nowMs = 0;
  let sent = 0;
  for (; nowMs < 600_000; nowMs += 1 + rate.excessMs(1000, nowMs), sent += 100) rate.add(100, nowMs);
  expect(sent / (nowMs / 1000)).toBeGreaterThan(950);
  expect(sent / (nowMs / 1000)).toBeLessThan(1050);
});

test('any number of client ids takes bounded state, wipes no debt, and is forgotten in time', () => {
  const table = new UsageTable(() => new WindowedRate(WINDOWS));
  table.of('debtor', false, 0).add(1e6, 0);
  for (let id = 0; id < 3 * MAX_TRACKED_CLIENTS; id++) table.of(`id-${id}`, false, 0).add(1, 0);
  expect(table.size).toBe(MAX_TRACKED_CLIENTS);
  const isOver = (key: string, isNamed: boolean) => table.of(key, isNamed, 0).excessMs(1000, 0) > 0;
  expect([isOver('debtor', false), isOver('newcomer', false), isOver('named', true)]).toEqual([true, true, false]);
  table.of('later', false, 11_000);
  expect(table.size).toBe(1);
  const rules = new QuotaRules([{ entity: { clientId: null }, values: new Map([['rate', 1]]) }], 'rate');
  expect(rules.ofClient('User:a', 'x'.repeat(30_000))?.key.length).toBeLessThan(300);
});
