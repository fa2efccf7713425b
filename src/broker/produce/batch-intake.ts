import type { ImageSource } from '../../metadata/cluster-image';
import { isInternalTopic } from '../../protocol/internal-topics';
import type { ProduceRequest } from '../../protocol/apis/produce';
import { ErrorCode } from '../../protocol/error-codes';
import { BATCH_HEADER_BYTES, isTransactional, producerIdOf } from '../../protocol/records/batch-header';
import type { BatchValidator } from '../../protocol/records/batch-validator';
import { checkFraming } from '../../protocol/records/header-checks';
import type { Acceptance, Refusal, Verdict } from '../../protocol/records/verdict';
import type { Leader } from '../../replication/leader';
import type { HostedTopic, Leaders } from '../../replication/local-replicas';
import type { RefusedBatches } from '../../replication/refused-batches';
import type { RequestContext } from '../../rpc/request-context';
import { acceptedAppend, type AppendResult } from '../../storage/append-result';
import { topicDenial, transactionalIdDenial } from '../authorization/denials';
import { rightsOf, type AuthorizerPart, type Rights } from '../authorization/rights';
import { LeaderHints } from '../leader-hints';
import { claimsTransaction, ProduceTickets } from '../transactions/produce-tickets';
import type { WriteGate } from '../transactions/write-gate';
import { Acks, type PartitionWrite } from './partition-write';
import { type BatchOwner, MAX_GATHERED_BATCH_BYTES, type WriteGatherer } from './write-gatherer';

const FIRST_VERSION_WITH_STORAGE_ERROR = 4;
const FIRST_VERSION_WITH_LEADER_HINTS = 10;
const FIRST_VERSION_WITH_TOPIC_IDS = 13;
const EARLIER_BATCH_REFUSED = 'An earlier batch of this producer was refused, and must be written first.';
const TOPIC_DENIAL = topicDenial('WRITE');
const TRANSACTIONAL_ID_DENIAL = transactionalIdDenial('WRITE');
const NO_TRANSACTIONAL_ID = {
  errorCode: ErrorCode.TRANSACTIONAL_ID_AUTHORIZATION_FAILED,
  errorMessage: 'The batch is transactional, but its request names no transactional id.',
};
/** Kafka tells the log's start with other refusals, but not with these, nor for bytes that aren't one whole batch. */
const ERRORS_WITHOUT_LOG_START: readonly ErrorCode[] = [
  ErrorCode.CORRUPT_MESSAGE,
  ErrorCode.MESSAGE_TOO_LARGE,
  ErrorCode.RECORD_LIST_TOO_LARGE,
];

export interface IntakeParts extends AuthorizerPart {
  readonly leaders: Leaders;
  readonly cluster: ImageSource;
  readonly validator: BatchValidator;
  readonly refusedBatches: RefusedBatches;
  readonly writeGate: WriteGate;
  readonly gatherer: WriteGatherer;
}

export interface AppendListener {
  /** The batch is in the log, now or from an earlier try. */
  appended(write: PartitionWrite, leader: Leader, endOffset: number): void;
  /** `gatheredCount` has fallen to 0. */
  gatheredAreDone(): void;
}

/** Checks the batches of one Produce request, and appends or refuses each. */
export class BatchIntake implements BatchOwner {
  /** The writes that have been taken, and wait in the gatherer. */
  gatheredCount = 0;
  /** Set once a write has failed, in a version that has hints. */
  hints: LeaderHints | undefined;
  private tickets: ProduceTickets | undefined;
  private readonly rights: Rights;
  private isTransactionDenied = false;
  /** Spares the partitions of one topic a check each. */
  private allowedTopic: string | undefined;

  constructor(
    private readonly parts: IntakeParts,
    private readonly request: ProduceRequest,
    private readonly context: RequestContext,
    private readonly listener: AppendListener,
  ) {
    this.rights = rightsOf(parts, context);
  }

  /** For all of the request at once, so that a transaction's first writes wait for one round trip. */
  applyForTickets(writes: readonly PartitionWrite[]): Promise<void> | undefined {
    const { transactionalId } = this.request;
    if (transactionalId === null) return undefined;
    this.isTransactionDenied =
      writes.some(({ records }) => claimsTransaction(records)) &&
      !this.rights.onTransactionalId('WRITE', transactionalId);
    if (this.isTransactionDenied) return undefined;
    const { quietly } = this.rights;
    this.tickets = new ProduceTickets(transactionalId, this.context.apiVersion);
    for (const write of writes) {
      const topic = this.topicOf(write);
      if (topic === undefined || isInternalTopic(topic.name) || !quietly.onTopic('WRITE', topic.name)) continue;
      const leader = topic.leader(write.index);
      if (typeof leader === 'object') this.tickets.issue(leader, write.records);
    }
    return this.parts.writeGate.answer(this.tickets.all);
  }

