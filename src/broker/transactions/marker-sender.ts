import { Backoff } from '../../base/backoff';
import type { TopicPartition } from '../../coordinator/offsets/offset-table';
import type { Delivery, MarkerDelivery, VersionedMarker } from '../../coordinator/transaction/marker-delivery';
import { type ImageSource, NO_LEADER, type PartitionImage } from '../../metadata/cluster-image';
import type { Timer } from '../../ports/clock';
import type { Host } from '../../ports/host';
import { ErrorCode, errorNameOf } from '../../protocol/error-codes';
import type { Peers } from '../cluster/peers';
import { MarkerLane, type Parcel } from './marker-sender-lane';
import type { MarkerWriter } from './marker-writer';

export const QUICK_WAIT_MS = 500;
const PATIENT_WAIT_MS = 5000;
const FIRST_PAUSE_MS = 10;
export const LONGEST_PAUSE_MS = 1000;
/** About 10 seconds of pauses, which an ordinary failover stays under. */
const FAILURES_BEFORE_WARNING = 16;

export interface MarkerSenderParts {
  readonly brokerId: number;
  readonly cluster: ImageSource;
  readonly writer: Pick<MarkerWriter, 'write'>;
  /** Whoever gives them out closes them. */
  newPeers(): Pick<Peers, 'request'>;
}

interface TrackedParcel extends Parcel {
  /** As it was at the last try. */
  partition?: PartitionImage;
  backoff?: Backoff;
  failures: number;
  arrived(): void;
}

const keyOf = ({ topic, partition }: TopicPartition): string => `${topic}-${partition}`;

/**
 * Brings markers to their partitions' leaders. Replies come in order, so a partition whose followers have kept a marker
 * waiting gets its next ones over a second connection, where they hold up only their like.
 */
export class MarkerSender implements MarkerDelivery {
  private readonly quickLane: MarkerLane<TrackedParcel>;
  private readonly patientLane: MarkerLane<TrackedParcel>;
  private readonly stalledPartitions = new Set<string>();
  private readonly paused = new Map<TrackedParcel, Timer>();

  constructor(
    private readonly parts: MarkerSenderParts,
    private readonly host: Pick<Host, 'clock' | 'logger'>,
  ) {
    this.quickLane = this.newLane(QUICK_WAIT_MS);
    this.patientLane = this.newLane(PATIENT_WAIT_MS);
  }

  deliver(marker: VersionedMarker, partitions: readonly TopicPartition[], done: () => void): Delivery {
    let isCancelled = false;
    let missingCount = partitions.length;
    const isWanted = (): boolean => !isCancelled;
    const finish = (): void => {
      if (isWanted()) done();
    };
    const arrived = (): void => {
      if (--missingCount === 0) finish();
    };
    const parcels = partitions.map((place): TrackedParcel => ({ marker, place, failures: 0, isWanted, arrived }));
    // Our caller is in the middle of a commit in one log, and this may write to others.
    void Promise.resolve().then(() => {
      if (parcels.length === 0) finish();
      for (const parcel of parcels) this.dispatch(parcel);
    });
    const cancel = (): void => {
      isCancelled = true;
      for (const parcel of parcels) this.unpause(parcel);
    };
    return { cancel };
  }

  /** A marker whose partition has changed needn't sit out its pause. */
  imageChanged(): void {
    for (const parcel of [...this.paused.keys()]) {
      if (this.partitionOf(parcel) !== parcel.partition) this.dispatch(parcel);
    }
  }

  private newLane(maxWaitMs: number): MarkerLane<TrackedParcel> {
    return new MarkerLane({
      peers: this.parts.newPeers(),
      maxWaitMs,
      cluster: this.parts.cluster,
      clock: this.host.clock,
      answered: (parcel, errorCode) => this.answered(parcel, errorCode),
    });
  }

  private dispatch(parcel: TrackedParcel): void {
    this.unpause(parcel);
    if (!parcel.isWanted()) return;
    const { brokerId, writer } = this.parts;
    parcel.partition = this.partitionOf(parcel);
    const leader = parcel.partition?.leader;
    if (leader === undefined) {
      // It existed when it was added to the transaction, so its topic has been deleted.
      this.answered(parcel, ErrorCode.NONE);
    } else if (leader === NO_LEADER) {
      this.answered(parcel, ErrorCode.LEADER_NOT_AVAILABLE);
    } else if (leader === brokerId) {
      void writer.write(parcel.marker, [parcel.place]).then(([errorCode]) => {
        this.answered(parcel, errorCode ?? ErrorCode.UNKNOWN_SERVER_ERROR);
      });
    } else {
      (this.stalledPartitions.has(keyOf(parcel.place)) ? this.patientLane : this.quickLane).send(leader, parcel);
    }
  }

  private answered(parcel: TrackedParcel, errorCode: number): void {
    if (errorCode === ErrorCode.REQUEST_TIMED_OUT) this.stalledPartitions.add(keyOf(parcel.place));
    else if (this.stalledPartitions.size > 0) this.stalledPartitions.delete(keyOf(parcel.place));
    if (!parcel.isWanted()) return;
    // A partition takes a later epoch only once nothing of this one is open.
    if (errorCode === ErrorCode.NONE || errorCode === ErrorCode.INVALID_PRODUCER_EPOCH) parcel.arrived();
    else this.pause(parcel, errorCode);
  }

  /** Giving up would hang the partition's readers. Even TRANSACTION_COORDINATOR_FENCED only means that we'll resign. */
  private pause(parcel: TrackedParcel, errorCode: number): void {
    if (++parcel.failures === FAILURES_BEFORE_WARNING) {
      this.host.logger.warn("A transaction's marker can't be written yet, so read_committed consumers must wait", {
        ...parcel.place,
        producerId: parcel.marker.producerId,
        error: errorNameOf(errorCode),
      });
    }
    parcel.backoff ??= new Backoff(FIRST_PAUSE_MS, LONGEST_PAUSE_MS);
    const timer = this.host.clock.after(parcel.backoff.nextMs(), () => this.dispatch(parcel));
    this.paused.set(parcel, timer);
  }

  private unpause(parcel: TrackedParcel): void {
    this.paused.get(parcel)?.cancel();
    this.paused.delete(parcel);
  }

  private partitionOf({ place }: Parcel): PartitionImage | undefined {
    return this.parts.cluster.image.topics.get(place.topic)?.partitions[place.partition];
  }
}
