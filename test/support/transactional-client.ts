import { setTimeout as delay } from 'node:timers/promises';
import { addOffsetsToTxnApi } from '../../src/protocol/apis/add-offsets-to-txn';
import { addPartitionsToTxnApi } from '../../src/protocol/apis/add-partitions-to-txn';
import { describeTransactionsApi } from '../../src/protocol/apis/describe-transactions';
import { endTxnApi } from '../../src/protocol/apis/end-txn';
import { findCoordinatorApi } from '../../src/protocol/apis/find-coordinator';
import { initProducerIdApi } from '../../src/protocol/apis/init-producer-id';
import { produceApi } from '../../src/protocol/apis/produce';
import { txnOffsetCommitApi } from '../../src/protocol/apis/txn-offset-commit';
import { ErrorCode, errorNameOf, isRetriable } from '../../src/protocol/error-codes';
import { BatchField } from '../../src/protocol/records/batch-header';
import type { RequestInputOf } from '../../src/protocol/schema/api';
import { type BatchOptions, editBatch, makeBatch, type TestRecord } from './batches';
import type { WireClient } from './wire-client';

const PATIENCE_MS = 20_000;
const TRANSACTIONAL_BIT = 0x10;
const TRANSACTION_KEY = 1;

/** In 1 the client adds partitions itself. In 2 the broker does, and every transaction's end bumps the epoch. */
export type TransactionVersion = 1 | 2;

const REQUEST_VERSIONS = {
  1: { produce: 11, txnOffsetCommit: 4, endTxn: 4 },
  2: { produce: 12, txnOffsetCommit: 5, endTxn: 5 },
} as const;

export type Wire = Pick<WireClient, 'send'>;

interface Place {
  readonly topic?: string;
  readonly partition?: number;
  /** A connection to the partition's leader, or the group's coordinator. By default, the producer's own. */
  readonly via?: Wire;
}

type Membership = Pick<RequestInputOf<typeof txnOffsetCommitApi>, 'generationId' | 'memberId' | 'groupInstanceId'>;

export function transactionalBatch(records: readonly TestRecord[], options: BatchOptions): Buffer {
  return editBatch(makeBatch(records, options), (copy) => {
    copy.writeInt16BE(copy.readInt16BE(BatchField.attributes) | TRANSACTIONAL_BIT, BatchField.attributes);
  });
}

/** Asks again while the answer is an error that a client would retry. Any other error throws. */
export async function untilAccepted<Answer extends number | { errorCode: number }>(ask: () => Promise<Answer>) {
  for (const deadlineMs = Date.now() + PATIENCE_MS; ; await delay(5)) {
    const answer = await ask();
    const errorCode = typeof answer === 'number' ? answer : answer.errorCode;
    if (errorCode === ErrorCode.NONE) return answer;
    if (!isRetriable(errorCode) || Date.now() > deadlineMs) throw new Error(`Refused with ${errorNameOf(errorCode)}`);
  }
}

/** Also has the transaction log created. */
export function findTransactionCoordinator(wire: Wire, transactionalId: string) {
  const request = { keyType: TRANSACTION_KEY, coordinatorKeys: [transactionalId] };
  return untilAccepted(async () => (await wire.send(findCoordinatorApi, 6, request)).coordinators[0]!);
}

export interface ProducerOptions {
  readonly transactionalId?: string;
  readonly transactionVersion?: TransactionVersion;
  readonly timeoutMs?: number;
}

/**
 * A transactional producer on the bare wire. Unless told otherwise it writes to partition 0 of `orders`.
 * `init`, `send`, `sendOffset`, `commit` and `abort` do what a client would: they retry, and throw on other errors.
 * The methods named after requests send one request each, and return its answer.
 */
export class TransactionalProducer {
  readonly transactionalId: string;
  readonly transactionVersion: TransactionVersion;
  producerId = -1;
  producerEpoch = -1;
  timeoutMs: number;
  private sequences = new Map<string, number>();

  constructor(
    /** A connection to the transaction's coordinator. Replace it after a restart or a failover. */
    public wire: Wire,
    { transactionalId = 'transfers', transactionVersion = 2, timeoutMs = 60_000 }: ProducerOptions = {},
  ) {
    this.transactionalId = transactionalId;
    this.transactionVersion = transactionVersion;
    this.timeoutMs = timeoutMs;
  }

  /** `wire` must lead to the coordinator, as it does with one broker. */
  static async start(wire: Wire, options?: ProducerOptions): Promise<TransactionalProducer> {
    const producer = new TransactionalProducer(wire, options);
    await findTransactionCoordinator(wire, producer.transactionalId);
    await producer.init();
    return producer;
  }

  /** The fields that most requests start with. */
  get identity() {
    const { transactionalId, producerId, producerEpoch } = this;
    return { transactionalId, producerId, producerEpoch };
  }

  /** A copy that stays at the present epoch and sequences, to play a zombie or a delayed request. */
  frozen(): TransactionalProducer {
    return Object.assign(new TransactionalProducer(this.wire), this, { sequences: new Map(this.sequences) });
  }

