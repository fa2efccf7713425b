import { deleteGroupsApi } from '../../../../src/protocol/apis/delete-groups';
import { offsetFetchApi } from '../../../../src/protocol/apis/offset-fetch';
import { txnOffsetCommitApi } from '../../../../src/protocol/apis/txn-offset-commit';
import { commit, commitOf, soleMember } from '../group-steps';
import { inEveryVersion, inVersionsSince } from '../script';
import type { Session } from '../session';
import { createTopic, MISSING_TOPIC, type Topic } from '../topic-steps';
import { startProducer } from '../transaction-steps';

const FIRST_OF_VERSION_2 = 5;
const FETCH_VERSION = 9;

function checkOffsets(s: Session, step: string, groupId: string, { name }: Topic, requireStable = true) {
  const groups = [{ groupId, topics: [{ name, partitionIndexes: [0, 1] }] }];
  return s.check(step, offsetFetchApi, { groups, requireStable }, { version: FETCH_VERSION });
}

async function rig(s: Session) {
  const topic = await createTopic(s, 't', 2);
  const producer = await startProducer(s, 'p', s.version >= FIRST_OF_VERSION_2 ? 2 : 1);
  await producer.init();
  const groupId = s.name('g');
  const add = async () => void (s.version < FIRST_OF_VERSION_2 && (await producer.addOffsets(groupId)));
  const send = (step: string, offset: bigint, changes: object = {}) =>
    s.check(step, txnOffsetCommitApi, { ...producer.identity, ...commitOf(groupId, topic, offset), ...changes });
  return { topic, producer, groupId, add, send };
}

const outcomes = inEveryVersion(txnOffsetCommitApi, 'committed and aborted', async (s) => {
  const { topic, producer, groupId, add, send } = await rig(s);
  await send('before its partition is added', 1n);
  await add();
  await send('an offset', 2n, commitOf(groupId, topic, 2n, { committedLeaderEpoch: 3, committedMetadata: 'note' }));
  await checkOffsets(s, 'while it is open', groupId, topic);
  await checkOffsets(s, 'while it is open, stable or not', groupId, topic, false);
  await s.check(
    'all, while it is open',
    offsetFetchApi,
    { groups: [{ groupId, topics: null }], requireStable: true },
    { version: FETCH_VERSION },
  );
  await producer.commit();
  await checkOffsets(s, 'after the commit', groupId, topic);
  await add();
  await send('another', 3n);
  await producer.abort();
  await checkOffsets(s, 'after the abort', groupId, topic);
  await add();
  await send('a third', 4n);
  await commit(s, groupId, topic, 5n);
  await producer.commit();
  await checkOffsets(s, 'after a plain commit overtook it', groupId, topic);
  await add();
  await send('a fourth', 6n);
  await s.check('deleting the group meanwhile', deleteGroupsApi, { groupsNames: [groupId] });
  await producer.commit();
  await checkOffsets(s, 'after that', groupId, topic);
});

const refusals = inEveryVersion(txnOffsetCommitApi, 'bad requests', async (s) => {
  const { topic, producer, groupId, add, send } = await rig(s);
  await add();
  await send('an old epoch', 1n, { producerEpoch: 0 });
  await send('another producer id', 1n, { producerId: producer.producerId + 1_000_000 });
  await send('an unknown transactional id', 1n, { transactionalId: s.name('unknown') });
  await send('no such topic', 1n, commitOf(groupId, MISSING_TOPIC, 1n));
  await send('no such partition', 1n, commitOf(groupId, topic, 1n, { partitionIndex: 2 }));
  await send('long metadata', 1n, commitOf(groupId, topic, 1n, { committedMetadata: 'x'.repeat(4097) }));
  await send('no topics', 1n, { topics: [] });
  await checkOffsets(s, 'what is left', groupId, topic);
});

const members = inVersionsSince(txnOffsetCommitApi, 3, 'of a member', async (s) => {
  const { add, send } = await rig(s);
  await add();
  await send('of a group that does not exist', 1n, { memberId: 'nobody', generationId: 1 });
  const { memberId, generationId } = await soleMember(s, 'g', { groupInstanceId: 'one' });
  await send('of the member', 2n, { memberId, generationId, groupInstanceId: 'one' });
  await send('in another generation', 3n, { memberId, generationId: generationId + 1 });
  await send('of a stranger', 4n, { memberId: 'nobody', generationId });
  await send('of a replaced instance', 5n, { memberId: 'nobody', generationId, groupInstanceId: 'one' });
  await send('of no member', 6n);
});

export const transactionalOffsetScripts = [outcomes, refusals, members];
