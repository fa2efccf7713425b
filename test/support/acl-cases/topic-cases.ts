import { ZERO_UUID } from '../../../src/base/uuid';
import { createPartitionsApi } from '../../../src/protocol/apis/create-partitions';
import { createTopicsApi } from '../../../src/protocol/apis/create-topics';
import { deleteTopicsApi } from '../../../src/protocol/apis/delete-topics';
import { describeTopicPartitionsApi } from '../../../src/protocol/apis/describe-topic-partitions';
import { metadataApi } from '../../../src/protocol/apis/metadata';
import { aclCase, allBut, needs, TOPIC, UNKNOWN, type Outcome } from './acl-case';
import { THREE } from './record-cases';

interface Described {
  readonly topics: { name: string | null; partitions: unknown[]; topicAuthorizedOperations: number }[];
}

const named = (names: string[]) => names.map((name) => ({ name }));
const denied = (...names: string[]) => names.map((name) => `${name}: ${TOPIC}`);
const namesIn = (topics: { name: string | null }[]) => topics.flatMap(({ name }) => name?.replace(/-\d+$/, '') ?? []);
const withPartitions = ({ topics }: Described) => namesIn(topics.filter(({ partitions }) => partitions.length > 0));
const operationsOf = ({ topics }: Described) => topics.map((topic) => topic.topicAuthorizedOperations.toString(2));
const newTopics = (...names: string[]) => names.map((name) => ({ name, numPartitions: 1, replicationFactor: 1 }));

const ALL_TOPICS: Outcome[] = [
  [[], []],
  [allBut('DESCRIBE TOPIC *'), []],
  [['DESCRIBE TOPIC open'], ['open']],
];
const THREE_TOPICS: Outcome[] = [
  [[], denied(...THREE)],
  [allBut('DESCRIBE TOPIC *'), denied(...THREE)],
  [['DESCRIBE TOPIC open'], ['open', ...denied('secret', 'missing')]],
];
const OPERATIONS: Outcome[] = [
  [['WRITE TOPIC open', 'ALTER_CONFIGS TOPIC op…'], ['110100010000']],
  [allBut('READ TOPIC open'), ['110111110000']],
];

