import { describeProducersApi } from '../../../../src/protocol/apis/describe-producers';
import { fetchApi } from '../../../../src/protocol/apis/fetch';
import { listOffsetsApi } from '../../../../src/protocol/apis/list-offsets';
import { produceApi } from '../../../../src/protocol/apis/produce';
import { writeTxnMarkersApi } from '../../../../src/protocol/apis/write-txn-markers';
import { makeBatch, type BatchOptions } from '../../../support/batches';
import { transactionalBatch, type TransactionalProducer } from '../../../support/transactional-client';
import { inEveryVersion, inVersionsSince } from '../script';
import type { Session } from '../session';
import { append, createTopic, fetchTopic, MISSING_TOPIC, produceTo, type Topic } from '../topic-steps';
import { checkTransaction, startProducer } from '../transaction-steps';

const READ_COMMITTED = 1;
const FIRST_PRODUCE_OF_VERSION_2 = 12;

/** Markers carry the time of day, and the scripts' records a time long past, which would begin a new segment. */
const createLog = (s: Session, partitions = 1) => createTopic(s, 't', partitions, { 'segment.ms': String(2 ** 50) });

function checkCommitted(s: Session, step: string, topic: Topic, fetchOffset = 0) {
  return s.check(step, fetchApi, { isolationLevel: READ_COMMITTED, topics: [fetchTopic(topic, { fetchOffset })] });
}

function checkProducers(s: Session, step: string, ...topics: { name: string; partitionIndexes: number[] }[]) {
  return s.check(
    step,
    describeProducersApi,
    { topics },
    {
      // Each broker lists them in an order of its own, and gives out its ids in rising order.
      view(reply) {
        for (const { activeProducers } of reply.topics.flatMap(({ partitions }) => partitions)) {
          (activeProducers as { producerId: number }[]).sort((left, right) => left.producerId - right.producerId);
        }
        return reply;
      },
    },
  );
}

/** Committed at 0, aborted at 1, plain at 4, open at 5, and plain again at 6. */
async function logOfEveryFate(s: Session) {
  const topic = await createLog(s, 2);
  const [first, second] = [await startProducer(s, 'a', 1), await startProducer(s, 'b', 2)];
  await first.send(['committed'], { topic: topic.name });
  await second.send(['aborted'], { topic: topic.name });
  await first.commit();
  await second.abort();
  await append(s, topic, [makeBatch(['plain'])]);
  await second.send(['open'], { topic: topic.name });
  await append(s, topic, [makeBatch(['behind the open one'])]);
  return { topic, open: second };
}

const writes = inVersionsSince(produceApi, 3, 'in a transaction', async (s) => {
  const isVersion2 = s.version >= FIRST_PRODUCE_OF_VERSION_2;
  const topic = await createLog(s, 2);
  const producer = await startProducer(s, 'p', isVersion2 ? 2 : 1);
  await producer.init();
  const write = (step: string, options: BatchOptions & { transactionalId?: string | null }, partition = 0) => {
    const { transactionalId, ...batchOptions } = { ...producer.identity, ...options };
    const batch = transactionalBatch([step], batchOptions);
    return s.check(step, produceApi, { ...produceTo(topic, batch, partition), transactionalId });
  };
  await write('to a partition that was not added', {}, 1);
  if (!isVersion2) await producer.addPartition({ topic: topic.name });
  await write('with no transactional id', { transactionalId: null });
  await write('with an unknown transactional id', { transactionalId: s.name('unknown') });
  await write('in an old epoch', { producerEpoch: 0 });
  await write('the first', {});
  await write('its repeat', {});
  await write('after a gap', { baseSequence: 5 });
  await write('the second', { baseSequence: 1 });
  const plain = makeBatch(['plain'], { ...producer.identity, baseSequence: 2 });
  await s.check('outside the open transaction', produceApi, produceTo(topic, plain));
  await checkTransaction(s, 'its state', producer);
  const { identity } = producer;
  await producer.commit();
  await write('after the commit', { ...identity, baseSequence: 2 });
  await producer.init();
  await write('after a successor has started', { ...identity, baseSequence: 2 });
  await checkCommitted(s, 'the log', topic);
});

