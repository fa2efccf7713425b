import { vi } from 'vitest';
import { consumerGroupHeartbeatApi } from '../../../src/protocol/apis/consumer-group-heartbeat';
import { createTopicsApi } from '../../../src/protocol/apis/create-topics';
import { findCoordinatorApi } from '../../../src/protocol/apis/find-coordinator';
import { initProducerIdApi } from '../../../src/protocol/apis/init-producer-id';
import { offsetCommitApi } from '../../../src/protocol/apis/offset-commit';
import { produceApi } from '../../../src/protocol/apis/produce';
import { makeBatch } from '../batches';
import { TransactionalProducer, untilAccepted, type Wire } from '../transactional-client';

const LONG_MS = 600_000;
const TIMEOUT_MS = 30_000;

/** For either broker. */
export const SCENE_SETTINGS = {
  'group.consumer.max.session.timeout.ms': LONG_MS,
  'group.consumer.session.timeout.ms': LONG_MS,
  'log.retention.hours': 1_000_000,
  'offsets.topic.num.partitions': 1,
  'transaction.state.log.num.partitions': 1,
};

/**
 * What a super user has made: the topics `open` and `secret`; the groups `billing` and `payroll`, with offsets in both;
 * `modern`, whose member reads both; the transaction `transfers`, open on both; and the idle `refunds`.
 */
export class Scene {
  /** No topic has the name `missing`, or its id. */
  private readonly ids = new Map([['missing', 'bm8gc3VjaCB0b3BpYyBpZA']]);
  private nameCount = 0;
  transfers!: TransactionalProducer['identity'];

  constructor(readonly superUser: Wire) {}

  /** With both, since each version of a request sends the one that it has room for. */
  topic(name: string) {
    return { name, topicId: this.ids.get(name)! };
  }

  readonly nameOfId = (id: string) => [...this.ids].find(([, known]) => known === id)?.[0] ?? id;

  /** Facts leave its number out. */
  freshName(stem: string) {
    return `${stem}-${this.nameCount++}`;
  }

  async createTopic(name: string) {
    const topics = [{ name, numPartitions: 1, replicationFactor: 1 }];
    const created = await untilAccepted(
      async () => (await this.superUser.send(createTopicsApi, 7, { topics })).topics[0]!,
    );
    this.ids.set(name, created.topicId);
    const topicData = [{ name, partitionData: [{ index: 0, records: makeBatch(['first']) }] }];
    const request = { acks: -1, timeoutMs: TIMEOUT_MS, topicData };
    await untilAccepted(
      async () => (await this.superUser.send(produceApi, 12, request)).responses[0]!.partitionResponses[0]!,
    );
    return this.topic(name);
  }

  async build() {
    const wire = this.superUser;
    const names = ['open', 'secret'];
    for (const name of names) await this.createTopic(name);
    await untilAccepted(() => wire.send(findCoordinatorApi, 3, { key: 'billing' }));
    const topics = names.map((name) => ({ name, partitions: [{ partitionIndex: 0, committedOffset: 1n }] }));
    for (const groupId of ['billing', 'payroll']) {
      await untilAccepted(
        async () => (await wire.send(offsetCommitApi, 9, { groupId, topics })).topics[0]!.partitions[0]!,
      );
    }

    const member = { groupId: 'modern', memberId: 'member', subscribedTopicNames: names };
    const join = { ...member, rebalanceTimeoutMs: LONG_MS, topicPartitions: [] };
    const isAssigned = async () =>
      (await wire.send(consumerGroupHeartbeatApi, 1, join)).assignment?.topicPartitions.length === names.length;
    await vi.waitUntil(isAssigned, { timeout: TIMEOUT_MS });

    await untilAccepted(() => wire.send(initProducerIdApi, 5, { transactionalId: null }));
    await TransactionalProducer.start(wire, { transactionalId: 'refunds' });
    const producer = await TransactionalProducer.start(wire, { transactionVersion: 1, timeoutMs: LONG_MS });
    for (const topic of names) await untilAccepted(() => producer.addPartition({ topic }));
    await untilAccepted(() => producer.addOffsets('billing'));
    this.transfers = producer.identity;
  }
}
