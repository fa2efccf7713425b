import { Client, serdes, type ConsumerRecord } from '../../../src/entry/client';
import { seededRandom } from '../../support/seeded-random';
import { OFFSETS_TOPIC } from '../chaos/workload';
import type { BrokerCluster } from '../peers/broker-cluster';
import { InputFeed } from '../transactions/input-feed';
import { Instance } from './instance';
import {
  calculatedResults,
  PARTITION_COUNT,
  randomOrder,
  REGIONS,
  type MinuteTotal,
  type Order,
  type Total,
} from './revenue';

const ROUND = { pauseMs: 40, orderCount: 20, eventMs: 20_000 };
/** Two sub-topologies. */
export const TASK_COUNT = 2 * PARTITION_COUNT;

/** A final result that was written in a transaction that never got to commit. */
export interface DoomedRecord {
  readonly partition: number;
  readonly offset: number;
}

/** The application's two instances, its input, and what a `read_committed` consumer has seen of its output. */
export class Business {
  /** By partition. */
  readonly orders: Order[][] = Array.from({ length: PARTITION_COUNT }, () => []);
  readonly minutes: ConsumerRecord<string, MinuteTotal>[] = [];
  readonly regions: ConsumerRecord<string, Total>[] = [];
  readonly instances: readonly [Instance, Instance];
  readonly client: Client;
  readonly admin;
  readonly #random = seededRandom(1);
  #eventTime = Date.parse('2026-01-01T00:00:00Z');
  #feed: InputFeed | undefined;
  #readFailure: unknown;

  constructor(
    private readonly cluster: BrokerCluster,
    script: string,
  ) {
    const { bootstrapServers } = cluster;
    this.instances = [new Instance(script, bootstrapServers), new Instance(script, bootstrapServers)];
    this.client = new Client({ bootstrapServers, retryBackoffMaxMs: 200, reconnectBackoffMaxMs: 200 });
    this.admin = this.client.admin();
  }

  async start(): Promise<void> {
    const { client } = this;
    const topics = ['customers', 'orders', 'minutes', 'regions'];
    await this.admin.createTopics(
      topics.map((topic) => ({ topic, partitionCount: PARTITION_COUNT, configs: { 'retention.ms': -1 } })),
    );
    const producer = client.producer();
    await producer.sendBatch(Array.from(REGIONS, ([key, value]) => ({ topic: 'customers', key, value, timestamp: 1 })));
    for (const instance of this.instances) instance.start();
    this.#watch('minutes', this.minutes);
    this.#watch('regions', this.regions);
    this.#feed = new InputFeed(ROUND.pauseMs, async () => {
      this.#eventTime += ROUND.eventMs;
      const orders = Array.from({ length: ROUND.orderCount }, () => randomOrder(this.#eventTime, this.#random));
      const receipts = await producer.sendBatch(
        orders.map(({ customer, cents, timestamp }) => ({
          topic: 'orders',
          key: customer,
          value: String(cents),
          timestamp,
        })),
      );
      for (const [index, { partition }] of receipts.entries()) this.orders[partition].push(orders[index]);
    });
    await this.untilWorking();
  }

  /** Like the cluster's, but it gives up as soon as an instance or a reader has failed. */
  async until<T>(goal: string, attempt: () => T | Promise<T>): Promise<Exclude<T, false | undefined>> {
    const failure = () => this.instances.find(({ crash }) => crash)?.crash ?? this.#readFailure;
    const outcome = await this.cluster.until(goal, async () => (failure() ? (true as T) : attempt()));
    if (failure()) throw new Error(`A failure came before ${goal}.`, { cause: failure() });
    return outcome;
  }

  /** Waits until these instances share all the tasks, and every partition has a final result for orders yet to be placed. */
  async untilWorking(instances: readonly Instance[] = this.instances): Promise<void> {
    const sinceMs = this.#eventTime;
    await this.until('the application has caught up', () => {
      const statuses = instances.map(({ status }) => status);
      if (
        statuses.some(
          ({ state, runningTasks }) => state !== 'running' || runningTasks.length !== TASK_COUNT / instances.length,
        )
      ) {
        throw new Error(`The instances are ${JSON.stringify(statuses)}.`);
      }
      const fresh = this.minutes.filter(({ value }) => value!.start > sinceMs);
      return new Set(fresh.map(({ partition }) => partition)).size === PARTITION_COUNT;
    });
  }

  /**
   * SIGSTOP, with a final result written in an open transaction. That transaction has no offsets yet, so no request to
   * commit it can be on its way.
   */
  freezeInTransaction(instance: Instance): Promise<DoomedRecord> {
    const { admin } = this;
    const doomedRecord = async (): Promise<DoomedRecord | undefined> => {
      // A result has its order's key, and so the partition of the task that wrote it.
      const own = instance.status.runningTasks.flatMap((task) => (task.startsWith('0_') ? Number(task.slice(2)) : []));
      const transactions = async () => {
        const partitions = await admin.describeProducers(own.map((partition) => ({ topic: 'minutes', partition })));
        return partitions.flatMap(({ producers }) => producers).filter((each) => each.transactionStartOffset !== null);
      };
      const [open] = await transactions();
      if (open === undefined) return undefined;
      instance.freeze();
      const [{ transactionalId }] = await admin.listTransactions({ producerIds: [open.producerId] });
      const [{ state, partitions }] = await admin.describeTransactions([transactionalId]);
      if (state !== 'Ongoing' || partitions.some(({ topic }) => topic === OFFSETS_TOPIC)) return undefined;
      // The first look may have seen the transaction before.
      const written = (await transactions()).find(({ producerId }) => producerId === open.producerId);
      return written && { partition: written.partition, offset: written.transactionStartOffset! };
    };
    return this.until('the instance is frozen in a transaction', async () => {
      let doomed: DoomedRecord | undefined;
      try {
        return (doomed = await doomedRecord());
      } finally {
        if (doomed === undefined) instance.resume();
      }
    });
  }

  /** Ends the input, and waits for as many results as it must give. */
  async finish(): Promise<void> {
    await this.#feed?.stop();
    const { minutes, steps } = calculatedResults(this.orders);
    const counts = [minutes.length, Object.values(steps).flat().length];
    await this.until(`the outputs have ${counts.join(' and ')} records`, () => {
      if (this.minutes.length >= counts[0] && this.regions.length >= counts[1]) return true;
      throw new Error(`They have ${this.minutes.length} and ${this.regions.length}.`);
    });
  }

  async close(): Promise<void> {
    this.#feed?.stop().catch(() => undefined);
    await Promise.all([this.client.close({ timeoutMs: 0 }), ...this.instances.map((instance) => instance.kill())]);
  }

  #watch<Value>(topic: string, records: ConsumerRecord<string, Value>[]): void {
    this.client
      .consumer({
        topics: [topic],
        key: serdes.string,
        value: serdes.json<Value>(),
        isolationLevel: 'read_committed',
        autoOffsetReset: 'earliest',
        fetchMaxWaitMs: 100,
      })
      .run((record) => void records.push(record))
      .catch((error: unknown) => (this.#readFailure = error));
  }
}
