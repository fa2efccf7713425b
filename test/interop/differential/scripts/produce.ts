import { initProducerIdApi } from '../../../../src/protocol/apis/init-producer-id';
import { metadataApi } from '../../../../src/protocol/apis/metadata';
import { produceApi } from '../../../../src/protocol/apis/produce';
import { ALL_CODECS, DEFAULT_TIMESTAMP, makeBatch } from '../../../support/batches';
import { inEveryVersion, inLatestVersion, inVersions } from '../script';
import { CLOSED } from '../session';
import { checkContents, createTopic, MISSING_TOPIC, produceTo, succeeded } from '../topic-steps';

const batch = makeBatch(['a', 'b']);

const appends = inEveryVersion(produceApi, 'appends and refusals', async (s) => {
  const topic = await createTopic(s, 't', 3);
  await s.check('acks=all', produceApi, produceTo(topic, batch));
  await s.check('acks=1', produceApi, produceTo(topic, batch, 0, 1));
  await s.check('acks=2', produceApi, produceTo(topic, batch, 0, 2));
  await s.check('a timeout of zero', produceApi, { ...produceTo(topic, batch), timeoutMs: 0 });
  (await s.connection('tester')).sendWithoutReply(produceApi, s.version, produceTo(topic, batch, 0, 0));
  const odd = makeBatch([
    {
      key: '',
      value: null,
      headers: [
        ['h', null],
        ['h', ''],
        ['', 'v'],
      ],
    },
    '',
  ]);
  await s.check('null and empty parts, after acks=0', produceApi, produceTo(topic, odd));
  await checkContents(s, 'the log', topic);

  await s.check('zstd', produceApi, produceTo(topic, makeBatch(['z'], { codec: 'zstd' }), 1));
  await s.check('a missing topic', produceApi, produceTo(MISSING_TOPIC, batch));
  await s.check('an illegal topic name', produceApi, produceTo({ ...MISSING_TOPIC, name: '../up' }, batch));
  await s.check('no topics', produceApi, { acks: -1 });
  await s.check('no partitions', produceApi, { acks: -1, topicData: [topic] });
  await s.check('good and bad partitions together', produceApi, {
    acks: -1,
    topicData: [{ ...topic, partitionData: [-1, 2, 3].map((index) => ({ index, records: batch })) }],
  });
  const [{ topicId }] = (await s.send(metadataApi, { topics: [{ name: '__consumer_offsets' }] })).topics;
  await s.check('an internal topic', produceApi, produceTo({ name: '__consumer_offsets', topicId }, batch));
});

const oddRequests = inVersions(produceApi, [12, 13], 'odd requests', async (s) => {
  const topic = await createTopic(s, 't', 2);
  const partitionData = ['first', 'second'].map((value) => ({ records: makeBatch([value]) }));
  await s.check('one partition twice', produceApi, { acks: -1, topicData: [{ ...topic, partitionData }] });
  await checkContents(s, 'the log after one partition twice', topic);
  await s.check('a transactional id on a plain batch', produceApi, {
    ...produceTo(topic, batch, 1),
    transactionalId: 'x',
  });
  await s.check('no name and no id', produceApi, { acks: -1, topicData: [{ partitionData: [{ records: batch }] }] });
  await s.check('bad acks for a missing topic', produceApi, produceTo(MISSING_TOPIC, batch, 0, -2));

  const client = await s.connection('careless');
  client.sendWithoutReply(produceApi, s.version, produceTo(topic, batch, 9, 0));
  s.note('a failure with acks=0', await client.nextFrame().catch(() => CLOSED));
});

const topicRules = inVersions(produceApi, [7, 8, 13], "a topic's rules", async (s) => {
  const small = await createTopic(s, 'small', 1, { 'max.message.bytes': String(batch.length) });
  await s.check('a batch at the size limit', produceApi, produceTo(small, batch));
  await s.check('a batch over the size limit', produceApi, produceTo(small, makeBatch(['a', 'bb'])));
  const segmented = await createTopic(s, 'segmented', 1, {
    'segment.bytes': '1048576',
    'max.message.bytes': '2000000',
  });
  await s.check('a batch over the segment size', produceApi, produceTo(segmented, makeBatch(['x'.repeat(1 << 20)])));
  const demanding = await createTopic(s, 'demanding', 1, { 'min.insync.replicas': '2' });
  await s.check('a minimum ISR above the replica count', produceApi, produceTo(demanding, batch));

  const compacted = await createTopic(s, 'compacted', 1, { 'cleanup.policy': 'compact' });
  const stamped = await createTopic(s, 'stamped', 1, { 'message.timestamp.type': 'LogAppendTime' });
  const recent = await createTopic(s, 'recent', 1, { 'message.timestamp.before.max.ms': '60000' });
  for (const codec of ['uncompressed', 'gzip'] as const) {
    const keyless = makeBatch(['a', { key: 'k' }, 'c'], { codec });
    await s.check(`no key under compaction, ${codec}`, produceApi, produceTo(compacted, keyless));
    const early = makeBatch([{ key: 'k' }, { key: 'k', timestamp: DEFAULT_TIMESTAMP * 2 }], { codec });
    await s.check(`a time far ahead, ${codec}`, produceApi, produceTo(compacted, early));
    const both = makeBatch(['a', { key: 'k', timestamp: DEFAULT_TIMESTAMP * 2 }], { codec });
    await s.check(`no key and a time far ahead, ${codec}`, produceApi, produceTo(compacted, both));
    await s.check(`a time far behind, ${codec}`, produceApi, produceTo(recent, keyless));
    await s.check(`no time, ${codec}`, produceApi, produceTo(recent, makeBatch(['a'], { codec, timestamp: -1 })));
    await s.check(`the time of the append, ${codec}`, produceApi, produceTo(stamped, early));
  }
  await checkContents(s, 'the stamped log', stamped);
  await checkContents(s, 'the compacted log', compacted);
});

const compression = inLatestVersion(produceApi, 'compression', async (s) => {
  const { producerId } = succeeded(await s.send(initProducerIdApi, { transactionalId: null }));
  for (const target of ['producer', ...ALL_CODECS]) {
    const topic = await createTopic(s, target, 1, { 'compression.type': target });
    for (const [index, codec] of ALL_CODECS.entries()) {
      const records = makeBatch([{ key: codec, headers: [['h', 'v']] }, 'x'.repeat(70_000)], {
        codec,
        producerId,
        baseSequence: 2 * index,
      });
      await s.check(`${codec} to ${target}`, produceApi, produceTo(topic, records));
    }
    await checkContents(s, `the log of ${target}`, topic);
  }
  const tight = await createTopic(s, 'tight', 1, { 'compression.type': 'uncompressed', 'max.message.bytes': '500' });
  const growing = makeBatch(['x'.repeat(1000)], { codec: 'gzip' });
  await s.check('a batch that outgrows the limit when recompressed', produceApi, produceTo(tight, growing));
});

export const produceScripts = [appends, oddRequests, topicRules, compression];
