import { deleteRecordsApi } from '../../../src/protocol/apis/delete-records';
import { describeProducersApi } from '../../../src/protocol/apis/describe-producers';
import { fetchApi, type FetchResponse } from '../../../src/protocol/apis/fetch';
import { listOffsetsApi } from '../../../src/protocol/apis/list-offsets';
import { offsetForLeaderEpochApi } from '../../../src/protocol/apis/offset-for-leader-epoch';
import { produceApi } from '../../../src/protocol/apis/produce';
import { makeBatch } from '../batches';
import { transactionalBatch } from '../transactional-client';
import { aclCase, allBut, each, needs, TOPIC, TRANSACTION, UNKNOWN, type Outcome } from './acl-case';
import type { Scene } from './scene';

export const THREE = ['open', 'secret', 'missing'];

/** For a request about partition 0 of THREE. By name, a topic that is missing looks like one that is hidden. */
export function perTopic(operation: string, { idsSince = Infinity, besides = [] as string[] } = {}): Outcome[] {
  const told = (denied: string[], missing: string) => (version: number) => [
    ...each(denied, TOPIC),
    ...each(['missing'], version >= idsSince ? 'UNKNOWN_TOPIC_ID' : missing),
  ];
  return [
    [besides, told(['open', 'secret'], TOPIC)],
    [allBut(`${operation} TOPIC *`, 'CLUSTER_ACTION CLUSTER'), told(['open', 'secret'], TOPIC)],
    [[...besides, `${operation} TOPIC open`], told(['secret'], TOPIC)],
    [[...besides, `${operation} TOPIC *`], told([], UNKNOWN)],
  ];
}

function produceTo(scene: Scene, names: string[], records: Buffer) {
  const topicData = names.map((name) => ({ ...scene.topic(name), partitionData: [{ index: 0, records }] }));
  return { acks: -1, timeoutMs: 30_000, topicData };
}

function fetchFrom(scene: Scene, names: string[]) {
  const partitions = [{ partition: 0, partitionMaxBytes: 100 }];
  return { topics: names.map((topic) => ({ topic, topicId: scene.topic(topic).topicId, partitions })) };
}

function contentsOf({ responses }: FetchResponse) {
  const { records, abortedTransactions } = responses[0]!.partitions[0]!;
  return [records?.length ? 'records' : [], abortedTransactions ? `${abortedTransactions.length} aborted` : []].flat();
}

export const recordCases = [
  aclCase(produceApi, 'to each topic', {
    request: (scene) => produceTo(scene, THREE, makeBatch(['a'])),
    outcomes: perTopic('WRITE', { idsSince: 13 }),
  }),
  aclCase(produceApi, 'in a transaction', {
    request: (scene) => ({
      transactionalId: 'transfers',
      ...produceTo(scene, ['open', 'secret'], transactionalBatch(['a'], scene.transfers)),
    }),
    outcomes: [
      [[], each(['open', 'secret'], TRANSACTION)],
      [allBut('WRITE TRANSACTIONAL_ID transfers'), each(['open', 'secret'], TRANSACTION)],
      [['WRITE TRANSACTIONAL_ID transfers'], each(['open', 'secret'], TOPIC)],
      [['WRITE TRANSACTIONAL_ID transfers', 'WRITE TOPIC open'], each(['secret'], TOPIC)],
    ],
  }),
  aclCase(produceApi, 'outside the transaction that it names', {
    request: (scene) => ({ transactionalId: 'transfers', ...produceTo(scene, ['open'], makeBatch(['a'])) }),
    outcomes: needs('WRITE TOPIC open', each(['open'], TOPIC)),
  }),
  aclCase(fetchApi, 'from each topic', {
    request: (scene) => fetchFrom(scene, THREE),
    outcomes: perTopic('READ', { idsSince: 13 }),
  }),
  aclCase(fetchApi, 'gives records only to a reader', {
    request: (scene) => fetchFrom(scene, ['open']),
    shows: contentsOf,
    outcomes: needs('READ TOPIC open', [`open/0: ${TOPIC}`, '0 aborted'], ['records']),
  }),
  aclCase(fetchApi, 'as a follower', {
    request: (scene, version) => ({
      ...fetchFrom(scene, ['open']),
      ...(version < 15 ? { replicaId: 7 } : { replicaState: { replicaId: 7 } }),
    }),
    // Broker 7 has no replica.
    outcomes: needs('CLUSTER_ACTION CLUSTER', each(['open'], TOPIC), ['open/0: NOT_LEADER_OR_FOLLOWER']),
  }),
  aclCase(listOffsetsApi, 'of each topic', {
    request: () => ({
      replicaId: -1,
      topics: THREE.map((name) => ({ name, partitions: [{ partitionIndex: 0, timestamp: -1 }] })),
    }),
    outcomes: perTopic('DESCRIBE'),
  }),
  aclCase(offsetForLeaderEpochApi, 'of each topic', {
    request: () => ({ topics: THREE.map((topic) => ({ topic, partitions: [{ partition: 0, leaderEpoch: 0 }] })) }),
    outcomes: [...perTopic('DESCRIBE'), [['CLUSTER_ACTION CLUSTER'], each(['missing'], UNKNOWN)]],
  }),
  aclCase(deleteRecordsApi, 'of each topic', {
    request: () => ({
      timeoutMs: 30_000,
      topics: THREE.map((name) => ({ name, partitions: [{ partitionIndex: 0, offset: 0 }] })),
    }),
    outcomes: perTopic('DELETE'),
  }),
  aclCase(describeProducersApi, 'of each topic', {
    request: () => ({ topics: THREE.map((name) => ({ name, partitionIndexes: [0] })) }),
    outcomes: perTopic('READ'),
  }),
];
