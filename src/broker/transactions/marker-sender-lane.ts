import type { ImageSource } from '../../metadata/cluster-image';
import type { VersionedMarker } from '../../coordinator/transaction/marker-delivery';
import type { TopicPartition } from '../../coordinator/offsets/offset-table';
import type { Clock } from '../../ports/clock';
import { ErrorCode } from '../../protocol/error-codes';
import { deliverMarkersApi } from '../../protocol/internal/deliver-markers';
import { INTERNAL_VERSION } from '../../protocol/internal/internal-api';
import { RpcFailure } from '../../rpc/rpc-client';
import type { Peers } from '../cluster/peers';

export const MAX_MARKERS_PER_REQUEST = 1000;
const MAX_REQUESTS_IN_FLIGHT = 4;
/**
 * On top of the leader's own wait. It is long, because a request that is given up may still arrive after its repeat,
 * and in the older protocol its markers would end the producer's next transaction.
 */
const REPLY_TIMEOUT_MS = 30_000;

/** One marker on its way to one partition. */
export interface Parcel {
  readonly marker: VersionedMarker;
  readonly place: TopicPartition;
  isWanted(): boolean;
}

interface LaneParts<P extends Parcel> {
  readonly peers: Pick<Peers, 'request'>;
  readonly cluster: ImageSource;
  readonly clock: Clock;
  /** How long a leader may wait for its followers before it answers. */
  readonly maxWaitMs: number;
  answered(parcel: P, errorCode: number): void;
}

interface Outbox<P> {
  readonly parcels: P[];
  requestsInFlight: number;
}

/** Sends each other broker the markers of one turn in one request, over one connection. */
export class MarkerLane<P extends Parcel> {
  private readonly outboxes = new Map<number, Outbox<P>>();

  constructor(private readonly parts: LaneParts<P>) {}

  send(brokerId: number, parcel: P): void {
    const outbox = this.outboxes.get(brokerId) ?? { parcels: [], requestsInFlight: 0 };
    this.outboxes.set(brokerId, outbox);
    if (outbox.parcels.push(parcel) === 1) this.parts.clock.nextTurn(() => this.flush(brokerId, outbox));
  }

  private flush(brokerId: number, outbox: Outbox<P>): void {
    while (outbox.parcels.length > 0 && outbox.requestsInFlight < MAX_REQUESTS_IN_FLIGHT) {
      const parcels = outbox.parcels.splice(0, MAX_MARKERS_PER_REQUEST).filter((parcel) => parcel.isWanted());
      if (parcels.length > 0) void this.request(brokerId, outbox, parcels);
    }
  }

  private async request(brokerId: number, outbox: Outbox<P>, parcels: readonly P[]): Promise<void> {
    const { peers, cluster, maxWaitMs } = this.parts;
    const markers = parcels.map(({ marker, place }) => ({ ...marker, ...place }));
    const request = { caller: { clusterId: cluster.image.clusterId }, maxWaitMs, markers };
    outbox.requestsInFlight++;
    const reply = await peers.request(
      brokerId,
      deliverMarkersApi,
      INTERNAL_VERSION,
      request,
      maxWaitMs + REPLY_TIMEOUT_MS,
    );
    outbox.requestsInFlight--;
    const errorCodes = reply instanceof RpcFailure ? [] : reply.errorCodes;
    for (const [index, parcel] of parcels.entries()) {
      this.parts.answered(parcel, errorCodes[index] ?? ErrorCode.NETWORK_EXCEPTION);
    }
    this.flush(brokerId, outbox);
  }
}
