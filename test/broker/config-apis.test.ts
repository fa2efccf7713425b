import { describe, expect, test, vi } from 'vitest';
import { MAX_REPEATED_RESOURCES } from '../../src/broker/handlers/describe-configs';
import { changeConfigs, RESOURCES_PER_TURN } from '../../src/broker/settings/config-changes';
import { LiveSettings } from '../../src/broker/settings/live-settings';
import type { Settings } from '../../src/entry/broker-options';
import { alterConfigsApi } from '../../src/protocol/apis/alter-configs';
import { createTopicsApi } from '../../src/protocol/apis/create-topics';
import { describeConfigsApi } from '../../src/protocol/apis/describe-configs';
import { incrementalAlterConfigsApi } from '../../src/protocol/apis/incremental-alter-configs';
import { ErrorCode } from '../../src/protocol/error-codes';
import {
  brokerResource,
  describeConfig,
  editConfigs,
  Operation,
  topicResource,
  type Edit,
  type Resource,
} from '../support/config-requests';
import { brokerSettings } from '../support/broker-settings';
import { startTestBroker } from '../support/test-broker';
import { joinTestCluster } from '../support/test-cluster';

const ORDERS = topicResource('orders');
const THIS_BROKER = brokerResource('1');
const ALL_BROKERS = brokerResource('');
const { NONE, INVALID_CONFIG, INVALID_REQUEST, INVALID_TOPIC_EXCEPTION, UNKNOWN_TOPIC_OR_PARTITION } = ErrorCode;

async function brokerWithTopic(settings: Settings = {}) {
  const broker = await startTestBroker(settings);
  const client = await broker.connect();
  const configs = [{ name: 'segment.ms', value: ' +0500 ' }];
  await client.send(createTopicsApi, 7, {
    topics: [{ name: 'orders', numPartitions: 1, replicationFactor: 1, configs }],
  });
  const valueOf = async (resource: Resource, name: string) => (await describeConfig(client, resource, name))?.value;
  return { broker, client, valueOf };
}

