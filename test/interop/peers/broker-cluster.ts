import { setTimeout as delay } from 'node:timers/promises';
import { createTopicsApi } from '../../../src/protocol/apis/create-topics';
import { findCoordinatorApi } from '../../../src/protocol/apis/find-coordinator';
import { incrementalAlterConfigsApi } from '../../../src/protocol/apis/incremental-alter-configs';
import { metadataApi } from '../../../src/protocol/apis/metadata';
import { ErrorCode } from '../../../src/protocol/error-codes';
import { Operation, type Resource } from '../../support/config-requests';
import type { BrokerProcess, Settings } from './broker-process';
import { askOnce } from './one-request';

const WAIT_TIMEOUT_MS = 90_000;
const POLL_INTERVAL_MS = 50;

export interface PartitionView {
  readonly topic: string;
  readonly index: number;
  readonly leader: number;
  readonly leaderEpoch: number;
  readonly replicas: readonly number[];
  readonly isr: readonly number[];
}

/** What one broker tells clients. */
export interface ClusterView {
  readonly brokerIds: readonly number[];
  readonly controllerId: number;
  readonly partitions: readonly PartitionView[];
}

export interface TopicPlan {
  readonly partitions?: number;
  /** By default every broker, up to three. */
  readonly replicationFactor?: number;
  /** The replicas of each partition, in place of the two counts. */
  readonly assignment?: readonly (readonly number[])[];
  readonly configs?: Settings;
}

export const partitionIn = (view: ClusterView, topic: string, index = 0): PartitionView | undefined =>
  view.partitions.find((partition) => partition.topic === topic && partition.index === index);

export const isInSync = ({ leader, replicas, isr }: PartitionView): boolean =>
  leader >= 0 && replicas.every((id) => isr.includes(id));

const configList = (settings: Settings) =>
  Object.entries(settings).map(([name, value]) => ({ name, value: String(value) }));

export async function viewFrom(broker: BrokerProcess, timeoutMs?: number): Promise<ClusterView> {
  const { brokers, controllerId, topics } = await askOnce(broker, metadataApi, 12, { topics: null }, timeoutMs);
  const partitions = topics.flatMap(({ name, partitions }) =>
    partitions.map(({ partitionIndex, leaderId, leaderEpoch, replicaNodes, isrNodes }) => ({
      topic: String(name),
      index: partitionIndex,
      leader: leaderId,
      leaderEpoch,
      replicas: replicaNodes,
      isr: isrNodes,
    })),
  );
  partitions.sort((a, b) => a.topic.localeCompare(b.topic) || a.index - b.index);
  return { brokerIds: brokers.map(({ nodeId }) => nodeId).sort((a, b) => a - b), controllerId, partitions };
}

/** Broker processes, Millrace's or Kafka's, that form one cluster. It knows them only by what they tell clients. */
export class BrokerCluster {
  constructor(readonly brokers: readonly BrokerProcess[]) {}

  /** All of them, as a comma list. */
  get bootstrapServers(): string {
    return this.brokers.map((broker) => broker.bootstrapServer).join();
  }

  get serving(): BrokerProcess[] {
    return this.brokers.filter((broker) => broker.isServing);
  }

  /** The end of what each broker printed. */
  get logs(): string {
    return this.brokers.map(({ id, log }) => `Broker ${id}:\n${log.slice(-4000)}`).join('\n');
  }

  broker(id: number): BrokerProcess {
    const broker = this.brokers.find((each) => each.id === id);
    if (broker === undefined) throw new Error(`The cluster has no broker ${id}.`);
    return broker;
  }

  /**
   * Repeats `attempt` until it gives something other than false or undefined, and doesn't throw.
   * It gives up as soon as a broker has ended by itself.
   */
  async until<T>(goal: string, attempt: () => T | Promise<T>): Promise<Exclude<T, false | undefined>> {
    const deadlineMs = performance.now() + WAIT_TIMEOUT_MS;
    for (;;) {
      let failure: unknown;
      try {
        const outcome = await attempt();
        if (outcome !== false && outcome !== undefined) return outcome as Exclude<T, false | undefined>;
      } catch (error) {
        failure = error;
      }
      const [crash] = this.brokers.flatMap((broker) => broker.crashes);
      if (crash) throw crash;
      if (performance.now() > deadlineMs) throw new Error(`Waited in vain until ${goal}.`, { cause: failure });
      await delay(POLL_INTERVAL_MS);
    }
  }

