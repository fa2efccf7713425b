import { Queue } from '../../base/queue';
import type { Timer } from '../../ports/clock';
import type { SizedRecord } from '../../protocol/records/batch-writer';
import type { TopicView } from '../cluster/topic-view';
import type { PartitionChooser } from './partition-chooser';
import type { PartitionQueue } from './partition-queue';
import type { Receipt } from './receipts';

export type Obstacle = 'serializer' | 'metadata' | 'memory';

export interface Send {
  /** Undefined while a serializer is at work. */
  record: SizedRecord | Error | undefined;
  partition: number | undefined;
  readonly receipt: Receipt;
  readonly index: number;
  /** Set once it waits. */
  sentAtMs: number | undefined;
  waitingBytes: number;
}

/** One topic's partitions, and its sends that aren't in a batch yet. */
export class TopicIntake {
  view: TopicView | undefined;
  readonly queues: (PartitionQueue | undefined)[] = [];
  /** In the order of the calls. */
  waiting = new Queue<Send>();
  obstacle: Obstacle = 'metadata';
  /** For the first that waits. */
  timer: Timer | undefined;
  wasUsed = true;
  lastUsedMs = 0;
  stopWatching: (() => void) | undefined;

  constructor(
    readonly name: string,
    readonly chooser: PartitionChooser,
  ) {}

  get isBusy(): boolean {
    return (
      this.waiting.length > 0 || this.queues.some((queue) => queue && queue.batches.length + queue.inFlightCount > 0)
    );
  }
}
