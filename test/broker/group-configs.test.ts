import { describe, expect, test } from 'vitest';
import { MAX_TOPIC_CONFIG_BYTES, planConfigChange } from '../../src/controller/config-change';
import { MAX_CONFIGURED_GROUPS, MAX_GROUP_NODE_NAME_LENGTH } from '../../src/controller/group-configs';
import { blankImage } from '../../src/broker/cluster/feed/image-patch';
import { groupConfigProblem } from '../../src/broker/settings/group-config-rules';
import { groupPolicyOf } from '../../src/coordinator/group-policy';
import { applyDelta, type ImageDelta } from '../../src/metadata/image-delta';
import { groupIdOfNode } from '../../src/metadata/store-layout';
import { listConfigResourcesApi } from '../../src/protocol/apis/list-config-resources';
import { ErrorCode } from '../../src/protocol/error-codes';
import { stateOf } from '../controller/controller-rig';
import { brokerSettings } from '../support/broker-settings';
import { describeConfig, editConfigs, groupResource, Operation } from '../support/config-requests';
import { startTestBroker } from '../support/test-broker';
import { PLAIN_RULES } from '../support/test-cluster';

const TIMEOUT = 'consumer.session.timeout.ms';
const INTERVAL = 'consumer.heartbeat.interval.ms';
const overridesOf = (configs: Record<string, string>) => new Map(Object.entries(configs));

test("a group's settings survive a restart under any id, and are listed until the last is deleted", async () => {
  const broker = await startTestBroker({ [`group.${TIMEOUT}`]: 46_000 });
  const ids = ['billing', '.', '..', 'a/b', 'a%2Fb', '\0 語😀'];
  let client = await broker.connect();
  for (const [index, id] of ids.entries()) {
    expect(await editConfigs(client, groupResource(id), [TIMEOUT, `5000${index}`])).toBe(ErrorCode.NONE);
  }
  await broker.restart();
  client = await broker.connect();
  for (const [index, id] of ids.entries()) {
    expect(await describeConfig(client, groupResource(id), TIMEOUT)).toMatchObject({ value: `5000${index}` });
  }

  await editConfigs(client, groupResource('billing'), [TIMEOUT, null, Operation.DELETE]);
  expect(await describeConfig(client, groupResource('billing'), TIMEOUT)).toMatchObject({ value: '46000' });
  const { configResources } = await client.send(listConfigResourcesApi, 1, { resourceTypes: [32] });
  expect(configResources.map(({ resourceName }) => resourceName).sort()).toEqual(ids.slice(1).sort());
  expect(await editConfigs(client, groupResource('billing'), [TIMEOUT, '1'])).toBe(ErrorCode.INVALID_CONFIG);
});

test.each([
  [{ [TIMEOUT]: '44999' }, "can't be below group.consumer.min.session.timeout.ms, which is 45000"],
  [{ [TIMEOUT]: '60001' }, "can't be above group.consumer.max.session.timeout.ms, which is 60000"],
  [{ [INTERVAL]: '4999' }, "can't be below group.consumer.min.heartbeat.interval.ms, which is 5000"],
  [{ [INTERVAL]: '50001' }, "can't be above group.consumer.max.heartbeat.interval.ms, which is 50000"],
  [{ [INTERVAL]: '45000' }, 'must be below consumer.session.timeout.ms, 45000'],
  [{ [INTERVAL]: 'often' }, 'must be a whole number'],
  [{ 'session.timeout.ms': '50000' }, `Did you mean ${TIMEOUT}?`],
  [{ 'share.session.timeout.ms': '50000' }, 'no share or streams groups'],
])('the group settings %j are refused, with the reason', (configs, reason) => {
  const settings = brokerSettings({ 'group.consumer.max.heartbeat.interval.ms': 50_000 });
  expect(groupConfigProblem(overridesOf(configs), settings)).toContain(reason);
});

test.each([
  [{}, 45_000, 5000],
  [{ [TIMEOUT]: '50000' }, 50_000, 5000],
  [{ [INTERVAL]: '6000' }, 45_000, 6000],
  [{ [TIMEOUT]: '900000', [INTERVAL]: '1' }, 60_000, 5000],
  [{ [TIMEOUT]: '6000', [INTERVAL]: '2000' }, 10_000, 5000],
  [{ [TIMEOUT]: '20000', [INTERVAL]: '19000' }, 20_000, 15_000],
  [{ [TIMEOUT]: '12000', [INTERVAL]: '13000' }, 45_000, 5000],
])(
  "a group that has %j stored is timed within the broker's limits",
  (stored, sessionTimeoutMs, heartbeatIntervalMs) => {
    const settings = brokerSettings({ 'group.consumer.min.session.timeout.ms': 10_000 });
    const image = { groupConfigs: new Map([['g', overridesOf(stored)]]) };
    expect(groupPolicyOf(image, settings, 'g')).toEqual({ sessionTimeoutMs, heartbeatIntervalMs });
  },
);

