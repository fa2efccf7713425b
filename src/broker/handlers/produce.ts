import type { BufferPool } from '../../base/buffer-pool';
import { yieldTurn, type Clock, type Timer } from '../../ports/clock';
import type { produceApi, ProduceRequest } from '../../protocol/apis/produce';
import { ErrorCode, errorNameOf } from '../../protocol/error-codes';
import type { Leader } from '../../replication/leader';
import type { Exchange } from '../../rpc/route';
import { type AppendListener, BatchIntake, type IntakeParts } from '../produce/batch-intake';
import { Acks, PartitionWrite } from '../produce/partition-write';

const PARTITIONS_PER_TURN = 2000;

interface ProduceParts extends IntakeParts {
  readonly clock: Clock;
  /** For the records of requests that must wait. New buffers at that rate would cause one full collection after another. */
  readonly recordCopies: BufferPool;
}

export function handleProduce(
  parts: ProduceParts,
  request: ProduceRequest,
  exchange: Exchange<typeof produceApi>,
): void {
  new Produce(parts, request, exchange).begin();
}

/** Takes the batches in order, and replies once all of them are as safe as `acks` asks. */
class Produce implements AppendListener {
  private readonly intake: BatchIntake;
  private readonly writes: PartitionWrite[] = [];
  private readonly responses: { name: string; topicId: string; partitionResponses: PartitionWrite[] }[] = [];
  private startedCount = 0;
  private ownRecords: Buffer | undefined;
  private waitingCount = 0;
  private awaitsGathered = false;
  /** Set once every write has been tried, and some wait. */
  private deadline: Timer | undefined;

  constructor(
    private readonly parts: ProduceParts,
    private readonly request: ProduceRequest,
    private readonly exchange: Exchange<typeof produceApi>,
  ) {
    this.intake = new BatchIntake(parts, request, exchange, this);
    for (const topic of request.topicData) {
      if (topic.partitionData.length === 0) continue;
      const partitionResponses = topic.partitionData.map(
        ({ index, records }) => new PartitionWrite(topic, index, records),
      );
      this.responses.push({ name: topic.name, topicId: topic.topicId, partitionResponses });
      for (const write of partitionResponses) this.writes.push(write);
    }
  }

  begin(): void {
    const asking = this.intake.applyForTickets(this.writes);
    if (asking === undefined) this.write();
    else this.suspend(asking);
  }

  appended(write: PartitionWrite, leader: Leader, endOffset: number): void {
    const { acks } = this.request;
    if (acks === Acks.NONE || (acks === Acks.ALL ? leader.isCommitted(endOffset) : leader.isFlushed(endOffset))) return;
    const done = (errorCode: ErrorCode): void => this.endWait(write, errorCode);
    this.waitingCount++;
    write.wait = acks === Acks.ALL ? leader.whenCommitted(endOffset, done) : leader.whenFlushed(endOffset, done);
  }

  gatheredAreDone(): void {
    if (this.awaitsGathered) this.conclude();
  }

  private write(): void {
    for (let budget = PARTITIONS_PER_TURN; budget > 0; budget--) {
      const write = this.writes[this.startedCount++];
      if (write === undefined) {
        this.endTaking();
        return;
      }
      const unfinished = this.intake.take(write);
      if (unfinished !== undefined) {
        this.suspend(unfinished);
        return;
      }
    }
    this.suspend(yieldTurn(this.parts.clock));
  }

  /** The connection reuses the request's bytes once we return to it. */
  private suspend(until: Promise<void>): void {
    this.ownRecords ??= this.copyRecords(this.writes.slice(this.startedCount));
    void until.then(() => this.write());
  }

  private copyRecords(writes: readonly PartitionWrite[]): Buffer {
    const copy = this.parts.recordCopies.takeSnug(writes.reduce((sum, { records }) => sum + (records?.length ?? 0), 0));
    let end = 0;
    for (const write of writes) write.records &&= copy.subarray(end, (end += write.records.copy(copy, end)));
    this.dropRequestViews();
    return copy;
  }

  /** A view would keep the request's whole buffer alive while we wait. */
  private dropRequestViews(): void {
    for (const topic of this.request.topicData) for (const partition of topic.partitionData) partition.records = null;
  }

  private endWait(write: PartitionWrite, errorCode: ErrorCode): void {
    write.wait = undefined;
    if (errorCode !== ErrorCode.NONE) this.intake.fail(write, errorCode, null);
    if (--this.waitingCount > 0 || this.deadline === undefined) return;
    this.deadline.cancel();
    this.reply();
  }

  private timeOut(): void {
    for (const write of this.writes) {
      if (write.wait === undefined) continue;
      write.wait.cancel();
      this.endWait(write, ErrorCode.REQUEST_TIMED_OUT);
    }
  }

  private reply(): void {
    this.exchange.reply({ responses: this.responses, nodeEndpoints: this.intake.hints?.endpoints });
  }

  private endTaking(): void {
    this.intake.close();
    for (const write of this.writes) write.records = null;
    this.dropRequestViews();
    if (this.ownRecords !== undefined) this.parts.recordCopies.giveBack(this.ownRecords);
    this.ownRecords = undefined;
    this.awaitsGathered = this.intake.gatheredCount > 0;
    if (this.awaitsGathered) this.exchange.overlap();
    else this.conclude();
  }

  private conclude(): void {
    const { exchange, request } = this;
    if (this.waitingCount > 0) {
      this.deadline = this.parts.clock.after(request.timeoutMs, () => this.timeOut());
      exchange.overlap();
      return;
    }
    if (request.acks !== Acks.NONE) {
      this.reply();
      return;
    }
    // Closing is the only way to make a producer that reads no replies look at the metadata again.
    const failed = this.writes.find(({ errorCode }) => errorCode !== ErrorCode.NONE);
    if (failed === undefined) exchange.skipReply();
    else
      exchange.hangUp(`a Produce request with acks=0 failed with ${errorNameOf(failed.errorCode) ?? failed.errorCode}`);
  }
}
