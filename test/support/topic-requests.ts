import { ALLOW_ALL } from '../../src/broker/authorization/authorizer';
import { handleCreatePartitions } from '../../src/broker/handlers/create-partitions';
import { handleCreateTopics } from '../../src/broker/handlers/create-topics';
import { handleDeleteTopics } from '../../src/broker/handlers/delete-topics';
import { handleDescribeCluster } from '../../src/broker/handlers/describe-cluster';
import { handleDescribeTopicPartitions } from '../../src/broker/handlers/describe-topic-partitions';
import { handleInitProducerId } from '../../src/broker/handlers/init-producer-id';
import { handleMetadata } from '../../src/broker/handlers/metadata';
import { ProducerIds } from '../../src/broker/producer-ids';
import { LiveSettings } from '../../src/broker/settings/live-settings';
import { TopicAutoCreator } from '../../src/broker/topic-auto-creation';
import type { Settings } from '../../src/entry/broker-options';
import { createPartitionsApi } from '../../src/protocol/apis/create-partitions';
import { createTopicsApi } from '../../src/protocol/apis/create-topics';
import { deleteTopicsApi } from '../../src/protocol/apis/delete-topics';
import { describeClusterApi } from '../../src/protocol/apis/describe-cluster';
import { describeTopicPartitionsApi } from '../../src/protocol/apis/describe-topic-partitions';
import { initProducerIdApi } from '../../src/protocol/apis/init-producer-id';
import { metadataApi } from '../../src/protocol/apis/metadata';
import { ErrorCode } from '../../src/protocol/error-codes';
import type { Api, RequestInputOf, RequestOf, ResponseOf } from '../../src/protocol/schema/api';
import { Reader } from '../../src/protocol/wire/reader';
import { Writer } from '../../src/protocol/wire/writer';
import type { RequestContext } from '../../src/rpc/request-context';
import { brokerSettings } from './broker-settings';
import { joinTestCluster } from './test-cluster';

function readerOf(write: (writer: Writer) => void) {
  const writer = new Writer();
  write(writer);
  return new Reader(Infinity).reset(writer.buffer.subarray(0, writer.length));
}

/** The topic and cluster handlers on a real controller. Requests and replies pass through their version's codec. */
export async function topicRequests(overrides: Settings = {}) {
  const joined = await joinTestCluster();
  const { clock, controller, logger } = joined;
  const { cluster } = joined;
  const settings = new LiveSettings(brokerSettings(overrides), cluster);
  const parts = {
    clock,
    cluster,
    controller,
    settings,
    authorizer: ALLOW_ALL,
    autoCreation: new TopicAutoCreator({ cluster, controller, settings, clock, logger, maxBrokerCount: 1 }),
    producerIds: new ProducerIds(controller),
    transactions: { initProducer: () => Promise.resolve(ErrorCode.NOT_COORDINATOR) },
    isOffline: (_topicId: string, _partition: number) => false,
  };
  const via =
    <A extends Api>(api: A, handle: (given: typeof parts, request: RequestOf<A>, context: RequestContext) => unknown) =>
    async (input: RequestInputOf<A>, apiVersion = api.maxVersion, listenerName = 'PLAINTEXT') => {
      const codec = api.codec(apiVersion);
      const request = codec.decodeRequest(readerOf((writer) => codec.encodeRequest(writer, input)));
      const context = { apiVersion, clientId: '', clientHost: '192.0.2.9', listenerName, localHost: '192.0.2.1' };
      const reply = await handle(parts, request as RequestOf<A>, context);
      return codec.decodeResponse(readerOf((writer) => codec.encodeResponse(writer, reply as never))) as ResponseOf<A>;
    };
  return {
    ...joined,
    parts,
    via,
    metadata: via(metadataApi, handleMetadata),
    createTopics: via(createTopicsApi, handleCreateTopics),
    deleteTopics: via(deleteTopicsApi, handleDeleteTopics),
    createPartitions: via(createPartitionsApi, handleCreatePartitions),
    describeCluster: via(describeClusterApi, handleDescribeCluster),
    describeTopicPartitions: via(describeTopicPartitionsApi, handleDescribeTopicPartitions),
    initProducerId: via(initProducerIdApi, handleInitProducerId),
  };
}

export type TopicRequests = Awaited<ReturnType<typeof topicRequests>>;
