import { crc32c } from '../../../src/platform/checksum';
import { initProducerIdApi } from '../../../src/protocol/apis/init-producer-id';
import { produceApi } from '../../../src/protocol/apis/produce';
import { ErrorCode } from '../../../src/protocol/error-codes';
import { buildBatch, type BatchProducer } from '../../../src/protocol/records/batch-builder';
import { recordCountOf, stampBatch } from '../../../src/protocol/records/batch-header';
import { Batch } from '../checks/batches';
import type { PartitionHistory } from '../checks/partition-history';
import { REQUEST_TIMEOUT_MS, type Client, type Leadership } from './client';

const ALL = -1;
/** A broker remembers this many batches of a producer. */
const MAX_IN_FLIGHT = 5;
/** A key is in use for a few seconds, so that its last record, or its tombstone, has to last. */
const NEW_KEY_EVERY_MS = 400;
const KEYS_IN_USE = 5;

export function newBatch({ chance, nowMs, world }: Client, { lineage }: PartitionHistory, producer?: BatchProducer) {
  const newKey = () => `key ${Math.floor(world.timeline.nowMs / NEW_KEY_EVERY_MS) + chance.below(KEYS_IN_USE)}`;
  const newRecord = () => ({
    timestamp: nowMs,
    key: lineage ? Buffer.from(newKey()) : null,
    value: lineage && chance.oneIn(3) ? null : chance.bytes(8),
  });
  return buildBatch(Array.from({ length: chance.between(1, 3) }, newRecord), crc32c, producer);
}

interface Delivery {
  readonly acks?: number;
  readonly version?: number;
  readonly transactionalId?: string;
}

/** Undefined when no reply came. */
export async function produce(
  client: Client,
  { topic: name, topicId, index }: PartitionHistory,
  brokerId: number,
  records: Buffer,
  { acks = ALL, version = 13, transactionalId }: Delivery,
) {
  const topicData = [{ name, topicId, partitionData: [{ index, records }] }];
  const request = { transactionalId, acks, timeoutMs: REQUEST_TIMEOUT_MS, topicData };
  return (await client.ask(brokerId, produceApi, version, request))?.responses[0]!.partitionResponses[0];
}

/** For a batch that was acknowledged with acks=all. */
export function enterInLedger({ ledger }: PartitionHistory, records: Buffer, baseOffset: number) {
  const stamped = Buffer.from(records);
  stampBatch(stamped, 0, baseOffset, -1);
  ledger.commit(new Batch(stamped));
}

/** Gives the offset if it was acknowledged. With acks=all, the batch then goes in the ledger. */
async function send(
  client: Client,
  partition: PartitionHistory,
  { brokerId }: Leadership,
  records: Buffer,
  { acks = ALL, expectedErrors = [] as number[] },
) {
  const result = await produce(client, partition, brokerId, records, { acks });
  if (!client.isSuccess(result?.errorCode, `Produce to ${brokerId}`, expectedErrors)) return undefined;
  const { baseOffset } = result!;
  client.note(`${brokerId} acknowledged offset ${baseOffset} with acks=${acks}`);
  client.count(acks === ALL ? 'write with acks=all' : 'write with acks=1');
  if (acks === ALL && partition.keepsCommits) enterInLedger(partition, records, baseOffset);
  return baseOffset;
}

async function obtainProducerId(client: Client) {
  while (true) {
    const reply = await client.askAnyBroker(initProducerIdApi, 4, { transactionalId: null });
    if (client.isSuccess(reply?.errorCode, 'InitProducerId')) return reply!;
    await client.backOff();
  }
}

/** Writes with acks=all and several batches in flight, and retries each until it is acknowledged. */
export class IdempotentProducer {
  /** Of the newest batch that is acknowledged with all before it. A log that has it can recognise every retry. */
  anchorOffset = 0;
  private readonly unacknowledged: Buffer[] = [];
  private nextSequence = 0;

  constructor(readonly partition: PartitionHistory) {}

  async run(client: Client) {
    const { producerId, producerEpoch } = await obtainProducerId(client);
    // Of a producer's batches, compaction is sure to leave only the last, so only its retry is always recognised.
    const maxInFlight = this.partition.lineage ? 1 : MAX_IN_FLIGHT;
    let hasAddedLast = false;
    for (let leader; (leader = await client.leaderOf(this.partition));) {
      const roomCount = hasAddedLast ? 0 : maxInFlight - this.unacknowledged.length;
      const newCount = Math.min(roomCount, client.chance.pick([1, 1, 1, 1, 2, 3]));
      for (let added = 0; added < newCount; added++) {
        const batch = newBatch(client, this.partition, { producerId, producerEpoch, baseSequence: this.nextSequence });
        this.nextSequence += recordCountOf(batch, 0);
        this.unacknowledged.push(batch);
        hasAddedLast = client.isFinishing;
      }
      await this.sendUnacknowledged(client, leader);
      if (this.unacknowledged.length > 0) {
        client.count('retried write');
        await client.loseLeader(this.partition);
      } else if (hasAddedLast) {
        return;
      } else {
        await client.rest(5, 1500);
      }
    }
  }

  private async sendUnacknowledged(client: Client, leader: Leadership) {
    const offsets = await Promise.all(
      this.unacknowledged.map((batch, index) => {
        // The first follows a committed batch, so no leader may find it out of order.
        const expectedErrors = index === 0 ? [] : [ErrorCode.OUT_OF_ORDER_SEQUENCE_NUMBER];
        return send(client, this.partition, leader, batch, { expectedErrors });
      }),
    );
    for (const offset of offsets) {
      if (offset === undefined) return;
      this.anchorOffset = offset;
      this.unacknowledged.shift();
    }
  }
}

/** Never retries. Most of its writes have acks=1, so they give deposed leaders a tail that nobody else has. */
export async function produceCarelessly(client: Client, partition: PartitionHistory) {
  for (let leader; (leader = await client.leaderOf(partition));) {
    const isLast = client.isFinishing;
    const acks = isLast || client.chance.oneIn(5) ? ALL : 1;
    const offset = await send(client, partition, leader, newBatch(client, partition), { acks });
    if (offset === undefined) await client.loseLeader(partition);
    else if (isLast) return;
    else await client.rest(10, 1200);
  }
}
