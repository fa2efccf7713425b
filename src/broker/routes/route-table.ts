import type { ControllerApi } from '../../controller/controller-api';
import type { GroupCoordinator } from '../../coordinator/group-coordinator';
import type { TransactionCoordinator } from '../../coordinator/transaction/transaction-coordinator';
import type { ImageSource } from '../../metadata/cluster-image';
import type { Clock } from '../../ports/clock';
import type { Api, RequestOf, ResponseInputOf } from '../../protocol/schema/api';
import type { Leaders } from '../../replication/local-replicas';
import type { RequestContext } from '../../rpc/request-context';
import { simpleRoute, type Route } from '../../rpc/route';
import type { LogStore } from '../../storage/log-store';
import type { Authorizer } from '../authorization/authorizer';
import type { ProducerIds } from '../producer-ids';
import type { LiveSettings } from '../settings/live-settings';
import type { TopicAutoCreation } from '../topic-auto-creation';
import type { MarkerWriter } from '../transactions/marker-writer';
import type { WriteGate } from '../transactions/write-gate';

/** Each handler's own signature says which few of these it may use. */
export interface BrokerParts {
  readonly settings: LiveSettings;
  readonly cluster: ImageSource;
  readonly authorizer: Authorizer;
  readonly controller: ControllerApi;
  readonly logs: LogStore;
  readonly leaders: Leaders;
  readonly groups: GroupCoordinator;
  readonly transactions: TransactionCoordinator;
  readonly writeGate: WriteGate;
  readonly markers: MarkerWriter;
  readonly producerIds: ProducerIds;
  readonly autoCreation: TopicAutoCreation;
  readonly clock: Clock;
}

type Handler<Parts, A extends Api> = (
  parts: Parts,
  request: RequestOf<A>,
  context: RequestContext,
) => ResponseInputOf<A> | Promise<ResponseInputOf<A>>;

/** Makes routes whose handlers are given these parts, and return their response. */
export function routesWith<Parts>(parts: Parts): <A extends Api>(api: A, handler: Handler<Parts, A>) => Route<A> {
  return (api, handler) => simpleRoute(api, (request, context) => handler(parts, request, context));
}
