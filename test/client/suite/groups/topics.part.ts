import { consumerGroupHeartbeatApi } from '../../../../src/protocol/apis/consumer-group-heartbeat';
import { fetchApi } from '../../../../src/protocol/apis/fetch';
import { metadataApi, type MetadataResponse } from '../../../../src/protocol/apis/metadata';
import { uniqueName, type StagedTest } from '../stage';
import { deleteTopic, growTopic, knownEverywhere } from './meddling';
import { Gate, PROTOCOLS, shared, Team, until, type Player } from './team';

const topicsOf = ({ consumer }: Player) => [...new Set(consumer.assignment().map(({ topic }) => topic))];

export function part(test: StagedTest) {
  for (const mode of PROTOCOLS) {
    test(`${mode}: after ready no record is missed, and new partitions are shared out`, async ({ stage, expect }) => {
      const team = await Team.of(stage, mode);
      await team.write();
      const player = await team.joined({ autoOffsetReset: 'latest', metadataMaxAgeMs: 100 });
      await team.write();
      await expect.poll(() => player.handled).toEqual(['0@1']);
      await growTopic(stage, team.topic, 3);
      await shared([player], [3]);
      expect(player.changes).toEqual(['assigned 0', 'assigned 1,2']);
    });

    test(`${mode}: a topic that appears late is read, and until then it is the consumer's trouble`, async ({
      stage,
      expect,
    }) => {
      const team = new Team(stage, mode, uniqueName('late'), 1);
      const player = team.join({ allowAutoCreateTopics: false });
      await expect
        .poll(() => player.consumer.health())
        .toMatchObject({
          state: 'running',
          error: { code: 'UNKNOWN_TOPIC_OR_PARTITION' },
        });
      await stage.topic(1, {}, team.topic);
      await team.write();
      await player.hasHandled('0@0');
    });

    test(`${mode}: offsets of a deleted topic aren't committed to a new one of its name`, async ({ stage, expect }) => {
      const team = await Team.of(stage, mode);
      const { proxy, client } = await stage.proxied();
      // The consumer never hears of the change.
      let metadata: Promise<MetadataResponse> | undefined;
      proxy.intercept(metadataApi, (call) => (metadata ??= call.forward()));
      const first = await team.joined({ client });
      await team.write([0, 0]);
      await first.hasHandled('0@1');
      const fetches = new Gate();
      proxy.intercept(fetchApi, fetches.pass);
      await fetches.reached();
      await deleteTopic(stage, team.topic);
      await stage.topic(1, {}, team.topic);
      await knownEverywhere(stage, team.topic);
      await first.consumer.close();
      expect(await team.committed()).toEqual({});
    });

    test(`${mode}: a topic that is deleted and created again is read from its start`, async ({ stage, expect }) => {
      const team = await Team.of(stage, mode);
      const player = await team.joined({ allowAutoCreateTopics: false });
      await team.write([0, 0]);
      await player.hasHandled('0@1');
      await deleteTopic(stage, team.topic);
      await stage.topic(1, {}, team.topic);
      await knownEverywhere(stage, team.topic);
      await new Team(stage, mode, team.topic, 1).write([0, 0, 0]);
      await expect.poll(() => player.handled).toEqual(['0@0', '0@1', '0@0', '0@1', '0@2']);
    });
  }

  for (const mode of [...PROTOCOLS, 'no group'] as const) {
    test(`${mode}: a pattern follows topics as they come and go`, async ({ stage, expect }) => {
      const prefix = uniqueName('family');
      const team = new Team(stage, mode === 'no group' ? 'cooperative' : mode, `${prefix}-a`, 1);
      const groupId = mode === 'no group' ? undefined : team.groupId;
      const player = await team.joined({ groupId, topics: [new RegExp(`^${prefix}`, 'g')], metadataMaxAgeMs: 100 });
      await Promise.all([stage.topic(1, {}, `${prefix}-a`), stage.topic(1, {}, `${prefix}-b`)]);
      await expect.poll(() => topicsOf(player)).toEqual([`${prefix}-a`, `${prefix}-b`]);
      await deleteTopic(stage, `${prefix}-b`);
      await expect.poll(() => topicsOf(player)).toEqual([`${prefix}-a`]);
      await team.write();
      await player.hasHandled('0@0');
    });
  }

  test('ready waits for a coordinator that has yet to hear of the topic', async ({ stage, expect }) => {
    const team = await Team.of(stage, 'consumer');
    const { proxy, client } = await stage.proxied();
    let replies = 0;
    proxy.intercept(consumerGroupHeartbeatApi, async (call) => {
      const reply = await call.forward();
      return reply.errorCode === 0 && ++replies <= 2 ? { ...reply, assignment: { topicPartitions: [] } } : reply;
    });
    expect((await team.joined({ client })).partitions).toEqual([0]);
  });

  test('patterns leave out internal topics, unless excludeInternalTopics is off', async ({ stage, expect }) => {
    const team = await Team.of(stage, 'cooperative');
    await team.joined();
    await knownEverywhere(stage, '__consumer_offsets');
    const options = { topics: [/^__consumer/], autoOffsetReset: 'latest' } as const;
    expect(topicsOf(await team.joined({ ...options, groupId: uniqueName('group') }))).toEqual([]);
    const curious = await team.joined({ ...options, groupId: uniqueName('group'), excludeInternalTopics: false });
    expect(topicsOf(curious)).toEqual(['__consumer_offsets']);
  });

  test('a missing topic is created by default, and else asked for less and less often', async ({ stage, expect }) => {
    const created = await new Team(stage, 'cooperative', uniqueName('new'), 1).joined();
    expect(created.partitions).toEqual([0]);

    const { proxy, client } = await stage.proxied();
    new Team(stage, 'consumer', uniqueName('missing'), 1).join({ client, allowAutoCreateTopics: false });
    await until(() => proxy.seen(metadataApi).length >= 6);
    const times = proxy.seen(metadataApi).map(({ atMs }) => atMs);
    expect(times[5] - times[0]).toBeGreaterThan(20 + 40 + 80 + 160);
  });
}