export const topicCases = [
  aclCase(metadataApi, 'of all topics', {
    request: (_, version) => ({ topics: version === 0 ? [] : null }),
    shows: ({ topics }) => namesIn(topics),
    outcomes: ALL_TOPICS,
  }),
  aclCase(metadataApi, 'by name', {
    request: () => ({ topics: named(THREE) }),
    shows: withPartitions,
    outcomes: THREE_TOPICS,
  }),
  aclCase(metadataApi, 'by id', {
    since: 12,
    request: (scene) => ({ topics: THREE.map((name) => ({ ...scene.topic(name), name: null })) }),
    shows: ({ topics }) => namesIn(topics),
    outcomes: [[['DESCRIBE TOPIC open'], ['open', ...denied('secret'), 'missing: UNKNOWN_TOPIC_ID']]],
  }),
  aclCase(metadataApi, 'never gives the id of a hidden topic', {
    since: 10,
    request: () => ({ topics: named(['secret']) }),
    shows: ({ topics }) => topics.map(({ topicId }) => topicId),
    outcomes: [[[], [ZERO_UUID, ...denied('secret')]]],
  }),
  aclCase(metadataApi, 'of a topic that asking would create', {
    // Its name is invalid, so that it isn't created, and Kafka needn't wait for its controller.
    request: () => ({ topics: named(['bad!']) }),
    outcomes: [
      [['CREATE TOPIC *'], denied('bad!')],
      [allBut('CREATE TOPIC *', 'CREATE CLUSTER'), denied('bad!')],
      [['DESCRIBE TOPIC *', 'CREATE TOPIC bad…'], ['bad!: INVALID_TOPIC_EXCEPTION']],
      [['DESCRIBE TOPIC *', 'CREATE CLUSTER'], ['bad!: INVALID_TOPIC_EXCEPTION']],
    ],
  }),
  aclCase(metadataApi, 'of a topic that asking would not create', {
    since: 4,
    request: () => ({ topics: named(['missing']), allowAutoTopicCreation: false }),
    outcomes: needs('DESCRIBE TOPIC *', denied('missing'), [`missing: ${UNKNOWN}`]),
  }),
  aclCase(metadataApi, 'what the caller may do to a topic', {
    since: 8,
    request: () => ({ topics: named(['open']), includeTopicAuthorizedOperations: true }),
    shows: operationsOf,
    outcomes: OPERATIONS,
  }),
  aclCase(metadataApi, 'what the caller may do to the cluster', {
    since: 8,
    until: 10,
    request: () => ({ topics: [], includeClusterAuthorizedOperations: true }),
    shows: (reply) => [reply.clusterAuthorizedOperations.toString(2)],
    outcomes: needs('DESCRIBE CLUSTER', ['0'], ['100000000']),
  }),
  aclCase(describeTopicPartitionsApi, 'of all topics', {
    request: () => ({}),
    shows: ({ topics }) => namesIn(topics),
    outcomes: ALL_TOPICS,
  }),
  aclCase(describeTopicPartitionsApi, 'by name', {
    request: () => ({ topics: named(THREE) }),
    shows: withPartitions,
    outcomes: THREE_TOPICS,
  }),
  aclCase(describeTopicPartitionsApi, 'a page, whose cursor names no hidden topic', {
    request: () => ({ responsePartitionLimit: 1 }),
    shows: ({ nextCursor }) => (nextCursor === null ? [] : [nextCursor.topicName]),
    outcomes: [
      [['DESCRIBE TOPIC open'], []],
      [['DESCRIBE TOPIC open', 'DESCRIBE TOPIC secret'], ['secret']],
    ],
  }),
  aclCase(describeTopicPartitionsApi, 'what the caller may do', {
    request: () => ({ topics: named(['open']) }),
    shows: operationsOf,
    outcomes: OPERATIONS,
  }),
  aclCase(createTopicsApi, 'each topic', {
    request: () => ({ topics: newTopics('new', 'secret'), validateOnly: true }),
    outcomes: [
      [[], denied('new', 'secret')],
      [allBut('CREATE TOPIC *', 'CREATE CLUSTER'), denied('new', 'secret')],
      [['CREATE TOPIC new', 'DESCRIBE_CONFIGS TOPIC new'], denied('secret')],
      [['CREATE CLUSTER', 'DESCRIBE_CONFIGS TOPIC new'], ['secret: TOPIC_ALREADY_EXISTS']],
    ],
  }),
  aclCase(createTopicsApi, "the new topic's settings", {
    since: 5,
    request: () => ({ topics: newTopics('new'), validateOnly: true }),
    shows: ({ topics: [topic] }) => [
      `${topic!.numPartitions} partitions`,
      topic!.configs?.length ? 'settings' : 'none',
    ],
    outcomes: [
      [allBut('DESCRIBE_CONFIGS TOPIC new'), [...denied('new/configs'), '-1 partitions', 'none']],
      [
        ['CREATE TOPIC new', 'DESCRIBE_CONFIGS TOPIC new'],
        ['1 partitions', 'settings'],
      ],
    ],
  }),
  aclCase(createPartitionsApi, 'each topic', {
    request: () => ({
      topics: THREE.map((name) => ({ name, count: 2, assignments: null })),
      timeoutMs: 30_000,
      validateOnly: true,
    }),
    outcomes: [
      ...needs('ALTER TOPIC *', denied(...THREE), [`missing: ${UNKNOWN}`]),
      [['ALTER TOPIC open'], denied('secret', 'missing')],
    ],
  }),
  aclCase(deleteTopicsApi, 'by name', {
    request: (_, version) => ({
      timeoutMs: 30_000,
      ...(version < 6 ? { topicNames: ['secret', 'missing'] } : { topics: named(['secret', 'missing']) }),
    }),
    outcomes: [
      [[], denied('secret', 'missing')],
      [allBut('DELETE TOPIC *', 'DELETE CLUSTER'), [...denied('secret'), `missing: ${UNKNOWN}`]],
      [['DELETE TOPIC missing'], [...denied('secret'), `missing: ${UNKNOWN}`]],
      [['DELETE TOPIC *', 'DENY DESCRIBE TOPIC *'], denied('secret', 'missing')],
    ],
  }),
  aclCase(deleteTopicsApi, 'by id', {
    since: 6,
    request: (scene) => ({
      timeoutMs: 30_000,
      topics: ['secret', 'missing'].map((name) => ({ ...scene.topic(name), name: null })),
    }),
    shows: ({ responses }) => namesIn(responses),
    outcomes: [
      [[], [...denied('secret'), 'missing: UNKNOWN_TOPIC_ID']],
      [['DESCRIBE TOPIC secret'], [...denied('secret'), 'missing: UNKNOWN_TOPIC_ID', 'secret']],
    ],
  }),
  aclCase(deleteTopicsApi, 'a topic that then is gone', {
    since: 6,
    async request(scene) {
      const { topicId } = await scene.createTopic(scene.freshName('doomed'));
      return { timeoutMs: 30_000, topics: [{ topicId }] };
    },
    shows: ({ responses }) => namesIn(responses),
    outcomes: [
      [['DELETE TOPIC doomed…'], ['doomed']],
      [['ALL CLUSTER'], ['doomed']],
      [['DELETE TOPIC *', 'DENY DESCRIBE TOPIC *'], ['doomed']],
    ],
  }),
];
