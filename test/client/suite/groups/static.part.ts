import { joinGroupApi } from '../../../../src/protocol/apis/join-group';
import type { StagedTest } from '../stage';
import { knownEverywhere } from './meddling';
import { Gate, PROTOCOLS, shared, Team } from './team';

export function part(test: StagedTest) {
  for (const mode of ['range', ...PROTOCOLS] as const) {
    test(`${mode}: a static member's restart moves nothing`, async ({ stage, expect }) => {
      const team = await Team.of(stage, mode, 2);
      const leader = await team.joined({ groupInstanceId: 'a' });
      const other = team.join({ groupInstanceId: 'b' });
      await shared([leader, other], [1, 1]);
      const [changes, partitions] = [[...other.changes], leader.partitions];
      await leader.consumer.close();
      const restarted = await team.joined({ groupInstanceId: 'a' });
      await team.write();
      await Promise.all([restarted, other].map((each) => each.hasHandled(`${each.partitions[0]}@0`)));
      expect([other.changes, restarted.partitions]).toEqual([changes, partitions]);
    });
  }

  test('in a classic group a second member with the same instance id fences the first', async ({ stage, expect }) => {
    const team = await Team.of(stage, 'cooperative');
    const first = await team.joined({ groupInstanceId: 'a' });
    const second = await team.joined({ groupInstanceId: 'a' });
    expect(await first.ended).toMatchObject({ code: 'FENCED_INSTANCE_ID' });
    expect(first.changes).toEqual(['assigned 0', 'lost 0']);
    await team.write();
    await second.hasHandled('0@0');
  });

  test('under the consumer protocol it is the second that is refused', async ({ stage, expect }) => {
    const team = await Team.of(stage, 'consumer');
    const first = await team.joined({ groupInstanceId: 'a' });
    expect(await team.join({ groupInstanceId: 'a' }).ended).toMatchObject({ code: 'UNRELEASED_INSTANCE_ID' });
    await team.write();
    await first.hasHandled('0@0');
    await first.consumer.commit();
    expect(first.changes).toEqual(['assigned 0']);
  });

  test("a static member that restarts with another topic doesn't keep the old one", async ({ stage, expect }) => {
    const team = await Team.of(stage, 'cooperative');
    const topic = await stage.topic();
    await knownEverywhere(stage, topic);
    await (await team.joined({ groupInstanceId: 'a' })).consumer.close();
    const { consumer } = await team.joined({ groupInstanceId: 'a', topics: [topic] });
    expect(consumer.assignment()).toEqual([{ topic, partition: 0 }]);
  });

  test('a static member that closes between two rounds leaves no partition unread', async ({ stage, expect }) => {
    const team = await Team.of(stage, 'cooperative', 2);
    const { proxy, client } = await stage.proxied();
    const secondRound = new Gate();
    const first = await team.joined({
      client,
      groupInstanceId: 'a',
      sessionTimeoutMs: 120_000,
      onPartitionsRevoked: () => proxy.intercept(joinGroupApi, secondRound.pass),
    });
    const second = team.join();
    await secondRound.reached();
    await first.consumer.close();
    await expect.poll(() => second.partitions).toContain(1);
  });
}
