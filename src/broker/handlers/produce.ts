import type { ImageSource } from '../../metadata/cluster-image';
import { isInternalTopic } from '../../metadata/internal-topics';
import { yieldTurn, type Clock, type Timer } from '../../ports/clock';
import type { produceApi, ProduceRequest } from '../../protocol/apis/produce';
import { ErrorCode, errorNameOf } from '../../protocol/error-codes';
import { BATCH_HEADER_BYTES, isTransactional, producerIdOf } from '../../protocol/records/batch-header';
import type { BatchValidator } from '../../protocol/records/batch-validator';
import { checkFraming } from '../../protocol/records/header-checks';
import type { Refusal, Verdict } from '../../protocol/records/verdict';
import type { Leader } from '../../replication/leader';
import type { HostedTopic, Leaders } from '../../replication/local-replicas';
import type { Wait } from '../../replication/offset-waiters';
import type { RefusedBatches } from '../../replication/refused-batches';
import type { Exchange } from '../../rpc/route';
import { LeaderHints, type LeaderHint } from '../leader-hints';
import { ProduceTickets } from '../transactions/produce-tickets';
import type { WriteGate } from '../transactions/write-gate';

const Acks = { NONE: 0, LEADER: 1, ALL: -1 } as const;
const FIRST_VERSION_WITH_STORAGE_ERROR = 4;
const FIRST_VERSION_WITH_LEADER_HINTS = 10;
const FIRST_VERSION_WITH_TOPIC_IDS = 13;
const PARTITIONS_PER_TURN = 2000;
const EARLIER_BATCH_REFUSED = 'An earlier batch of this producer was refused, and must be written first.';
const NO_TRANSACTIONAL_ID = {
  errorCode: ErrorCode.TRANSACTIONAL_ID_AUTHORIZATION_FAILED,
  errorMessage: 'The batch is transactional, but its request names no transactional id.',
};
const NO_RECORD_ERRORS: Refusal['recordErrors'] = [];
/** Kafka tells the log's start with other refusals, but not with these, nor for bytes that aren't one whole batch. */
const ERRORS_WITHOUT_LOG_START: readonly ErrorCode[] = [
  ErrorCode.CORRUPT_MESSAGE,
  ErrorCode.MESSAGE_TOO_LARGE,
  ErrorCode.RECORD_LIST_TOO_LARGE,
];

export interface ProduceParts {
  readonly leaders: Leaders;
  readonly cluster: ImageSource;
  readonly validator: BatchValidator;
  readonly refusedBatches: RefusedBatches;
  readonly writeGate: WriteGate;
  readonly clock: Clock;
}

/** One partition's share of the request. It is also that partition's entry in the reply. */
class Write {
  errorCode: ErrorCode = ErrorCode.NONE;
  errorMessage: string | null = null;
  recordErrors = NO_RECORD_ERRORS;
  baseOffset = -1;
  logAppendTimeMs = -1;
  logStartOffset = -1;
  currentLeader: LeaderHint | undefined;
  /** Set while it waits to be acknowledged. */
  wait: Wait | undefined;

  constructor(
    readonly topic: ProduceRequest['topicData'][number],
    readonly index: number,
    public records: Buffer | null,
  ) {}
}

export function handleProduce(
  parts: ProduceParts,
  request: ProduceRequest,
  exchange: Exchange<typeof produceApi>,
): void {
  new Produce(parts, request, exchange).begin();
}

/** Validates and appends the batches in order, and replies once all of them are as safe as `acks` asks. */
class Produce {
  private readonly writes: Write[] = [];
  private readonly responses: { name: string; topicId: string; partitionResponses: Write[] }[] = [];
  private startedCount = 0;
  private ownsRecords = false;
  private waitingCount = 0;
  /** Set once every write has been tried, and some wait. */
  private deadline: Timer | undefined;
  private hints: LeaderHints | undefined;
  private tickets: ProduceTickets<Write> | undefined;

  constructor(
    private readonly parts: ProduceParts,
    private readonly request: ProduceRequest,
    private readonly exchange: Exchange<typeof produceApi>,
  ) {
    for (const topic of request.topicData) {
      if (topic.partitionData.length === 0) continue;
      const partitionResponses = topic.partitionData.map(({ index, records }) => new Write(topic, index, records));
      this.responses.push({ name: topic.name, topicId: topic.topicId, partitionResponses });
      for (const write of partitionResponses) this.writes.push(write);
    }
  }

  begin(): void {
    const { transactionalId } = this.request;
    const asking = transactionalId === null ? undefined : this.applyForTickets(transactionalId);
    if (asking === undefined) this.write();
    else this.suspend(asking);
  }

