import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { produceApi } from '../../src/protocol/apis/produce';
import { makeBatch } from '../support/batches';
import { startFaultyBroker } from '../support/faulty-broker';
import { connectRecordClient, produceRequest } from '../support/record-client';
import { PATIENTLY, startReplicatedCluster } from '../support/replicated-cluster';
import { get, metricsPortOf, MONITORED, scrape } from '../support/scrapes';
import { startTestBroker } from '../support/test-broker';
import { commitOffsets } from './commit-offsets';

const BATCH = makeBatch(['a', 'b', 'c']);
const seriesOf = (values: object, name: string) => Object.keys(values).filter((each) => each.startsWith(`${name}{`));

async function startLoneBroker(settings = {}) {
  const broker = await startTestBroker({ ...MONITORED, 'offsets.topic.num.partitions': 1, ...settings });
  return { broker, client: await connectRecordClient(broker.port) };
}

test('requests, their errors and their records are counted', async () => {
  const { broker, client } = await startLoneBroker();
  await client.createTopic();
  for (let count = 0; count < 3; count++) await client.produce(BATCH);
  client.wire.sendWithoutReply(produceApi, 12, produceRequest([BATCH], 0));
  await client.wire.send(produceApi, 12, produceRequest([BATCH, BATCH], 1, 'missing'));
  await client.fetch(3);
  await client.fetch(0, { partitionMaxBytes: 2 * BATCH.length });
  await client.fetch(99);
  await (await broker.connect()).close();

  await expect.poll(() => scrape(broker)).toMatchObject({ 'connections{listener="PLAINTEXT"}': 1 });
  const values = await scrape(broker);
  expect(values).toMatchObject({
    'connections_opened_total{listener="PLAINTEXT"}': 2,
    'requests_total{api="Produce"}': 5,
    'request_duration_seconds_bucket{api="Produce",le="30"}': 5,
    'request_duration_seconds_count{api="Fetch"}': 3,
    'request_errors_total{api="Produce",error="UNKNOWN_TOPIC_OR_PARTITION"}': 2,
    'request_errors_total{api="Fetch",error="OFFSET_OUT_OF_RANGE"}': 1,
    'topic_records_in_total{topic="orders"}': 12,
    'topic_bytes_in_total{topic="orders"}': 4 * BATCH.length,
    'topic_records_out_total{topic="orders"}': 9 + 6,
    'topic_bytes_out_total{topic="orders"}': (3 + 2) * BATCH.length,
    'topic_log_bytes{topic="orders"}': 4 * BATCH.length,
    [`log_dir_used_bytes{path="${broker.folder}"}`]: 4 * BATCH.length,
    active_controller: 1,
    leaders: 1,
  });
  expect(seriesOf(values, 'request_errors_total')).toHaveLength(2);
  expect(values['request_bytes_total{api="Produce"}']).toBeGreaterThan(6 * BATCH.length);
  expect(values[`log_dir_free_bytes{path="${broker.folder}"}`]).toBeGreaterThan(0);
  expect(values.process_resident_memory_bytes).toBeGreaterThan(values.nodejs_heap_size_used_bytes!);
});

test("a fetch's wait counts towards its duration, and a stall towards the event loop's delay", async () => {
  const broker = await startFaultyBroker(MONITORED);
  await broker.client.createTopic();
  let isAnswered = false;
  void broker.client.fetch(0, { minBytes: 1, maxWaitMs: 300 }).then(() => (isAnswered = true));
  while (!isAnswered) await broker.clock.advance(20);
  const stalledMs = broker.clock.monotonicMs() + 2000;
  const { monotonicMs } = broker.clock;
  broker.clock.monotonicMs = () => stalledMs;
  await broker.clock.advance(100);
  broker.clock.monotonicMs = monotonicMs;
  const values = await scrape(broker);
  expect(values).toMatchObject({
    'request_duration_seconds_bucket{api="Fetch",le="0.25"}': 0,
    'request_duration_seconds_bucket{api="Fetch",le="0.5"}': 1,
    'event_loop_delay_seconds_bucket{le="1"}': values.event_loop_delay_seconds_count! - 1,
    'event_loop_delay_seconds_bucket{le="2.5"}': values.event_loop_delay_seconds_count,
  });
});

test('a log that fails is offline, and so is its partition', async () => {
  const broker = await startFaultyBroker(MONITORED);
  await broker.client.createTopic('orders', 2);
  await broker.client.produce(BATCH);
  expect(await scrape(broker)).toMatchObject({ offline_logs: 0, cluster_offline_partitions: 0 });
  broker.disk.fail({ operation: 'write', path: /orders-0/, fault: 'failed' });
  await broker.client.produce(BATCH);
  await expect.poll(() => scrape(broker)).toMatchObject({ offline_logs: 1, cluster_offline_partitions: 1 });
});

