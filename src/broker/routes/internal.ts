import { cleanedOffsetsApi } from '../../protocol/internal/cleaned-offsets';
import { deliverMarkersApi } from '../../protocol/internal/deliver-markers';
import type { Route } from '../../rpc/route';
import { onlyOn } from '../cluster/internal-routes';
import { handleCleanedOffsets } from '../handlers/cleaned-offsets';
import { handleDeliverMarkers } from '../handlers/deliver-markers';
import { highWatermarksRoute } from '../monitoring/watermarks';
import type { BrokerParts } from './route-table';

/** What coordinators, leaders and cleaners ask each other. */
export function internalRoutes(broker: BrokerParts): Route[] {
  const deliverMarkers: Route<typeof deliverMarkersApi> = {
    api: deliverMarkersApi,
    overlaps: true,
    handle: (request, exchange) => handleDeliverMarkers(broker, request, exchange),
  };
  const cleanedOffsets: Route<typeof cleanedOffsetsApi> = {
    api: cleanedOffsetsApi,
    handle: (request, exchange) => handleCleanedOffsets(broker, request, exchange),
  };
  const routes: Route[] = [deliverMarkers, cleanedOffsets, highWatermarksRoute(broker)];
  return routes.map((route) => onlyOn(broker.settings.broker.interBrokerListenerName, route));
}
