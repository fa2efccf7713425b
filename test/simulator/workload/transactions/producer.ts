import { crc32c } from '../../../../src/platform/checksum';
import { addOffsetsToTxnApi } from '../../../../src/protocol/apis/add-offsets-to-txn';
import { addPartitionsToTxnApi } from '../../../../src/protocol/apis/add-partitions-to-txn';
import { endTxnApi } from '../../../../src/protocol/apis/end-txn';
import { initProducerIdApi } from '../../../../src/protocol/apis/init-producer-id';
import { txnOffsetCommitApi } from '../../../../src/protocol/apis/txn-offset-commit';
import { ErrorCode } from '../../../../src/protocol/error-codes';
import { BatchField, recordCountOf, renewCrc } from '../../../../src/protocol/records/batch-header';
import { Batch } from '../../checks/batches';
import type { PartitionHistory } from '../../checks/partition-history';
import type { Transaction, TransactionAudit } from '../../checks/transaction-audit';
import type { Client } from '../client';
import { CoordinatorLink } from '../coordinator-link';
import { enterInLedger, newBatch, produce } from '../producers';
import type { Input } from './input';

const TRANSACTIONAL_ATTRIBUTE = 0x10;
const PRODUCE_ATTEMPTS = 4;

/** Any producer may get these, since its transaction can time out and its id can expire. */
const REFUSALS: readonly number[] = [
  ErrorCode.PRODUCER_FENCED,
  ErrorCode.INVALID_PRODUCER_EPOCH,
  ErrorCode.INVALID_PRODUCER_ID_MAPPING,
  ErrorCode.INVALID_TXN_STATE,
  ErrorCode.TRANSACTION_ABORTABLE,
];
const OFFSET_REFUSALS = [
  ...REFUSALS,
  ErrorCode.ILLEGAL_GENERATION,
  ErrorCode.UNKNOWN_MEMBER_ID,
  ErrorCode.FENCED_INSTANCE_ID,
];

/** What the producers of one transactional id have done to fence each other. */
export class TransactionalId {
  sentInitCount = 0;
  answeredInitCount = 0;

  constructor(readonly name: string) {}
}

/** One run of a transactional producer, of either protocol. */
export class TransactionalProducer {
  readonly protocol: 1 | 2;
  private readonly coordinator: CoordinatorLink;
  private readonly timeoutMs: number;
  private identity = { producerId: -1, producerEpoch: -1 };
  private readonly nextSequences = new Map<PartitionHistory, number>();
  /** In the old protocol only a new epoch keeps a request that is still on its way out of the next transaction. */
  private hasStrayRequest = false;
  /** While the id's count of sent inits is still this, nobody has tried to take its place. */
  private unrivalledInitCount: number | undefined;
  private lateEnd: (() => Promise<unknown>) | undefined;

  constructor(
    readonly client: Client,
    private readonly id: TransactionalId,
    private readonly audit: TransactionAudit,
  ) {
    this.protocol = client.chance.pick([1, 2]);
    this.timeoutMs = client.chance.pick([1000, 2000, 3000]);
    this.coordinator = new CoordinatorLink(client, 'transaction', id.name);
  }

  private get sender() {
    return { transactionalId: this.id.name, ...this.identity };
  }

  /** Undefined if it has been fenced. */
  async begin() {
    const needsEpoch = this.identity.producerId < 0 || (this.protocol === 1 && this.hasStrayRequest);
    if (needsEpoch && !(await this.obtainEpoch())) return undefined;
    const transaction = this.audit.begin(this.identity.producerId);
    this.client.note(`begins ${transaction.name} in protocol ${this.protocol} as ${JSON.stringify(this.identity)}`);
    return transaction;
  }

