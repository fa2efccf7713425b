import { addOffsetsToTxnApi } from '../../../../src/protocol/apis/add-offsets-to-txn';
import { addPartitionsToTxnApi } from '../../../../src/protocol/apis/add-partitions-to-txn';
import { describeTransactionsApi } from '../../../../src/protocol/apis/describe-transactions';
import { endTxnApi } from '../../../../src/protocol/apis/end-txn';
import { findCoordinatorApi } from '../../../../src/protocol/apis/find-coordinator';
import { initProducerIdApi } from '../../../../src/protocol/apis/init-producer-id';
import { listTransactionsApi } from '../../../../src/protocol/apis/list-transactions';
import type { RequestInputOf } from '../../../../src/protocol/schema/api';
import { type TransactionalProducer, untilAccepted } from '../../../support/transactional-client';
import { inEveryVersion, inLatestVersion, inVersions, inVersionsSince } from '../script';
import { createTopic } from '../topic-steps';
import { checkTransaction, startProducer } from '../transaction-steps';

type Identity = TransactionalProducer['identity'];

const COMPLETE = ['CompleteCommit', 'CompleteAbort'];

/** Requests that don't come from the holder of a transactional id, whose epoch is above 1. */
const strangersTo = (identity: Identity): [string, Identity][] => [
  ['an unknown transactional id', { ...identity, transactionalId: `${identity.transactionalId}-unknown` }],
  ['an empty transactional id', { ...identity, transactionalId: '' }],
  ['another producer id', { ...identity, producerId: identity.producerId + 1_000_000 }],
  ['an old epoch', { ...identity, producerEpoch: 0 }],
  ['an epoch to come', { ...identity, producerEpoch: identity.producerEpoch + 1 }],
];

async function seasoned(starting: Promise<TransactionalProducer>) {
  const producer = await starting;
  await producer.init();
  await producer.init();
  return producer;
}

const coordinators = inVersionsSince(findCoordinatorApi, 1, 'of a transactional id', async (s) => {
  const key = s.name('p');
  await s.check('the id', findCoordinatorApi, {
    keyType: 1,
    ...(s.version < 4 ? { key } : { coordinatorKeys: [key] }),
  });
});

const inits = inEveryVersion(initProducerIdApi, 'a transactional id', async (s) => {
  const request = { transactionalId: s.name('p'), transactionTimeoutMs: 60_000 };
  const { producerId } = await s.ask('a new id', initProducerIdApi, request);
  await s.check('again, with another timeout', initProducerIdApi, { ...request, transactionTimeoutMs: 900_000 });
  await checkTransaction(s, 'its state', request);
  for (const transactionTimeoutMs of [-1, 0, 900_001]) {
    await s.check(`a timeout of ${transactionTimeoutMs}`, initProducerIdApi, { ...request, transactionTimeoutMs });
  }
  if (s.version < 3) return;
  const resumed = { ...request, producerId, producerEpoch: 1 };
  await s.check('resuming', initProducerIdApi, resumed);
  await s.check('its repeat', initProducerIdApi, resumed);
  await s.check('resuming an older epoch', initProducerIdApi, { ...resumed, producerEpoch: 0 });
  await s.check('resuming an epoch to come', initProducerIdApi, { ...resumed, producerEpoch: 9 });
  await s.check('resuming another id', initProducerIdApi, { ...resumed, producerId: producerId + 1_000_000 });
  await s.check('resuming what was forgotten', initProducerIdApi, { ...resumed, transactionalId: s.name('q') });
});

const takeOvers = inLatestVersion(initProducerIdApi, 'with a transaction open', async (s) => {
  const { name: topic } = await createTopic(s, 't');
  for (const version of [1, 2] as const) {
    for (const resumes of [false, true]) {
      const step = `${resumes ? 'the same' : 'another'} producer, of version ${version}`;
      const producer = await startProducer(s, step, version);
      await producer.send(['a'], { topic });
      const zombie = producer.frozen();
      s.note(step, await untilAccepted(() => producer.initProducerId({ resumes })));
      await checkTransaction(s, `the state after ${step}`, producer);
      s.note(`the old epoch's commit after ${step}`, await zombie.endTxn(true));
    }
  }
});

