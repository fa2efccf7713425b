import type { Admin, ConfigResource } from '../../../../src/entry/client';
import { uniqueName, type StagedTest } from '../stage';
import { codesOf, newTopic } from './admin-steps';

const entryOf = async (admin: Admin, resource: ConfigResource, name: string) =>
  (await admin.describeConfigs([resource]))[0].configs[name];

export function part(test: StagedTest) {
  test("a topic's settings are set, appended to, subtracted from and deleted", async ({ stage, expect }) => {
    const admin = stage.client.admin();
    const resource = { type: 'topic', name: uniqueName('topic') } as const;
    await admin.createTopics([{ topic: resource.name, configs: { 'retention.ms': 1e7 } }]);
    const [{ configs }] = await admin.describeConfigs([resource], { includeDocumentation: true });
    const own = { name: 'retention.ms', value: '10000000', source: 'topic' };
    expect(configs['retention.ms']).toMatchObject({ ...own, type: 'long', isReadOnly: false, isSensitive: false });
    expect(configs['retention.ms'].synonyms[0]).toEqual(own);
    expect(configs['retention.ms'].documentation).toEqual(expect.any(String));

    const set = { 'min.cleanable.dirty.ratio': 1 };
    const change = { resource, set, delete: ['retention.ms'], append: { 'cleanup.policy': ['compact'] } };
    await admin.alterConfigs([change], { validateOnly: true });
    expect(await entryOf(admin, resource, 'retention.ms')).toMatchObject({ ...own, documentation: null });
    expect(await admin.alterConfigs([change])).toEqual([resource]);
    expect((await admin.describeConfigs([resource]))[0].configs).toMatchObject({
      'retention.ms': { source: 'default' },
      'min.cleanable.dirty.ratio': { value: '1.0' },
      'cleanup.policy': { value: 'delete,compact' },
    });
    await admin.alterConfigs([{ resource, subtract: { 'cleanup.policy': ['delete'] } }]);
    expect(await entryOf(admin, resource, 'cleanup.policy')).toMatchObject({ value: 'compact' });
  });

  test('a broker, the cluster and a group have settings of their own', async ({ stage, expect }) => {
    const admin = stage.client.admin();
    const { brokers } = await admin.describeCluster();
    const all = await admin.describeConfigs(brokers.map(({ id }) => ({ type: 'broker', id })));
    expect(all.map(({ configs }) => Number(configs['node.id'].value))).toEqual(brokers.map(({ id }) => id));
    const [broker, cluster] = [all.at(-1)!.resource, { type: 'cluster' } as const];
    const group = { type: 'group', name: uniqueName('group') } as const;
    // The cluster is shared, so this is a setting that no other test can feel.
    const name = 'log.cleaner.backoff.ms';
    await admin.alterConfigs([
      { resource: cluster, set: { [name]: 15_001 } },
      { resource: broker, set: { [name]: 15_002 } },
      { resource: group, set: { 'consumer.session.timeout.ms': 50_000 } },
    ]);
    const { synonyms } = await entryOf(admin, broker, name);
    expect(synonyms.slice(0, 2)).toEqual([
      { name, value: '15002', source: 'broker' },
      { name, value: '15001', source: 'cluster' },
    ]);
    expect(await entryOf(admin, group, 'consumer.session.timeout.ms')).toMatchObject({
      value: '50000',
      source: 'group',
    });
    expect(await admin.listConfigResources()).toEqual(expect.arrayContaining([broker, group]));
    await admin.alterConfigs([cluster, broker].map((resource) => ({ resource, delete: [name] })));
    expect(await entryOf(admin, cluster, name)).toBeUndefined();
  });

  test('each resource is refused for its own reason', async ({ stage, expect }) => {
    const admin = stage.client.admin();
    const set = { 'retention.ms': 'soon' };
    const changes = admin.alterConfigs([
      { resource: { type: 'topic', name: await newTopic(admin) }, set },
      { resource: { type: 'topic', name: uniqueName('topic') }, set: { 'retention.ms': 1 } },
      { resource: { type: 'broker', id: 99 }, set },
    ]);
    expect(await codesOf(changes)).toEqual(['INVALID_CONFIG', 'UNKNOWN_TOPIC_OR_PARTITION', 'BROKER_NOT_AVAILABLE']);
  });
}
