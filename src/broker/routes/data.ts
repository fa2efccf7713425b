import { BufferPool } from '../../base/buffer-pool';
import { JobLimiter } from '../../base/job-limiter';
import type { Host } from '../../ports/host';
import { deleteRecordsApi } from '../../protocol/apis/delete-records';
import { fetchApi } from '../../protocol/apis/fetch';
import { listOffsetsApi } from '../../protocol/apis/list-offsets';
import { offsetForLeaderEpochApi } from '../../protocol/apis/offset-for-leader-epoch';
import { produceApi } from '../../protocol/apis/produce';
import { BatchValidator } from '../../protocol/records/batch-validator';
import { RefusedBatches } from '../../replication/refused-batches';
import type { Route } from '../../rpc/route';
import { FetchReplyBuilder } from '../fetch/fetch-reply';
import { FetchSessions } from '../fetch/fetch-sessions';
import { handleDeleteRecords } from '../handlers/delete-records';
import { handleFetch } from '../handlers/fetch';
import { handleListOffsets } from '../handlers/list-offsets';
import { handleOffsetForLeaderEpoch } from '../handlers/offset-for-leader-epoch';
import { handleProduce } from '../handlers/produce';
import { WriteGatherer } from '../produce/write-gatherer';
import { type BrokerParts, routesWith } from './route-table';

const IDLE_RECORD_COPY_BYTES = 4 * 1024 * 1024;

/** Writing and reading records. */
export function dataRoutes(broker: BrokerParts, host: Host): Route[] {
  const { fetchMaxBytes, maxIncrementalFetchSessionCacheSlots } = broker.settings.broker;
  const parts = {
    ...broker,
    fetchMaxBytes,
    validator: new BatchValidator(host),
    refusedBatches: new RefusedBatches(broker.clock),
    gatherer: new WriteGatherer(broker.clock),
    recordCopies: new BufferPool(IDLE_RECORD_COPY_BYTES),
    sessions: new FetchSessions(maxIncrementalFetchSessionCacheSlots, host),
    replies: new FetchReplyBuilder(),
    timeSearches: new JobLimiter(1),
  };
  const route = routesWith(parts);
  const produce: Route<typeof produceApi> = {
    api: produceApi,
    overlaps: true,
    handle: (request, exchange) => handleProduce(parts, request, exchange),
  };
  const fetch: Route<typeof fetchApi> = {
    api: fetchApi,
    handle: (request, exchange) => handleFetch(parts, request, exchange),
  };
  return [
    produce,
    fetch,
    route(listOffsetsApi, handleListOffsets),
    route(offsetForLeaderEpochApi, handleOffsetForLeaderEpoch),
    route(deleteRecordsApi, handleDeleteRecords),
  ];
}