const reads = inEveryVersion(fetchApi, 'of committed records', async (s) => {
  const { topic, open } = await logOfEveryFate(s);
  for (const offset of [0, 3, 4, 5, 6, 7]) await checkCommitted(s, `from ${offset}`, topic, offset);
  await s.check('uncommitted', fetchApi, { topics: [fetchTopic(topic, {})] });
  await open.commit();
  await checkCommitted(s, 'once none is open', topic, 4);
});

const stableOffsets = inVersionsSince(listOffsetsApi, 2, 'of committed records', async (s) => {
  const { topic } = await logOfEveryFate(s);
  await append(s, topic, [makeBatch(['late'], { timestamp: Date.now() + 600_000 })]);
  for (const isolationLevel of [0, READ_COMMITTED]) {
    for (const [name, timestamp] of [
      ['the end', -1],
      ['the start', -2],
      ['an unstable time', Date.now() + 300_000],
    ] as const) {
      const topics = [{ name: topic.name, partitions: [{ partitionIndex: 0, timestamp }] }];
      await s.check(
        `${name} at level ${isolationLevel}`,
        listOffsetsApi,
        { replicaId: -1, isolationLevel, topics },
        {
          view: (reply) => ({
            ...reply.topics[0].partitions[0],
            timestamp: reply.topics[0].partitions[0].timestamp > 0,
          }),
        },
      );
    }
  }
});

const producers = inEveryVersion(describeProducersApi, 'in each state', async (s) => {
  const { topic, open } = await logOfEveryFate(s);
  const { name } = topic;
  await checkProducers(s, 'one ended and one open', { name, partitionIndexes: [0] });
  await open.commit();
  await checkProducers(s, 'both ended', { name, partitionIndexes: [0] });
  await checkProducers(s, 'none, and no such partition', { name, partitionIndexes: [1, 2, -1] });
  await checkProducers(s, 'no such topic', { name: MISSING_TOPIC.name, partitionIndexes: [0] });
  await checkProducers(s, 'a bad name', { name: 'a b', partitionIndexes: [0] });
  await checkProducers(s, 'nothing');
});

const operatorsAborts = inEveryVersion(writeTxnMarkersApi, "an operator's abort", async (s) => {
  const topic = await createLog(s);
  const producer = await startProducer(s, 'p', 1);
  await producer.init();
  await producer.send(['committed'], { topic: topic.name });
  await producer.commit();
  await producer.send(['hanging'], { topic: topic.name });
  const abort = (step: string, changes: Partial<TransactionalProducer['identity']> & object = {}) => {
    const { producerId, producerEpoch } = producer;
    const topics = [{ name: topic.name, partitionIndexes: [0] }];
    const marker = { producerId, producerEpoch, transactionResult: false, coordinatorEpoch: 0, topics, ...changes };
    return s.check(step, writeTxnMarkersApi, { markers: [marker] });
  };
  await abort('in an old epoch', { producerEpoch: 0 });
  await abort('of an old coordinator', { coordinatorEpoch: -1 });
  await abort('where there is no log', {
    topics: [
      { name: topic.name, partitionIndexes: [1] },
      { name: MISSING_TOPIC.name, partitionIndexes: [0] },
    ],
  });
  await checkCommitted(s, 'the log before', topic);
  await abort('the abort');
  await checkCommitted(s, 'the log after', topic);
  await checkProducers(s, 'its producer', { name: topic.name, partitionIndexes: [0] });
  await s.check('no markers', writeTxnMarkersApi, { markers: [] });
});

export const transactionalDataScripts = [writes, reads, stableOffsets, producers, operatorsAborts];