describe("the broker's settings for the consumer protocol", () => {
  test.each([
    [{ [`group.${TIMEOUT}`]: 10_000 }, "can't be below group.consumer.min.session.timeout.ms, which is 45000"],
    [{ [`group.${TIMEOUT}`]: 70_000 }, "can't be above group.consumer.max.session.timeout.ms, which is 60000"],
    [{ [`group.${INTERVAL}`]: 100 }, "can't be below group.consumer.min.heartbeat.interval.ms, which is 5000"],
    [{ [`group.${INTERVAL}`]: 20_000 }, "can't be above group.consumer.max.heartbeat.interval.ms, which is 15000"],
    [{ [`group.${TIMEOUT}`]: 5000, 'group.consumer.min.session.timeout.ms': 1 }, `must be above group.${INTERVAL}`],
    [{ 'group.consumer.assignors': '' }, 'must be a list of uniform, range'],
    [{ 'group.consumer.assignors': 'com.example.Assignor' }, 'must be a list of uniform, range'],
  ])('stop the start if they are %j', (settings, reason) => {
    expect(() => brokerSettings(settings)).toThrow(reason);
  });

  test("may be spelled in Kafka's other ways", () => {
    const settings = brokerSettings({
      'group.consumer.assignors': 'org.apache.kafka.coordinator.group.assignor.RangeAssignor, uniform',
      'group.consumer.migration.policy': 'UPGRADE',
    });
    expect(settings.groupConsumerAssignors).toEqual(['range', 'uniform']);
    expect(settings.groupConsumerMigrationPolicy).toBe('upgrade');
  });
});

describe('the store has room', () => {
  /** The state follows the changes, as a controller's does. */
  function clusterWith(count: number, idLength: number, value = '50000') {
    const ids = Array.from({ length: count }, (_, index) => String(index).padEnd(idLength, 'x'));
    const state = { ...stateOf(blankImage('cluster')) };
    const apply = (delta: ImageDelta) => {
      state.census.update(state.image, delta);
      state.image = applyDelta(state.image, delta);
    };
    apply(ids.map((groupId) => ({ type: 'group-configs', groupId, configs: [[TIMEOUT, value]] })));
    const set = (name: string, newValue?: string) => {
      const edits = newValue === undefined ? [] : [{ operation: 'set' as const, name: TIMEOUT, value: newValue }];
      const change = { replacesAll: true, edits };
      const { outcome, delta } = planConfigChange(state, { type: 'group', name }, change, PLAIN_RULES.configRules);
      apply(delta);
      return outcome?.errorCode ?? ErrorCode.NONE;
    };
    return { ids, set };
  }

  const longValue = '50000'.padStart(32_768 - TIMEOUT.length);
  test.each([
    ['so many groups', MAX_CONFIGURED_GROUPS, 5, '50000'],
    ['so many bytes of ids', 1000, 996, '50000'],
    ['so many bytes of settings', MAX_TOPIC_CONFIG_BYTES / 32_768, 5, longValue],
  ])('for %s, and for another once one is dropped', (_limit, count, idLength, value) => {
    const { ids, set } = clusterWith(count, idLength, value);
    expect(set('new', '50000')).toBe(ErrorCode.POLICY_VIOLATION);
    expect([set(ids[0]!, '50001'), set(ids[1]!), set('new', '50000')]).toEqual([0, 0, 0]);
  });

  test('for no id that is empty, or too long for a path', () => {
    const { set } = clusterWith(0, 0);
    const longest = 'x'.repeat(MAX_GROUP_NODE_NAME_LENGTH);
    const codes = ['', longest, `${longest.slice(1)}/`].map((id) => set(id, '50000'));
    expect(codes).toEqual([ErrorCode.INVALID_REQUEST, ErrorCode.NONE, ErrorCode.INVALID_REQUEST]);
  });
});

test.each(['100%', 'a b', '%61'])('a node named %j by hand is reported, not taken for a group', (nodeName) => {
  expect(() => groupIdOfNode(nodeName)).toThrow(`/config/groups/${nodeName} isn't named by a percent-encoded group id`);
});
