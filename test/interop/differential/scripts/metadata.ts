import { describeClusterApi } from '../../../../src/protocol/apis/describe-cluster';
import { describeTopicPartitionsApi } from '../../../../src/protocol/apis/describe-topic-partitions';
import { metadataApi, type MetadataResponse } from '../../../../src/protocol/apis/metadata';
import { inEveryVersion } from '../script';
import { createTopic, MISSING_TOPIC, settle } from '../topic-steps';

const named = (...names: string[]) => ({ topics: names.map((name) => ({ name })) });

const topics = inEveryVersion(metadataApi, 'brokers and topics', async (s) => {
  const { name, topicId } = await createTopic(s, 't', 2);
  const view = (reply: MetadataResponse) => ({ ...reply, topics: reply.topics.filter((topic) => s.owns(topic.name)) });
  await s.check('one topic', metadataApi, named(name));
  await s.check('one topic twice', metadataApi, named(name, name));
  await s.check('an empty list', metadataApi, named(), { view });
  await s.check('an internal topic', metadataApi, named('__consumer_offsets'));
  const illegal = named('', '.', '..', 'a/b', 'é', 'x'.repeat(250));
  await s.check('illegal names', metadataApi, illegal);
  if (s.version >= 1) await s.check('all topics', metadataApi, { topics: null }, { view });
  if (s.version >= 4) {
    await s.check('a missing topic', metadataApi, { ...named(MISSING_TOPIC.name), allowAutoTopicCreation: false });
    await s.check('illegal names, not to be created', metadataApi, { ...illegal, allowAutoTopicCreation: false });
  }
  if (s.version >= 8) {
    await s.check('authorized operations', metadataApi, {
      ...named(name, MISSING_TOPIC.name),
      allowAutoTopicCreation: false,
      includeTopicAuthorizedOperations: true,
      includeClusterAuthorizedOperations: s.version <= 10,
    });
  }
  if (s.version >= 10) {
    await s.check('by id', metadataApi, { topics: [{ name: null, topicId }] });
    await s.check('by id, with an empty name', metadataApi, { topics: [{ topicId }] });
    await s.check('by a missing id', metadataApi, { topics: [{ ...MISSING_TOPIC, name: null }] });
    await s.check('by id and by name', metadataApi, {
      topics: [{ name: null, topicId }, { name: '__consumer_offsets' }],
    });
    await s.check('no name and no id', metadataApi, { topics: [{ name: null }] });
  }
  await s.check('a topic that asking creates', metadataApi, named(s.name('auto')));
  await s.until(metadataApi, named(s.name('auto')), (reply) => reply.topics[0].partitions.length > 0);
  await s.check('the created topic', metadataApi, named(s.name('auto')));
});

const cluster = inEveryVersion(describeClusterApi, 'the cluster', async (s) => {
  await s.check('its id in Metadata', metadataApi, named());
  await s.check('brokers', describeClusterApi, {});
  await s.check('authorized operations', describeClusterApi, { includeClusterAuthorizedOperations: true });
  if (s.version >= 1) {
    for (const endpointType of [0, 2, 3])
      await s.check(`endpoint type ${endpointType}`, describeClusterApi, { endpointType });
  }
  if (s.version >= 2) await s.check('fenced brokers too', describeClusterApi, { includeFencedBrokers: true });
});

const pages = inEveryVersion(describeTopicPartitionsApi, 'pages', async (s) => {
  const [a, b] = [(await createTopic(s, 'a', 3)).name, (await createTopic(s, 'b', 2)).name];
  await settle(s);
  const check = (step: string, changes: object) =>
    s.check(step, describeTopicPartitionsApi, { ...named(b, a), ...changes }, { keepsOrder: true });
  const from = (topicName: string, partitionIndex: number) => ({ cursor: { topicName, partitionIndex } });
  for (const responsePartitionLimit of [-1, 0, 1, 3, 4, 5, 2000]) {
    await check(`a limit of ${responsePartitionLimit}`, { responsePartitionLimit });
  }
  await check('from inside the first topic', from(a, 2));
  await check('from the second topic', from(b, 0));
  await check('from past the last partition', from(a, 9));
  await check('from a negative partition', from(a, -1));
  await check('from a topic not asked for', from(MISSING_TOPIC.name, 0));
  await check('all topics from a cursor', { ...named(), ...from(a, 1), responsePartitionLimit: 3 });
  await check('one topic twice', named(a, a));
  await check('missing, illegal and internal topics', named(MISSING_TOPIC.name, 'a/b', '__consumer_offsets'));
});

export const metadataScripts = [topics, cluster, pages];
