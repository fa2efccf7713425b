import { isInternalTopic } from '../../metadata/internal-topics';
import { yieldTurn, type Clock } from '../../ports/clock';
import type { produceApi, ProduceRequest } from '../../protocol/apis/produce';
import { ErrorCode, errorNameOf } from '../../protocol/error-codes';
import { BATCH_HEADER_BYTES, isTransactional, producerIdOf } from '../../protocol/records/batch-header';
import type { BatchValidator } from '../../protocol/records/batch-validator';
import { checkFraming } from '../../protocol/records/header-checks';
import type { Refusal, Verdict } from '../../protocol/records/verdict';
import type { Leader } from '../../replication/leader';
import type { Leaders } from '../../replication/local-replicas';
import type { RefusedBatches } from '../../replication/refused-batches';
import type { Exchange } from '../../rpc/route';

const FIRST_VERSION_WITH_STORAGE_ERROR = 4;
const FIRST_VERSION_WITH_TOPIC_IDS = 13;
const PARTITIONS_PER_TURN = 2000;
const NO_RECORD_ERRORS: Refusal['recordErrors'] = [];
/** Kafka tells the log's start with other refusals, but not with these, nor for bytes that aren't one whole batch. */
const ERRORS_WITHOUT_LOG_START: readonly ErrorCode[] = [
  ErrorCode.CORRUPT_MESSAGE,
  ErrorCode.MESSAGE_TOO_LARGE,
  ErrorCode.RECORD_LIST_TOO_LARGE,
];

export interface ProduceParts {
  readonly leaders: Leaders;
  readonly validator: BatchValidator;
  readonly refusedBatches: RefusedBatches;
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
  new Produce(parts, request, exchange).write();
}

/** Validates and appends the batches in order, and replies once all of them are committed. */
class Produce {
  private readonly writes: Write[] = [];
  private readonly responses: { name: string; topicId: string; partitionResponses: Write[] }[] = [];
  private startedCount = 0;
  private ownsRecords = false;
  private uncommittedCount = 0;
  private allTried = false;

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

  write(): void {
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
    const { leaders, validator } = this.parts;
    const { apiVersion } = this.exchange;
    const { acks } = this.request;
    const byId = apiVersion >= FIRST_VERSION_WITH_TOPIC_IDS;
    const topic = byId ? leaders.byId(write.topic.topicId) : leaders.byName(write.topic.name);
    if (topic === undefined) {
      const errorCode = byId ? ErrorCode.UNKNOWN_TOPIC_ID : ErrorCode.UNKNOWN_TOPIC_OR_PARTITION;
      this.refuse(write, byId ? write.topic.topicId : write.topic.name, errorCode);
      return undefined;
    }
    const leader = topic.leader(write.index);
    if (typeof leader === 'number') {
      this.refuse(write, topic.name, leader);
    } else if (acks !== 0 && acks !== 1 && acks !== -1) {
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
    } else if (isTransactional(verdict.batch, 0)) {
      const errorCode =
        this.request.transactionalId === null
          ? ErrorCode.TRANSACTIONAL_ID_AUTHORIZATION_FAILED
          : ErrorCode.INVALID_PRODUCER_ID_MAPPING;
      write.logStartOffset = -1;
      this.refuse(write, log.topic, errorCode, 'This broker does not serve transactions.');
    } else {
      this.append(write, leader, verdict.batch);
    }
  }

  private append(write: Write, leader: Leader, batch: Buffer): void {
    const { refusedBatches } = this.parts;
    const { log } = leader;
    if (!log.hasProducer(producerIdOf(batch, 0)) && refusedBatches.holdsBack(log, batch)) {
      const message = 'An earlier batch of this producer was refused, and must be written first.';
      this.refuse(write, log.topic, ErrorCode.OUT_OF_ORDER_SEQUENCE_NUMBER, message);
      return;
    }
    const result = leader.append(batch);
    if (result.errorCode !== ErrorCode.NONE) {
      this.refuse(write, log.topic, result.errorCode, result.errorMessage);
      return;
    }
    refusedBatches.forget(log, batch);
    write.baseOffset = result.baseOffset;
    write.logAppendTimeMs = result.logAppendTimeMs;
    if (this.request.acks === 0 || leader.isCommitted(result.lastOffset + 1)) return;
    this.uncommittedCount++;
    leader.whenCommitted(result.lastOffset + 1, (errorCode) => {
      if (errorCode !== ErrorCode.NONE) this.fail(write, errorCode, null);
      if (--this.uncommittedCount === 0 && this.allTried) this.exchange.reply({ responses: this.responses });
    });
  }

  private refuse(write: Write, topic: string, errorCode: ErrorCode, errorMessage: string | null = null): void {
    this.parts.refusedBatches.remember(topic, write.index, write.records);
    this.fail(write, errorCode, errorMessage);
  }

  private fail(write: Write, errorCode: ErrorCode, errorMessage: string | null): void {
    const tooNew =
      errorCode === ErrorCode.KAFKA_STORAGE_ERROR && this.exchange.apiVersion < FIRST_VERSION_WITH_STORAGE_ERROR;
    write.errorCode = tooNew ? ErrorCode.NOT_LEADER_OR_FOLLOWER : errorCode;
    write.errorMessage = errorMessage;
    write.baseOffset = write.logAppendTimeMs = -1;
    if (ERRORS_WITHOUT_LOG_START.includes(errorCode)) write.logStartOffset = -1;
  }

  private conclude(): void {
    const { exchange } = this;
    this.allTried = true;
    if (this.request.acks !== 0) {
      if (this.uncommittedCount === 0) exchange.reply({ responses: this.responses });
      else exchange.overlap();
      return;
    }
    // Closing is the only way to make a producer that reads no replies look at the metadata again.
    const failed = this.writes.find(({ errorCode }) => errorCode !== ErrorCode.NONE);
    if (failed === undefined) exchange.skipReply();
    else
      exchange.hangUp(`a Produce request with acks=0 failed with ${errorNameOf(failed.errorCode) ?? failed.errorCode}`);
  }
}
