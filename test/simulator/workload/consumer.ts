import { fetchApi } from '../../../src/protocol/apis/fetch';
import { listOffsetsApi } from '../../../src/protocol/apis/list-offsets';
import { ErrorCode } from '../../../src/protocol/error-codes';
import { batchSizeOf, LOG_OVERHEAD_BYTES } from '../../../src/protocol/records/batch-header';
import { describeBatch, wholeBatchesIn, type Batch } from '../checks/batches';
import type { Lineage } from '../checks/lineage';
import type { PartitionHistory } from '../checks/partition-history';
import type { CommittedReading } from './committed-reading';
import type { Client, Leadership } from './client';

const LATEST = -1;
const EARLIEST = -2;
const FETCH_WAIT_MS = 700;
const READ_COMMITTED = 1;

/** Reads one partition, and now and then goes back to see that what it read is still there. */
export class Consumer {
  private position = 0;

  constructor(
    private readonly client: Client,
    private readonly partition: PartitionHistory,
    /** ListOffsets goes by name, so its answers prove nothing about a topic whose name is used again. */
    private readonly asksForEnd: boolean,
    /** With this it is a `read_committed` consumer. */
    private readonly committedReading?: CommittedReading,
  ) {}

  async run() {
    const { client, partition } = this;
    let lastEpoch = -1;
    let isRereadDue = this.committedReading !== undefined;
    for (let leader; (leader = await client.leaderOf(partition));) {
      const isEndDue = this.asksForEnd && (leader.epoch !== lastEpoch || client.chance.oneIn(10));
      lastEpoch = leader.epoch;
      if (isEndDue) await this.checkEndOffset(leader);
      if (client.chance.oneIn(40) && !client.isFinishing) this.rewind();
      const isLast = client.isFinishing;
      // What a broker knows of aborts has by now been through recoveries and cleanings.
      if (isLast && isRereadDue) [this.position, isRereadDue] = [0, false];
      if (!(await this.fetch(leader))) await client.loseLeader(partition);
      else if (isLast && this.position >= partition.ledger.endOffset) return;
      else await client.rest(30, isLast ? 100 : 1500);
    }
  }

  private rewind() {
    this.position = this.client.chance.below(this.position + 1);
    this.client.count('rewind');
  }

  private async fetch(leader: Leadership) {
    const { client, partition, position } = this;
    const wanted = {
      partition: partition.index,
      currentLeaderEpoch: leader.epoch,
      fetchOffset: position,
      partitionMaxBytes: client.isFinishing ? 100_000 : client.chance.spread(100, 100_000),
    };
    const topics = [{ topicId: partition.topicId, partitions: [wanted] }];
    const isolationLevel = this.committedReading ? READ_COMMITTED : 0;
    const request = { maxWaitMs: FETCH_WAIT_MS, minBytes: 1, isolationLevel, topics };
    const reply = await client.ask(leader.brokerId, fetchApi, 16, request);
    const result = reply?.responses[0]?.partitions[0];
    if (result?.errorCode === ErrorCode.OFFSET_OUT_OF_RANGE) return this.skipDeleted(leader);
    if (!client.isSuccess(result?.errorCode ?? reply?.errorCode, `Fetch from ${leader.brokerId}`)) return false;
    partition.sawLeader(leader.brokerId, leader.epoch, 'a Fetch reply');
    partition.ledger.sawEndOffset(leader.epoch, result!.highWatermark);
    const batches = this.read((result!.records as Buffer | null) ?? Buffer.alloc(0), result!.highWatermark);
    this.committedReading?.take(batches, result!, leader.brokerId);
    if (this.position > position) client.note(`read ${position}..${this.position - 1} from ${leader.brokerId}`);
    return true;
  }

  private read(records: Buffer, highWatermark: number) {
    let readBytes = 0;
    const { lineage, ledger } = this.partition;
    const batches = wholeBatchesIn(records);
    for (const batch of batches) {
      if ((batch.baseOffset > this.position && !lineage) || batch.endOffset <= this.position) {
        this.fail(`was at ${this.position}, and got ${describeBatch(batch)}`);
      }
      if (batch.endOffset > highWatermark) this.fail(`got ${describeBatch(batch)}, above the watermark`);
      if (lineage) this.readCompacted(batch, lineage);
      else ledger.commit(batch);
      this.position = batch.endOffset;
      readBytes += batch.sizeBytes;
      this.client.count('batch read');
    }
    const restBytes = records.length - readBytes;
    const isCutShort = restBytes < LOG_OVERHEAD_BYTES || batchSizeOf(records, readBytes) > restBytes;
    if (!isCutShort) this.fail(`got a damaged batch at ${this.position}`);
    return batches;
  }

  /** The batch shows that all before it were committed too. Of those, it may miss only what a cleaner could take. */
  private readCompacted(batch: Batch, lineage: Lineage) {
    const passed = lineage.upTo(batch, this.position);
    const original = passed.at(-1);
    if (!original || !batch.isRemainderOf(original)) this.fail(`got ${describeBatch(batch)}, which no leader wrote`);
    for (const each of passed) this.partition.ledger.commit(each);
    const missed = passed
      .flatMap(({ kind, records }) => (kind === 'plain' ? records : []))
      .filter(({ offset }) => offset >= this.position && !batch.records.some((record) => record.offset === offset));
    const needed = missed.find(({ key, offset, value }) => value !== null && !lineage.isOverwritten(key, offset));
    if (needed) this.fail(`was at ${this.position}, and missed the only value of its key at ${needed.offset}`);
    if (missed.length > 0) this.client.count('skip of cleaned records');
  }

  private async skipDeleted(leader: Leadership) {
    const { ledger } = this.partition;
    if (!ledger.mayBeGone(this.position)) this.fail(`was told by ${leader.brokerId} that ${this.position} is gone`);
    const startOffset = await this.listOffset(leader, EARLIEST);
    if (startOffset === undefined || startOffset <= this.position) return false;
    if (!ledger.mayBeGone(startOffset - 1)) this.fail(`was told that the log starts at ${startOffset}`);
    this.position = startOffset;
    this.client.count('skip of deleted records');
    return true;
  }

  private async checkEndOffset(leader: Leadership) {
    const { ledger, name } = this.partition;
    const seenBefore = ledger.endOffsetSeenUpTo(leader.epoch);
    const endOffset = await this.listOffset(leader, LATEST);
    if (endOffset === undefined) return;
    ledger.sawEndOffset(leader.epoch, endOffset);
    this.client.count('end offset look-up');
    if (endOffset >= seenBefore) return;
    const detail = `${name} ended at ${seenBefore}, and now at ${endOffset} says ${leader.brokerId} in epoch ${leader.epoch}`;
    this.client.world.verdict.fail('end offsets never go back', detail);
  }

  private async listOffset({ brokerId, epoch }: Leadership, timestamp: number) {
    const { client, partition } = this;
    const partitions = [{ partitionIndex: partition.index, currentLeaderEpoch: epoch, timestamp }];
    const topics = [{ name: partition.topic, partitions }];
    const reply = await client.ask(brokerId, listOffsetsApi, 9, { replicaId: -1, topics });
    const result = reply?.topics[0]!.partitions[0];
    return client.isSuccess(result?.errorCode, `ListOffsets at ${brokerId}`) ? result!.offset : undefined;
  }

  private fail(what: string) {
    this.client.world.verdict.fail('consumers see the log as it is', `${this.client.name} ${what}`);
  }
}