const additions = inVersions(addPartitionsToTxnApi, [0, 1, 2, 3], 'from a client', async (s) => {
  const { name } = await createTopic(s, 't', 3);
  const producer = await seasoned(startProducer(s, 'p', 1));
  const add = (step: string, topics: { name: string; partitions: number[] }[], identity = producer.identity) =>
    s.check(step, addPartitionsToTxnApi, {
      v3AndBelowTransactionalId: identity.transactionalId,
      v3AndBelowProducerId: identity.producerId,
      v3AndBelowProducerEpoch: identity.producerEpoch,
      v3AndBelowTopics: topics,
    });
  for (const [step, identity] of strangersTo(producer.identity)) await add(step, [{ name, partitions: [0] }], identity);
  await add('partitions that are missing', [
    { name, partitions: [0, 3, -1] },
    { name: 'missing', partitions: [0] },
  ]);
  await checkTransaction(s, 'the state after refusals', producer);
  await add('no partition', []);
  await checkTransaction(s, 'the state with no partition', producer);
  await add('one partition twice', [{ name, partitions: [1, 1] }]);
  await add('the same again', [{ name, partitions: [1] }]);
  await checkTransaction(s, 'the state', producer);
});

const verifications = inVersionsSince(addPartitionsToTxnApi, 4, 'from a broker', async (s) => {
  const { name } = await createTopic(s, 't', 2);
  const [p, q] = [await seasoned(startProducer(s, 'p', 2)), await startProducer(s, 'q', 2)];
  const entry = (identity: Identity, verifyOnly: boolean, ...partitions: number[]) => ({
    ...identity,
    verifyOnly,
    topics: [{ name, partitions }],
  });
  const ask = (step: string, ...transactions: ReturnType<typeof entry>[]) =>
    s.check(
      step,
      addPartitionsToTxnApi,
      { transactions },
      {
        view: (reply) => ({
          ...reply,
          resultsByTransaction: reply.resultsByTransaction.map((result) => ({
            name: result.transactionalId,
            ...result,
          })),
        }),
      },
    );
  await ask('verifying with nothing open', entry(p.identity, true, 0));
  await ask('adding for one and verifying for another', entry(p.identity, false, 0), entry(q.identity, true, 0));
  await ask('verifying one that was added and one that was not', entry(p.identity, true, 0, 1));
  await ask('verifying a missing partition', entry(p.identity, true, 0, 2));
  for (const [step, identity] of strangersTo(p.identity)) {
    await ask(`verifying for ${step}`, entry(identity, true, 0));
    await ask(`adding for ${step}`, entry(identity, false, 0));
  }
  await checkTransaction(s, 'the state', p);
});

const offsets = inEveryVersion(addOffsetsToTxnApi, 'a group', async (s) => {
  const producer = await seasoned(startProducer(s, 'p', 1));
  const groupId = s.name('g');
  for (const [step, identity] of strangersTo(producer.identity)) {
    await s.check(step, addOffsetsToTxnApi, { ...identity, groupId });
  }
  await s.check('the group', addOffsetsToTxnApi, { ...producer.identity, groupId });
  await s.check('the same again', addOffsetsToTxnApi, { ...producer.identity, groupId });
  await checkTransaction(s, 'the state', producer);
});

