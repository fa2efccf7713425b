import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, vi } from 'vitest';
import { createTopicsApi } from '../../../src/protocol/apis/create-topics';
import { deleteTopicsApi } from '../../../src/protocol/apis/delete-topics';
import { listOffsetsApi } from '../../../src/protocol/apis/list-offsets';
import { offsetFetchApi } from '../../../src/protocol/apis/offset-fetch';
import { produceApi } from '../../../src/protocol/apis/produce';
import { ErrorCode } from '../../../src/protocol/error-codes';
import type { Api, RequestInputOf, ResponseOf } from '../../../src/protocol/schema/api';
import { WireClient } from '../../support/wire-client';
import type { BrokerProcess } from '../peers/broker-process';
import { LATEST, type Message } from './commands';

/** Sets the scene and looks at the outcome without the client under test. */
export class Stage {
  constructor(readonly broker: BrokerProcess) {}

  async createTopic(name: string, partitions = 1, configs: Record<string, string | number> = {}): Promise<void> {
    expect(await this.#create(name, partitions, configs)).toBe(ErrorCode.NONE);
    await this.#awaitLeader(name, partitions - 1);
  }

  /** For a topic of one partition. A live client may be the quicker to create it again, which is as good. */
  async recreateTopic(name: string): Promise<void> {
    const { responses } = await this.#send(deleteTopicsApi, 5, { topicNames: [name], timeoutMs: 30_000 });
    expect(responses[0]?.errorCode).toBe(ErrorCode.NONE);
    expect([ErrorCode.NONE, ErrorCode.TOPIC_ALREADY_EXISTS]).toContain(await this.#create(name, 1, {}));
    await this.#awaitLeader(name, 0);
  }

  async append(topic: string, batch: Buffer): Promise<void> {
    const topicData = [{ name: topic, partitionData: [{ index: 0, records: batch }] }];
    const { responses } = await this.#send(produceApi, 9, { acks: -1, timeoutMs: 30_000, topicData });
    expect(responses[0]?.partitionResponses[0]?.errorCode).toBe(ErrorCode.NONE);
  }

  /** The bytes of partition 0's first segment. */
  storedLog(topic: string): Promise<Buffer> {
    return readFile(join(this.broker.dataFolder, `${topic}-0`, `${'0'.repeat(20)}.log`));
  }

  /** Of partition 0. */
  async committedOffset(groupId: string, name: string): Promise<number> {
    const { topics } = await this.#send(offsetFetchApi, 7, { groupId, topics: [{ name, partitionIndexes: [0] }] });
    return Number(topics[0]?.partitions[0]?.committedOffset);
  }

  async #create(name: string, numPartitions: number, settings: Record<string, string | number>) {
    const configs = Object.entries(settings).map(([key, value]) => ({ name: key, value: String(value) }));
    const topics = [{ name, numPartitions, replicationFactor: 1, configs }];
    return (await this.#send(createTopicsApi, 7, { topics })).topics[0]?.errorCode;
  }

  /** Kafka answers before its broker half has heard of the new topic. */
  #awaitLeader(name: string, partitionIndex: number): Promise<void> {
    const request = { replicaId: -1, topics: [{ name, partitions: [{ partitionIndex, timestamp: LATEST }] }] };
    return eventually(async () => {
      const { topics } = await this.#send(listOffsetsApi, 7, request);
      expect(topics[0]?.partitions[0]).toMatchObject({ errorCode: ErrorCode.NONE, offset: 0 });
    });
  }

  async #send<A extends Api>(api: A, version: number, request: RequestInputOf<A>): Promise<ResponseOf<A>> {
    const connection = await WireClient.connect(this.broker.port);
    try {
      return await connection.send(api, version, request);
    } finally {
      await connection.close();
    }
  }
}

/** Repeats `check` until it passes. By default it gives up before the 45 s session timeout could hide a lost LeaveGroup. */
export function eventually(check: () => unknown, timeoutMs = 40_000): Promise<void> {
  return vi.waitFor(async () => void (await check()), { timeout: timeoutMs, interval: 50 });
}

export const upTo = (count: number, first = 0) => Array.from({ length: count }, (_, index) => first + index);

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
