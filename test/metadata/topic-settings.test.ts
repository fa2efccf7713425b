import { expect, test } from 'vitest';
import { topicConfigProblem } from '../../src/metadata/topic-settings';
import { topicPolicy } from '../support/broker-settings';

const problemOf = (configs: Record<string, string | null>) => topicConfigProblem(new Map(Object.entries(configs)));

test("a topic that sets nothing has Kafka's defaults, with no limit as Infinity", () => {
  expect(topicPolicy()).toEqual({
    segmentBytes: 2 ** 30,
    minInsyncReplicas: 1,
    minCleanableDirtyRatio: 0.5,
    minCompactionLagMs: 0,
    maxCompactionLagMs: Infinity,
    deleteRetentionMs: 86_400_000,
    uncleanLeaderElection: false,
    throttlesLeader: expect.any(Function),
    throttlesFollower: expect.any(Function),
    segmentMs: 604_800_000,
    segmentJitterMs: 0,
    segmentIndexBytes: 10_485_760,
    indexIntervalBytes: 4096,
    flushMessages: Infinity,
    flushMs: Infinity,
    retentionMs: 604_800_000,
    retentionBytes: Infinity,
    fileDeleteDelayMs: 60_000,
    deletes: true,
    compacts: false,
    maxMessageBytes: 1_048_588,
    maxDecompressedMessageBytes: 2_147_483_639,
    compressionType: 'producer',
    compressionLevel: undefined,
    timestampType: 'CreateTime',
    timestampBeforeMaxMs: Infinity,
    timestampAfterMaxMs: 3_600_000,
  });
});

test.each([
  [
    { 'retention.ms': -1, 'retention.bytes': -5 },
    { retentionMs: Infinity, retentionBytes: Infinity },
  ],
  [
    { 'retention.ms': 0, 'retention.bytes': 0 },
    { retentionMs: 0, retentionBytes: 0 },
  ],
  [{ 'cleanup.policy': 'compact' }, { deletes: false, compacts: true }],
  [{ 'cleanup.policy': 'compact, delete' }, { deletes: true, compacts: true }],
  [{ 'cleanup.policy': '' }, { deletes: false, compacts: false }],
  [{ 'compression.type': 'zstd', 'compression.zstd.level': 7, 'compression.gzip.level': 2 }, { compressionLevel: 7 }],
  [{ 'compression.type': 'snappy' }, { compressionType: 'snappy', compressionLevel: undefined }],
  [{ 'internal.segment.bytes': 100, 'segment.bytes': 2_000_000 }, { segmentBytes: 100 }],
])('%j resolves to %j', (settings, policy) => {
  expect(topicPolicy(settings)).toMatchObject(policy);
});

test.each([
  [{ 'retention.m': '1' }, 'There is no topic setting "retention.m". Did you mean retention.ms?'],
  [{ 'log.retention.hours': '1' }, 'Did you mean retention.ms?'],
  [{ constructor: '1' }, 'There is no topic setting "constructor".'],
  [{ 'retention.ms': null }, 'retention.ms needs a value.'],
  [{ 'retention.ms': '-2' }, 'at least -1'],
  [{ 'segment.bytes': '1048575' }, 'at least 1048576'],
  [{ 'cleanup.policy': 'compact,' }, 'a list of compact, delete'],
  [{ 'compression.type': 'GZIP' }, 'one of'],
  [{ 'leader.replication.throttled.replicas': '*,0:1' }, 'partition:broker'],
  [{ 'remote.storage.enable': 'true' }, 'no remote storage'],
  [{ 'min.compaction.lag.ms': '10', 'max.compaction.lag.ms': '5' }, "can't be above"],
])('%j is refused', (configs, problem) => {
  expect(problemOf(configs)).toContain(problem);
});

test('settings that wait for compaction or replication are accepted', () => {
  const configs = {
    'min.compaction.lag.ms': '10',
    'max.compaction.lag.ms': '10',
    'leader.replication.throttled.replicas': '0:1, 1:2',
    'follower.replication.throttled.replicas': '*',
    'remote.storage.enable': 'false',
  };
  expect(problemOf(configs)).toBeUndefined();
});

test.each([
  ['', [false, false, false]],
  ['*', [true, true, true]],
  ['0:1', [true, false, false]],
  ['01:00, 0:10', [false, true, true]],
])('the throttled replicas %j are those of one side only', (list, expected) => {
  const leaders = topicPolicy({ 'leader.replication.throttled.replicas': list });
  const followers = topicPolicy({ 'follower.replication.throttled.replicas': list });
  const verdicts = (throttles: (partition: number, brokerId: number) => boolean) => [
    throttles(0, 1),
    throttles(1, 0),
    throttles(0, 10),
  ];
  expect(verdicts(leaders.throttlesLeader)).toEqual(expected);
  expect(verdicts(followers.throttlesFollower)).toEqual(expected);
  expect([...verdicts(leaders.throttlesFollower), ...verdicts(followers.throttlesLeader)]).not.toContain(true);
});
