import { addOffsetsToTxnApi } from '../../../src/protocol/apis/add-offsets-to-txn';
import { addPartitionsToTxnApi } from '../../../src/protocol/apis/add-partitions-to-txn';
import { consumerGroupHeartbeatApi } from '../../../src/protocol/apis/consumer-group-heartbeat';
import { findCoordinatorApi } from '../../../src/protocol/apis/find-coordinator';
import { initProducerIdApi } from '../../../src/protocol/apis/init-producer-id';
import { joinGroupApi } from '../../../src/protocol/apis/join-group';
import { metadataApi } from '../../../src/protocol/apis/metadata';
import type { Api, RequestInputOf, ResponseOf } from '../../../src/protocol/schema/api';
import type { Chance } from '../../simulator/world/chance';
import { SUBSCRIPTION, TOPICS, type Messages } from '../inputs/messages';
import { decodeReply, requestBytes, sized, type WiredBroker } from './wired-broker';

const TIMEOUT_MS = 30_000;

/** Fuzzed requests wreck more than they build. This makes the topics again, and a group and a transaction for them to act on. */
export async function setScene(broker: WiredBroker, messages: Messages, chance: Chance) {
  const wire = broker.connect();
  async function send<A extends Api>(api: A, version: number, request: RequestInputOf<A>) {
    const codec = api.codec(version);
    wire.feed(sized(requestBytes(codec, request)), chance);
    await broker.wait(wire);
    return decodeReply(wire.takeFrame()!, codec) as ResponseOf<A>;
  }
  const [groupId, transactionalId] = [`g${chance.below(10 ** 9)}`, `t${chance.below(10 ** 9)}`];
  const topics = TOPICS.map((name) => ({ name }));
  await send(metadataApi, 12, { topics, allowAutoTopicCreation: true });
  await send(findCoordinatorApi, 3, { key: groupId, keyType: 0 });
  await send(findCoordinatorApi, 3, { key: transactionalId, keyType: 1 });
  messages.hear(await send(metadataApi, 12, { topics }));

  const member = { groupId, rebalanceTimeoutMs: TIMEOUT_MS };
  const protocols = [{ name: 'range', metadata: SUBSCRIPTION }];
  messages.hear(
    await (chance.oneIn(2)
      ? send(joinGroupApi, 3, { ...member, sessionTimeoutMs: TIMEOUT_MS, protocolType: 'consumer', protocols })
      : send(consumerGroupHeartbeatApi, 0, { ...member, subscribedTopicNames: TOPICS, topicPartitions: [] })),
  );

  const { producerId, producerEpoch } = await send(initProducerIdApi, 2, {
    transactionalId,
    transactionTimeoutMs: TIMEOUT_MS,
  });
  await send(addOffsetsToTxnApi, 3, { transactionalId, producerId, producerEpoch, groupId });
  await send(addPartitionsToTxnApi, 3, {
    v3AndBelowTransactionalId: transactionalId,
    v3AndBelowProducerId: producerId,
    v3AndBelowProducerEpoch: producerEpoch,
    v3AndBelowTopics: TOPICS.map((name) => ({ name, partitions: [0] })),
  });
  messages.hear({ groupId, transactionalId, producerId, producerEpoch });
  wire.close();
}
