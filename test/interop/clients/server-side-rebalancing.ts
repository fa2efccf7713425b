import { expect } from 'vitest';
import { consumerGroupDescribeApi } from '../../../src/protocol/apis/consumer-group-describe';
import { consumerGroupHeartbeatApi } from '../../../src/protocol/apis/consumer-group-heartbeat';
import { createPartitionsApi } from '../../../src/protocol/apis/create-partitions';
import { listGroupsApi } from '../../../src/protocol/apis/list-groups';
import { ErrorCode } from '../../../src/protocol/error-codes';
import { committedOffsets } from '../peers/committed-offsets';
import { askOnce } from '../peers/one-request';
import type { ClientKind, Consumer } from './client';
import type { Membership } from './commands';
import { expectOwnersToRead, expectShares, RECORDS_PER_ROUND } from './owners';
import type { Scenario, Scene } from './scenario';
import { eventually, keysOf, numberedMessages } from './stage';

type Where = Pick<Scene, 'stage' | 'group'>;

export const join = ({ client, topic, group }: Scene, extras: Partial<Membership> = {}) =>
  client.subscribe({ group, topic, rebalancing: 'by the broker', ...extras });

export async function describeGroup({ stage, group }: Where) {
  const coordinator = await stage.cluster.coordinatorOf(group);
  return (await askOnce(coordinator, consumerGroupDescribeApi, 1, { groupIds: [group] })).groups[0]!;
}

export function expectGroup(where: Where, facts: object): Promise<void> {
  return eventually(async () => expect(await describeGroup(where)).toMatchObject(facts));
}

function expectType({ stage, group }: Where, groupType: string): Promise<void> {
  return eventually(async () => {
    const { groups } = await askOnce(await stage.cluster.coordinatorOf(group), listGroupsApi, 5, {});
    expect(groups.find(({ groupId }) => groupId === group)).toMatchObject({ groupType, groupState: 'Stable' });
  });
}

/** A member that follows the broker only when the test says so, and holds up a rebalance at any other time. */
async function stubbornMember({ stage, topic, group }: Scene) {
  const coordinator = await stage.cluster.coordinatorOf(group);
  const identity = { groupId: group, memberId: 'stubborn', memberEpoch: 0 };
  const subscription = { rebalanceTimeoutMs: 120_000, subscribedTopicNames: [topic] };
  let topicPartitions: { topicId: string; partitions: number[] }[] = [];
  async function heartbeat() {
    const request = { ...identity, ...subscription, topicPartitions };
    const reply = await askOnce(coordinator, consumerGroupHeartbeatApi, 1, request);
    expect(reply.errorCode).toBe(ErrorCode.NONE);
    identity.memberEpoch = reply.memberEpoch;
    topicPartitions = reply.assignment?.topicPartitions ?? topicPartitions;
  }
  return {
    async followUntilItHas(partitionCount: number) {
      await eventually(async () => {
        await heartbeat();
        expect(topicPartitions[0]?.partitions).toHaveLength(partitionCount);
      });
      await heartbeat();
    },
    leave: () => askOnce(coordinator, consumerGroupHeartbeatApi, 1, { ...identity, memberEpoch: -1 }),
  };
}