describe('DescribeConfigs', () => {
  test('every version gives all of a topic, with synonyms and documentation only when asked', async () => {
    const { client } = await brokerWithTopic();
    const resources = [{ ...ORDERS, configurationKeys: null }];
    for (const version of [1, 2, 3, 4]) {
      const { configs } = (await client.send(describeConfigsApi, version, { resources })).results[0]!;
      expect(configs).toHaveLength(34);
      expect(configs).toContainEqual(expect.objectContaining({ name: 'flush.ms', value: '9223372036854775807' }));
      expect(configs.filter(({ synonyms, documentation }) => synonyms.length > 0 || documentation)).toEqual([]);
    }
    const { results } = await client.send(describeConfigsApi, 3, {
      resources: [{ ...ORDERS, configurationKeys: ['segment.ms', 'no.such.setting'] }],
      includeSynonyms: true,
      includeDocumentation: true,
    });
    expect(results[0]!.configs).toEqual([
      {
        name: 'segment.ms',
        value: '500',
        readOnly: false,
        configSource: 1,
        isSensitive: false,
        synonyms: [{ name: 'segment.ms', value: '500', source: 1 }],
        configType: 5,
        documentation: expect.stringContaining('new segment'),
      },
    ]);
  });

  test('the synonyms list every source, strongest first', async () => {
    const { client } = await brokerWithTopic({ 'log.retention.hours': 100 });
    const fromHours = { value: '360000000', configSource: 5, synonyms: [] };
    expect(await describeConfig(client, ORDERS, 'retention.ms')).toMatchObject(fromHours);
    await editConfigs(client, ALL_BROKERS, ['log.retention.ms', '3000']);
    await editConfigs(client, THIS_BROKER, ['log.retention.ms', '2000']);
    expect(await describeConfig(client, ORDERS, 'retention.ms')).toMatchObject({ value: '2000', configSource: 2 });
    await editConfigs(client, ORDERS, ['retention.ms', '1000']);
    expect((await describeConfig(client, ORDERS, 'retention.ms'))?.synonyms).toEqual([
      { name: 'retention.ms', value: '1000', source: 1 },
      { name: 'log.retention.ms', value: '2000', source: 2 },
      { name: 'log.retention.ms', value: '3000', source: 3 },
      { name: 'log.retention.hours', value: '100', source: 4 },
      { name: 'log.retention.hours', value: '168', source: 5 },
    ]);
  });

  test('a broker marks what needs a restart as read-only, and the empty name gives only what was set for all', async () => {
    const { client } = await brokerWithTopic({ 'num.partitions': 3 });
    const described = (name: string) => describeConfig(client, THIS_BROKER, name);
    expect(await described('num.partitions')).toMatchObject({ value: '3', readOnly: true, configSource: 4 });
    expect(await described('log.retention.ms')).toMatchObject({ value: null, readOnly: false, configSource: 5 });
    await editConfigs(client, ALL_BROKERS, ['message.max.bytes', '5']);
    await editConfigs(client, THIS_BROKER, ['log.roll.ms', '5']);
    const { results } = await client.send(describeConfigsApi, 4, { resources: [ALL_BROKERS] });
    expect(results[0]!.configs).toMatchObject([{ name: 'message.max.bytes', value: '5', configSource: 3 }]);
  });

  test('each resource fails on its own', async () => {
    const { client } = await brokerWithTopic();
    const resources = [
      topicResource('missing'),
      topicResource('../x'),
      brokerResource('2'),
      brokerResource('one'),
      { resourceType: 16, resourceName: 'group' },
      ORDERS,
    ];
    const { results } = await client.send(describeConfigsApi, 4, { resources });
    expect(results).toMatchObject(resources);
    expect(results.map(({ errorCode }) => errorCode)).toEqual([
      UNKNOWN_TOPIC_OR_PARTITION,
      INVALID_TOPIC_EXCEPTION,
      ...[INVALID_REQUEST, INVALID_REQUEST, INVALID_REQUEST, NONE],
    ]);
  });

  test("repeating a resource, however it is spelled, can't make a huge reply", async () => {
    const { client } = await brokerWithTopic();
    const resources = Array.from({ length: 500 }, (_, zeros) => brokerResource(`${'0'.repeat(zeros)}1`));
    const { results } = await client.send(describeConfigsApi, 4, { resources });
    expect(results.filter(({ configs }) => configs.length > 0)).toHaveLength(1 + MAX_REPEATED_RESOURCES);
    expect(results.at(-1)?.errorCode).toBe(INVALID_REQUEST);
  });
});

