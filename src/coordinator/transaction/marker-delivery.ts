import type { Marker } from '../../protocol/records/control-batch';
import type { TopicPartition } from '../offsets/offset-table';

export interface VersionedMarker extends Marker {
  /** 2 if the marker bumps the producer's epoch. */
  readonly transactionVersion: number;
}

export interface Delivery {
  /** No more tries are made, and its callback isn't called. */
  cancel(): void;
}

/** How a coordinator's decisions reach the partitions. */
export interface MarkerDelivery {
  /** Tries for as long as it takes. Calls back, never before it returns, once no partition lacks a committed marker. */
  deliver(marker: VersionedMarker, partitions: readonly TopicPartition[], done: () => void): Delivery;
  imageChanged(): void;
}