  /** False if it must abort. A write that is `late` arrives only when the producer has given up on it. */
  async write(transaction: Transaction, partition: PartitionHistory, timing: 'prompt' | 'late') {
    const { client } = this;
    if (this.protocol === 1 && !(await this.addPartition(partition))) return false;
    const baseSequence = this.nextSequences.get(partition) ?? 0;
    const records = newBatch(client, partition, { ...this.identity, baseSequence });
    records.writeUInt16BE(TRANSACTIONAL_ATTRIBUTE, BatchField.attributes);
    renewCrc(records, 0, crc32c);
    this.nextSequences.set(partition, baseSequence + recordCountOf(records, 0));
    const { crc } = new Batch(records);
    transaction.writes.push({ partition, isIn: (batch) => batch.crc === crc });

    const floor = { offset: partition.ledger.endOffset };
    partition.ledger.retryFloors.add(floor);
    const isWritten = await (timing === 'late'
      ? this.produceLate(partition, records)
      : this.produce(partition, records));
    partition.ledger.retryFloors.delete(floor);
    this.hasStrayRequest ||= !isWritten;
    return isWritten;
  }

  /** False if it must abort. */
  async sendOffset(transaction: Transaction, input: Input, offset: bigint) {
    const { groupId, topic, partitionIndex, coordinator, membership } = input;
    const add = () => this.coordinator.ask(addOffsetsToTxnApi, 3, { ...this.sender, groupId });
    if (this.protocol === 1 && !(await this.insist('AddOffsetsToTxn', add))) return false;
    transaction.input = { source: `${topic}-${partitionIndex} for ${groupId}`, offset };
    transaction.writes.push({
      partition: coordinator.partition,
      isIn: ({ records }) => records.some(({ value }) => value?.includes(transaction.name)),
    });
    const partitions = [{ partitionIndex, committedOffset: offset, committedMetadata: transaction.name }];
    const request = { ...this.sender, groupId, ...membership, topics: [{ name: topic, partitions }] };
    const reply = await coordinator.ask(txnOffsetCommitApi, this.protocol === 1 ? 3 : 5, request);
    const errorCode = reply?.topics[0]!.partitions[0]!.errorCode;
    if (this.client.isSuccess(errorCode, `TxnOffsetCommit at ${coordinator.brokerId}`, OFFSET_REFUSALS)) {
      this.client.note(`has sent offset ${offset} of ${transaction.input.source}`);
      this.client.count('offset in a transaction');
      return true;
    }
    this.hasStrayRequest = true;
    await coordinator.lose();
    return false;
  }

  /** False if it was refused, which is the end of this producer. */
  async end(transaction: Transaction, committed: boolean) {
    const { client, coordinator, hasStrayRequest } = this;
    const request = { ...this.sender, committed };
    const version = this.protocol === 1 ? client.chance.pick([1, 3]) : 5;
    let attemptCount = 0;
    let lastError: number | undefined;
    if (committed) transaction.commit = 'in doubt';
    const reply = await this.insist(`the ${committed ? 'commit' : 'abort'} of ${transaction.name}`, async () => {
      attemptCount++;
      const answer = await coordinator.ask(endTxnApi, version, request);
      lastError = answer?.errorCode;
      return answer;
    });
    if (reply === undefined) {
      // A coordinator keeps only an id's last transaction, so it can't answer a retry once something else has come.
      const isLastOfId = this.unrivalledInitCount === this.id.sentInitCount && !hasStrayRequest;
      const isDefinite = attemptCount === 1 || (isLastOfId && lastError !== ErrorCode.INVALID_PRODUCER_ID_MAPPING);
      if (committed && isDefinite) transaction.commit = 'refused';
      client.count('fenced producer');
      return false;
    }
    if (committed) transaction.commit = 'acknowledged';
    client.note(`has ${committed ? 'committed' : 'aborted'} ${transaction.name}`);
    client.count(`${committed ? 'commit' : 'abort'} in protocol ${this.protocol}`);
    if (this.protocol === 1) return true;
    this.assume(reply);
    // As if the network had held up an earlier attempt. The old protocol has no defence against that.
    if (client.chance.oneIn(4)) this.lateEnd = () => coordinator.ask(endTxnApi, version, request);
    return true;
  }