describe('changing settings', () => {
  test.each([0, 1, 2])('AlterConfigs v%i puts back the default of what it leaves out', async (version) => {
    const { client, valueOf } = await brokerWithTopic();
    const resources = [{ ...ORDERS, configs: [{ name: 'flush.ms', value: '9223372036854775806' }] }];
    const { responses } = await client.send(alterConfigsApi, version, { resources });
    expect(responses).toEqual([{ ...ORDERS, errorCode: NONE, errorMessage: null }]);
    expect(await valueOf(ORDERS, 'flush.ms')).toBe('9223372036854775806');
    expect(await valueOf(ORDERS, 'segment.ms')).toBe('604800000');
  });

  test.each([0, 1])('IncrementalAlterConfigs v%i keeps the rest, and validateOnly changes nothing', async (version) => {
    const { client, valueOf } = await brokerWithTopic();
    const send = async (value: string, validateOnly: boolean) => {
      const resources = [{ ...ORDERS, configs: [{ name: 'retention.ms', value }] }];
      return (await client.send(incrementalAlterConfigsApi, version, { resources, validateOnly })).responses[0]!
        .errorCode;
    };
    expect([await send('1', false), await send('2', true), await send('x', true)]).toEqual([
      NONE,
      NONE,
      INVALID_CONFIG,
    ]);
    expect([await valueOf(ORDERS, 'retention.ms'), await valueOf(ORDERS, 'segment.ms')]).toEqual(['1', '500']);
  });

  test.each([
    [ORDERS, 'cleanup.policy'],
    [THIS_BROKER, 'log.cleanup.policy'],
  ])("on %j, append starts from the list's default, and delete goes back to it", async (resource, name) => {
    const { client, valueOf } = await brokerWithTopic();
    await editConfigs(client, resource, [name, 'compact', Operation.APPEND]);
    expect(await valueOf(resource, name)).toBe('delete,compact');
    await editConfigs(client, resource, [name, 'delete', Operation.SUBTRACT]);
    expect(await valueOf(resource, name)).toBe('compact');
    await editConfigs(client, resource, [name, null, Operation.DELETE]);
    expect(await valueOf(resource, name)).toBe('delete');
  });

  test("a bad change gets Kafka's error and changes nothing", async () => {
    const { client, valueOf } = await brokerWithTopic();
    const cases: [Resource, Edit, number][] = [
      [ORDERS, ['no.such.setting', '1'], INVALID_CONFIG],
      [ORDERS, ['retention.ms', 'soon'], INVALID_CONFIG],
      [ORDERS, ['retention.ms', '1', Operation.APPEND], INVALID_CONFIG],
      [ORDERS, ['remote.storage.enable', 'true'], INVALID_CONFIG],
      [ORDERS, ['retention.ms', null], INVALID_REQUEST],
      [ORDERS, ['retention.ms', '1', 9], INVALID_REQUEST],
      [ORDERS, ['min.insync.replicas', '3'], INVALID_REQUEST],
      [topicResource('missing'), ['retention.ms', '1'], UNKNOWN_TOPIC_OR_PARTITION],
      [topicResource('a/b'), ['retention.ms', '1'], INVALID_TOPIC_EXCEPTION],
      [topicResource(''), ['retention.ms', '1'], INVALID_REQUEST],
      [THIS_BROKER, ['num.partitions', '2'], INVALID_REQUEST],
      [THIS_BROKER, ['log.retention.hours', '2'], INVALID_REQUEST],
      [ALL_BROKERS, ['log.segment.bytes', '5'], INVALID_REQUEST],
      [ALL_BROKERS, ['no.such.setting', '5'], INVALID_REQUEST],
      [THIS_BROKER, ['listener.name.plaintext.ssl.key.password', 'hunter2'], INVALID_REQUEST],
      [brokerResource('2'), ['log.roll.ms', '5'], INVALID_REQUEST],
      [{ resourceType: 0, resourceName: '1' }, ['log.roll.ms', '5'], INVALID_REQUEST],
    ];
    for (const [resource, edit, errorCode] of cases) {
      expect(await editConfigs(client, resource, ['min.insync.replicas', '2'], edit), String(edit)).toBe(errorCode);
    }
    expect(await valueOf(ORDERS, 'min.insync.replicas')).toBe('1');
  });

  test('a number that tunes a part which we lack is checked and stored, but what would need that part is refused', async () => {
    const { client, valueOf } = await brokerWithTopic();
    const name = 'sasl.kerberos.min.time.before.relogin';
    expect(await valueOf(THIS_BROKER, name)).toBeUndefined();
    expect(await editConfigs(client, THIS_BROKER, [name, '45000'])).toBe(NONE);
    expect(await editConfigs(client, THIS_BROKER, [name, 'soon'])).toBe(INVALID_REQUEST);
    expect(await valueOf(THIS_BROKER, name)).toBe('45000');
    expect(await editConfigs(client, THIS_BROKER, ['sasl.kerberos.service.name', 'kafka'])).toBe(INVALID_REQUEST);
  });

  test('a resource that is named twice is left alone, and the others are changed', async () => {
    const { client, valueOf } = await brokerWithTopic();
    const configs = [{ name: 'compression.type', value: 'gzip' }];
    const resources = [ALL_BROKERS, ORDERS, ALL_BROKERS].map((resource) => ({ ...resource, configs }));
    const { responses } = await client.send(alterConfigsApi, 2, { resources });
    expect(responses.map(({ errorCode }) => errorCode)).toEqual([INVALID_REQUEST, NONE, INVALID_REQUEST]);
    expect(await valueOf(THIS_BROKER, 'compression.type')).toBe('producer');
  });

  test("changes survive a restart, those that only Kafka's tools care about included", async () => {
    const { broker, client } = await brokerWithTopic();
    await editConfigs(client, ORDERS, ['retention.ms', '7000']);
    await editConfigs(client, THIS_BROKER, ['leader.replication.throttled.rate', '100']);
    await broker.restart();
    const later = await broker.connect();
    expect(await describeConfig(later, ORDERS, 'retention.ms')).toMatchObject({ value: '7000' });
    expect(await describeConfig(later, THIS_BROKER, 'leader.replication.throttled.rate')).toMatchObject({
      value: '100',
    });
  });
});

