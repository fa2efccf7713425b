import type { Difference } from './comparison';

const WORDS = 'some words';
const SERVER_ERROR = 'UNKNOWN_SERVER_ERROR';

/** Every way in which Millrace means to answer the scripts differently. */
export const differences: readonly Difference[] = [
  {
    row: 'Other APIs',
    script: 'ApiVersions: beyond what we serve',
    steps: ['other APIs', 'features'],
    values: [
      ['count', 24, 0],
      ['count', 6, 2],
    ],
  },
  {
    row: 'A commit of a transaction that has been aborted',
    script: 'EndTxn: in each state',
    steps: ['the opposite of the abort'],
    values: [['errorCode', 'INVALID_TXN_STATE', 'PRODUCER_FENCED']],
  },
  {
    row: 'A commit of a transaction that has been aborted',
    script: 'EndTxn: after a timeout',
    steps: ['a commit in version 2'],
    values: [['errorCode', 'INVALID_TXN_STATE', 'PRODUCER_FENCED']],
  },
  {
    row: 'Settings of client metrics and loggers',
    script: 'DescribeConfigs: other kinds of resource',
    steps: ['client metrics', "a broker's loggers"],
    values: [['errorCode', 'NONE', 'INVALID_REQUEST']],
  },
  {
    row: 'An ACL with `ANY` or `MATCH`',
    script: 'CreateAcls: codes that no ACL can have',
    steps: ['resourceType 1', 'patternType 1', 'operation 1', 'permissionType 1', 'the pattern type MATCH'],
    values: [['errorCode', SERVER_ERROR, 'INVALID_REQUEST']],
  },
  {
    row: 'Doubtful quotas',
    script: 'AlterClientQuotas: bad entities and values',
    steps: ['a host name', 'not a number'],
    values: [['errorCode', 'NONE', 'INVALID_REQUEST']],
  },
  {
    row: 'A SCRAM credential with an empty part',
    script: 'AlterUserScramCredentials: good and bad changes together',
    steps: ['no salted password', 'no salt'],
    values: [
      ['g/errorCode', SERVER_ERROR, 'UNACCEPTABLE_CREDENTIAL'],
      ['h/errorCode', 'NONE', 'UNACCEPTABLE_CREDENTIAL'],
    ],
  },
  { row: 'Share and streams groups', script: "DescribeConfigs: all of a group's settings", values: [['count', 11, 2]] },
  {
    row: 'Error messages',
    values: [
      ['errorMessage', null, WORDS],
      ['errorMessage', '', WORDS],
    ],
  },
  {
    row: 'A topic created by Metadata',
    script: 'Metadata: brokers and topics',
    steps: ['a topic that asking creates'],
    values: [
      ['auto/errorCode', 'UNKNOWN_TOPIC_OR_PARTITION', 'NONE'],
      ['auto/partitions/0', 'absent', 'present'],
      ['auto/topicId', 'AAAAAAAAAAAAAAAAAAAAAA', 'id of auto #1'],
    ],
  },
  {
    row: 'Colliding topic names',
    script: 'CreateTopics: counts, names and assignments',
    steps: ['two new names that differ by a dot'],
    values: [['created', 2, 1]],
  },
  {
    row: 'Growing `__consumer_offsets`',
    script: 'CreatePartitions: growing',
    steps: ['the offsets topic'],
    values: [['errorCode', 'NONE', 'INVALID_PARTITIONS']],
  },
  {
    row: 'Source of `min.insync.replicas`',
    values: [
      ['configs/min.insync.replicas/configSource', 3, 5],
      ['synonyms/min.insync.replicas/source', 3, 5],
      ['synonyms/min.insync.replicas again', 'present', 'absent'],
      ['min.insync.replicas/synonyms/order', 'min.insync.replicas,min.insync.replicas again', 'absent'],
    ],
  },
  {
    row: 'Settings in the CreateTopics reply',
    script: 'CreateTopics: counts, names and assignments',
    values: [['configs/retention.ms/configSource', 4, 5]],
  },
  {
    row: 'Settings in the CreateTopics reply',
    script: 'CreateTopics: settings',
    values: [
      ['retention.ms/value', ' 5 ', '5'],
      ['retention.ms/value', '+5', '5'],
      ['cleanup.policy/value', 'compact, delete', 'compact,delete'],
      ['cleanup.policy/value', 'compact,compact', 'compact'],
      ['preallocate/value', 'TRUE', 'true'],
      ['min.cleanable.dirty.ratio/value', '1', '1.0'],
      ['min.cleanable.dirty.ratio/value', '1e-1', '0.1'],
    ],
  },
  {
    row: '`offsets.topic.segment.bytes`, `transaction.state.log.segment.bytes`',
    script: 'DescribeConfigs: topics and brokers',
    steps: ['an internal topic'],
    values: [['segment.bytes/value', '104857600', '8388608']],
  },
  {
    row: 'Default `node.id`',
    script: 'DescribeConfigs: topics and brokers',
    steps: ['this broker'],
    values: [
      ['node.id/synonyms/node.id again', 'absent', 'present'],
      ['node.id/synonyms/order', 'absent', 'node.id,node.id again'],
    ],
  },
  {
    row: 'An unknown setting on a running broker',
    script: "IncrementalAlterConfigs: editing a broker's settings",
    steps: ['an unknown setting'],
    values: [['errorCode', 'NONE', 'INVALID_REQUEST']],
  },
  {
    row: 'An impossible edit of a setting',
    script: "IncrementalAlterConfigs: editing a topic's settings",
    steps: ['an unknown operation'],
    values: [['errorCode', SERVER_ERROR, 'INVALID_REQUEST']],
  },
  {
    row: 'One partition twice in a Produce',
    script: 'Produce: odd requests',
    steps: ['one partition twice', 'the log after one partition twice'],
    values: [
      ['partitionResponses/0 again', 'absent', 'present'],
      ['highWatermark', 1, 2],
      ['lastStableOffset', 1, 2],
      ['records/0/records/0/value', 'second', 'first'],
      ['records/0/size', 74, 73],
      ['records/1', 'absent', 'present'],
      ['records/order', 'absent', '0,1'],
    ],
  },
  {
    row: 'A batch that cannot be parsed',
    script: 'Produce: badly framed batches',
    steps: ['a length shorter than a header'],
    values: [['errorCode', SERVER_ERROR, 'CORRUPT_MESSAGE']],
  },
  {
    row: 'A batch that cannot be parsed',
    script: 'Produce: bad records, uncompressed',
    steps: ['an endless varint'],
    values: [['errorCode', SERVER_ERROR, 'INVALID_RECORD']],
  },
  {
    row: 'Misnumbered records',
    script: 'Produce: bad records, uncompressed',
    steps: ['the log after a gap in the offsets', 'the log after a repeated offset'],
    values: [
      ['records/1/offset', 5, 1],
      ['records/1/offset', 0, 1],
    ],
  },
  {
    row: 'A compressed record that overstates its length',
    script: 'Produce: bad records, gzip',
    steps: ['a record longer than the batch', 'the log after a record longer than the batch'],
    values: [
      ['errorCode', 'NONE', 'INVALID_RECORD'],
      ['baseOffset', 0, -1],
      ['highWatermark', 2, 0],
      ['lastStableOffset', 2, 0],
      ['records', 'unreadable', 'empty'],
    ],
  },
  {
    row: "A batch after its producer's refused first batch",
    script: 'Produce: producers that the partition has not seen',
    steps: ['the batch after a refused first batch'],
    values: [
      ['errorCode', 'NONE', 'OUT_OF_ORDER_SEQUENCE_NUMBER'],
      ['baseOffset', 0, -1],
    ],
  },
  {
    row: 'Negative byte limits in a Fetch',
    script: 'Fetch: odd requests',
    steps: ['negative limits', 'a negative partition limit'],
    values: [
      ['errorCode', SERVER_ERROR, 'NONE'],
      ['highWatermark', -1, 3],
      ['lastStableOffset', -1, 3],
      ['logStartOffset', -1, 0],
      ['records/0', 'absent', 'present'],
    ],
  },
  {
    row: 'An unknown isolation level in a Fetch',
    script: 'Fetch: odd requests',
    steps: ['an unknown isolation level'],
    values: [
      ['errorCode', SERVER_ERROR, 'absent'],
      ['connection', 'absent', 'closed'],
    ],
  },
  {
    row: 'The largest timestamp after DeleteRecords',
    script: 'ListOffsets: a log whose start has moved',
    steps: ['time -3 from 8'],
    values: [
      ['timestamp', 1_700_000_000_070, -1],
      ['offset', 4, -1],
      ['leaderEpoch', 0, -1],
    ],
  },
  {
    row: 'Repeats in OffsetFetch and the descriptions of groups',
    script: 'OffsetFetch: reading',
    steps: ['one partition twice', 'several groups'],
    values: [
      ['partitions/0 again', 'present', 'absent'],
      ['groups/g again', 'present', 'absent'],
    ],
  },
  {
    row: 'Repeats in OffsetFetch and the descriptions of groups',
    script: 'OffsetFetch: a topic that is made anew',
    steps: ['by name'],
    values: [['topics/t again', 'present', 'absent']],
  },
  {
    row: 'Repeats in OffsetFetch and the descriptions of groups',
    script: 'DescribeGroups: each state',
    steps: ['several groups'],
    values: [['groups/g again', 'present', 'absent']],
  },
  {
    row: 'Repeats in OffsetFetch and the descriptions of groups',
    script: 'ConsumerGroupDescribe: each state',
    steps: ['one group twice'],
    values: [['groups/g again', 'present', 'absent']],
  },
];

/** The same for the script that needs a cluster. */
export const clusterDifferences: readonly Difference[] = [
  { row: 'Error messages', values: [['errorMessage', null, WORDS]] },
  {
    row: 'Reading from a follower',
    steps: ['from a follower: a fetch'],
    values: [
      ['errorCode', 'NONE', 'NOT_LEADER_OR_FOLLOWER'],
      ['highWatermark', 1, -1],
      ['lastStableOffset', 1, -1],
      ['logStartOffset', 0, -1],
      ['currentLeader/leaderId', -1, 3],
      ['currentLeader/leaderEpoch', -1, 2],
      ['records/0', 'present', 'absent'],
    ],
  },
  { row: 'The last known eligible replicas', steps: ['with no leader'], values: [['lastKnownElr', '[3]', 'empty']] },
  {
    row: 'Growing a topic during a reassignment',
    steps: ['growing during the move'],
    values: [
      ['errorCode', 'INVALID_REPLICA_ASSIGNMENT', 'NONE'],
      ['errorMessage', WORDS, null],
    ],
  },
  { row: 'A cancelled reassignment', steps: ['after cancelling'], values: [['replicaNodes', '[2,1]', '[1,2]']] },
];
