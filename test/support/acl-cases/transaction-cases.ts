import { addOffsetsToTxnApi } from '../../../src/protocol/apis/add-offsets-to-txn';
import { addPartitionsToTxnApi } from '../../../src/protocol/apis/add-partitions-to-txn';
import { describeTransactionsApi } from '../../../src/protocol/apis/describe-transactions';
import { endTxnApi } from '../../../src/protocol/apis/end-txn';
import { initProducerIdApi } from '../../../src/protocol/apis/init-producer-id';
import { listTransactionsApi } from '../../../src/protocol/apis/list-transactions';
import { txnOffsetCommitApi } from '../../../src/protocol/apis/txn-offset-commit';
import { writeTxnMarkersApi } from '../../../src/protocol/apis/write-txn-markers';
import { aclCase, allBut, CLUSTER, each, GROUP, needs, TOPIC, TRANSACTION, UNKNOWN } from './acl-case';
import { offsetsOf } from './group-cases';
import { perTopic, THREE } from './record-cases';
import type { Scene } from './scene';

const TRANSFERS = 'WRITE TRANSACTIONAL_ID transfers';

function addition({ transfers }: Scene, names: string[]) {
  return {
    v3AndBelowTransactionalId: transfers.transactionalId,
    v3AndBelowProducerId: transfers.producerId,
    v3AndBelowProducerEpoch: transfers.producerEpoch,
    v3AndBelowTopics: names.map((name) => ({ name, partitions: [0] })),
  };
}

export const transactionCases = [
  aclCase(initProducerIdApi, 'to be idempotent', {
    request: () => ({ transactionalId: null }),
    outcomes: [
      [[], [CLUSTER]],
      [allBut('IDEMPOTENT_WRITE CLUSTER', 'WRITE TOPIC *'), [CLUSTER]],
      [['IDEMPOTENT_WRITE CLUSTER'], []],
      [['WRITE TOPIC missing'], []],
      [['WRITE TOPIC op…', 'DENY WRITE TOPIC op', 'DENY WRITE TOPIC ope…'], []],
      [['WRITE TOPIC op…', 'WRITE TOPIC open', 'DENY WRITE TOPIC o…'], [CLUSTER]],
    ],
  }),
  aclCase(initProducerIdApi, 'for transactions', {
    request: () => ({ transactionalId: 'refunds', transactionTimeoutMs: 60_000 }),
    outcomes: needs('WRITE TRANSACTIONAL_ID refunds', [TRANSACTION]),
  }),
  aclCase(addPartitionsToTxnApi, 'of each topic', {
    until: 3,
    request: (scene) => addition(scene, THREE),
    outcomes: [
      [[], each(THREE, TRANSACTION)],
      [allBut(TRANSFERS), each(THREE, TRANSACTION)],
      [allBut('WRITE TOPIC *'), each(THREE, TOPIC)],
      [
        allBut('WRITE TOPIC secret'),
        ['open/0: OPERATION_NOT_ATTEMPTED', `secret/0: ${TOPIC}`, `missing/0: ${UNKNOWN}`],
      ],
    ],
  }),
  aclCase(addPartitionsToTxnApi, 'of one topic', {
    until: 3,
    request: (scene) => addition(scene, ['open']),
    outcomes: [[[TRANSFERS, 'WRITE TOPIC open'], []]],
  }),
  aclCase(addPartitionsToTxnApi, 'of an internal topic', {
    until: 3,
    request: (scene) => addition(scene, ['__consumer_offsets']),
    outcomes: [[allBut(), each(['__consumer_offsets'], TOPIC)]],
  }),
  aclCase(addPartitionsToTxnApi, 'as a broker', {
    since: 4,
    request: ({ transfers }) => ({
      transactions: [{ ...transfers, verifyOnly: true, topics: [{ name: 'open', partitions: [0] }] }],
    }),
    outcomes: needs('CLUSTER_ACTION CLUSTER', [CLUSTER]),
  }),
  aclCase(addOffsetsToTxnApi, 'of a group', {
    request: ({ transfers }) => ({ ...transfers, groupId: 'billing' }),
    outcomes: [
      [[], [TRANSACTION]],
      [allBut(TRANSFERS), [TRANSACTION]],
      [allBut('READ GROUP billing'), [GROUP]],
      [[TRANSFERS, 'READ GROUP billing'], []],
    ],
  }),
  aclCase(txnOffsetCommitApi, 'for each topic', {
    request: (scene) => ({ ...scene.transfers, groupId: 'billing', topics: offsetsOf(scene, THREE) }),
    outcomes: [
      [[], each(THREE, TRANSACTION)],
      [allBut(TRANSFERS), each(THREE, TRANSACTION)],
      [allBut('READ GROUP billing'), each(THREE, GROUP)],
      ...perTopic('READ', { besides: [TRANSFERS, 'READ GROUP billing'] }),
    ],
  }),
  aclCase(endTxnApi, 'of another producer', {
    request: ({ transfers }) => ({ ...transfers, producerId: transfers.producerId + 1 }),
    outcomes: needs(TRANSFERS, [TRANSACTION], ['INVALID_PRODUCER_ID_MAPPING']),
  }),
  aclCase(writeTxnMarkersApi, 'as an operator or a broker', {
    request: () => ({ markers: [{ producerId: 999_999, topics: [{ name: 'open', partitionIndexes: [0] }] }] }),
    outcomes: [
      [[], each(['open'], CLUSTER)],
      [allBut('ALTER CLUSTER', 'CLUSTER_ACTION CLUSTER'), each(['open'], CLUSTER)],
      [['ALTER CLUSTER'], []],
      [['CLUSTER_ACTION CLUSTER'], []],
    ],
  }),
  aclCase(describeTransactionsApi, 'each one, and the topics that may be seen', {
    request: () => ({ transactionalIds: ['transfers', 'nobody'] }),
    shows: ({ transactionStates }) => transactionStates.flatMap(({ topics }) => topics.map(({ topic }) => topic)),
    outcomes: [
      ...needs(
        'DESCRIBE TRANSACTIONAL_ID *',
        [`transfers: ${TRANSACTION}`, `nobody: ${TRANSACTION}`],
        ['nobody: TRANSACTIONAL_ID_NOT_FOUND'],
      ),
      [
        ['DESCRIBE TRANSACTIONAL_ID transfers', 'DESCRIBE TOPIC open'],
        ['open', `nobody: ${TRANSACTION}`],
      ],
    ],
  }),
  aclCase(listTransactionsApi, 'is filtered', {
    request: () => ({}),
    shows: ({ transactionStates }) => transactionStates.map(({ transactionalId }) => transactionalId),
    outcomes: [
      ...needs('DESCRIBE TRANSACTIONAL_ID *', [], ['refunds', 'transfers']),
      [['DESCRIBE TRANSACTIONAL_ID transfers'], ['transfers']],
    ],
  }),
];
