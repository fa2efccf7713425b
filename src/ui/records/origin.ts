import type { ConsumerRecord } from '../../client/api/common';
import { TOPIC_NAME } from './record-schemas';

interface Origin {
  readonly topic: string;
  readonly partition: number | undefined;
}

const fromText = (bytes: Buffer): number => (/^\d{1,9}$/.test(bytes.toString()) ? Number(bytes.toString()) : -1);
const fromInt32 = (bytes: Buffer): number => (bytes.length === 4 ? bytes.readInt32BE() : -1);

/** By the header that names the topic: our consumer's, Kafka Connect's and Spring Kafka's. */
const CONVENTIONS = new Map([
  ['dead-letter.topic', { partitionHeader: 'dead-letter.partition', partitionOf: fromText }],
  ['__connect.errors.topic', { partitionHeader: '__connect.errors.partition', partitionOf: fromText }],
  ['kafka_dlt-original-topic', { partitionHeader: 'kafka_dlt-original-partition', partitionOf: fromInt32 }],
]);

/** A record that failed again after a redrive has these headers twice, and the last tell of its latest failure. */
export function originOf({ headers }: ConsumerRecord): Origin | undefined {
  const header = headers.findLast(({ key }) => CONVENTIONS.has(key));
  const convention = header && CONVENTIONS.get(header.key);
  const topic = header?.value?.toString() ?? '';
  if (convention === undefined || !TOPIC_NAME.test(topic)) return undefined;
  const bytes = headers.findLast(({ key }) => key === convention.partitionHeader)?.value;
  const partition = bytes ? convention.partitionOf(bytes) : -1;
  return { topic, partition: partition < 0 ? undefined : partition };
}
