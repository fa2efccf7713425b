import { createPartitionsApi } from '../../../../src/protocol/apis/create-partitions';
import { createTopicsApi } from '../../../../src/protocol/apis/create-topics';
import { deleteTopicsApi } from '../../../../src/protocol/apis/delete-topics';
import { metadataApi } from '../../../../src/protocol/apis/metadata';
import { inEveryVersion, inLatestVersion } from '../script';
import type { Session } from '../session';
import { configList, createTopic, MISSING_TOPIC, settle, TIMEOUT_MS } from '../topic-steps';

async function checkTopics(s: Session, step: string) {
  await settle(s);
  await s.check(
    step,
    metadataApi,
    { topics: null },
    { view: (reply) => reply.topics.filter(({ name }) => s.owns(name)) },
  );
}

const newTopic = (name: string, changes: object = {}) => ({ name, numPartitions: 1, replicationFactor: 1, ...changes });
const UNSET = { numPartitions: -1, replicationFactor: -1 };

const creation = inEveryVersion(createTopicsApi, 'counts, names and assignments', async (s) => {
  const create = (step: string, ...topics: object[]) => s.check(step, createTopicsApi, { topics });
  const assigned = (name: string, ...assignments: [number, number[]][]) =>
    newTopic(s.name(name), {
      ...UNSET,
      assignments: assignments.map(([partitionIndex, brokerIds]) => ({ partitionIndex, brokerIds })),
    });

  await create(
    'a topic',
    newTopic(s.name('a.b'), { numPartitions: 2, configs: configList({ 'retention.ms': '5000' }) }),
  );
  await create('the same again', newTopic(s.name('a.b')));
  await create('a name that differs by a dot', newTopic(s.name('a_b')));
  await create('the defaults', newTopic(s.name('defaults'), UNSET));
  await create('one name twice', newTopic(s.name('twice')), newTopic(s.name('twice')), newTopic(s.name('once')));
  await create('no topics');
  await create('illegal names', ...['', '.', '..', '../up', 'a b', 'é', 'x'.repeat(250)].map((name) => newTopic(name)));
  await create("the metadata log's name", newTopic('__cluster_metadata'));
  await create('the longest name', newTopic(s.name('').padEnd(249, 'x')));
  await create(
    'bad partition counts',
    ...[0, -2].map((numPartitions) => newTopic(s.name(`p${numPartitions}`), { numPartitions })),
  );
  await create('a huge partition count', newTopic(s.name('huge'), { numPartitions: 2 ** 31 - 1 }));
  await create(
    'bad replication factors',
    ...[0, -2, 2].map((replicationFactor) => newTopic(s.name(`r${replicationFactor}`), { replicationFactor })),
  );
  await create('an assignment', assigned('assigned', [1, [1]], [0, [1]]));
  await create(
    'bad assignments',
    assigned('unknown-broker', [0, [7]]),
    assigned('repeated-broker', [0, [1, 1]]),
    assigned('no-broker', [0, []]),
    assigned('repeated-partition', [0, [1]], [0, [1]]),
    assigned('late-start', [1, [1]]),
    assigned('gap', [0, [1]], [2, [1]]),
    { ...assigned('with-count', [0, [1]]), numPartitions: 1 },
    { ...assigned('with-factor', [0, [1]]), replicationFactor: 1 },
  );
  const topics = [newTopic(s.name('rehearsed')), newTopic(s.name('a.b'))];
  await s.check(
    'only validating',
    createTopicsApi,
    { topics, validateOnly: true },
    {
      view: (reply) => reply.topics.map((topic) => ({ ...topic, topicId: undefined })),
    },
  );
  await checkTopics(s, 'what was made');
  const colliding = ['c.d', 'c_d'].map((name) => newTopic(s.name(name)));
  await s.check(
    'two new names that differ by a dot',
    createTopicsApi,
    { topics: colliding },
    {
      view: (reply) => ({ created: reply.topics.filter(({ errorCode }) => errorCode === 0).length }),
    },
  );
});

