import { ErrorCode } from '../../protocol/error-codes';
import { ParkedFetch, type AwaitedPartition } from '../../replication/parked-fetch';
import type { FetchCall } from './fetch-call';
import { READ_COMMITTED } from './fetch-sender';
import type { FetchPlan } from './fetch-sessions';
import type { FetchTarget } from './fetch-target';
import { addRecords, checkPosition, failedRead, findLeader, type PartitionRead } from './partition-read';
import { ReadPass, type PartitionReader } from './read-pass';

/**
 * Reads every partition up to its watermark or its last stable offset, and replies.
 * With too little to send, it waits and then reads once more.
 */
export class ConsumerFetch implements PartitionReader<FetchTarget> {
  isWanted = true;
  /** A snapshot: another connection may use the same session while this one waits. */
  private readonly targets: readonly FetchTarget[];
  private readonly isStableOnly: boolean;
  private mayWait: boolean;
  private parked: ParkedFetch | undefined;
  /** Spares the partitions of one topic a check each. It lasts one pass, so that a fetch that waited is checked again. */
  private allowedTopic: string | undefined;

  constructor(
    private readonly call: FetchCall,
    private readonly plan: FetchPlan,
  ) {
    this.targets = [...plan.targets.values()];
    this.isStableOnly = call.request.isolationLevel === READ_COMMITTED;
    this.mayWait = call.request.maxWaitMs > 0 && this.targets.length > 0;
    call.exchange.onAbandoned = () => this.abandon();
  }

  readAll(): void {
    this.allowedTopic = undefined;
    new ReadPass(this, this.targets, this.call.maxBytes, this.call.clock).run();
  }

  read(target: FetchTarget, budgetBytes: number, atLeastOneBatch: boolean): PartitionRead | Promise<PartitionRead> {
    if (!this.mayRead(target)) return failedRead(target, ErrorCode.TOPIC_AUTHORIZATION_FAILED);
    const leader = findLeader(this.call, target);
    if (typeof leader === 'number') return failedRead(target, leader);
    const read = checkPosition(leader, target);
    if (this.isStableOnly) read.visibleBytes = leader.log.stableBytes;
    // A new leader's watermark may trail the offset that a consumer has reached. It only has to wait.
    if (target.wanted.fetchOffset >= read.highWatermark) return read;
    return addRecords(read, budgetBytes, atLeastOneBatch, this.isStableOnly ? 'last-stable' : 'high-watermark');
  }

  allRead(reads: readonly PartitionRead[], readBytes: number): void {
    const { request, exchange, replies, clock, maxBytes } = this.call;
    const minBytes = Math.min(request.minBytes, maxBytes);
    const awaited = this.mayWait && readBytes < minBytes ? partitionsToAwait(reads, this.isStableOnly) : undefined;
    if (awaited === undefined) {
      exchange.reply(replies.build(this.plan, reads, this.call));
      return;
    }
    this.mayWait = false;
    this.parked = new ParkedFetch(awaited, minBytes, request.maxWaitMs, clock, () => this.readAll());
  }

  /** An id that stands for no topic has nothing to read, and no ACLs. */
  private mayRead(target: FetchTarget): boolean {
    const { rights, leaders, usesTopicIds } = this.call;
    // An id never comes to stand for another name.
    const name = usesTopicIds ? (target.foundName ?? leaders.byId(target.topicId)?.name) : target.topic;
    if (name === undefined || name === this.allowedTopic) return true;
    if (!rights.onTopic('READ', name)) return false;
    this.allowedTopic = name;
    return true;
  }

  private abandon(): void {
    this.isWanted = false;
    this.parked?.cancel();
    this.call.exchange.skipReply();
  }
}

/** Undefined when some partition has news that shouldn't wait. A denial waits for the others, or its client would spin. */
function partitionsToAwait(reads: readonly PartitionRead[], isStableOnly: boolean): AwaitedPartition[] | undefined {
  const awaited: AwaitedPartition[] = [];
  for (const { target, errorCode, leader, visibleBytes, region, divergingEpoch, endsSegment } of reads) {
    if (errorCode === ErrorCode.TOPIC_AUTHORIZATION_FAILED) continue;
    if (leader === undefined || divergingEpoch !== undefined || endsSegment) return undefined;
    awaited.push({
      leader,
      isStableOnly,
      visibleBytesAtOffset: visibleBytes - (region?.length ?? 0),
      maxBytes: target.wanted.partitionMaxBytes,
    });
  }
  return awaited.length > 0 ? awaited : undefined;
}
