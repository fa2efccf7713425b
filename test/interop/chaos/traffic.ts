import { type Client, CLIENT_KINDS, type Consumer, openClient } from '../clients/client';
import type { Received } from '../clients/commands';
import type { BrokerCluster } from '../peers/broker-cluster';
import { CommitWatch } from './commit-watch';
import type { StreamHistory } from './history';
import { GROUP, PARTITIONS, TOPIC } from './workload';

const CLIENT_NAMES = ['kafka-clients', 'confluent-kafka', 'franz-go'];

export const RECORD_VALUE = 'The same in every record; the key tells them apart. '.repeat(2);

/** Real clients, each in a process of its own, each with a producer that never pauses and a member of one group. */
export class Traffic {
  readonly commits: CommitWatch;
  readonly #clients = new Map<string, Client>();
  readonly #members: Consumer[] = [];

  constructor(
    private readonly cluster: BrokerCluster,
    private readonly roundIntervalMs: number,
    /** By the client's name. Without it they use the brokers' first listeners. */
    private readonly settingsOf?: (clientName: string) => Record<string, string>,
  ) {
    this.commits = new CommitWatch(cluster);
  }

  get consumed(): Received[] {
    return this.#members.flatMap((member) => member.records);
  }

  get logs(): Map<string, string> {
    return new Map([...this.#clients].map(([name, client]) => [name, client.log()]));
  }

  /** Resolves once all produce and consume. */
  async start(): Promise<void> {
    for (const kind of CLIENT_KINDS.filter(({ name }) => CLIENT_NAMES.includes(name))) {
      const client = await openClient(kind, this.cluster.bootstrapServers);
      this.#clients.set(kind.name, client);
      if (this.settingsOf) await client.call('connectWith', { settings: this.settingsOf(kind.name) });
      const stream = { name: kind.name, value: RECORD_VALUE, intervalMs: this.roundIntervalMs };
      await client.call('startStream', { topic: TOPIC, partitions: PARTITIONS.length, ...stream });
      this.#members.push(
        await client.subscribe({ group: GROUP, topic: TOPIC, rebalancing: 'eager', isImpatient: true }),
      );
    }
    await Promise.all([this.untilAllWrite(), this.untilAllAreMembers(), this.commits.untilAdvanced()]);
  }

  /** Waits until, from now on, some producer has had a write to the partition acknowledged. */
  async untilWritten(partition: number): Promise<void> {
    const news = this.#acknowledgedFromNow();
    await this.cluster.until(`a write to partition ${partition} is acknowledged`, () =>
      news().some((partitions) => partitions.has(partition)),
    );
  }

  /** The same for every producer and every partition. */
  async untilAllWrite(): Promise<void> {
    const news = this.#acknowledgedFromNow();
    await this.cluster.until('every producer has writes to every partition acknowledged', () => {
      const written = news();
      const laggards = [...this.#clients.keys()].filter((_, index) => written[index]!.size < PARTITIONS.length);
      if (laggards.length === 0) return true;
      const refusals = laggards.map((name) => this.#clients.get(name)?.deliveries.find(({ error }) => error)?.error);
      throw new Error(laggards.map((name, index) => `${name}: ${refusals[index] ?? 'no answer'}`).join('\n'));
    });
  }

  /** Waits until as many writes are acknowledged as the producers can't have sent in less than that time. */
  async untilWrittenFor(durationMs: number): Promise<void> {
    const deliveryCount = () => [...this.#clients.values()].reduce((sum, { deliveries }) => sum + deliveries.length, 0);
    const goal = deliveryCount() + (durationMs / this.roundIntervalMs) * PARTITIONS.length * this.#clients.size;
    await this.cluster.until(`the writes of ${durationMs} ms are acknowledged`, () => deliveryCount() >= goal);
    await this.untilAllWrite();
  }

  async untilAllAreMembers(): Promise<void> {
    await this.cluster.until('every consumer has its share of the partitions', () => {
      const shares = this.#members.map((member) => member.partitions);
      if (shares.every((share) => share.length > 0) && shares.flat().length === PARTITIONS.length) return true;
      throw new Error(`They have ${JSON.stringify(shares)}.`);
    });
  }

  /** Waits until each record has been acknowledged or refused. */
  stopProducing(): Promise<StreamHistory[]> {
    return Promise.all(
      [...this.#clients].map(async ([name, client]) => {
        const roundCount = await client.call('stopStream', {});
        return { name, roundCount, deliveries: client.deliveries };
      }),
    );
  }

  async stopConsuming(): Promise<void> {
    await Promise.all(this.#members.map((member) => member.close()));
    await this.commits.stop();
  }

  async close(): Promise<void> {
    await Promise.all([this.commits.stop(), ...[...this.#clients.values()].map((client) => client.close())]);
  }

  /** The result gives each producer's partitions. */
  #acknowledgedFromNow(): () => Set<number>[] {
    const marks = [...this.#clients.values()].map(({ deliveries }) => ({ deliveries, count: deliveries.length }));
    return () =>
      marks.map(({ deliveries, count }) => {
        const acknowledged = deliveries.slice(count).filter(({ error }) => error === undefined);
        return new Set(acknowledged.map(({ partition }) => partition));
      });
  }
}
