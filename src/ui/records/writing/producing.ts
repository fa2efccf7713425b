import type { TopicDescription } from '../../../client/api/admin-topics';
import type { Producer, ProducerRecord } from '../../../client/api/producer';
import { partitionOfKey } from '../../../client/producer/murmur2';
import type { BytesToSend, ProduceAsk, RecordPlace, ResendAsk } from '../../api/records';
import { bytesOfGiven } from '../given-bytes';
import { recordAt } from '../lookup';
import type { TimedCluster } from '../record-times';
import { leaderlessRefusal, partitionForCopy, targetOf } from './targets';
import { checkPartitionOf } from '../topic-reader';

export const BATCH_BYTES = 256 * 1024;
const MAX_RECORD_BYTES = 16 * 1024 * 1024;

/** All that order and acknowledgement depend on is set here, so that a properties file can't weaken it. */
export function consoleProducer({ client, times }: TimedCluster): Producer {
  return client.producer({
    createsTopics: false,
    acks: 'all',
    enableIdempotence: true,
    retries: Number.MAX_SAFE_INTEGER,
    maxInFlightRequestsPerConnection: 5,
    lingerMs: 0,
    batchSize: BATCH_BYTES,
    batchNumMessages: 10_000,
    maxRequestSize: MAX_RECORD_BYTES,
    bufferMemory: 2 * MAX_RECORD_BYTES,
    maxBlockMs: times.blockMs,
    deliveryTimeoutMs: times.deliveryMs,
  });
}

export async function produce(cluster: TimedCluster, producer: Producer, ask: ProduceAsk): Promise<RecordPlace> {
  const bytesOf = (what: string, given: BytesToSend): Buffer | null => given && bytesOfGiven(what, given);
  const key = bytesOf('The key', ask.key);
  const value = bytesOf('The value', ask.value);
  const headers = ask.headers.map((header, index) => {
    bytesOfGiven(`The name of header ${index + 1}`, { encoding: 'text', data: header.key });
    return { key: header.key, value: bytesOf(`The value of header ${index + 1}`, header.value) };
  });
  const target = await targetOf(cluster, ask.topic);
  // The producer's own count of partitions may be minutes old.
  const partition =
    ask.partition ?? (key === null ? undefined : partitionOfKey(key, key.length, target.partitionCount));
  return send(producer, target, { key, value, headers, partition });
}

export async function resend(cluster: TimedCluster, producer: Producer, ask: ResendAsk): Promise<RecordPlace> {
  const [record, target] = await Promise.all([recordAt(cluster, ask.record), targetOf(cluster, ask.toTopic)]);
  const { key, value, headers } = record;
  return send(producer, target, {
    key,
    value,
    headers,
    partition: ask.toPartition ?? partitionForCopy(record, target),
  });
}

async function send(
  producer: Producer,
  target: TopicDescription,
  record: Omit<ProducerRecord, 'topic'>,
): Promise<RecordPlace> {
  if (record.partition !== undefined) {
    checkPartitionOf(target, record.partition);
    const refusal = leaderlessRefusal(target, record.partition);
    if (refusal !== undefined) throw refusal;
  }
  const { topic, partition, offset } = await producer.send({ ...record, topic: target.topic });
  return { topic, partition, offset };
}