const settings = inLatestVersion(createTopicsApi, 'settings', async (s) => {
  const cases: Record<string, string | null>[] = [
    { 'no.such.setting': '1' },
    { 'log.retention.ms': '1' },
    ...['soon', '', '-2', '-1', ' 5 ', '+5', '1.0', '9223372036854775807', '9223372036854775808', null].map(
      (value) => ({ 'retention.ms': value }),
    ),
    ...['compact, delete', 'compact,compact', 'Compact', 'shred', '', 'delete,'].map((value) => ({
      'cleanup.policy': value,
    })),
    ...['none', 'GZIP', 'zstd'].map((value) => ({ 'compression.type': value })),
    ...['TRUE', 'yes'].map((value) => ({ preallocate: value })),
    ...['1', '1.5', '1e-1'].map((value) => ({ 'min.cleanable.dirty.ratio': value })),
    ...['*', '0:1,1:1', '0'].map((value) => ({ 'leader.replication.throttled.replicas': value })),
    { 'segment.bytes': '1048575' },
    { 'segment.bytes': '2147483648' },
    { 'segment.ms': '0' },
    { 'min.insync.replicas': '0' },
    { 'compression.gzip.level': '0' },
    { 'min.compaction.lag.ms': '9', 'max.compaction.lag.ms': '8' },
    { 'message.format.version': '2.8' },
    { 'remote.storage.enable': 'true' },
  ];
  for (const configs of cases) {
    const topics = [newTopic(s.name('t'), { configs: configList(configs) })];
    await s.check(
      JSON.stringify(configs),
      createTopicsApi,
      { topics, validateOnly: true },
      {
        view: ({ topics: [topic] }) => ({
          ...topic,
          topicId: undefined,
          configs: topic.configs?.filter(({ name }) => name in configs),
        }),
      },
    );
  }
});

const growth = inEveryVersion(createPartitionsApi, 'growing', async (s) => {
  const { name } = await createTopic(s, 't', 2);
  const to = (count: number, ...brokerLists: number[][]) => ({
    name,
    count,
    assignments: brokerLists.length > 0 ? brokerLists.map((brokerIds) => ({ brokerIds })) : null,
  });
  const grow = (step: string, ...topics: object[]) =>
    s.check(step, createPartitionsApi, { topics, timeoutMs: TIMEOUT_MS });
  await grow('by one', to(3));
  await grow('with an assignment', to(5, [1], [1]));
  for (const count of [5, 4, 0, -1]) await grow(`to ${count}`, to(count));
  await grow('too few assignments', to(7, [1]));
  await grow('an empty list of assignments', { ...to(6), assignments: [] });
  await grow('an unknown broker', to(6, [7]));
  await grow('a repeated broker', to(6, [1, 1]));
  await grow('no broker', to(6, []));
  await grow('one topic twice', to(6), to(7));
  await grow('missing and illegal topics', { ...to(2), name: MISSING_TOPIC.name }, { ...to(2), name: 'a/b' });
  await grow('no topics');
  await s.check('only validating', createPartitionsApi, { topics: [to(9)], timeoutMs: TIMEOUT_MS, validateOnly: true });
  const internal = [{ ...to(9), name: '__consumer_offsets' }];
  await s.check('the offsets topic', createPartitionsApi, {
    topics: internal,
    timeoutMs: TIMEOUT_MS,
    validateOnly: true,
  });
  await checkTopics(s, 'the topic');
});

const deletion = inEveryVersion(deleteTopicsApi, 'deleting', async (s) => {
  const remove = (step: string, ...topics: { name?: string; topicId?: string }[]) =>
    s.check(step, deleteTopicsApi, {
      timeoutMs: TIMEOUT_MS,
      ...(s.version >= 6 ? { topics } : { topicNames: topics.map(({ name = '' }) => name) }),
    });
  const [a, b] = [await createTopic(s, 'a'), await createTopic(s, 'b')];
  await remove('by name', { name: a.name });
  await remove('the same again', { name: a.name });
  await remove('one name twice', { name: b.name }, { name: b.name });
  await remove('illegal names', { name: '' }, { name: '../up' });
  await remove('no topics');
  if (s.version >= 6) {
    const { name, topicId } = await createTopic(s, 'c');
    await remove('a name and an id in one', { name, topicId });
    await remove('a name and its id apart', { name }, { topicId });
    await remove('one id twice', { topicId }, { topicId });
    await remove('no name and no id', {});
    await remove('by id', { topicId });
    await remove('the same id again', { topicId });
  }
  await checkTopics(s, 'what is left');
  await createTopic(s, 'a', 2);
  await checkTopics(s, 'a name used again');
});

export const topicAdminScripts = [creation, settings, growth, deletion];