export function serverSideRebalancingScenarios(kind: ClientKind, scenario: Scenario): void {
  scenario('reads and commits the partitions that stay while a rebalance waits for another member', async (scene) => {
    const { stage, topic, group } = scene;
    await stage.createTopic(topic, 6);
    const stubborn = await stubbornMember(scene);
    await stubborn.followUntilItHas(6);
    const first = await join(scene);
    await stubborn.followUntilItHas(3);
    await expectShares([first], [3]);

    const second = await join(scene);

    await expectShares([first, second], [2, 1]);
    const moved = second.partitions;
    await expectOwnersToRead(scene, 'meanwhile', [first, second]);
    await eventually(async () => {
      const offsets = await committedOffsets(await stage.cluster.coordinatorOf(group), group, topic, first.partitions);
      expect(offsets).toEqual([RECORDS_PER_ROUND, RECORDS_PER_ROUND]);
    });
    expect(await describeGroup(scene)).toMatchObject({ groupState: 'Reconciling', assignorName: 'uniform' });

    await stubborn.leave();
    await expectShares([first, second], [3, 3]);
    await expectOwnersToRead(scene, 'later', [first, second]);
    expect([first.revoked, second.revoked]).toEqual([moved, []]);
  });

  scenario('takes up new partitions, and those of a member that leaves, where it left off', async (scene) => {
    const { stage, topic } = scene;
    await stage.createTopic(topic, 2);
    const [first, second] = [await join(scene), await join(scene)];
    await expectShares([first, second], [1, 1]);
    const revokedBefore = [...first.revoked];
    const growth = { topics: [{ name: topic, count: 4, assignments: null }], timeoutMs: 30_000 };
    await askOnce(stage.cluster.anyServing(), createPartitionsApi, 3, growth);
    await stage.awaitLeader(topic, 3);
    await expectShares([first, second], [2, 2]);
    await expectOwnersToRead(scene, 'shared', [first, second]);

    await second.close();

    await expectShares([first], [4]);
    await expectOwnersToRead(scene, 'alone', [first]);
    expect(first.revoked).toEqual(revokedBefore);
    expectNoRepeats([first, second]);
  });

  scenario('reads the topics that match its pattern, also one that is created later', async (scene) => {
    const { client, stage, topic } = scene;
    async function fill(name: string) {
      await stage.createTopic(name);
      const messages = numberedMessages(name, 2);
      await client.call('produce', { topic: name, partition: 0, messages });
      return keysOf(messages);
    }
    const early = await fill(`${topic}.1`);
    await fill(`${topic}.1x`);
    const member = await join(scene, { pattern: `${topic}\\.\\d+` });
    await eventually(() => expect(member.keys).toEqual(early));

    const late = await fill(`${topic}.22`);

    await eventually(() => expect(member.keys).toEqual([...early, ...late]));
    await expectGroup(scene, { members: [{ subscribedTopicNames: [], assignment: { topicPartitions: [{}, {}] } }] });
  });

  scenario('moves a live group from the classic protocol, and back, one member at a time', async (scene) => {
    await scene.stage.createTopic(scene.topic, 4);
    const joinClassically = () => join(scene, { rebalancing: 'cooperative', isImpatient: true });
    const everyone = [await joinClassically()];
    await expectShares(everyone, [4]);
    await expectOwnersToRead(scene, 'classic', everyone);

    for (const [groupType, joinAnew] of [
      ['consumer', () => join(scene)],
      ['classic', joinClassically],
    ] as const) {
      const [old, successor] = [everyone.at(-1)!, await joinAnew()];
      everyone.push(successor);
      await expectShares([old, successor], [2, 2]);
      expect(old.revoked.toSorted()).toEqual(successor.partitions);
      await expectType(scene, 'consumer');
      await expectOwnersToRead(scene, `mixed before ${groupType}`, [old, successor]);
      await old.close();
      await expectShares([successor], [4]);
      await expectType(scene, groupType);
      await expectOwnersToRead(scene, `all ${groupType}`, [successor]);
    }
    expectNoRepeats(everyone);
  });

  if (kind.cannotLeaveAsStaticMember) return;

  scenario('restarts a static member under the range assignor, with no rebalance', async (scene) => {
    await scene.stage.createTopic(scene.topic, 4);
    const bystander = await join(scene, { instanceId: 'b', assignor: 'range' });
    const restarted = await join(scene, { instanceId: 'a', assignor: 'range' });
    await eventually(() => expect([restarted.partitions, bystander.partitions].join(' ')).toBe('0,1 2,3'));
    await expectGroup(scene, { groupState: 'Stable', assignorName: 'range' });
    const { groupEpoch } = await describeGroup(scene);

    await restarted.close();
    const successor = await join(scene, { instanceId: 'a', assignor: 'range' });

    await eventually(() => expect(successor.partitions).toEqual([0, 1]));
    await expectOwnersToRead(scene, 'later', [bystander, successor]);
    await expectGroup(scene, { groupState: 'Stable', groupEpoch });
  });
}

function expectNoRepeats(members: readonly Consumer[]): void {
  const keys = members.flatMap((member) => member.keys);
  expect(keys).toEqual([...new Set(keys)]);
}
