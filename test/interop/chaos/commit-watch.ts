import { setTimeout as delay } from 'node:timers/promises';
import { GroupRecordFormat } from '../../../src/coordinator/group-record-format';
import { isTransactional, payloadOf } from '../../../src/protocol/records/batch-header';
import { decodeRecords } from '../../../src/protocol/records/record-reader';
import { readBatches } from '../../support/batches';
import { type BrokerCluster, partitionIn, viewFrom } from '../peers/broker-cluster';
import { committedOffsets } from '../peers/committed-offsets';
import { GROUP, OFFSETS_TOPIC, PARTITIONS, TOPIC } from './workload';

const READING_INTERVAL_MS = 100;
const READING_TIMEOUT_MS = 1000;

/** Keeps asking for the group's offsets, through every fault. */
export class CommitWatch {
  /** By partition: each new offset that a coordinator named, in order. */
  readonly readings: number[][] = PARTITIONS.map(() => []);
  #isStopped = false;
  readonly #watching: Promise<void>;

  constructor(private readonly cluster: BrokerCluster) {
    this.#watching = this.#watch();
  }

  get latest(): number[] {
    return this.readings.map((offsets) => offsets.at(-1) ?? 0);
  }

  async untilAdvanced(): Promise<void> {
    const before = this.latest;
    await this.cluster.until('the group commits more', () => this.latest.some((now, index) => now > before[index]!));
  }

  stop(): Promise<void> {
    this.#isStopped = true;
    return this.#watching;
  }

  async #watch(): Promise<void> {
    let newestEpoch = -1;
    for (; !this.#isStopped; await delay(READING_INTERVAL_MS)) {
      // A broker that is cut off still takes itself for the coordinator, and its offsets are rightly old.
      const claim = await this.#newestClaim();
      if (claim === undefined || claim.leaderEpoch < newestEpoch) continue;
      newestEpoch = claim.leaderEpoch;
      const reading = committedOffsets(claim.broker, GROUP, TOPIC, PARTITIONS, READING_TIMEOUT_MS);
      for (const [partition, offset] of (await reading.catch(() => [])).entries()) {
        const offsets = this.readings[partition]!;
        if (offset !== (offsets.at(-1) ?? -1)) offsets.push(offset);
      }
    }
  }

  /** Of the brokers that say they lead the group's partition, the one with the highest epoch. */
  async #newestClaim() {
    const claims = this.cluster.serving.map(async (broker) => {
      const view = await viewFrom(broker, READING_TIMEOUT_MS).catch(() => undefined);
      const partition = view && partitionIn(view, OFFSETS_TOPIC);
      return partition?.leader === broker.id ? [{ broker, leaderEpoch: partition.leaderEpoch }] : [];
    });
    return (await Promise.all(claims)).flat().sort((a, b) => b.leaderEpoch - a.leaderEpoch)[0];
  }
}

/** By partition, the group's offsets in a log of the offsets topic, in order. */
export function commitsIn(offsetsLog: Buffer): number[][] {
  const format = new GroupRecordFormat();
  const commits: number[][] = PARTITIONS.map(() => []);
  for (const { bytes } of readBatches(offsetsLog)) {
    // The tellers' offsets, and their markers.
    if (isTransactional(bytes, 0)) continue;
    const records = decodeRecords(bytes, 0, payloadOf(bytes, 0));
    if (records === 'corrupt') throw new Error('The offsets topic has a damaged batch.');
    for (const record of records.map((each) => format.decode(each))) {
      if (record.type === 'offset') commits[record.partition]?.push(Number(record.value?.offset ?? -1));
    }
  }
  return commits;
}
