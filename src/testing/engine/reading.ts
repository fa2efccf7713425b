import type { ConsumerRecord, IsolationLevel } from '../../client/api/common';
import { ClientError, hasCode } from '../../client/client-error';
import { listed, NotYet, type Errand } from './errand';
import { watchLateWrites } from './late-writes';
import type { Stage } from './stage';

export const MAX_READ_RECORDS = 1_000_000;
const MAX_READ_BYTES = 512 * 1024 * 1024;
/** So that a wait notices partitions that are added to its topic. */
const METADATA_MAX_AGE_MS = 250;

export interface Reading {
  readonly topic: string;
  readonly isolationLevel: IsolationLevel;
}

export function read(stage: Stage, { topic, isolationLevel }: Reading, errand: Errand): Promise<ConsumerRecord[]> {
  stage.topic(topic);
  return stage.observer.withClient(async (client) => {
    await errand.until(`the last writes to ${topic}`, await watchLateWrites(stage, client.admin(), [topic], errand));
    const records: ConsumerRecord[] = [];
    let bytes = 0;
    for await (const record of client.read({ topic, isolationLevel, ...errand.wait })) {
      bytes += (record.key?.length ?? 0) + (record.value?.length ?? 0);
      if (records.push(record) > MAX_READ_RECORDS || bytes > MAX_READ_BYTES) {
        const limits = `${MAX_READ_RECORDS} records or ${MAX_READ_BYTES / 2 ** 20} MiB`;
        throw new ClientError('INVALID_STATE', `${topic} holds more than ${limits}. Loop over client.read instead.`);
      }
    }
    return records.sort((left, right) => left.partition - right.partition || left.offset - right.offset);
  });
}

/** Hands over the topic's records until the signal. If the time runs out first, it says what may have kept more away. */
export async function follow(stage: Stage, reading: Reading, errand: Errand): Promise<string | undefined> {
  const { topic, isolationLevel } = reading;
  try {
    await errand.until(topic, () => (stage.latestImage?.topics.has(topic) ? true : new NotYet('')));
  } catch (error) {
    if (hasCode(error, 'TIMED_OUT')) return stage.missingTopic(topic);
    throw error;
  }
  return stage.observer.withClient(async (client) => {
    const consumer = client.consumer({
      topics: [topic],
      isolationLevel,
      autoOffsetReset: 'earliest',
      allowAutoCreateTopics: false,
      excludeInternalTopics: false,
      metadataMaxAgeMs: METADATA_MAX_AGE_MS,
    });
    // The first poll has time to connect, however little is left.
    for (let { timeoutMs } = errand.wait; timeoutMs > 0; timeoutMs = errand.leftMs) {
      const records = await consumer.poll({ timeoutMs, signal: errand.signal });
      errand.signal.throwIfAborted();
      errand.onRecords(records);
    }
    return obstacleTo(stage, reading) ?? consumer.health().error?.message;
  });
}

function obstacleTo(stage: Stage, { topic, isolationLevel }: Reading): string | undefined {
  const image = stage.latestImage?.topics.get(topic);
  if (image === undefined) return stage.missingTopic(topic);
  const obstacles = image.partitions.flatMap((_, partition) => {
    const log = stage.leaderLog(image, partition);
    if (log === undefined) return `partition ${partition} has no leader`;
    if (isolationLevel === 'read_uncommitted' || log.lastStableOffset >= log.highWatermark) return [];
    return `an open transaction holds partition ${partition} back at offset ${log.lastStableOffset}`;
  });
  return obstacles.length === 0 ? undefined : `Also, ${listed(obstacles)}.`;
}
