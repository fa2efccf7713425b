import { expect } from 'vitest';
import { upTo } from '../../support/up-to';
import type { ClientKind } from './client';
import type { Membership } from './commands';
import { expectOwnersToRead } from './owners';
import type { Scenario, Scene } from './scenario';
import { eventually, keysOf, numberedMessages } from './stage';

const PARTITIONS = upTo(4);

export function rebalancingScenarios(kind: ClientKind, scenario: Scenario): void {
  scenario("resumes at its group's offset, while another group reads everything", async (scene) => {
    const { client, stage, topic, group } = scene;
    await stage.createTopic(topic);
    const [early, late] = [numberedMessages('early', 5), numberedMessages('late', 5)];
    await client.call('produce', { topic, partition: 0, messages: early });
    const first = await client.subscribe({ group, topic });
    await eventually(() => expect(first.keys).toEqual(keysOf(early)));
    await first.close();

    await client.call('produce', { topic, partition: 0, messages: late });
    const second = await client.subscribe({ group, topic });
    const outsider = await client.subscribe({ group: `${group}-other`, topic });

    await eventually(() => expect(second.keys).toEqual(keysOf(late)));
    await eventually(() => expect(outsider.keys).toEqual(keysOf([...early, ...late])));
  });

  scenario('rebalances eagerly as a member comes and goes', async (scene) => {
    const { first, second } = await startPair(scene, { rebalancing: 'eager' });
    expect(new Set(first.revoked)).toEqual(new Set(PARTITIONS));
    await expectOwnersToRead(scene, 'shared', [first, second]);

    await second.close();

    await eventually(() => expect(first.partitions).toEqual(PARTITIONS));
    await expectOwnersToRead(scene, 'alone', [first]);
  });

  if (kind.hasCooperativeRebalancing) {
    scenario('rebalances cooperatively, giving up only the partitions that move', async (scene) => {
      const { first, second } = await startPair(scene, { rebalancing: 'cooperative' });
      const moved = second.partitions;
      await expectOwnersToRead(scene, 'shared', [first, second]);

      await second.close();

      await eventually(() => expect(first.partitions).toEqual(PARTITIONS));
      await expectOwnersToRead(scene, 'alone', [first]);
      expect(first.revoked.toSorted()).toEqual(moved);
    });
  }

  if (!kind.hasStaticMembers) return;

  for (const role of ['leader', 'follower']) {
    scenario(`restarts a static ${role} with no rebalance`, async (scene) => {
      const { client, topic, group } = scene;
      const { first, second } = await startPair(scene, { rebalancing: 'eager' }, ['leader', 'follower']);
      const [restarted, bystander] = role === 'leader' ? [first, second] : [second, first];
      const partitions = restarted.partitions;
      const revokedBefore = [...bystander.revoked];

      await restarted.close();
      const successor = await client.subscribe({ group, topic, rebalancing: 'eager', instanceId: role });

      // A rebalance would end only after the bystander had given up its partitions and joined again.
      await eventually(() => expect(successor.partitions).toEqual(partitions));
      await expectOwnersToRead(scene, 'later', [bystander, successor]);
      expect(bystander.revoked).toEqual(revokedBefore);
    });
  }
}

/** One member takes every partition; then a second joins, and they have two each. */
async function startPair(
  { client, stage, topic, group }: Scene,
  { rebalancing }: Pick<Membership, 'rebalancing'>,
  instanceIds: string[] = [],
) {
  await stage.createTopic(topic, PARTITIONS.length);
  const first = await client.subscribe({ group, topic, rebalancing, instanceId: instanceIds[0] });
  await eventually(() => expect(first.partitions).toEqual(PARTITIONS));
  const second = await client.subscribe({ group, topic, rebalancing, instanceId: instanceIds[1] });
  await eventually(() => {
    expect(second.partitions).toHaveLength(2);
    expect([...first.partitions, ...second.partitions].sort()).toEqual(PARTITIONS);
  });
  return { first, second };
}