  async init(): Promise<void> {
    await untilAccepted(() => this.initProducerId());
  }

  /** Returns the first record's offset. */
  async send(records: readonly TestRecord[], place: Place & BatchOptions = {}): Promise<number> {
    if (this.transactionVersion === 1) await untilAccepted(() => this.addPartition(place));
    return (await untilAccepted(() => this.produce(records, place))).baseOffset;
  }

  async sendOffset(groupId: string, offset: number, place: Place & Membership = {}): Promise<void> {
    if (this.transactionVersion === 1) await untilAccepted(() => this.addOffsets(groupId));
    await untilAccepted(() => this.txnOffsetCommit(groupId, offset, place));
  }

  /** Resolves once the markers are committed. */
  commit(): Promise<void> {
    return this.finish(true);
  }

  abort(): Promise<void> {
    return this.finish(false);
  }

  async untilState(...states: string[]): Promise<void> {
    await untilAccepted(async () => {
      const { errorCode, transactionState } = await this.describe();
      return errorCode || (states.includes(transactionState) ? ErrorCode.NONE : ErrorCode.REQUEST_TIMED_OUT);
    });
  }

  /** With `resumes`, it names its present id and epoch, as a client does that recovers from an error. */
  async initProducerId({ resumes = false } = {}) {
    const { transactionalId, timeoutMs: transactionTimeoutMs } = this;
    const request = { transactionalId, transactionTimeoutMs, ...(resumes && this.identity) };
    return this.adopt(await this.wire.send(initProducerIdApi, 5, request));
  }

  async addPartition({ topic = 'orders', partition = 0 }: Place = {}): Promise<number> {
    const reply = await this.wire.send(addPartitionsToTxnApi, 3, {
      v3AndBelowTransactionalId: this.transactionalId,
      v3AndBelowProducerId: this.producerId,
      v3AndBelowProducerEpoch: this.producerEpoch,
      v3AndBelowTopics: [{ name: topic, partitions: [partition] }],
    });
    return reply.resultsByTopicV3AndBelow[0]!.resultsByPartition[0]!.partitionErrorCode;
  }

  async addOffsets(groupId: string): Promise<number> {
    return (await this.wire.send(addOffsetsToTxnApi, 4, { ...this.identity, groupId })).errorCode;
  }

  /** The sequence moves on only if the batch is taken. To pipeline batches, give each its `baseSequence`. */
  async produce(records: readonly TestRecord[], place: Place & BatchOptions & { version?: number } = {}) {
    const { topic = 'orders', partition = 0, via = this.wire } = place;
    const { version = REQUEST_VERSIONS[this.transactionVersion].produce } = place;
    const { sequences, transactionalId } = this;
    const baseSequence = place.baseSequence ?? sequences.get(`${topic}-${partition}`) ?? 0;
    const batch = transactionalBatch(records, { ...this.identity, ...place, baseSequence });
    const topicData = [{ name: topic, partitionData: [{ index: partition, records: batch }] }];
    const reply = await via.send(produceApi, version, { transactionalId, acks: -1, timeoutMs: 30_000, topicData });
    const answer = reply.responses[0]!.partitionResponses[0]!;
    if (answer.errorCode === ErrorCode.NONE) sequences.set(`${topic}-${partition}`, baseSequence + records.length);
    return answer;
  }

  async txnOffsetCommit(groupId: string, offset: number, place: Place & Membership = {}): Promise<number> {
    const { topic = 'orders', partition = 0, via = this.wire, ...membership } = place;
    const topics = [{ name: topic, partitions: [{ partitionIndex: partition, committedOffset: BigInt(offset) }] }];
    const request = { ...this.identity, groupId, ...membership, topics };
    const reply = await via.send(
      txnOffsetCommitApi,
      REQUEST_VERSIONS[this.transactionVersion].txnOffsetCommit,
      request,
    );
    return reply.topics[0]!.partitions[0]!.errorCode;
  }

  async endTxn(committed: boolean) {
    const version = REQUEST_VERSIONS[this.transactionVersion].endTxn;
    return this.adopt(await this.wire.send(endTxnApi, version, { ...this.identity, committed }));
  }

  async describe() {
    const request = { transactionalIds: [this.transactionalId] };
    return (await this.wire.send(describeTransactionsApi, 0, request)).transactionStates[0]!;
  }

  private async finish(committed: boolean): Promise<void> {
    await untilAccepted(() => this.endTxn(committed));
    await this.untilState(committed ? 'CompleteCommit' : 'CompleteAbort');
  }

  private adopt<Reply extends { errorCode: number; producerId: number; producerEpoch: number }>(reply: Reply): Reply {
    if (reply.errorCode !== ErrorCode.NONE || reply.producerId === -1) return reply;
    this.producerId = reply.producerId;
    this.producerEpoch = reply.producerEpoch;
    this.sequences = new Map();
    return reply;
  }
}
