import { yieldTurn, type Clock } from '../../ports/clock';
import type { fetchApi, FetchRequest } from '../../protocol/apis/fetch';
import { ErrorCode } from '../../protocol/error-codes';
import type { Leaders } from '../../replication/local-replicas';
import { ParkedFetch, type AwaitedPartition } from '../../replication/parked-fetch';
import type { Exchange } from '../../rpc/route';
import type { FetchReplyBuilder } from '../fetch/fetch-reply';
import type { FetchPlan, FetchSessions } from '../fetch/fetch-sessions';
import { FIRST_VERSION_WITH_TOPIC_IDS, type FetchTarget } from '../fetch/fetch-target';
import { readPartition, type PartitionRead, type ReadRules } from '../fetch/partition-read';

const READ_UNCOMMITTED = 0;
const READ_COMMITTED = 1;
const READS_PER_TURN = 2000;
/** A frame's size is an int32, and the rest of the reply must fit too. */
const MAX_RECORD_BYTES = 2 ** 30;

export interface FetchParts {
  readonly leaders: Leaders;
  readonly sessions: FetchSessions;
  readonly replies: FetchReplyBuilder;
  readonly fetchMaxBytes: number;
  readonly clock: Clock;
}

export function handleFetch(parts: FetchParts, request: FetchRequest, exchange: Exchange<typeof fetchApi>): void {
  if (request.isolationLevel !== READ_UNCOMMITTED && request.isolationLevel !== READ_COMMITTED) {
    exchange.hangUp(`a Fetch request has the unknown isolation level ${request.isolationLevel}`);
    return;
  }
  const plan = parts.sessions.plan(request, exchange.apiVersion);
  if (typeof plan === 'number') exchange.reply({ errorCode: plan });
  else new Fetch(parts, request, plan, exchange).read();
}

/** Reads every partition and replies; or, with too little to send, waits and then reads once more. */
class Fetch implements ReadRules {
  readonly leaders: Leaders;
  readonly usesTopicIds: boolean;
  readonly fromFollower: boolean;
  /** A snapshot: another connection may use the same session while this one waits. */
  private readonly targets: readonly FetchTarget[];
  private readonly maxBytes: number;
  private reads: PartitionRead[] = [];
  private readBytes = 0;
  private mayWait: boolean;
  private parked: ParkedFetch | undefined;

  constructor(
    private readonly parts: FetchParts,
    private readonly request: FetchRequest,
    private readonly plan: FetchPlan,
    private readonly exchange: Exchange<typeof fetchApi>,
  ) {
    this.leaders = parts.leaders;
    this.usesTopicIds = exchange.apiVersion >= FIRST_VERSION_WITH_TOPIC_IDS;
    this.fromFollower = request.replicaId >= 0 || request.replicaState.replicaId >= 0;
    this.targets = [...plan.targets.values()];
    this.maxBytes = Math.min(request.maxBytes, parts.fetchMaxBytes, MAX_RECORD_BYTES);
    this.mayWait = request.maxWaitMs > 0 && this.targets.length > 0;
    exchange.onAbandoned = () => this.abandon();
  }

  read(): void {
    for (let budget = READS_PER_TURN; budget > 0; budget--) {
      const target = this.targets[this.reads.length];
      if (target === undefined) {
        this.replyOrWait();
        return;
      }
      const read = readPartition(this, target, this.maxBytes - this.readBytes, this.readBytes === 0);
      if (read instanceof Promise) {
        void read.then((settled) => {
          this.add(settled);
          this.read();
        });
        return;
      }
      this.add(read);
    }
    void yieldTurn(this.parts.clock).then(() => this.read());
  }

  private add(read: PartitionRead): void {
    this.reads.push(read);
    this.readBytes += read.region?.length ?? 0;
  }

  private replyOrWait(): void {
    const { parts, request, exchange, reads } = this;
    const minBytes = Math.min(request.minBytes, this.maxBytes);
    const awaited = this.mayWait && this.readBytes < minBytes ? partitionsToAwait(reads) : undefined;
    if (awaited === undefined) {
      const readCommitted = request.isolationLevel === READ_COMMITTED;
      exchange.reply(parts.replies.build(this.plan, reads, exchange.apiVersion, readCommitted));
    } else {
      this.mayWait = false;
      this.reads = [];
      this.readBytes = 0;
      this.parked = new ParkedFetch(awaited, minBytes, request.maxWaitMs, parts.clock, () => {
        this.parked = undefined;
        this.read();
      });
    }
    for (const { region } of reads) region?.file.release();
  }

  private abandon(): void {
    this.mayWait = false;
    if (this.parked === undefined) return;
    this.parked.cancel();
    this.parked = undefined;
    this.exchange.skipReply();
  }
}

/** Undefined when some partition has news that shouldn't wait. */
function partitionsToAwait(reads: readonly PartitionRead[]): AwaitedPartition[] | undefined {
  const awaited: AwaitedPartition[] = [];
  for (const { target, leader, committedBytes, region, divergingEpoch, endsSegment, errorCode } of reads) {
    if (leader === undefined || errorCode !== ErrorCode.NONE || divergingEpoch !== undefined || endsSegment) {
      return undefined;
    }
    awaited.push({
      leader,
      committedBytesAtOffset: committedBytes - (region?.length ?? 0),
      maxBytes: target.wanted.partitionMaxBytes,
    });
  }
  return awaited;
}
