import { messageOf } from '../../base/millrace-error';
import type { Random } from '../../ports/random';
import type { RecordField, SizedRecord } from '../../protocol/records/batch-writer';
import type { Partitioner } from '../api/producer';
import { checkWhole, invalidArgument } from '../arguments';
import { ClientError } from '../client-error';
import type { TopicView } from '../cluster/topic-view';
import { NO_LEADER } from '../cluster/topic-view';
import { ignore, isThenable } from '../thenable';
import { partitionOfKey } from './murmur2';

export const SPREADS = ['sticky', 'round-robin', 'random'] as const;

export interface Partitioning {
  readonly partitioner: (typeof SPREADS)[number] | Partitioner;
  /** How much goes to one partition before the sticky choice moves on. */
  readonly stickyBytes: number;
  readonly random: Random;
}

const SHORT_KEY_BYTES = 64;

function asBuffer(field: RecordField): Buffer | null {
  if (field === null) return null;
  return typeof field === 'string' ? Buffer.from(field) : Buffer.from(field.buffer, field.byteOffset, field.length);
}

/** For one topic. */
export class PartitionChooser {
  private readonly keyScratch = new Uint8Array(SHORT_KEY_BYTES);
  private current = -1;
  private stickyBytesLeft = 0;
  private turn: number;

  constructor(private readonly rules: Partitioning) {
    // Producers that each send a few records shouldn't all begin at partition 0.
    this.turn = rules.random.below(2 ** 16);
  }

  choose(record: SizedRecord, topic: TopicView): number {
    const { partitioner, random } = this.rules;
    const chosen = typeof partitioner === 'function' ? this.ask(partitioner, record, topic) : undefined;
    if (chosen !== undefined) return chosen;
    const { key, keyBytes } = record;
    const count = topic.partitions.length;
    if (key !== null)
      return partitionOfKey(typeof key === 'string' ? this.bytesOf(key, keyBytes) : key, keyBytes, count);
    if (partitioner === 'round-robin') return this.nth(this.turn++, topic);
    if (partitioner === 'random') return this.nth(random.below(topic.available.length || count), topic);

    const isUsable = (topic.partitions[this.current]?.leaderId ?? NO_LEADER) !== NO_LEADER;
    if (this.stickyBytesLeft <= 0 || !isUsable) {
      this.current = this.nth(this.turn++, topic);
      this.stickyBytesLeft = this.rules.stickyBytes;
    }
    this.stickyBytesLeft -= record.loneRecordBytes;
    return this.current;
  }

  /** Among those that have a leader, if any has. */
  private nth(index: number, { available, partitions }: TopicView): number {
    return available[index % available.length] ?? index % partitions.length;
  }

  private bytesOf(key: string, keyBytes: number): Uint8Array {
    if (keyBytes !== key.length || keyBytes > SHORT_KEY_BYTES) return Buffer.from(key);
    for (let index = 0; index < keyBytes; index++) this.keyScratch[index] = key.charCodeAt(index);
    return this.keyScratch;
  }

  private ask(partitioner: Partitioner, { key, value }: SizedRecord, view: TopicView): number | undefined {
    const { name: topic, partitions, available } = view;
    let chosen: unknown;
    try {
      chosen = partitioner({
        topic,
        key: asBuffer(key),
        value: asBuffer(value),
        partitionCount: partitions.length,
        available,
      });
    } catch (cause) {
      throw new ClientError('INVALID_ARGUMENT', `The partitioner threw: ${messageOf(cause)}`, { cause, topic });
    }
    if (isThenable(chosen)) {
      chosen.then(undefined, ignore);
      throw invalidArgument('partitioner', "it can't be async.");
    }
    return chosen === undefined ? chosen : checkWhole('partitioner', 'its result', chosen, 0, partitions.length - 1);
  }
}
