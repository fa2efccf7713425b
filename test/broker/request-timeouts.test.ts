import { expect, test } from 'vitest';
import { handleAlterPartitionReassignments } from '../../src/broker/handlers/alter-partition-reassignments';
import { handleElectLeaders } from '../../src/broker/handlers/elect-leaders';
import { alterPartitionReassignmentsApi } from '../../src/protocol/apis/alter-partition-reassignments';
import { electLeadersApi } from '../../src/protocol/apis/elect-leaders';
import { ErrorCode } from '../../src/protocol/error-codes';
import { newTopic } from '../support/test-cluster';
import { topicRequests, type TopicRequests } from '../support/topic-requests';

const TIMED_OUT = { errorCode: ErrorCode.REQUEST_TIMED_OUT };
const timeoutMs = 2000;
const silence = () => new Promise<never>(() => undefined);

async function withSilentController() {
  const broker = await topicRequests();
  await broker.controller.createTopics([newTopic('orders', 2)], false);
  broker.parts.controller = {
    ...broker.controller,
    createTopics: silence,
    deleteTopics: silence,
    createPartitions: silence,
    electLeaders: silence,
    reassignPartitions: silence,
  };
  return broker;
}

const elect = (broker: TopicRequests) => broker.via(electLeadersApi, handleElectLeaders);

test.each<[string, (broker: TopicRequests) => Promise<unknown>, object]>([
  ['CreateTopics', (broker) => broker.createTopics({ timeoutMs, topics: [{ name: 'new' }] }), { topics: [TIMED_OUT] }],
  [
    'DeleteTopics',
    (broker) => broker.deleteTopics({ timeoutMs, topics: [{ name: 'orders' }] }),
    { responses: [TIMED_OUT] },
  ],
  [
    'CreatePartitions',
    (broker) => broker.createPartitions({ timeoutMs, topics: [{ name: 'orders', count: 3 }] }),
    { results: [TIMED_OUT] },
  ],
  [
    'AlterPartitionReassignments',
    (broker) =>
      broker.via(
        alterPartitionReassignmentsApi,
        handleAlterPartitionReassignments,
      )({ timeoutMs, topics: [{ name: 'orders', partitions: [{ replicas: [1] }] }] }),
    { ...TIMED_OUT, responses: [{ partitions: [TIMED_OUT] }] },
  ],
  [
    'ElectLeaders',
    (broker) => elect(broker)({ timeoutMs, topicPartitions: [{ topic: 'orders', partitions: [1] }] }),
    { ...TIMED_OUT, replicaElectionResults: [{ partitionResult: [{ partitionId: 1, ...TIMED_OUT }] }] },
  ],
  [
    'ElectLeaders 0, which has no error of its own,',
    (broker) => elect(broker)({ timeoutMs, topicPartitions: null }, 0),
    { replicaElectionResults: [{ topic: 'orders', partitionResult: [TIMED_OUT, TIMED_OUT] }] },
  ],
])('%s is answered at its timeout when the controller is silent', async (_api, send, expected) => {
  const broker = await withSilentController();
  let reply: unknown;
  const replied = send(broker).then((given) => (reply = given));
  await broker.clock.advance(timeoutMs - 1);
  expect(reply).toBeUndefined();
  await broker.clock.advance(1);
  expect(await replied).toMatchObject(expected);
});

test('a timeout of 0 waits for the outcome', async () => {
  const broker = await topicRequests();
  const createTopics = broker.controller.createTopics.bind(broker.controller);
  broker.parts.controller = {
    ...broker.controller,
    async createTopics(topics, validateOnly) {
      await new Promise<void>((resolve) => broker.clock.after(1000, resolve));
      return createTopics(topics, validateOnly);
    },
  };
  const reply = broker.createTopics({
    timeoutMs: 0,
    topics: [{ name: 'orders', numPartitions: 1, replicationFactor: 1 }],
  });
  await broker.clock.advance(1000);
  expect((await reply).topics).toMatchObject([{ errorCode: ErrorCode.NONE }]);
});
