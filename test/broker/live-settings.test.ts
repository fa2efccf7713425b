import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { REFERENCE_PATH, settingsReference } from '../../scripts/settings-reference';
import { BROKER_SETTINGS } from '../../src/broker/settings/broker-settings';
import { LiveSettings } from '../../src/broker/settings/live-settings';
import type { Settings } from '../../src/entry/broker-options';
import type { ClusterImage } from '../../src/metadata/cluster-image';
import { TOPIC_SETTINGS } from '../../src/metadata/topic-settings';
import { brokerSettings } from '../support/broker-settings';

function liveSettings(atStart: Settings = {}) {
  const source = { image: { topics: new Map(), brokerConfigs: new Map() } as unknown as ClusterImage };
  const mapOf = (configs: Record<string, string>) => new Map(Object.entries(configs));
  return {
    live: new LiveSettings(brokerSettings(atStart), source),
    setTopic(name: string, configs: Record<string, string>) {
      const topic = { name, id: name, partitions: [], configs: mapOf(configs) };
      source.image = { ...source.image, topics: new Map(source.image.topics).set(name, topic) };
    },
    setBroker(name: string, configs: Record<string, string>) {
      source.image = { ...source.image, brokerConfigs: new Map(source.image.brokerConfigs).set(name, mapOf(configs)) };
    },
  };
}

test("a topic's setting wins over this broker's, that over all brokers', and that over the file's", () => {
  const { live, setTopic, setBroker } = liveSettings({ 'message.max.bytes': 1 });
  const inForce = () => [live.broker.messageMaxBytes, live.topicPolicy('orders').maxMessageBytes];
  expect(inForce()).toEqual([1, 1]);
  setBroker('2', { 'message.max.bytes': '99' });
  expect(inForce()).toEqual([1, 1]);
  setBroker('', { 'message.max.bytes': '2' });
  expect(inForce()).toEqual([2, 2]);
  setBroker('1', { 'message.max.bytes': '3' });
  expect(inForce()).toEqual([3, 3]);
  setTopic('orders', { 'max.message.bytes': '4' });
  expect(inForce()).toEqual([3, 4]);
});

test("the broker's log.cleaner.* settings say when a topic that sets none is compacted", () => {
  const { live, setTopic } = liveSettings({
    'log.cleaner.min.cleanable.ratio': 0.25,
    'log.cleaner.min.compaction.lag.ms': 1,
    'log.cleaner.max.compaction.lag.ms': 2,
    'log.cleaner.delete.retention.ms': 3,
  });
  setTopic('orders', {});
  expect(live.topicPolicy('orders')).toMatchObject({
    minCleanableDirtyRatio: 0.25,
    minCompactionLagMs: 1,
    maxCompactionLagMs: 2,
    deleteRetentionMs: 3,
  });
});

test('the same policy comes back until a setting that it depends on changes', () => {
  const { live, setTopic, setBroker } = liveSettings();
  setTopic('orders', { 'segment.ms': '5' });
  const policy = live.topicPolicy('orders');
  setTopic('other', { 'segment.ms': '6' });
  setBroker('2', { 'log.roll.ms': '7' });
  expect(live.topicPolicy('orders')).toBe(policy);
  setBroker('', { 'log.retention.ms': '8' });
  expect(live.topicPolicy('orders')).toMatchObject({ segmentMs: 5, retentionMs: 8 });
});

test('the policy in an image that is ahead leaves the policies in force as they are', () => {
  const { live, setTopic } = liveSettings();
  setTopic('orders', { 'segment.ms': '5' });
  const inForce = live.topicPolicy('orders');
  const ahead = {
    topics: new Map([['orders', { configs: new Map([['unclean.leader.election.enable', 'true']]) }]]),
    brokerConfigs: new Map([['', new Map([['min.insync.replicas', '2']])]]),
  } as unknown as ClusterImage;
  expect(live.topicPolicyIn(ahead, 'orders')).toMatchObject({ minInsyncReplicas: 2, uncleanLeaderElection: true });
  expect(live.topicPolicy('orders')).toBe(inForce);
});