const endings = inEveryVersion(endTxnApi, 'in each state', async (s) => {
  const { name: topic } = await createTopic(s, 't');
  const producer = await seasoned(startProducer(s, 'p', 1));
  async function end(step: string, committed: boolean, identity = producer.identity) {
    const { errorCode, producerEpoch } = await s.ask(step, endTxnApi, { ...identity, committed });
    if (errorCode === 0) await producer.untilState(...COMPLETE);
    producer.producerEpoch = Math.max(producer.producerEpoch, producerEpoch);
  }
  await end('a commit with nothing begun', true);
  await end('an abort with nothing begun', false);
  for (const [outcome, committed] of [['commit', true] as const, ['abort', false] as const]) {
    await untilAccepted(() => producer.addPartition({ topic }));
    const { identity } = producer;
    for (const [step, stranger] of strangersTo(identity)) await end(`${outcome} by ${step}`, committed, stranger);
    await end(outcome, committed);
    await checkTransaction(s, `the state after the ${outcome}`, producer);
    await end(`a repeat of the ${outcome}`, committed, identity);
    await end(`the opposite of the ${outcome}`, !committed, identity);
    await end(`a commit with nothing begun since the ${outcome}`, true);
    await end(`an abort with nothing begun since the ${outcome}`, false);
    await untilAccepted(() => producer.addPartition({ topic }));
    await end(`a late copy of the ${outcome}`, committed, identity);
  }
});

const timeouts = inLatestVersion(endTxnApi, 'after a timeout', async (s) => {
  const { name: topic } = await createTopic(s, 't');
  for (const version of [1, 2] as const) {
    const producer = await startProducer(s, `p${version}`, version, 1);
    await untilAccepted(() => producer.addPartition({ topic }));
    await producer.untilState('CompleteAbort');
    await checkTransaction(s, `the state, in version ${version}`, producer);
    s.note(`an addition in version ${version}`, { errorCode: await producer.addPartition({ topic }) });
    s.note(`a commit in version ${version}`, await producer.frozen().endTxn(true));
    s.note(`an abort in version ${version}`, await producer.frozen().endTxn(false));
    s.note(`resuming in version ${version}`, await producer.initProducerId({ resumes: true }));
  }
});

const descriptions = inEveryVersion(describeTransactionsApi, 'several ids', async (s) => {
  const { transactionalId } = await startProducer(s, 'p', 2);
  await s.check('none', describeTransactionsApi, { transactionalIds: [] });
  const transactionalIds = [transactionalId, s.name('unknown'), ''];
  await s.check('a known, an unknown and an empty one', describeTransactionsApi, { transactionalIds });
});

const listings = inEveryVersion(listTransactionsApi, 'filters', async (s) => {
  const { name: topic } = await createTopic(s, 't');
  const [idle, open, done] = [
    await startProducer(s, 'idle', 2),
    await startProducer(s, 'open', 2),
    await startProducer(s, 'done', 2),
  ];
  for (const producer of [idle, open, done]) s.normaliser.alias('producer', producer.producerId);
  for (const producer of [open, done]) await untilAccepted(() => producer.addPartition({ topic }));
  await done.commit();
  const list = (step: string, request: RequestInputOf<typeof listTransactionsApi>) =>
    s.check(step, listTransactionsApi, request, {
      view: ({ transactionStates, unknownStateFilters, ...rest }) => ({
        ...rest,
        unknownStateFilters: unknownStateFilters.toSorted(),
        own: transactionStates
          .filter(({ transactionalId }) => s.owns(transactionalId))
          .map((state) => ({ name: state.transactionalId, ...state })),
      }),
    });
  await list('no filter', {});
  await list('two states', { stateFilters: ['Ongoing', 'Empty'] });
  await list('states that nothing is in', { stateFilters: ['ongoing', 'Dead', 'PrepareEpochFence', 'Unknown'] });
  await list('producer ids', { producerIdFilters: [idle.producerId, done.producerId, -1] });
  await list('a state and a producer id', { stateFilters: ['Ongoing'], producerIdFilters: [idle.producerId] });
  if (s.version < 1) return;
  await list('a duration', { durationFilter: 3_600_000 });
  if (s.version < 2) return;
  for (const pattern of ['', '.*(open|done)', 'open', '(', '.*(?=n)']) {
    await list(`the pattern "${pattern}"`, { transactionalIdPattern: pattern });
  }
});

export const transactionCoordinatorScripts = [
  coordinators,
  inits,
  takeOvers,
  additions,
  verifications,
  offsets,
  endings,
  timeouts,
  descriptions,
  listings,
];
