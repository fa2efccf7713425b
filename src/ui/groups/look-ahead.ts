import type { TopicPartition, WaitOptions } from '../../client/api/common';
import { ClientError, hasCode } from '../../client/client-error';
import type { Cluster } from '../server/handler';

const MAX_FETCHES = 4;
const FETCH_BYTES = 64 * 1024;

/** What a consumer meets next. Below `offset` there is nothing for it: only markers, aborted records and gaps. */
export interface Ahead {
  readonly kind: 'record' | 'open-transaction' | 'nothing';
  readonly offset: number;
}

/** Lag alone can't tell whether there is anything to read. Undefined if this can't either. */
export async function lookAhead(
  cluster: Cluster,
  { topic, partition }: TopicPartition,
  from: number,
  wait: WaitOptions,
): Promise<Ahead | undefined> {
  const place = { topic, partition };
  try {
    return await byReading(cluster, place, from, wait).catch(async (error: unknown) => {
      if (hasCode(error, 'TOPIC_AUTHORIZATION_FAILED', 'CORRUPT_MESSAGE')) return byOffsets(cluster, place, from, wait);
      if (!hasCode(error, 'OFFSET_OUT_OF_RANGE')) throw error;
      const [start] = await cluster.admin.listOffsets([place], 'earliest', wait);
      return byReading(cluster, place, Math.max(from, start?.offset ?? 0), wait);
    });
  } catch (error) {
    if (error instanceof ClientError) return undefined;
    throw error;
  }
}

async function byReading({ client }: Cluster, place: TopicPartition, from: number, wait: WaitOptions): Promise<Ahead> {
  const limits = { maxRecords: 1, maxBytes: FETCH_BYTES, isolationLevel: 'read_committed' } as const;
  let offset = from;
  for (let count = 0; count < MAX_FETCHES; count++) {
    const fetched = await client.fetch({ ...place, offset, ...limits, ...wait });
    const [record] = fetched.records;
    if (record !== undefined) return { kind: 'record', offset: record.offset };
    offset = fetched.nextOffset;
    if (offset >= fetched.highWatermark) break;
    if (offset >= fetched.lastStableOffset) return { kind: 'open-transaction', offset };
  }
  return { kind: 'nothing', offset };
}

/** Without the records, a lag of 1 may be a marker as well as a record. */
async function byOffsets(
  { admin }: Cluster,
  place: TopicPartition,
  offset: number,
  wait: WaitOptions,
): Promise<Ahead | undefined> {
  const [stable] = await admin.listOffsets([place], 'latest', { isolationLevel: 'read_committed', ...wait });
  const stableLag = (stable?.offset ?? 0) - offset;
  if (stableLag === 1) return undefined;
  return { kind: stableLag > 1 ? 'record' : 'open-transaction', offset };
}
