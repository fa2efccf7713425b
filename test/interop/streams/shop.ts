import { topicResource } from '../../support/config-requests';
import { seededRandom } from '../../support/seeded-random';
import { temporaryFolder } from '../../support/temporary-folder';
import { OFFSETS_TOPIC } from '../chaos/workload';
import type { BrokerCluster } from '../peers/broker-cluster';
import { PlainProducer } from '../peers/plain-producer';
import { FRANZ_GO } from '../transactions/client-kinds';
import type { Incoming, TransactionalClient } from '../transactions/commands';
import { InputFeed } from '../transactions/input-feed';
import { EAGER_COMPACTION, TRANSACTION_LOG } from '../transactions/settings';
import { Instance } from './instance';
import { calculatedResults, INPUTS, type Order, type Output, OUTPUTS, PARTITIONS, randomOrder } from './shop-data';

const ORDERS_PER_BATCH = 3;
const FEED_PAUSE_MS = 100;

const coversAll = (records: readonly Incoming[]) =>
  new Set(records.map(({ partition }) => partition)).size === PARTITIONS.length;

/** The application's two instances, its input, and what a `read_committed` consumer has seen of its output. */
export class Shop {
  readonly orders: Order[] = [];
  readonly outputs = {} as Record<Output, readonly Incoming[]>;
  readonly instances: readonly [Instance, Instance];
  readonly #random = seededRandom(1);
  readonly #startMs = Date.now() - 2 * 3_600_000;
  #reader: TransactionalClient | undefined;
  #feed: InputFeed | undefined;

  constructor(private readonly cluster: BrokerCluster) {
    this.instances = [new Instance(cluster, temporaryFolder()), new Instance(cluster, temporaryFolder())];
  }

  async start(): Promise<void> {
    const { cluster } = this;
    const partitions = PARTITIONS.length;
    for (const topic of [...INPUTS, ...OUTPUTS]) await cluster.createTopic(topic, { partitions });
    await Promise.all(this.instances.map((instance) => instance.start()));
    this.#reader = await FRANZ_GO.open(cluster.bootstrapServers);
    for (const topic of OUTPUTS) {
      this.outputs[topic] = await this.#reader.watch({
        topic,
        partitions,
        isolation: 'read_committed',
        isImpatient: true,
      });
    }
    const producer = await PlainProducer.start(cluster);
    this.#feed = new InputFeed(FEED_PAUSE_MS, () => Promise.all(PARTITIONS.map((each) => this.#order(producer, each))));
    await this.untilWorking();
    for (const topic of [OFFSETS_TOPIC, TRANSACTION_LOG])
      await cluster.setConfigs(topicResource(topic), EAGER_COMPACTION);
  }

  /** Waits until these instances run, have come to the orders placed from now on, and write to every output. */
  async untilWorking(instances: readonly Instance[] = this.instances): Promise<void> {
    const placedCount = this.orders.length;
    await this.cluster.until('the application has caught up', () => {
      const states = instances.map(({ state }) => state);
      if (states.some((state) => state !== 'RUNNING')) throw new Error(`The instances are ${states.join()}.`);
      const fresh = new Set(this.orders.slice(placedCount).map(({ id }) => id));
      const paid = this.outputs['paid-orders'].filter(({ key }) => fresh.has(key));
      return coversAll(paid);
    });
    const marks = OUTPUTS.map((topic) => ({ records: this.outputs[topic], count: this.outputs[topic].length }));
    await this.cluster.until('every output grows', () =>
      marks.every(({ records, count }) => coversAll(records.slice(count))),
    );
  }

  /** Ends the input, and waits for as many results as it must give. */
  async finish(): Promise<void> {
    await this.#feed?.stop();
    const calculated = calculatedResults(this.orders);
    for (const topic of OUTPUTS) {
      const count = Object.values(calculated[topic]).flat().length;
      await this.cluster.until(`${topic} has ${count} records`, () => {
        if (this.outputs[topic].length >= count) return true;
        throw new Error(`It has ${this.outputs[topic].length}.`);
      });
    }
  }

  async close(): Promise<void> {
    this.#feed?.stop().catch(() => undefined);
    await Promise.all([this.#reader?.close(), ...this.instances.map((instance) => instance.kill())]);
  }

  async #order(producer: PlainProducer, partition: number): Promise<void> {
    const first = this.orders.length;
    const batch = Array.from({ length: ORDERS_PER_BATCH }, (_, index) =>
      randomOrder(first + index, this.#startMs, this.#random),
    );
    this.orders.push(...batch);
    const orders = batch.map(({ id, customer, product, timestamp }) => ({
      key: id,
      value: `${customer} ${product}`,
      timestamp,
    }));
    const payments = batch.flatMap(({ id, payment }) =>
      payment ? [{ key: id, value: String(payment.amount), timestamp: payment.timestamp }] : [],
    );
    await producer.send('orders', partition, orders);
    if (payments.length > 0) await producer.send('payments', partition, payments);
  }
}