test('topics past the limit share a series, and a deleted one makes room', async () => {
  const { broker, client } = await startLoneBroker({ 'millrace.metrics.max.topics': 1 });
  for (const topic of ['a', 'b', 'c']) await client.createTopic(topic);
  for (const topic of ['a', 'b', 'c', 'c']) await client.produce(BATCH, { topic });
  await client.deleteTopic('a');
  await client.createTopic('d');
  const values = await scrape(broker);
  expect(seriesOf(values, 'topic_records_in_total')).toHaveLength(2);
  expect(values).toMatchObject({
    'topic_records_in_total{topic="d"}': 0,
    'topic_records_in_total{topic="(other)"}': 9,
    'topic_log_bytes{topic="c"}': 2 * BATCH.length,
    'topic_log_bytes{topic="(other)"}': BATCH.length,
  });
});

test('the groups that lag most are shown, under names that are escaped, short and distinct', async () => {
  const { broker, client } = await startLoneBroker({ 'millrace.metrics.max.group.topics': 3 });
  await client.createTopic();
  await client.produce(BATCH);
  const long = 'x'.repeat(5000);
  for (let index = 0; index < 8; index++) await commitOffsets(broker.port, `ahead-${index}`, 'orders', [3 + index]);
  for (const id of ['a"} 1\nb\\', `${long}1`, `${long}2`]) await commitOffsets(broker.port, id, 'orders', [1]);
  const values = await scrape(broker);
  expect(values).toMatchObject({
    [String.raw`group_lag_records{group="a\"} 1\nb\\",topic="orders"}`]: 2,
    group_lag_omitted_pairs: 8,
    'groups{state="Empty"}': 11,
  });
  expect(seriesOf(values, 'group_lag_records').map((series) => series.length < 300 && values[series])).toEqual([
    2, 2, 2,
  ]);
  await client.deleteTopic();
  expect(seriesOf(await scrape(broker), 'group_lag_records')).toEqual([]);
});

test('in a cluster, the coordinator shows the lag of partitions that others lead, and the leaders their ISRs', async () => {
  const cluster = await startReplicatedCluster({ settings: { ...MONITORED, 'offsets.topic.num.partitions': 1 } });
  await cluster.createTopic('orders', [[1], [2], [3]]);
  for (const [partition, broker] of cluster.brokers.entries()) {
    const client = await broker.connect();
    for (let count = 0; count <= partition; count++) await client.produce(BATCH, { partition });
  }
  const coordinator = cluster.broker(await commitOffsets(cluster.broker(1).port, 'billing', 'orders', [1, 1, 1]));
  const pair = '{group="billing",topic="orders"}';
  const all = await Promise.all(cluster.brokers.map(scrape));
  expect(all.flatMap((values) => values[`group_lag_records${pair}`] ?? [])).toEqual([2 + 5 + 8]);
  expect(all.map((values) => values.active_controller)).toEqual([1, 0, 0]);
  expect(all[coordinator.id - 1]).toMatchObject({ [`group_max_lag_records${pair}`]: 8, cluster_brokers: 3 });

  const victim = cluster.broker(coordinator.id === 3 ? 2 : 3);
  await cluster.createTopic('safe', [[coordinator.id, victim.id]], { 'min.insync.replicas': 2 });
  await (await coordinator.connect()).produce(BATCH, { topic: 'safe' });
  await victim.stop();
  const expectValues = (values: object) => expect.poll(() => scrape(coordinator), PATIENTLY).toMatchObject(values);
  await expectValues({
    [`group_lag_unknown_partitions${pair}`]: 1,
    cluster_offline_partitions: 1,
    // The offsets topic is the second.
    under_replicated_partitions: 2,
    under_min_isr_partitions: 1,
    isr_shrinks_total: 2,
    isr_expands_total: 0,
    'topic_bytes_out_total{topic="safe"}': 0,
  });
  await victim.start();
  await expectValues({ [`group_lag_records${pair}`]: 15, under_replicated_partitions: 0, isr_expands_total: 2 });
  expect((await scrape(coordinator)).replication_bytes_out_total).toBeGreaterThan(BATCH.length);
});

test("the bytes sent to followers don't fall when a topic is deleted", async () => {
  const cluster = await startReplicatedCluster({ settings: MONITORED });
  await cluster.createTopic('orders', [[1, 2]]);
  const leader = cluster.broker(1);
  const client = await leader.connect();
  await client.produce(BATCH);
  await expect.poll(() => scrape(leader), PATIENTLY).toMatchObject({ replication_bytes_out_total: BATCH.length });
  await client.deleteTopic();
  await expect.poll(() => scrape(leader), PATIENTLY).toMatchObject({ cluster_topics: 0 });
  expect((await scrape(leader)).replication_bytes_out_total).toBe(BATCH.length);
});

test('the manual lists exactly the metrics that are served', async () => {
  const { broker } = await startLoneBroker();
  const { text } = await get(metricsPortOf(broker), '/metrics');
  const manual = readFileSync(new URL('../../docs/monitoring.md', import.meta.url), 'utf8');
  const namesIn = (page: string, pattern: RegExp) => [...page.matchAll(pattern)].map(([, name]) => name).sort();
  expect(namesIn(manual, /^\| `((?:millrace|process|nodejs)_\w+)` +\|/gm)).toEqual(namesIn(text, /^# TYPE (\w+)/gm));
});
