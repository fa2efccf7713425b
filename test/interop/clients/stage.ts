import { expect, vi } from 'vitest';
import { deleteTopicsApi } from '../../../src/protocol/apis/delete-topics';
import { describeConfigsApi } from '../../../src/protocol/apis/describe-configs';
import { listOffsetsApi } from '../../../src/protocol/apis/list-offsets';
import { metadataApi } from '../../../src/protocol/apis/metadata';
import { produceApi } from '../../../src/protocol/apis/produce';
import { ErrorCode } from '../../../src/protocol/error-codes';
import { topicResource } from '../../support/config-requests';
import { upTo } from '../../support/up-to';
import type { BrokerCluster } from '../peers/broker-cluster';
import type { BrokerProcess, Settings } from '../peers/broker-process';
import { committedOffsets } from '../peers/committed-offsets';
import { askOnce } from '../peers/one-request';
import { storedLog } from '../peers/stored-log';
import { LATEST, type Message } from './commands';

/** Sets the scene and looks at the outcome without the client under test. Every broker holds every partition. */
export class Stage {
  constructor(readonly cluster: BrokerCluster) {}

  async createTopic(name: string, partitions = 1, configs: Settings = {}): Promise<void> {
    await this.cluster.createTopic(name, { partitions, configs });
    await this.awaitLeader(name, partitions - 1);
  }

  /** For a topic of one partition. A live client may be the quicker to create it again, which is as good. */
  async recreateTopic(name: string): Promise<void> {
    const idAt = async (broker: BrokerProcess) =>
      (await askOnce(broker, metadataApi, 12, { topics: [{ name }], allowAutoTopicCreation: false })).topics[0]
        ?.topicId;
    const broker = this.cluster.anyServing();
    const oldId = await idAt(broker);
    const { responses } = await askOnce(broker, deleteTopicsApi, 5, { topicNames: [name], timeoutMs: 30_000 });
    expect(responses[0]?.errorCode).toBe(ErrorCode.NONE);
    expect([ErrorCode.NONE, ErrorCode.TOPIC_ALREADY_EXISTS]).toContain(await this.cluster.askToCreate(name));
    await eventually(async () => expect(await Promise.all(this.cluster.brokers.map(idAt))).not.toContain(oldId));
    await this.awaitLeader(name, 0);
  }

  /** To partition 0. */
  async append(topic: string, batch: Buffer): Promise<void> {
    const topicData = [{ name: topic, partitionData: [{ index: 0, records: batch }] }];
    const leader = await this.cluster.leaderOf(topic);
    const { responses } = await askOnce(leader, produceApi, 9, { acks: -1, timeoutMs: 30_000, topicData });
    expect(responses[0]?.partitionResponses[0]?.errorCode).toBe(ErrorCode.NONE);
  }

  /** The bytes of partition 0, once they are the same on every broker. */
  storedLog(topic: string): Promise<Buffer> {
    return this.cluster.until(`the replicas of ${topic} hold the same bytes`, async () => {
      const [first, ...others] = await Promise.all(this.cluster.brokers.map((broker) => storedLog(broker, topic)));
      return others.every((log) => first?.equals(log)) && first;
    });
  }

  /** Of partition 0. */
  async committedOffset(group: string, topic: string): Promise<number | undefined> {
    return (await committedOffsets(await this.cluster.coordinatorOf(group), group, topic))[0];
  }

  /** For a new partition. A change is acknowledged before every broker has heard of it. */
  awaitLeader(name: string, partitionIndex: number): Promise<void> {
    const request = { replicaId: -1, topics: [{ name, partitions: [{ partitionIndex, timestamp: LATEST }] }] };
    return eventually(async () => {
      const { topics } = await askOnce(await this.cluster.leaderOf(name, partitionIndex), listOffsetsApi, 7, request);
      expect(topics[0]?.partitions[0]).toMatchObject({ errorCode: ErrorCode.NONE, offset: 0 });
    });
  }

  awaitConfig(topic: string, name: string, value: string): Promise<void> {
    const request = { resources: [{ ...topicResource(topic), configurationKeys: [name] }] };
    return eventually(async () => {
      for (const broker of this.cluster.brokers) {
        expect((await askOnce(broker, describeConfigsApi, 4, request)).results[0]?.configs[0]?.value).toBe(value);
      }
    });
  }
}

/** Repeats `check` until it passes. By default it gives up before the 45 s session timeout could hide a lost LeaveGroup. */
export function eventually(check: () => unknown, timeoutMs = 40_000): Promise<void> {
  return vi.waitFor(async () => void (await check()), { timeout: timeoutMs, interval: 50 });
}

/** Keyed `<name>-0`, `<name>-1` and so on, with values that every codec makes smaller. */
export function numberedMessages(name: string, count: number, valueBytes = 400): Message[] {
  return upTo(count).map((index) => {
    const key = `${name}-${index}`;
    return { key, value: ''.padEnd(valueBytes, `${key} `), headers: [] };
  });
}

export const keysOf = (messages: readonly Pick<Message, 'key'>[]) => messages.map((message) => message.key);

/** Without the partition, offset or timestamp. */
export const contentOf = (records: readonly Record<keyof Message, unknown>[]) =>
  records.map(({ key, value, headers }) => ({ key, value, headers }));
