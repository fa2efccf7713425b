import { fetchApi } from '../../../src/protocol/apis/fetch';
import { listOffsetsApi } from '../../../src/protocol/apis/list-offsets';
import { ErrorCode } from '../../../src/protocol/error-codes';
import { batchSizeOf, LOG_OVERHEAD_BYTES } from '../../../src/protocol/records/batch-header';
import { describeBatch, wholeBatchesIn } from '../checks/batches';
import type { PartitionHistory } from '../checks/partition-history';
import type { Client, Leadership } from './client';

const LATEST = -1;
const EARLIEST = -2;
const FETCH_WAIT_MS = 700;

/** Reads one partition, and now and then goes back to see that what it read is still there. */
export class Consumer {
  private position = 0;

  constructor(
    private readonly client: Client,
    private readonly partition: PartitionHistory,
    /** ListOffsets goes by name, so its answers prove nothing about a topic whose name is used again. */
    private readonly asksForEnd: boolean,
  ) {}

  async run() {
    const { client, partition } = this;
    let lastEpoch = -1;
    for (let leader; (leader = await client.leaderOf(partition));) {
      const isEndDue = this.asksForEnd && (leader.epoch !== lastEpoch || client.chance.oneIn(10));
      lastEpoch = leader.epoch;
      if (isEndDue) await this.checkEndOffset(leader);
      if (client.chance.oneIn(40) && !client.isFinishing) this.rewind();
      if (!(await this.fetch(leader))) await client.loseLeader();
      else if (client.isFinishing && this.position >= partition.ledger.endOffset) return;
      else await client.rest(30, 1500);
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
    const reply = await client.ask(leader.brokerId, fetchApi, 16, { maxWaitMs: FETCH_WAIT_MS, minBytes: 1, topics });
    const result = reply?.responses[0]?.partitions[0];
    if (result?.errorCode === ErrorCode.OFFSET_OUT_OF_RANGE) return this.skipDeleted(leader);
    if (!client.isSuccess(result?.errorCode ?? reply?.errorCode, `Fetch from ${leader.brokerId}`)) return false;
    partition.sawLeader(leader.brokerId, leader.epoch, 'a Fetch reply');
    partition.ledger.sawEndOffset(leader.epoch, result!.highWatermark);
    this.read((result!.records as Buffer | null) ?? Buffer.alloc(0), result!.highWatermark);
    if (this.position > position) client.note(`read ${position}..${this.position - 1} from ${leader.brokerId}`);
    return true;
  }

  private read(records: Buffer, highWatermark: number) {
    let readBytes = 0;
    for (const batch of wholeBatchesIn(records)) {
      if (batch.baseOffset > this.position || batch.endOffset <= this.position) {
        this.fail(`was at ${this.position}, and got ${describeBatch(batch)}`);
      }
      if (batch.endOffset > highWatermark) this.fail(`got ${describeBatch(batch)}, above the watermark`);
      this.partition.ledger.commit(batch);
      this.position = batch.endOffset;
      readBytes += batch.sizeBytes;
      this.client.count('batch read');
    }
    const restBytes = records.length - readBytes;
    const isCutShort = restBytes < LOG_OVERHEAD_BYTES || batchSizeOf(records, readBytes) > restBytes;
    if (!isCutShort) this.fail(`got a damaged batch at ${this.position}`);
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