  /** Waits until `holds` is true of each witness's view, and gives the first one's. */
  untilSeen(goal: string, holds: (view: ClusterView) => unknown, witnesses = this.serving): Promise<ClusterView> {
    return this.until(goal, async () => {
      const views = await Promise.all(witnesses.map((broker) => viewFrom(broker)));
      const dissent = views.findIndex((view) => !holds(view));
      if (dissent >= 0) throw new Error(`Broker ${witnesses[dissent]?.id} sees ${JSON.stringify(views[dissent])}`);
      return views[0];
    });
  }

  /** Waits until every broker sees all the others, every replica in sync, and the same leaders. */
  untilWhole(): Promise<ClusterView> {
    return this.until('all brokers agree that every replica is in sync', async () => {
      const views = await Promise.all(this.brokers.map((broker) => viewFrom(broker)));
      const leaders = new Set(
        views.map((view) => view.partitions.map((each) => [each.leader, each.leaderEpoch]).join()),
      );
      const isWhole = (view: ClusterView) =>
        view.brokerIds.length === this.brokers.length && view.partitions.every(isInSync);
      if (leaders.size > 1 || !views.every(isWhole)) throw new Error(`They see ${JSON.stringify(views)}`);
      return views[0];
    });
  }

  /** Starts or resumes the brokers that don't serve, all at once, and waits until the cluster is whole. */
  async startAll(): Promise<ClusterView> {
    const absent = this.brokers.filter((broker) => !broker.isServing);
    await Promise.all(absent.map(async (broker) => (broker.isPaused ? broker.resume() : broker.start())));
    return this.untilWhole();
  }

  /** Waits until the serving brokers all name the same one of themselves. */
  leaderOf(topic: string, index = 0): Promise<BrokerProcess> {
    return this.#agreeOn(`the leader of ${topic}-${index}`, async (broker) => {
      return partitionIn(await viewFrom(broker), topic, index)?.leader;
    });
  }

  coordinatorOf(group: string): Promise<BrokerProcess> {
    return this.#agreeOn(`the coordinator of ${group}`, async (broker) => {
      return (await askOnce(broker, findCoordinatorApi, 3, { key: group })).nodeId;
    });
  }

  /** Resolves once every serving broker knows the topic's leaders. */
  async createTopic(name: string, plan: TopicPlan = {}): Promise<void> {
    const errorCode = await this.askToCreate(name, plan);
    if (errorCode !== ErrorCode.NONE) throw new Error(`Creating ${name} failed with error code ${errorCode}.`);
    const count = plan.assignment?.length ?? plan.partitions ?? 1;
    await this.untilSeen(`${name} has leaders`, ({ partitions }) => {
      return partitions.filter(({ topic, leader }) => topic === name && leader >= 0).length === count;
    });
  }

  /** Gives the error code. */
  async askToCreate(name: string, plan: TopicPlan = {}): Promise<number | undefined> {
    const { partitions = 1, replicationFactor = Math.min(3, this.brokers.length), assignment, configs = {} } = plan;
    const topic = {
      name,
      numPartitions: assignment ? -1 : partitions,
      replicationFactor: assignment ? -1 : replicationFactor,
      assignments: assignment?.map((replicas, partitionIndex) => ({ partitionIndex, brokerIds: [...replicas] })),
      configs: configList(configs),
    };
    const reply = await askOnce(this.anyServing(), createTopicsApi, 7, { topics: [topic], timeoutMs: 60_000 }, 90_000);
    return reply.topics[0]?.errorCode;
  }

  /** Asks until the change is accepted. */
  async setConfigs(resource: Resource, settings: Settings): Promise<void> {
    const configs = configList(settings).map((config) => ({ ...config, configOperation: Operation.SET }));
    const request = { resources: [{ ...resource, configs }] };
    await this.until(`${JSON.stringify(settings)} is set`, async () => {
      const [reply] = (await askOnce(this.anyServing(), incrementalAlterConfigsApi, 1, request)).responses;
      if (reply?.errorCode !== ErrorCode.NONE) throw new Error(JSON.stringify(reply));
      return true;
    });
  }

  anyServing(): BrokerProcess {
    const [broker] = this.serving;
    if (broker === undefined) throw new Error('No broker is serving.');
    return broker;
  }

  /** Kills the brokers and removes their data. */
  async close(): Promise<void> {
    await Promise.all(this.brokers.map((broker) => broker.close()));
  }

  #agreeOn(role: string, ask: (broker: BrokerProcess) => Promise<number | undefined>): Promise<BrokerProcess> {
    return this.until(`the brokers agree on ${role}`, async () => {
      const named = await Promise.all(this.serving.map(ask));
      const agreed = this.serving.find((broker) => named.every((id) => id === broker.id));
      if (agreed === undefined) throw new Error(`They name ${named.join()}.`);
      return agreed;
    });
  }
}
