import type { ImageSource } from '../../metadata/cluster-image';
import type { Clock } from '../../ports/clock';
import { ErrorCode } from '../../protocol/error-codes';
import type { deliverMarkersApi } from '../../protocol/internal/deliver-markers';
import type { RequestOf } from '../../protocol/schema/api';
import type { Exchange } from '../../rpc/route';
import { waitAtMost } from '../cluster/waiters';
import { MAX_MARKERS_PER_REQUEST } from '../transactions/marker-sender-lane';
import type { MarkerWriter } from '../transactions/marker-writer';

/** A marker that isn't committed in time is answered with REQUEST_TIMED_OUT. */
export function handleDeliverMarkers(
  parts: { cluster: ImageSource; markers: Pick<MarkerWriter, 'write'>; clock: Clock },
  { caller, maxWaitMs, markers }: RequestOf<typeof deliverMarkersApi>,
  exchange: Exchange<typeof deliverMarkersApi>,
): void {
  if (markers.length > MAX_MARKERS_PER_REQUEST) {
    exchange.hangUp(`DeliverMarkers may carry ${MAX_MARKERS_PER_REQUEST} markers, not ${markers.length}`);
    return;
  }
  if (caller.clusterId !== parts.cluster.image.clusterId) {
    exchange.reply({ errorCodes: markers.map(() => ErrorCode.INCONSISTENT_CLUSTER_ID) });
    return;
  }
  const errorCodes = markers.map((): ErrorCode => ErrorCode.REQUEST_TIMED_OUT);
  const writes = markers.map(async ({ topic, partition, ...marker }, index) => {
    errorCodes.splice(index, 1, ...(await parts.markers.write(marker, [{ topic, partition }])));
  });
  exchange.overlap();
  void waitAtMost(Promise.all(writes), maxWaitMs, parts.clock).then(() => exchange.reply({ errorCodes }));
}
