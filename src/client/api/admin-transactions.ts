import type { TopicPartition } from './common';

export type TransactionState =
  | 'Empty'
  | 'Ongoing'
  | 'PrepareCommit'
  | 'PrepareAbort'
  | 'CompleteCommit'
  | 'CompleteAbort'
  | 'PrepareEpochFence'
  | 'Dead';

export interface TransactionListing {
  readonly transactionalId: string;
  readonly state: TransactionState;
  readonly producerId: number;
  readonly coordinatorId: number;
}

export interface TransactionDescription extends TransactionListing {
  readonly producerEpoch: number;
  readonly timeoutMs: number;
  /** Milliseconds since 1970. */
  readonly startTimestamp: number | null;
  readonly partitions: readonly TopicPartition[];
}

/** Names one producer's transaction in one partition. */
export interface PartitionTransaction extends TopicPartition {
  readonly producerId: number;
  readonly producerEpoch: number;
  /** −1 until the partition has a marker for this producer. */
  readonly coordinatorEpoch: number;
}

export interface ProducerState extends PartitionTransaction {
  readonly lastSequence: number;
  readonly lastTimestamp: number;
  /** Null if it has no open transaction here. */
  readonly transactionStartOffset: number | null;
}

export interface PartitionProducers extends TopicPartition {
  readonly producers: readonly ProducerState[];
}

export interface FencedProducer {
  readonly transactionalId: string;
  readonly producerId: number;
  /** The new one, which shuts out all before it. */
  readonly producerEpoch: number;
}
