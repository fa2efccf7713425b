import { initProducerIdApi } from '../../../../src/protocol/apis/init-producer-id';
import { produceApi } from '../../../../src/protocol/apis/produce';
import { makeBatch } from '../../../support/batches';
import { inEveryVersion, inLatestVersion, inVersions } from '../script';
import type { Session } from '../session';
import { append, checkContents, createTopic, moveLogStart, produceTo, succeeded, type Topic } from '../topic-steps';

const producerIds = inEveryVersion(initProducerIdApi, 'ids', async (s) => {
  const request = { transactionalId: null, transactionTimeoutMs: -1 };
  const { producerId } = await s.ask('a first id', initProducerIdApi, request);
  await s.check('a second id', initProducerIdApi, request);
  await s.check('an empty transactional id', initProducerIdApi, { transactionalId: '', transactionTimeoutMs: 1000 });
  if (s.version < 3) return;
  await s.check('a known id and epoch', initProducerIdApi, { ...request, producerId, producerEpoch: 0 });
  await s.check('an id with no epoch', initProducerIdApi, { ...request, producerId });
  await s.check('an epoch with no id', initProducerIdApi, { ...request, producerEpoch: 3 });
});

/** Returns a function that sends two records under a new producer id. */
async function newProducer(s: Session, topic: Topic) {
  const { producerId } = succeeded(await s.send(initProducerIdApi, { transactionalId: null }));
  return (step: string, baseSequence: number, producerEpoch = 0, values = ['a', 'b']) =>
    s.check(step, produceApi, produceTo(topic, makeBatch(values, { producerId, producerEpoch, baseSequence })));
}

const sequences = inVersions(produceApi, [3, 8, 13], 'sequences and epochs', async (s) => {
  const topic = await createTopic(s, 't');
  const send = await newProducer(s, topic);
  await send('the first batch', 0);
  await send('its retry', 0);
  await send('a gap', 3);
  await send('an overlap', 1);
  await send('the same start with another length', 0, 0, ['a']);
  for (const sequence of [2, 4, 6, 8, 10]) await send(`sequence ${sequence}`, sequence);
  await send('a retry five batches back', 2);
  await send('a retry six batches back', 0);
  await send('a new epoch that goes on counting', 12, 1);
  await send('a new epoch from zero', 0, 1);
  await send('the old epoch', 12);
  await send('a retry from the old epoch', 10);
  await send('the greatest epoch', 0, 32_767);
  await checkContents(s, 'the log', topic);
  await moveLogStart(s, topic, -1);
  await send('the next batch once all records are deleted', 2, 32_767);
  await send('a gap once all records are deleted', 9, 32_767);
});

const strangers = inLatestVersion(produceApi, 'producers that the partition has not seen', async (s) => {
  const used = await createTopic(s, 'used');
  await append(s, used, [makeBatch(['x'])]);
  const wrapping = await newProducer(s, used);
  await wrapping('a start in the middle', 2 ** 31 - 3);
  await wrapping('a batch across the wrap', 2 ** 31 - 1);
  await wrapping('its retry', 2 ** 31 - 1);
  await wrapping('the batch after the wrap', 1);

  const survivor = await newProducer(s, await createTopic(s, 'new'));
  await survivor('a start in the middle on an empty log', 7);

  const refused = await newProducer(s, await createTopic(s, 'small', 1, { 'max.message.bytes': '200' }));
  await refused('a first batch that is too large', 0, 0, ['x'.repeat(300)]);
  await refused('the batch after a refused first batch', 1);

  const stamped = await newProducer(
    s,
    await createTopic(s, 'stamped', 1, { 'message.timestamp.type': 'LogAppendTime' }),
  );
  await stamped('a batch that the broker stamps', 0);
  await stamped('a retry of a stamped batch', 0);
});

export const idempotenceScripts = [producerIds, sequences, strangers];