  /** With a promise, the write is done or gathered once that resolves. */
  take(write: PartitionWrite): Promise<void> | undefined {
    const { validator } = this.parts;
    const { apiVersion } = this.context;
    const { acks } = this.request;
    const topic = this.topicOf(write);
    const byId = apiVersion >= FIRST_VERSION_WITH_TOPIC_IDS;
    const denial = this.denialOf(byId ? topic?.name : write.topic.name);
    if (denial !== undefined) {
      // Unlike a refusal it isn't remembered, or a stranger could hold back the batches of any producer.
      this.fail(write, denial.errorCode, denial.errorMessage);
      return undefined;
    }
    if (topic === undefined) {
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

  fail(write: PartitionWrite, errorCode: ErrorCode, errorMessage: string | null): void {
    const tooNew =
      errorCode === ErrorCode.KAFKA_STORAGE_ERROR && this.context.apiVersion < FIRST_VERSION_WITH_STORAGE_ERROR;
    write.errorCode = tooNew ? ErrorCode.NOT_LEADER_OR_FOLLOWER : errorCode;
    write.errorMessage = errorMessage;
    write.baseOffset = write.logAppendTimeMs = -1;
    if (ERRORS_WITHOUT_LOG_START.includes(errorCode)) write.logStartOffset = -1;
    if (this.context.apiVersion < FIRST_VERSION_WITH_LEADER_HINTS) return;
    this.hints ??= new LeaderHints(this.parts.cluster, this.context);
    write.currentLeader = this.hints.after(errorCode, write.topic.name, write.topic.topicId, write.index);
  }

  appendedWithOthers(write: PartitionWrite, leader: Leader, batch: Buffer): void {
    write.logStartOffset = leader.log.logStartOffset;
    this.accept(write, leader, batch, acceptedAppend(batch));
    this.leaveGatherer();
  }

  takeAlone(write: PartitionWrite, leader: Leader, batch: Buffer): void {
    write.records = batch;
    this.decide(write, leader, { batch });
    write.records = null;
    this.leaveGatherer();
  }

  /** Once every write is done or gathered. */
  close(): void {
    this.tickets?.close();
  }

  /** An id that stands for no topic has no name, and no ACLs. */
  private denialOf(name: string | undefined): typeof TOPIC_DENIAL | undefined {
    if (this.isTransactionDenied) return TRANSACTIONAL_ID_DENIAL;
    if (name === undefined || name === this.allowedTopic) return undefined;
    if (!this.rights.onTopic('WRITE', name)) return TOPIC_DENIAL;
    this.allowedTopic = name;
    return undefined;
  }

  private topicOf({ topic }: PartitionWrite): HostedTopic | undefined {
    const { leaders } = this.parts;
    const byId = this.context.apiVersion >= FIRST_VERSION_WITH_TOPIC_IDS;
    return byId ? leaders.byId(topic.topicId) : leaders.byName(topic.name);
  }

  /** A transactional batch isn't gathered, since its ticket lasts only as long as the request runs. */
  private validated(write: PartitionWrite, leader: Leader, verdict: Verdict): void {
    const { gatherer } = this.parts;
    if ('batch' in verdict && verdict.batch.length <= MAX_GATHERED_BATCH_BYTES && !isTransactional(verdict.batch, 0)) {
      this.gatheredCount++;
      gatherer.add(this, write, leader, verdict.batch);
    } else {
      gatherer.flush();
      this.decide(write, leader, verdict);
    }
  }

  private leaveGatherer(): void {
    if (--this.gatheredCount === 0) this.listener.gatheredAreDone();
  }

  private decide(write: PartitionWrite, leader: Leader, verdict: Pick<Acceptance, 'batch'> | Refusal): void {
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
  private hasTicket(write: PartitionWrite, leader: Leader, batch: Buffer): boolean {
    const refusal = this.tickets === undefined ? NO_TRANSACTIONAL_ID : this.tickets.refusalOf(leader, batch);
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
  private isInTurn(write: PartitionWrite, leader: Leader, batch: Buffer): boolean {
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

  private append(write: PartitionWrite, leader: Leader, batch: Buffer): void {
    const { log } = leader;
    const result = leader.append(batch);
    if (result.errorCode !== ErrorCode.NONE) {
      const { errorCode, errorMessage } = result;
      if (errorCode === ErrorCode.OUT_OF_ORDER_SEQUENCE_NUMBER)
        this.refuseAsOutOfOrder(write, leader, batch, errorMessage);
      else this.refuse(write, log.topic, errorCode, errorMessage);
      return;
    }
    this.accept(write, leader, batch, result);
  }

  private accept(write: PartitionWrite, leader: Leader, batch: Buffer, result: AppendResult): void {
    this.parts.refusedBatches.forget(leader.log, batch);
    write.baseOffset = result.baseOffset;
    write.logAppendTimeMs = result.logAppendTimeMs;
    // A retry waits as its first copy does.
    this.listener.appended(write, leader, result.lastOffset + 1);
  }

  private refuseAsOutOfOrder(write: PartitionWrite, leader: Leader, batch: Buffer, errorMessage: string | null): void {
    const { log } = leader;
    const echoed = this.parts.refusedBatches.takeEcho(log, batch);
    if (echoed !== undefined) {
      this.fail(write, echoed, EARLIER_BATCH_REFUSED);
    } else if (!leader.confirmLeadership()) {
      const message = "This producer's earlier batches may have gone to a newer leader. Look the leader up again.";
      this.fail(write, ErrorCode.NOT_LEADER_OR_FOLLOWER, message);
    } else {
      this.refuse(write, log.topic, ErrorCode.OUT_OF_ORDER_SEQUENCE_NUMBER, errorMessage);
    }
  }

  private refuse(write: PartitionWrite, topic: string, errorCode: ErrorCode, errorMessage: string | null = null): void {
    // The producer's earlier batches are decided first.
    this.parts.gatherer.flush();
    this.parts.refusedBatches.remember(topic, write.index, write.records, errorCode);
    this.fail(write, errorCode, errorMessage);
  }
}