  /** Lets the copy of an earlier EndTxn arrive, if one is on its way. */
  async deliverLateEnd() {
    const { lateEnd } = this;
    if (lateEnd === undefined) return;
    this.lateEnd = undefined;
    this.client.note('an EndTxn of its last transaction arrives late');
    this.client.count('late EndTxn');
    await lateEnd();
  }

  private async obtainEpoch() {
    const { id } = this;
    const request = { ...this.sender, transactionTimeoutMs: this.timeoutMs };
    const reply = await this.insist('InitProducerId', async () => {
      const isAlone = id.sentInitCount++ === id.answeredInitCount;
      this.unrivalledInitCount = isAlone ? id.sentInitCount : undefined;
      const answer = await this.coordinator.ask(initProducerIdApi, this.protocol === 1 ? 4 : 5, request);
      if (answer) id.answeredInitCount++;
      return answer;
    });
    if (reply) this.assume(reply);
    return reply !== undefined;
  }

  private assume({ producerId, producerEpoch }: typeof this.identity) {
    this.identity = { producerId, producerEpoch };
    this.nextSequences.clear();
    this.hasStrayRequest = false;
  }

  private addPartition({ topic, index }: PartitionHistory) {
    return this.insist('AddPartitionsToTxn', async () => {
      const reply = await this.coordinator.ask(addPartitionsToTxnApi, 3, {
        v3AndBelowTransactionalId: this.id.name,
        v3AndBelowProducerId: this.identity.producerId,
        v3AndBelowProducerEpoch: this.identity.producerEpoch,
        v3AndBelowTopics: [{ name: topic, partitions: [index] }],
      });
      return reply && { errorCode: reply.resultsByTopicV3AndBelow[0]!.resultsByPartition[0]!.partitionErrorCode };
    });
  }

  private get delivery() {
    return { version: this.protocol === 1 ? 11 : 13, transactionalId: this.id.name };
  }

  private async produce(partition: PartitionHistory, records: Buffer) {
    const { client } = this;
    for (let attempt = 0; attempt < PRODUCE_ATTEMPTS; attempt++) {
      const { brokerId } = (await client.leaderOf(partition))!;
      const result = await produce(client, partition, brokerId, records, this.delivery);
      if (client.isSuccess(result?.errorCode, `Produce of ${partition.name} to ${brokerId}`, REFUSALS)) {
        client.note(`${brokerId} acknowledged offset ${result!.baseOffset} of ${partition.name}`);
        enterInLedger(partition, records, result!.baseOffset);
        return true;
      }
      if (result && REFUSALS.includes(result.errorCode)) break;
      await client.loseLeader(partition);
    }
    return false;
  }

  private async produceLate(partition: PartitionHistory, records: Buffer) {
    const { brokerId } = (await this.client.leaderOf(partition))!;
    void this.client.spawn(this.client.name, async (client) => {
      await client.rest(1, 300);
      client.note(`a Produce of ${partition.name} to ${brokerId} arrives late`);
      client.count('late Produce');
      await produce(client, partition, brokerId, records, this.delivery);
    });
    return false;
  }

  /** Asks the coordinator until it agrees. Undefined if it refuses. */
  private async insist<Reply extends { errorCode: number }>(what: string, ask: () => Promise<Reply | undefined>) {
    const { client, coordinator } = this;
    while (true) {
      const reply = await ask();
      if (client.isSuccess(reply?.errorCode, `${what} at ${coordinator.brokerId}`, REFUSALS)) return reply;
      if (reply === undefined) this.hasStrayRequest = true;
      else if (REFUSALS.includes(reply.errorCode)) return undefined;
      await (reply?.errorCode === ErrorCode.CONCURRENT_TRANSACTIONS ? client.rest(10, 300) : coordinator.lose());
    }
  }
}
