import type { Random } from '../../../../src/ports/random';
import { topicResource } from '../../../support/config-requests';
import type { BrokerCluster } from '../../peers/broker-cluster';
import { committedOffsets } from '../../peers/committed-offsets';
import { PlainProducer } from '../../peers/plain-producer';
import { CONFLUENT_KAFKA, FRANZ_GO, KAFKA_CLIENTS } from '../client-kinds';
import type { Incoming, TransactionalClient } from '../commands';
import { InputFeed } from '../input-feed';
import { untilNoTransactionIsOpen } from '../open-transactions';
import { replicaFiles, untilCompacted } from '../replica-files';
import { EAGER_COMPACTION, TRANSACTION_LOG } from '../settings';
import { transactionsIn } from '../stored-transactions';
import type { BankHistory, Reading } from './audit';
import { ACCOUNT_COUNT, ENTRIES, inputFor, PARTITIONS, RECEIPTS, TELLERS, type Transfer, TRANSFERS } from './books';
import { Teller } from './teller';

const FEED_PAUSE_MS = 150;
const TRANSFERS_PER_BATCH = 2;

/** Money transfers that never pause. Three client libraries each run a teller in one group, and read the entries. */
export class Bank {
  readonly #clients = new Map<string, TransactionalClient>();
  readonly #tellers: Teller[] = [];
  /** By partition. */
  readonly #transfers: Transfer[][] = PARTITIONS.map(() => []);
  #liveReadings: Reading[] = [];
  #feed: InputFeed | undefined;

  constructor(
    private readonly cluster: BrokerCluster,
    private readonly random: Random,
  ) {}

  get logs(): Map<string, string> {
    return new Map(
      this.#tellers.map(({ name, errors }) => [
        `teller-${name}`,
        [...errors, this.#clients.get(name)?.log()].join('\n'),
      ]),
    );
  }

  /** Resolves once every teller has committed. */
  async start(): Promise<void> {
    const { cluster } = this;
    const partitions = PARTITIONS.length;
    await cluster.createTopic(TRANSFERS, { partitions });
    await cluster.createTopic(ENTRIES, { partitions, configs: { 'internal.segment.bytes': 30_000 } });
    const compacted = { ...EAGER_COMPACTION, 'cleanup.policy': 'compact', 'delete.retention.ms': 1000 };
    await cluster.createTopic(RECEIPTS, { partitions, configs: compacted });
    const producer = await PlainProducer.start(cluster);
    for (const { name, open } of [KAFKA_CLIENTS, CONFLUENT_KAFKA, FRANZ_GO]) {
      this.#clients.set(name, await open(cluster.bootstrapServers));
    }
    this.#liveReadings = await this.#read(ENTRIES, 'during the run');
    for (const [name, client] of this.#clients) this.#tellers.push(new Teller(name, client));
    this.#feed = new InputFeed(FEED_PAUSE_MS, () => Promise.all(PARTITIONS.map((each) => this.#order(producer, each))));
    await this.untilAllCommit();
    await cluster.setConfigs(topicResource(TRANSACTION_LOG), EAGER_COMPACTION);
  }

  /** Waits until, from now on, every teller has committed that many transactions. */
  async untilAllCommit(count = 1): Promise<void> {
    const goals = this.#tellers.map((teller) => teller.commitCount + count);
    await this.cluster.until('every teller commits more', () => {
      const laggards = this.#tellers.filter((teller, index) => teller.commitCount < goals[index]!);
      if (laggards.length === 0) return true;
      throw new Error(laggards.map(({ name, errors }) => `${name}: ${errors.at(-1) ?? 'no error'}`).join('\n'));
    });
  }

  /** On a cluster whose brokers are all up: lets the tellers finish, and waits until no transaction is left open. */
  async finalHistory(): Promise<BankHistory> {
    const { cluster } = this;
    await untilCompacted(cluster, RECEIPTS);
    await untilCompacted(cluster, TRANSACTION_LOG);
    // A reader must get from a value to its tombstone within this time.
    await cluster.setConfigs(topicResource(RECEIPTS), { 'delete.retention.ms': 3_600_000 });
    await this.#feed?.stop();
    await this.#untilAllAreServed();
    await Promise.all(this.#tellers.map((teller) => teller.stop()));
    await untilNoTransactionIsOpen(cluster);

    const filesOf = (topic: string) => Promise.all(PARTITIONS.map((index) => replicaFiles(cluster, topic, index)));
    const entries = await filesOf(ENTRIES);
    const entryReadings = [...this.#liveReadings, ...(await this.#read(ENTRIES, 'afterwards'))];
    const receiptReadings = await this.#read(RECEIPTS, 'afterwards');
    await this.#untilAtEnd(ENTRIES, entryReadings);
    await this.#untilAtEnd(RECEIPTS, receiptReadings);
    return {
      transfers: this.#transfers.flat(),
      attempts: this.#tellers.flatMap((teller) => teller.attempts),
      entries,
      receipts: await filesOf(RECEIPTS),
      entryReadings,
      receiptReadings,
    };
  }

  async close(): Promise<void> {
    this.#feed?.stop().catch(() => undefined);
    const stops = this.#tellers.map((teller) => teller.stop());
    await Promise.all([...stops, ...[...this.#clients.values()].map((client) => client.close())]);
  }

  #order(producer: PlainProducer, partition: number): Promise<void> {
    const { random } = this;
    const sent = this.#transfers[partition]!;
    const batch = Array.from({ length: TRANSFERS_PER_BATCH }, (_, index) => ({
      id: `${partition}.${sent.length + index}`,
      from: random.below(ACCOUNT_COUNT),
      to: random.below(ACCOUNT_COUNT),
      amount: 1 + random.below(1000),
    }));
    sent.push(...batch);
    return producer.send(TRANSFERS, partition, batch.map(inputFor));
  }

  #read(topic: string, when: string): Promise<Reading[]> {
    const plan = { topic, partitions: PARTITIONS.length, isolation: 'read_committed', isImpatient: true } as const;
    return Promise.all(
      [...this.#clients].map(async ([name, client]) => ({
        reader: `${name} ${when}`,
        records: await client.watch(plan),
      })),
    );
  }

  async #untilAllAreServed(): Promise<void> {
    const { cluster } = this;
    const ends = this.#transfers.map((transfers) => transfers.length);
    await cluster.until('the tellers have committed the last transfer', async () => {
      const offsets = await committedOffsets(await cluster.coordinatorOf(TELLERS), TELLERS, TRANSFERS, PARTITIONS);
      if (offsets.join() === ends.join()) return true;
      throw new Error(`They are at ${offsets.join()}, and the transfers end at ${ends.join()}.`);
    });
  }

  async #untilAtEnd(topic: string, readings: readonly Reading[]): Promise<void> {
    for (const index of PARTITIONS) {
      const isInPartition = ({ partition }: Incoming) => partition === index;
      await this.cluster.until(`every reader is at the end of ${topic}-${index}`, async () => {
        // The last record may be a tombstone, which the cleaner can take away before a reader comes to it.
        const [replica] = await replicaFiles(this.cluster, topic, index);
        const end = transactionsIn(replica!.log).committed.at(-1)?.offset ?? -1;
        const laggard = readings.find(({ records }) => (records.findLast(isInPartition)?.offset ?? -1) < end);
        if (laggard) throw new Error(`${laggard.reader} has not come to offset ${end}.`);
        return true;
      });
    }
  }
}
