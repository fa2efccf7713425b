import type { Uuid } from '../../base/uuid';
import type { ImageSource } from '../../metadata/cluster-image';
import { yieldTurn, type Clock } from '../../ports/clock';
import {
  highWatermarksApi,
  MAX_WATERMARKS_PER_REQUEST,
  UNKNOWN_WATERMARK,
} from '../../protocol/internal/high-watermarks';
import { INTERNAL_VERSION } from '../../protocol/internal/internal-api';
import type { Route } from '../../rpc/route';
import type { LogStore } from '../../storage/log-store';
import type { Peers } from '../cluster/peers';

/** For all of one broker's answers, and well within the 10 s that Prometheus gives a scrape. */
const PATIENCE_MS = 2000;

interface Place {
  readonly topicId: Uuid;
  readonly partition: number;
}

export interface WatermarkQuery extends Place {
  highWatermark: number;
}

export interface WatermarkParts {
  readonly brokerId: number;
  readonly cluster: ImageSource;
  readonly logs: Pick<LogStore, 'get'>;
  readonly peers: Pick<Peers, 'request'>;
  readonly clock: Clock;
}

function ownWatermarks(logs: WatermarkParts['logs'], places: readonly Place[]): number[] {
  return places.map(({ topicId, partition }) => {
    const log = logs.get(topicId, partition);
    return log === undefined || log.isOffline ? UNKNOWN_WATERMARK : log.highWatermark;
  });
}

/** It needs no check of the cluster: no other has our topic ids. */
export function highWatermarksRoute({ logs }: Pick<WatermarkParts, 'logs'>): Route<typeof highWatermarksApi> {
  return {
    api: highWatermarksApi,
    handle({ partitions }, exchange) {
      if (partitions.length <= MAX_WATERMARKS_PER_REQUEST) exchange.reply({ offsets: ownWatermarks(logs, partitions) });
      else
        exchange.hangUp(`HighWatermarks may name ${MAX_WATERMARKS_PER_REQUEST} partitions, not ${partitions.length}`);
    },
  };
}

/** Fills in the queries, for as long as their leader answers in time. */
export async function askLeader(
  { brokerId, cluster, logs, peers, clock }: WatermarkParts,
  leader: number,
  queries: readonly WatermarkQuery[],
): Promise<void> {
  const deadlineMs = clock.monotonicMs() + PATIENCE_MS;
  const ask = async (partitions: readonly Place[]): Promise<number[] | undefined> => {
    if (leader === brokerId) return yieldTurn(clock).then(() => ownWatermarks(logs, partitions));
    const leftMs = deadlineMs - clock.monotonicMs();
    if (leftMs <= 0) return undefined;
    const request = { caller: { clusterId: cluster.image.clusterId }, partitions };
    const reply = await peers.request(leader, highWatermarksApi, INTERNAL_VERSION, request, leftMs);
    return 'offsets' in reply ? reply.offsets : undefined;
  };
  for (let start = 0; start < queries.length; start += MAX_WATERMARKS_PER_REQUEST) {
    const slice = queries.slice(start, start + MAX_WATERMARKS_PER_REQUEST);
    const offsets = await ask(slice);
    if (offsets === undefined) return;
    slice.forEach((query, index) => (query.highWatermark = offsets[index] ?? UNKNOWN_WATERMARK));
  }
}