  /** For all of the request at once, so that a transaction's first writes wait for one round trip. */
  private applyForTickets(transactionalId: string): Promise<void> | undefined {
    this.tickets = new ProduceTickets(transactionalId, this.exchange.apiVersion);
    for (const write of this.writes) {
      const topic = this.topicOf(write);
      const leader = topic === undefined || isInternalTopic(topic.name) ? undefined : topic.leader(write.index);
      if (typeof leader === 'object') this.tickets.issue(write, leader, write.records);
    }
    return this.parts.writeGate.answer(this.tickets.all);
  }

  private topicOf({ topic }: Write): HostedTopic | undefined {
    const { leaders } = this.parts;
    const byId = this.exchange.apiVersion >= FIRST_VERSION_WITH_TOPIC_IDS;
    return byId ? leaders.byId(topic.topicId) : leaders.byName(topic.name);
  }

  private write(): void {
    for (let budget = PARTITIONS_PER_TURN; budget > 0; budget--) {
      const write = this.writes[this.startedCount++];
      if (write === undefined) {
        this.conclude();
        return;
      }
      const unfinished = this.start(write);
      if (unfinished !== undefined) {
        this.suspend(unfinished);
        return;
      }
    }
    this.suspend(yieldTurn(this.parts.clock));
  }

  /** The connection reuses the request's bytes once we return to it. */
  private suspend(until: Promise<void>): void {
    if (!this.ownsRecords) {
      for (const write of this.writes.slice(this.startedCount)) write.records &&= Buffer.from(write.records);
      this.ownsRecords = true;
    }
    void until.then(() => this.write());
  }

  private start(write: Write): Promise<void> | undefined {
    const { validator } = this.parts;
    const { apiVersion } = this.exchange;
    const { acks } = this.request;
    const topic = this.topicOf(write);
    if (topic === undefined) {
      const byId = apiVersion >= FIRST_VERSION_WITH_TOPIC_IDS;
      const errorCode = byId ? ErrorCode.UNKNOWN_TOPIC_ID : ErrorCode.UNKNOWN_TOPIC_OR_PARTITION;
      this.refuse(write, byId ? write.topic.topicId : write.topic.name, errorCode);
      return undefined;
    }
    const leader = topic.leader(write.index);
    if (typeof leader === 'number') {
      this.refuse(write, topic.name, leader);
    } else if (acks !== Acks.NONE && acks !== Acks.LEADER && acks !== Acks.ALL) {
      this.refuse(write, topic.name, ErrorCode.INVALID_REQUIRED_ACKS);
    } else if (isInternalTopic(topic.name)) {
      this.refuse(write, topic.name, ErrorCode.INVALID_TOPIC_EXCEPTION, 'Only the broker writes to internal topics.');
    } else {
      const verdict = validator.validate(write.records, topic.policy, apiVersion);
      if (verdict instanceof Promise) {
        // The validator has a copy of its own, and a refusal needs only the header.
        write.records &&= Buffer.from(write.records.subarray(0, BATCH_HEADER_BYTES));
        return verdict.then((settled) => this.validated(write, leader, settled));
      }
      this.validated(write, leader, verdict);
      const isMisframed = !('batch' in verdict) && (!write.records || checkFraming(write.records, apiVersion));
      if (isMisframed) write.logStartOffset = -1;
    }
    return undefined;
  }

  private validated(write: Write, leader: Leader, verdict: Verdict): void {
    const { log } = leader;
    if (leader.closedWith !== ErrorCode.NONE) {
      this.refuse(write, log.topic, leader.closedWith);
      return;
    }
    write.logStartOffset = log.logStartOffset;
    if (!('batch' in verdict)) {
      write.recordErrors = verdict.recordErrors;
      this.refuse(write, log.topic, verdict.errorCode, verdict.errorMessage);
    } else if (isTransactional(verdict.batch, 0) && !this.hasTicket(write, leader, verdict.batch)) {
      return;
    } else if (this.request.acks === Acks.ALL && leader.isUnderMinimumIsr) {
      const message = 'Fewer replicas are in sync than min.insync.replicas asks for.';
      this.refuse(write, log.topic, ErrorCode.NOT_ENOUGH_REPLICAS, message);
    } else if (this.isInTurn(write, leader, verdict.batch)) {
      this.append(write, leader, verdict.batch);
    }
  }

