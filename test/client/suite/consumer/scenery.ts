import { serdes, type Client, type ConsumerOptions, type TopicPartition } from '../../../../src/entry/client';
import { deleteRecordsApi } from '../../../../src/protocol/apis/delete-records';
import { fetchApi, type FetchResponse } from '../../../../src/protocol/apis/fetch';
import type { Api, RequestInputOf, ResponseOf } from '../../../../src/protocol/schema/api';
import { WireClient } from '../../../support/wire-client';
import type { KafkaProxy } from '../../support/kafka-proxy';
import type { Stage } from '../stage';

type TextOptions = ConsumerOptions<Buffer, string>;
type FetchedPartition = FetchResponse['responses'][number]['partitions'][number];

export const upTo = (count: number, first = 0) => Array.from({ length: count }, (_, index) => first + index);
export const offsetsOf = (records: readonly { offset: number }[]) => records.map(({ offset }) => offset);
export const never = () => new Promise<never>(() => undefined);

export function gate() {
  let open!: () => void;
  const opened = new Promise<void>((resolve) => (open = resolve));
  return { open, opened };
}

/** A new topic. Each partition holds `count` records, whose values are their offsets and whose times are 1000 × that. */
export async function filled(stage: Stage, count: number, partitionCount = 1): Promise<TopicPartition> {
  const topic = await stage.topic(partitionCount, { 'retention.ms': -1 });
  const records = upTo(partitionCount).flatMap((partition) =>
    upTo(count).map((offset) => ({ topic, partition, value: String(offset), timestamp: 1000 * offset })),
  );
  await stage.client.producer().sendBatch(records);
  return { topic, partition: 0 };
}

/** Each value in a batch of its own. */
export async function append(stage: Stage, to: TopicPartition, ...values: (string | Buffer)[]) {
  await using producer = stage.client.producer();
  for (const value of values) await producer.send({ ...to, value });
}

/** Reads a whole topic as text, from its start. */
export function consumerOf(client: Client, { topic }: { topic: string }, options: TextOptions = {}) {
  const what = options.partitions === undefined ? { topics: [topic] } : {};
  return client.consumer({
    ...what,
    autoOffsetReset: 'earliest',
    fetchMaxWaitMs: 100,
    value: serdes.string,
    ...options,
  });
}

/** Polls until it has at least so many. */
export async function take<Item>(consumer: { poll(): Promise<Item[]> }, count: number): Promise<Item[]> {
  const records: Item[] = [];
  while (records.length < count) records.push(...(await consumer.poll()));
  return records;
}

export async function committedOffset(stage: Stage, groupId: string, source: TopicPartition) {
  await using outsider = stage.client.consumer({ groupId, partitions: [] });
  return (await outsider.committed([source])).at(0)?.offset;
}

export const complaintsOf = (stage: Stage) => stage.logger.entries.filter(({ level }) => level !== 'debug');

/** Asks each broker in turn, until one's answer is good. */
export async function askUntil<A extends Api>(
  stage: Stage,
  api: A,
  version: number,
  request: RequestInputOf<A>,
  isGood: (response: ResponseOf<A>) => boolean,
) {
  for (let turn = 0; turn < 100; turn++) {
    const wire = await WireClient.connect(
      Number(stage.bootstrapServers[turn % stage.bootstrapServers.length].split(':')[1]),
    );
    if (isGood(await wire.send(api, version, request).finally(() => wire.close()))) return;
  }
  throw new Error(`No broker accepted ${api.name}`);
}

export function deleteBefore(stage: Stage, { topic, partition }: TopicPartition, offset: number) {
  const request = { topics: [{ name: topic, partitions: [{ partitionIndex: partition, offset }] }], timeoutMs: 30_000 };
  return askUntil(stage, deleteRecordsApi, 2, request, ({ topics }) => topics[0].partitions[0].errorCode === 0);
}

/** What each fetch so far asked of each partition. */
export const askedOf = (proxy: KafkaProxy) =>
  proxy.seen(fetchApi).flatMap(({ request }) => request.topics.flatMap(({ partitions }) => partitions));

/** Lets the test change each partition's part of a fetch's reply. */
export function editFetches(
  proxy: KafkaProxy,
  edit: (fetched: FetchedPartition, fetchOffset: number) => Partial<FetchedPartition> | undefined,
) {
  proxy.intercept(fetchApi, async ({ request, forward }) => {
    const reply = await forward();
    const asked = request.topics.flatMap(({ partitions }) => partitions);
    for (const fetched of reply.responses.flatMap(({ partitions }) => partitions)) {
      const { fetchOffset } = asked.find(({ partition }) => partition === fetched.partitionIndex)!;
      if (fetched.errorCode === 0) Object.assign(fetched, edit(fetched, fetchOffset));
    }
    return reply;
  });
}

/** Resolves after so many more fetches, which shows that the consumer has had time to do what it shouldn't. */
export async function moreFetches(proxy: KafkaProxy, count = 2) {
  const wanted = proxy.seen(fetchApi).length + count;
  while (proxy.seen(fetchApi).length < wanted) await new Promise((resolve) => setTimeout(resolve, 10));
}