test('replication has no throttle until one is set', () => {
  const { live, setBroker } = liveSettings();
  const rates = () => [live.broker.leaderReplicationThrottledRate, live.broker.followerReplicationThrottledRate];
  expect(rates()).toEqual([Infinity, Infinity]);
  setBroker('1', { 'leader.replication.throttled.rate': '5', 'follower.replication.throttled.rate': '6' });
  expect(rates()).toEqual([5, 6]);
});

test("ZooKeeper's user and password are described as sensitive, with no value", () => {
  const { live } = liveSettings({ 'millrace.zookeeper.username': 'alice', 'millrace.zookeeper.password': 'hunter2' });
  const described = live.describeBroker();
  expect(described.filter(({ name, isSensitive }) => isSensitive && name.includes('zookeeper'))).toMatchObject([
    { name: 'millrace.zookeeper.username', value: null, configSource: 4, configType: 9 },
    { name: 'millrace.zookeeper.password', value: null, configSource: 4, configType: 9 },
  ]);
  expect(JSON.stringify(described)).not.toMatch(/alice|hunter2/);
});

test.each([
  [{ 'log.retention.hours': 2 }, 'retention.ms', { retentionMs: 7_200_000 }, '7200000'],
  [{ 'log.retention.hours': 2, 'log.retention.minutes': 3 }, 'retention.ms', { retentionMs: 180_000 }, '180000'],
  [{ 'log.retention.minutes': 3, 'log.retention.ms': 4 }, 'retention.ms', { retentionMs: 4 }, '4'],
  [{ 'log.retention.hours': -1 }, 'retention.ms', { retentionMs: Infinity }, '-1'],
  [{ 'log.roll.hours': 1 }, 'segment.ms', { segmentMs: 3_600_000 }, '3600000'],
  [{ 'log.roll.jitter.hours': 1 }, 'segment.jitter.ms', { segmentJitterMs: 3_600_000 }, '3600000'],
  [{ 'log.flush.scheduler.interval.ms': 9 }, 'flush.ms', { flushMs: 9 }, '9'],
  [
    { 'log.flush.interval.messages': 2n ** 62n + 1n },
    'flush.messages',
    { flushMessages: 2 ** 62 },
    '4611686018427387905',
  ],
])('%o gives the default of %s, in force and as described', (settings, name, policy, text) => {
  const { live } = liveSettings(settings);
  expect(live.topicPolicy('any')).toMatchObject(policy);
  expect(live.describeTopic(new Map()).find((config) => config.name === name)?.value).toBe(text);
});

test('a stored setting that this release does not accept is passed over', () => {
  const { live, setTopic } = liveSettings();
  setTopic('orders', { 'from.a.later.release': '1', 'compression.type': 'brotli', 'segment.ms': '5' });
  expect(live.topicPolicy('orders')).toMatchObject({ compressionType: 'producer', segmentMs: 5 });
});

test('the two tables agree on names and defaults', () => {
  const synonyms = Object.values(TOPIC_SETTINGS).flatMap((setting) => setting.synonyms);
  expect(Object.keys(BROKER_SETTINGS)).toEqual(expect.arrayContaining(synonyms));
  for (const { name, value } of liveSettings().live.describeTopic(new Map())) {
    expect(value, name).toBe(TOPIC_SETTINGS[name as keyof typeof TOPIC_SETTINGS].default);
  }
});

test('docs/settings.md is what `npm run docs` writes from the tables', async () => {
  expect(readFileSync(REFERENCE_PATH, 'utf8')).toBe(await settingsReference());
});

test("the reference keeps its descriptions' links, and escapes other brackets", () => {
  const page = readFileSync(REFERENCE_PATH, 'utf8');
  expect(page).toContain('switches [ACLs](acls.md) on');
  expect(page).toContain('0.0.0.0 or \\[::\\] means');
  expect(page).not.toContain('\\](');
});
