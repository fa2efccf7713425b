import { isInternalTopic } from '../../../src/metadata/internal-topics';
import type { ClusterHistory } from '../checks/cluster-history';
import type { PartitionHistory } from '../checks/partition-history';
import type { Chance } from '../world/chance';
import type { World } from '../world/world';
import { administer } from './admin';
import { Client } from './client';
import { Committer } from './committer';
import { Consumer } from './consumer';
import { IdempotentProducer, produceCarelessly } from './producers';
import { createTopic, METRICS, ORDERS, ORDERS_PARTITION_COUNT, SCRATCH } from './topics';

/** They finish in this order, so that the readers see all that the others did. */
export const ROLES = ['admin', 'writer', 'reader'] as const;
type Role = (typeof ROLES)[number];

/** All the clients. Each partition gets its own as soon as it exists. */
export class Workload {
  private readonly running = new Map<Client, Role>();
  private readonly finishing = new Set<Role>();
  private readonly producers: IdempotentProducer[] = [];

  constructor(
    private readonly world: World,
    private readonly history: ClusterHistory,
    private readonly chance: Chance,
  ) {
    history.partitionAdded.listen((partition) => this.staff(partition));
    this.launch('admin', 'admin', async (client) => {
      await this.createTopics(client);
      for (const groupId of ['billing', 'shipping']) {
        this.launch('writer', groupId, (own) => new Committer(own, groupId, ORDERS, ORDERS_PARTITION_COUNT).run());
      }
      await administer(client, this.producers);
    });
  }

  /** Tells the clients of a role to finish, and gives those that haven't yet. */
  finish(role: Role) {
    this.finishing.add(role);
    const clients = [...this.running.keys()].filter((client) => this.running.get(client) === role);
    for (const client of clients) client.isFinishing = true;
    return clients.map(({ name }) => `${name} hasn't finished`);
  }

  private async createTopics(client: Client) {
    for (const name of [ORDERS, METRICS, SCRATCH]) {
      while (this.history.partitionsOf(name).length === 0) {
        if (!(await createTopic(client, name))) await client.backOff();
      }
    }
  }

  private staff(partition: PartitionHistory) {
    const { name, topic } = partition;
    if (partition.keepsCommits) {
      this.launch('reader', `consumer of ${name}`, (client) =>
        new Consumer(client, partition, topic !== SCRATCH).run(),
      );
    }
    if (isInternalTopic(topic)) return;
    if (topic === METRICS || name === `${ORDERS}-0`) {
      this.launch('writer', `careless producer of ${name}`, (client) => produceCarelessly(client, partition));
    }
    if (topic === METRICS) return;
    const producer = new IdempotentProducer(partition);
    this.producers.push(producer);
    this.launch('writer', `producer of ${name}`, (client) => producer.run(client));
  }

  private launch(role: Role, name: string, work: (client: Client) => Promise<void>) {
    const client = new Client(name, this.world, this.history, this.chance.fork());
    client.isFinishing = this.finishing.has(role);
    this.running.set(client, role);
    void work(client).then(() => {
      client.close();
      this.running.delete(client);
    });
  }
}