test('__consumer_offsets is compacted however it is created, and no change can expose it to retention', async () => {
  const { client, valueOf } = await brokerWithTopic();
  const offsets = topicResource('__consumer_offsets');
  const create = async (...configs: { name: string; value: string }[]) => {
    const topics = [{ name: offsets.resourceName, numPartitions: 1, replicationFactor: 1, configs }];
    return (await client.send(createTopicsApi, 7, { topics })).topics[0]!.errorCode;
  };
  expect(await create({ name: 'cleanup.policy', value: 'delete' })).toBe(INVALID_CONFIG);
  expect(await create()).toBe(NONE);

  const edits: Edit[] = [
    ['cleanup.policy', 'delete'],
    ['cleanup.policy', null, Operation.DELETE],
    ['cleanup.policy', 'delete', Operation.APPEND],
    ['cleanup.policy', 'compact', Operation.SUBTRACT],
  ];
  for (const edit of edits) expect(await editConfigs(client, offsets, edit)).toBe(INVALID_CONFIG);
  const { responses } = await client.send(alterConfigsApi, 2, { resources: [{ ...offsets, configs: [] }] });
  expect(responses[0]!.errorCode).toBe(INVALID_CONFIG);
  expect(await editConfigs(client, offsets, ['max.message.bytes', '5000000'])).toBe(NONE);
  expect(await valueOf(offsets, 'cleanup.policy')).toBe('compact');
});

test('a request that alters many resources lets other work run, though none of them reaches the disk', async () => {
  const { controller, clock } = await joinTestCluster();
  const nextTurn = vi.spyOn(clock, 'nextTurn');
  const resources = Array.from({ length: 2 * RESOURCES_PER_TURN + 1 }, (_, index) => ({
    ...topicResource(`missing-${index}`),
    configs: [],
  }));
  const parts = { controller, clock, settings: { broker: brokerSettings() } };
  await changeConfigs(parts, { resources, validateOnly: false }, { replacesAll: true });
  expect(nextTurn).toHaveBeenCalledTimes(2);
});

test('topics share the description of what they inherit, until a default changes', async () => {
  const { cluster, controller } = await joinTestCluster();
  const settings = new LiveSettings(brokerSettings(), cluster);
  const retentionOf = (...overrides: [string, string][]) =>
    settings.describeTopic(new Map(overrides)).find(({ name }) => name === 'retention.ms');
  expect(retentionOf(['segment.ms', '5'])).toBe(retentionOf());

  const edits = [{ operation: 'set', name: 'log.retention.ms', value: '7' }] as const;
  await controller.alterConfigs({ type: 'broker', name: '' }, { replacesAll: false, edits }, false);
  expect(retentionOf()?.value).toBe('7');
});