  /** Refuses the write when it hasn't. */
  private hasTicket(write: Write, leader: Leader, batch: Buffer): boolean {
    const refusal = this.tickets === undefined ? NO_TRANSACTIONAL_ID : this.tickets.refusalOf(write, leader, batch);
    if (refusal === undefined) return true;
    if (refusal.errorCode === ErrorCode.OUT_OF_ORDER_SEQUENCE_NUMBER) {
      this.refuseAsOutOfOrder(write, leader, batch, refusal.errorMessage);
    } else {
      write.logStartOffset = -1;
      this.refuse(write, leader.log.topic, refusal.errorCode, refusal.errorMessage);
    }
    return false;
  }

  /** Refuses the write when it isn't. The log itself keeps the order of a producer that it knows. */
  private isInTurn(write: Write, leader: Leader, batch: Buffer): boolean {
    const { refusedBatches } = this.parts;
    const { log } = leader;
    if (log.hasProducer(producerIdOf(batch, 0))) return true;
    if (refusedBatches.holdsBack(log, batch)) {
      this.refuseAsOutOfOrder(write, leader, batch, EARLIER_BATCH_REFUSED);
    } else if (refusedBatches.mayHaveOvertaken(log, batch) && leader.mayHavePredecessor) {
      const message = "This producer's earlier batches may have gone to the former leader. Send again from the oldest.";
      this.refuse(write, log.topic, ErrorCode.NOT_LEADER_OR_FOLLOWER, message);
    }
    return write.errorCode === ErrorCode.NONE;
  }

  private append(write: Write, leader: Leader, batch: Buffer): void {
    const { log } = leader;
    const result = leader.append(batch);
    if (result.errorCode !== ErrorCode.NONE) {
      const { errorCode, errorMessage } = result;
      if (errorCode === ErrorCode.OUT_OF_ORDER_SEQUENCE_NUMBER)
        this.refuseAsOutOfOrder(write, leader, batch, errorMessage);
      else this.refuse(write, log.topic, errorCode, errorMessage);
      return;
    }
    this.parts.refusedBatches.forget(log, batch);
    write.baseOffset = result.baseOffset;
    write.logAppendTimeMs = result.logAppendTimeMs;
    // A retry waits as its first copy does.
    this.awaitAcks(write, leader, result.lastOffset + 1);
  }

  private awaitAcks(write: Write, leader: Leader, endOffset: number): void {
    const { acks } = this.request;
    if (acks === Acks.NONE || (acks === Acks.ALL ? leader.isCommitted(endOffset) : leader.isFlushed(endOffset))) return;
    const done = (errorCode: ErrorCode): void => this.endWait(write, errorCode);
    this.waitingCount++;
    write.wait = acks === Acks.ALL ? leader.whenCommitted(endOffset, done) : leader.whenFlushed(endOffset, done);
  }

  private endWait(write: Write, errorCode: ErrorCode): void {
    write.wait = undefined;
    if (errorCode !== ErrorCode.NONE) this.fail(write, errorCode, null);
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

  private refuseAsOutOfOrder(write: Write, { log }: Leader, batch: Buffer, errorMessage: string | null): void {
    const echoed = this.parts.refusedBatches.takeEcho(log, batch);
    if (echoed === undefined) this.refuse(write, log.topic, ErrorCode.OUT_OF_ORDER_SEQUENCE_NUMBER, errorMessage);
    else this.fail(write, echoed, EARLIER_BATCH_REFUSED);
  }

  private refuse(write: Write, topic: string, errorCode: ErrorCode, errorMessage: string | null = null): void {
    this.parts.refusedBatches.remember(topic, write.index, write.records, errorCode);
    this.fail(write, errorCode, errorMessage);
  }

  private fail(write: Write, errorCode: ErrorCode, errorMessage: string | null): void {
    const tooNew =
      errorCode === ErrorCode.KAFKA_STORAGE_ERROR && this.exchange.apiVersion < FIRST_VERSION_WITH_STORAGE_ERROR;
    write.errorCode = tooNew ? ErrorCode.NOT_LEADER_OR_FOLLOWER : errorCode;
    write.errorMessage = errorMessage;
    write.baseOffset = write.logAppendTimeMs = -1;
    if (ERRORS_WITHOUT_LOG_START.includes(errorCode)) write.logStartOffset = -1;
    if (this.exchange.apiVersion < FIRST_VERSION_WITH_LEADER_HINTS) return;
    this.hints ??= new LeaderHints(this.parts.cluster, this.exchange);
    write.currentLeader = this.hints.after(errorCode, write.topic.name, write.topic.topicId, write.index);
  }

  private reply(): void {
    this.exchange.reply({ responses: this.responses, nodeEndpoints: this.hints?.endpoints });
  }

  private conclude(): void {
    const { exchange, request } = this;
    this.tickets?.close();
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
