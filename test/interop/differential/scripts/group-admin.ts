import { deleteGroupsApi } from '../../../../src/protocol/apis/delete-groups';
import { describeGroupsApi } from '../../../../src/protocol/apis/describe-groups';
import { listGroupsApi } from '../../../../src/protocol/apis/list-groups';
import { offsetFetchApi } from '../../../../src/protocol/apis/offset-fetch';
import { checkGroup, commit, Member, soleMember, startRebalance } from '../group-steps';
import { inEveryVersion } from '../script';
import { createTopic } from '../topic-steps';

const describing = inEveryVersion(describeGroupsApi, 'each state', async (s) => {
  const a = await soleMember(s, 'g', { groupInstanceId: 'one' });
  const b = new Member(s, a.groupId, 'b');
  await checkGroup(s, 'stable', a.groupId);
  const finish = await startRebalance(s, a, b);
  await checkGroup(s, 'while members rejoin', a.groupId);
  await finish();
  await checkGroup(s, 'before the sync', a.groupId);
  await Promise.all([a.leave(), b.leave()]);
  await checkGroup(s, 'empty', a.groupId);
  await checkGroup(s, 'missing', s.name('missing'));
  await s.check('several groups', describeGroupsApi, {
    groups: [a.groupId, s.name('missing'), a.groupId],
    includeAuthorizedOperations: s.version >= 3,
  });
  await s.check('no groups', describeGroupsApi, {});
});

const listing = inEveryVersion(listGroupsApi, 'filters', async (s) => {
  await soleMember(s, 'stable');
  await new Member(s, s.name('unsynced'), 'b', { protocolType: 'connect' }).join();
  await commit(s, s.name('offsets-only'), await createTopic(s, 't'), 1n);
  const list = (step: string, request: object) =>
    s.check(step, listGroupsApi, request, {
      view: (reply) => ({ ...reply, groups: reply.groups.filter(({ groupId }) => s.owns(groupId)) }),
    });
  await list('all', {});
  if (s.version < 4) return;
  for (const statesFilter of [['Stable'], ['EMPTY', 'completingrebalance'], [' Stable '], ['Sleepy']]) {
    await list(`states "${statesFilter}"`, { statesFilter });
  }
  if (s.version < 5) return;
  for (const type of ['classic', 'Classic', 'consumer', 'odd']) await list(`type ${type}`, { typesFilter: [type] });
});

const deleting = inEveryVersion(deleteGroupsApi, 'deleting', async (s) => {
  const remove = (step: string, ...groupsNames: string[]) => s.check(step, deleteGroupsApi, { groupsNames });
  const groupId = s.name('g');
  await commit(s, groupId, await createTopic(s, 't'), 1n);
  const a = await soleMember(s, 'g');
  await remove('a group in use and a missing one', groupId, s.name('missing'));
  await a.leave();
  await remove('an empty group, twice', groupId, groupId);
  await remove('the same again', groupId);
  await remove('no groups');
  await checkGroup(s, 'the group', groupId);
  await s.check('its offsets', offsetFetchApi, { groups: [{ groupId, topics: null }] });
  await new Member(s, groupId, 'b').join('a group of the same name');
});

export const groupAdminScripts = [describing, listing, deleting];
