import type { Cluster } from '../server/handler';

/** How long the work on records waits for brokers, and how long its steps are. */
export interface RecordTimes {
  /** Long enough for the client to turn from a silent broker to a second and a third. */
  readonly describeMs: number;
  /** All that a silent leader costs a page or a tail, since one that fails its first question isn't asked another. */
  readonly firstAnswerMs: number;
  /** For a leader that may have to read a cold disk, and for work that is of little use without every partition. */
  readonly readMs: number;
  /** How long a page looks through offsets that hold no records, such as a huge aborted transaction. */
  readonly emptyStretchMs: number;
  readonly neighbourSearchMs: number;
  /** How long a tail with a filter may look before it skips ahead. */
  readonly tailSweepMs: number;
  /** Of a search or a preview. */
  readonly scanStepMs: number;
  readonly redriveStepMs: number;
  /** The producer's `max.block.ms` and `delivery.timeout.ms`. */
  readonly blockMs: number;
  readonly deliveryMs: number;
}

export const DEFAULT_RECORD_TIMES: RecordTimes = {
  describeMs: 4000,
  firstAnswerMs: 1500,
  readMs: 5000,
  emptyStretchMs: 1500,
  neighbourSearchMs: 1000,
  tailSweepMs: 500,
  scanStepMs: 250,
  redriveStepMs: 500,
  blockMs: 5000,
  deliveryMs: 10_000,
};

export interface TimedCluster extends Cluster {
  readonly times: RecordTimes;
}
