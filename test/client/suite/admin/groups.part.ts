import { outcomesOf, type ResetTarget } from '../../../../src/entry/client';
import { deleteGroupsApi } from '../../../../src/protocol/apis/delete-groups';
import { offsetCommitApi } from '../../../../src/protocol/apis/offset-commit';
import { ErrorCode } from '../../../../src/protocol/error-codes';
import { uniqueName, type StagedTest } from '../stage';
import { codesOf, loseNextReply, newTopic } from './admin-steps';

export function part(test: StagedTest) {
  for (const type of ['classic', 'consumer'] as const) {
    test(`a ${type} group is described with its lag, and can be changed once it is empty`, async ({
      stage,
      expect,
    }) => {
      const admin = stage.client.admin();
      const [topic, groupId] = [await newTopic(admin, 2), uniqueName('group')];
      const [first, second] = [0, 1].map((partition) => ({ topic, partition }));
      await stage.client.producer().sendBatch(['a', 'b', 'c'].map((value) => ({ ...first, value })));
      await admin.alterGroupOffsets(groupId, [{ ...first, offset: 1 }]);
      const member = { groupInstanceId: 'only', clientId: 'reader', enableAutoCommit: false };
      const consumer = stage.client.consumer({ ...member, groupId, groupProtocol: type, topics: [topic] });
      const running = consumer.run(() => undefined);
      const owner = { instanceId: 'only', clientId: 'reader', clientHost: '/127.0.0.1' };
      const members = [{ ...owner, protocol: type, topics: [topic], assignment: [first, second] }];
      const listing = { groupId, type, state: 'Stable', protocolType: 'consumer' };
      await expect.poll(() => admin.describeGroups([groupId])).toMatchObject([{ ...listing, members }]);
      const [{ coordinatorId, assignor }] = await admin.describeGroups([groupId]);
      expect(assignor).toBe(type === 'classic' ? 'cooperative-sticky' : 'uniform');
      expect(await admin.listGroups({ states: ['Stable'], types: [type] })).toContainEqual({
        ...listing,
        coordinatorId,
      });
      for (const filter of [{ states: ['Empty'] }, { types: [type === 'classic' ? 'consumer' : 'classic'] }] as const) {
        expect(await admin.listGroups(filter)).not.toContainEqual(expect.objectContaining({ groupId }));
      }
      expect(await admin.listGroupLag(groupId)).toMatchObject([
        { ...first, committedOffset: 1, endOffset: 3, lag: 2, owner },
        { ...second, committedOffset: null, endOffset: 0, lag: null, owner },
      ]);

      expect(await admin.resetGroupOffsets(groupId, 'latest', { dryRun: true })).toMatchObject([{ offset: 3 }]);
      expect(await codesOf(admin.resetGroupOffsets(groupId, 'latest'))).toEqual(['NON_EMPTY_GROUP']);
      expect(await codesOf(admin.deleteGroupOffsets(groupId, [first]))).toEqual(['GROUP_SUBSCRIBED_TO_TOPIC']);
      await consumer.close();
      await running;
      expect(await codesOf(admin.deleteGroups([groupId]))).toEqual(['NON_EMPTY_GROUP']);
      expect(await codesOf(admin.removeGroupMembers(groupId, ['only', 'none']))).toEqual(['ok', 'UNKNOWN_MEMBER_ID']);
      expect(await admin.listGroupLag(groupId)).toMatchObject([{ lag: 2, owner: null }]);
      expect(await codesOf(admin.deleteGroups([groupId, uniqueName('group')]))).toEqual(['ok', 'GROUP_ID_NOT_FOUND']);
      expect(await codesOf(admin.describeGroups([groupId]))).toEqual(['GROUP_ID_NOT_FOUND']);
      await expect(admin.listGroupLag(groupId)).rejects.toMatchObject({ code: 'GROUP_ID_NOT_FOUND' });
    });
  }

  test('offsets are set, listed and deleted', async ({ stage, expect }) => {
    const admin = stage.client.admin();
    const [topic, groupId] = [await newTopic(admin, 2), uniqueName('group')];
    const offsets = [
      { topic, partition: 0, offset: 2 ** 40, leaderEpoch: 0, metadata: 'note' },
      { topic, partition: 1, offset: 0 },
    ];
    const altered = admin.alterGroupOffsets(groupId, [...offsets, { topic, partition: 2, offset: 0 }]);
    expect(await codesOf(altered)).toEqual(['ok', 'ok', 'UNKNOWN_TOPIC_OR_PARTITION']);
    expect(await admin.listGroupOffsets(groupId)).toEqual([offsets[0], { ...offsets[1], metadata: '' }]);
    expect(await admin.deleteGroupOffsets(groupId, [offsets[1]])).toEqual([{ topic, partition: 1 }]);
    expect(await admin.listGroupOffsets(groupId)).toEqual([offsets[0]]);
    expect(await admin.listTopics()).not.toContainEqual(expect.objectContaining({ isInternal: true }));
    expect(await admin.listTopics({ includeInternal: true })).toContainEqual(
      expect.objectContaining({ topic: '__consumer_offsets', isInternal: true }),
    );
  });

  test('a reset stays within the log, and changes nothing in a dry run or if a part fails', async ({
    stage,
    expect,
  }) => {
    const admin = stage.client.admin();
    const [topic, groupId, now] = [await newTopic(admin, 2), uniqueName('group'), Date.now()];
    const first = { topic, partition: 0 };
    await stage.client
      .producer()
      .sendBatch([0, 1, 2, 3, 4, 5].map((step) => ({ ...first, value: 'v', timestamp: now + step })));
    await admin.deleteRecords([{ ...first, beforeOffset: 1 }]);
    await expect(admin.resetGroupOffsets(groupId, 'latest')).rejects.toMatchObject({ code: 'NO_OFFSET' });
    await admin.resetGroupOffsets(groupId, { offset: 3 }, { partitions: [first] });
    const cases: [ResetTarget, number][] = [
      ['earliest', 1],
      ['latest', 6],
      [{ timestamp: now + 4 }, 4],
      [{ timestamp: now + 9 }, 6],
      [{ offset: 0 }, 1],
      [{ offset: 99 }, 6],
      [{ shiftBy: -1 }, 2],
      [{ shiftBy: -99 }, 1],
    ];
    for (const [to, offset] of cases) {
      expect(await admin.resetGroupOffsets(groupId, to, { dryRun: true })).toEqual([
        { ...first, previousOffset: 3, offset },
      ]);
    }
    const shift = admin.resetGroupOffsets(groupId, { shiftBy: 1 }, { partitions: [topic] });
    await expect(shift).rejects.toMatchObject({ code: 'NO_OFFSET', partition: 1 });
    expect(await codesOf(shift)).toEqual(['OPERATION_NOT_ATTEMPTED', 'NO_OFFSET']);
    expect(await admin.listGroupOffsets(groupId)).toMatchObject([{ offset: 3 }]);
  });

  test('a shift and a deletion survive a moved coordinator and a lost reply', async ({ stage, expect }) => {
    const { proxy, client } = await stage.proxied();
    const admin = client.admin();
    const [topic, groupId] = [await newTopic(admin), uniqueName('group')];
    await stage.client.producer().sendBatch(['a', 'b', 'c'].map((value) => ({ topic, value })));
    proxy.intercept(offsetCommitApi, () => {
      proxy.intercept(offsetCommitApi);
      return { topics: [{ name: topic, partitions: [{ partitionIndex: 0, errorCode: ErrorCode.NOT_COORDINATOR }] }] };
    });
    await admin.resetGroupOffsets(groupId, 'earliest', { partitions: [topic] });
    loseNextReply(proxy, offsetCommitApi);
    await admin.resetGroupOffsets(groupId, { shiftBy: 1 });
    expect(await admin.listGroupOffsets(groupId)).toMatchObject([{ offset: 1 }]);
    loseNextReply(proxy, deleteGroupsApi);
    expect(await outcomesOf(admin.deleteGroups([groupId]))).toEqual([{ ok: true, value: { groupId } }]);
    expect(proxy.seen(deleteGroupsApi)).toHaveLength(2);
  });
}
