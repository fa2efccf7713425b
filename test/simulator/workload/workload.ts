import { isInternalTopic } from '../../../src/protocol/internal-topics';
import type { ClusterHistory } from '../checks/cluster-history';
import type { PartitionHistory } from '../checks/partition-history';
import type { TransactionAudit } from '../checks/transaction-audit';
import type { Chance } from '../world/chance';
import type { World } from '../world/world';
import { administer } from './admin';
import { Client } from './client';
import { CommittedReading } from './committed-reading';
import { Committer } from './committer';
import { Consumer } from './consumer';
import { Group } from './groups/group';
import { IdempotentProducer, produceCarelessly } from './producers';
import {
  createTopic,
  EVENTS,
  METRICS,
  ORDERS,
  ORDERS_PARTITION_COUNT,
  PAYMENTS,
  PROFILES,
  SCRATCH,
  TOPICS_OF_WORK,
} from './topics';
import { runApplication } from './transactions/application';

/** They finish in this order, so that the readers see all that the others did. */
export type Role = 'admin' | 'member' | 'writer' | 'reader';

/** All the clients of the seed's work. Each partition gets its own as soon as it exists. */
export class Workload {
  private readonly running = new Map<Client, Role>();
  private readonly finishing = new Set<Role>();
  private readonly producers: IdempotentProducer[] = [];
  private group: Group | undefined;

  constructor(
    private readonly world: World,
    private readonly history: ClusterHistory,
    private readonly transactions: TransactionAudit,
    private readonly chance: Chance,
  ) {
    history.partitionAdded.listen((partition) => this.staff(partition));
    this.launch('admin', 'admin', async (client) => {
      await this.createTopics(client);
      this.launchCoordinated();
      await administer(client, this.producers);
    });
  }

  /** Tells the clients of a role to finish, and gives those that haven't yet. */
  finish(role: Role) {
    this.finishing.add(role);
    const clients = [...this.running.keys()].filter((client) => this.running.get(client) === role);
    return clients.map(({ name }) => `${name} hasn't finished`);
  }

  /** Tells the members to stay from now on, and gives what their group has yet to settle. */
  calmGroup() {
    return this.group?.calm() ?? [];
  }

  private async createTopics(client: Client) {
    for (const name of this.world.plan.work.flatMap((work) => TOPICS_OF_WORK[work])) {
      while (this.history.partitionsOf(name).length === 0) {
        if (!(await createTopic(client, name))) await client.backOff();
      }
    }
  }

  private launchCoordinated() {
    const { world, history, transactions, chance } = this;
    const { work } = world.plan;
    for (const groupId of work.includes('plain') ? ['billing', 'shipping'] : []) {
      this.launch('writer', groupId, (own) => new Committer(own, groupId, ORDERS, ORDERS_PARTITION_COUNT).run());
    }
    const hasTransactions = work.includes('transactions');
    // A group's members have transactions of their own.
    for (const id of hasTransactions ? ['teller', 'cashier'].slice(work.includes('groups') ? 1 : 0) : []) {
      this.launch('writer', id, (own) => runApplication(own, id, transactions));
    }
    if (!work.includes('groups')) return;
    const group = (this.group = new Group(world, history, chance.fork(), hasTransactions ? transactions : undefined));
    for (const name of group.seats) this.launch('member', name, (own) => group.occupy(own));
  }

  private staff(partition: PartitionHistory) {
    const { name, topic } = partition;
    if (topic === EVENTS) return;
    if (partition.keepsCommits) {
      this.launch('reader', `consumer of ${name}`, (client) =>
        new Consumer(client, partition, topic !== SCRATCH).run(),
      );
    }
    if (this.world.plan.work.includes('transactions') && (topic === PAYMENTS || topic === PROFILES)) {
      this.launch('reader', `read_committed consumer of ${name}`, (client) =>
        new Consumer(client, partition, false, new CommittedReading(client, partition, this.transactions)).run(),
      );
    }
    if (isInternalTopic(topic)) return;
    if (topic === METRICS || [ORDERS, PAYMENTS, PROFILES].some((each) => name === `${each}-0`)) {
      this.launch('writer', `careless producer of ${name}`, (client) => produceCarelessly(client, partition));
    }
    if (topic === METRICS || topic === PAYMENTS) return;
    const producer = new IdempotentProducer(partition);
    this.producers.push(producer);
    this.launch('writer', `producer of ${name}`, (client) => producer.run(client));
  }

  private launch(role: Role, name: string, work: (client: Client) => Promise<void>) {
    const client = new Client(name, this.world, this.history, this.chance.fork(), () => this.finishing.has(role));
    this.running.set(client, role);
    void work(client).then(() => {
      client.close();
      this.running.delete(client);
    });
  }
}
