import type { Delivery, VersionedMarker } from '../../../src/coordinator/transaction/marker-delivery';
import type { AddRequest } from '../../../src/coordinator/transaction/add-partitions';
import type { Producer, TransactionVersion } from '../../../src/coordinator/transaction/transaction';
import { TransactionCoordinator } from '../../../src/coordinator/transaction/transaction-coordinator';
import { TransactionRecordFormat } from '../../../src/coordinator/transaction/transaction-record-format';
import type { Settings } from '../../../src/entry/broker-options';
import type { ClusterImage } from '../../../src/metadata/cluster-image';
import { TRANSACTIONS_TOPIC } from '../../../src/protocol/internal-topics';
import { crc32c } from '../../../src/platform/checksum';
import { systemCompression } from '../../../src/platform/compression/compression';
import { errorNameOf } from '../../../src/protocol/error-codes';
import { buildBatch } from '../../../src/protocol/records/batch-builder';
import { payloadOf } from '../../../src/protocol/records/batch-header';
import { decodeRecords, type StoredRecord } from '../../../src/protocol/records/record-reader';
import { emptyTransaction } from '../../../src/coordinator/transaction/transaction';
import { brokerSettings } from '../../support/broker-settings';
import { FakeClock, settle } from '../../support/fake-clock';
import { recordingLogger } from '../../support/recording-logger';
import { seededRandom } from '../../support/seeded-random';
import { FakeCoordinatorLog } from '../fake-coordinator-log';

const ID = 'transfers';
export const TIMEOUT_MS = 60_000;

const format = new TransactionRecordFormat();
const named = <Reply>(answer: Reply | number) => (typeof answer === 'number' ? errorNameOf(answer) : answer);
const ledPartitions = (length: number) => ({ partitions: Array.from({ length }, () => ({ leader: 1 })) });

export const bumped = (producer: Producer, by = 1) => ({ ...producer, producerEpoch: producer.producerEpoch + by });
export const isWaiting = (promise: Promise<unknown>) =>
  Promise.race([promise.then(() => false), settle().then(() => true)]);

/** The coordinator on a fake clock and log, with `orders` to write to. Its methods give errors by name. */
export class TransactionRig {
  readonly clock = new FakeClock();
  readonly logger = recordingLogger();
  readonly log = new FakeCoordinatorLog(this.clock);
  readonly coordinator: TransactionCoordinator;
  readonly sent: (VersionedMarker & { partitions: number[] })[] = [];
  /** While set, markers arrive only in `deliverMarkers`. */
  holdsMarkers = false;
  hasProducerIds = true;
  private readonly onTheirWay = new Set<() => void>();
  private nextProducerId = 100;

  constructor(settings: Settings = {}) {
    const topics = new Map([
      [TRANSACTIONS_TOPIC, ledPartitions(1)],
      ['orders', ledPartitions(100)],
    ]);
    const { clock, logger } = this;
    this.coordinator = new TransactionCoordinator(
      {
        settings: brokerSettings({ 'broker.id': 1, ...settings }),
        cluster: { image: { topics } as unknown as ClusterImage },
        producerIds: { take: async () => (this.hasProducerIds ? this.nextProducerId++ : undefined) },
        markers: {
          imageChanged: () => undefined,
          deliver: (marker, partitions, done) => {
            this.sent.push({ ...marker, partitions: partitions.map(({ partition }) => partition) });
            return this.dispatch(done);
          },
        },
      },
      { clock, logger, crc32c, compression: systemCompression, random: seededRandom(1) },
    );
    this.lead();
  }

  get records() {
    const stored = this.log.batches.flatMap((batch) => decodeRecords(batch, 0, payloadOf(batch, 0)) as StoredRecord[]);
    return stored.map((record) => format.decode(record));
  }

  get markersOnTheirWay() {
    return this.onTheirWay.size;
  }

  /** Another broker takes over, with only what was committed. */
  async failOver() {
    this.coordinator.resign(0);
    this.log.loseUncommitted();
    this.log.epoch++;
    this.lead();
    await settle();
  }

  /** As if the transactional id had been through that many epochs. */
  async startAtEpoch(producerEpoch: number): Promise<Producer> {
    const producer = { producerId: 7, producerEpoch };
    const timestamp = this.clock.nowMs();
    const value = emptyTransaction(producer, undefined, TIMEOUT_MS, timestamp);
    this.log.append(buildBatch([{ timestamp, ...format.encode({ transactionalId: ID, value }) }], crc32c));
    await this.failOver();
    return producer;
  }

  async deliverMarkers() {
    await settle();
    for (const done of [...this.onTheirWay]) if (this.onTheirWay.delete(done)) done();
    await settle();
  }

  async init({
    resumed,
    id = ID,
    timeoutMs = TIMEOUT_MS,
  }: { resumed?: Producer; id?: string; timeoutMs?: number } = {}) {
    return named(await this.coordinator.initProducer(id, { resumed, timeoutMs }));
  }

  async producer(id = ID): Promise<Producer> {
    const producer = await this.init({ id });
    if (typeof producer !== 'object') throw new Error(`Refused with ${producer}`);
    return producer;
  }

  /** A producer with partition 0 in its open transaction. */
  async openTransaction(id = ID): Promise<Producer> {
    const producer = await this.producer(id);
    await this.add(producer, [0], { id });
    return producer;
  }

  async add(
    producer: Producer,
    indexes = [0],
    { mode = 'add', id = ID }: { mode?: AddRequest['mode']; id?: string } = {},
  ) {
    const partitions = indexes.map((partition) => ({ topic: 'orders', partition }));
    const errorCodes = await this.coordinator.addPartitions({ ...producer, transactionalId: id, partitions, mode });
    return errorCodes.map(errorNameOf).join();
  }

  async end(producer: Producer, outcome: 'commit' | 'abort', version: TransactionVersion = 2) {
    const request = { ...producer, transactionalId: ID, isCommit: outcome === 'commit', version };
    return named(await this.coordinator.endTransaction(request));
  }

  async status(id = ID) {
    await settle();
    const transaction = await this.coordinator.describe(id);
    return typeof transaction === 'number' ? errorNameOf(transaction) : transaction.status;
  }

  private lead() {
    this.coordinator.lead(0, this.log);
  }

  private dispatch(done: () => void): Delivery {
    this.onTheirWay.add(done);
    if (!this.holdsMarkers) queueMicrotask(() => this.onTheirWay.delete(done) && done());
    return { cancel: () => void this.onTheirWay.delete(done) };
  }
}
