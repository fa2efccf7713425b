import { consumerGroupHeartbeatApi } from '../../../../src/protocol/apis/consumer-group-heartbeat';
import { findCoordinatorApi } from '../../../../src/protocol/apis/find-coordinator';
import { heartbeatApi } from '../../../../src/protocol/apis/heartbeat';
import { joinGroupApi } from '../../../../src/protocol/apis/join-group';
import { leaveGroupApi } from '../../../../src/protocol/apis/leave-group';
import { metadataApi } from '../../../../src/protocol/apis/metadata';
import { offsetCommitApi } from '../../../../src/protocol/apis/offset-commit';
import { syncGroupApi } from '../../../../src/protocol/apis/sync-group';
import { ErrorCode } from '../../../../src/protocol/error-codes';
import { uniqueName, type StagedTest } from '../stage';
import { commitRefusal, heartbeatsAt, interceptHeartbeats, knownEverywhere, oust } from './meddling';
import { Gate, loudEntries, PROTOCOLS, shared, Team, until } from './team';

/** Longer than any wait of a test, so that a member that doesn't say goodbye is noticed. */
const LONG_SESSION = { sessionTimeoutMs: 120_000 };

export function part(test: StagedTest) {
  for (const mode of PROTOCOLS) {
    test(`${mode}: with a silent coordinator it loses its partitions, and is back only after its handler`, async ({
      stage,
      expect,
    }) => {
      const team = await Team.of(stage, mode);
      const { proxy, client } = await stage.proxied();
      const [work, silence] = [new Gate(), new Gate()];
      const signals: AbortSignal[] = [];
      const handler = (_: unknown, { signal }: { signal: AbortSignal }) => signals.push(signal) && work.pass();
      const player = await team.joined({ client, sessionTimeoutMs: 2000, handler });
      await team.write();
      await work.reached();
      interceptHeartbeats(proxy, silence.pass);
      await until(() => signals[0].aborted);
      interceptHeartbeats(proxy);
      expect(signals[0].reason).toMatchObject({ code: 'NOT_ASSIGNED' });
      expect(player.consumer.health()).toMatchObject({ state: 'joining', partitions: [] });
      expect(await team.committed()).toEqual({});
      expect(player.handled).toEqual(['0@0']);

      work.open();
      await work.reached(2);
      expect(player.changes.slice(0, 3)).toEqual(['assigned 0', 'lost 0', 'assigned 0']);
      expect(loudEntries(stage)[0].message).toContain('lost its partitions');
    });

    test(`${mode}: a partition that is lost while it is being revoked has one handler and one callback`, async ({
      stage,
      expect,
    }) => {
      const team = await Team.of(stage, mode, 2);
      const { proxy, client } = await stage.proxied();
      const gate = new Gate();
      const first = await team.joined({ client, handler: gate.pass });
      await team.write([1]);
      await gate.reached();
      const second = await team.joined();
      await until(() => first.consumer.health().state === 'joining');
      await oust(proxy);
      await second.hasHandled('1@0');
      await until(() => first.partitions.length === 0);
      await second.consumer.close();
      expect(first.changes).toEqual(['assigned 0,1']);
      gate.open();
      await shared([first], [2]);
      expect(first.changes).toEqual(['assigned 0,1', 'lost 0,1', 'assigned 0,1']);
    });

    test(`${mode}: heartbeats, commits and the goodbye all follow a coordinator that moves`, async ({
      stage,
      expect,
    }) => {
      const team = await Team.of(stage, mode);
      const { proxy, client } = await stage.proxied();
      const player = await team.joined({ client, ...LONG_SESSION });
      const moved = { errorCode: ErrorCode.NOT_COORDINATOR };
      const searchCount = proxy.seen(findCoordinatorApi).length;
      interceptHeartbeats(proxy, () => (interceptHeartbeats(proxy), moved));
      await until(() => proxy.seen(findCoordinatorApi).length > searchCount);
      proxy.intercept(
        offsetCommitApi,
        ({ request }) => (proxy.intercept(offsetCommitApi), commitRefusal(request, moved.errorCode)),
      );
      await player.consumer.commit();
      expect(proxy.seen(findCoordinatorApi).length).toBeGreaterThan(searchCount + 1);

      let goodbyes = 0;
      const refuseFirst = () => (++goodbyes === 1 ? moved : undefined);
      proxy.intercept(leaveGroupApi, refuseFirst);
      proxy.intercept(consumerGroupHeartbeatApi, ({ request }) =>
        request.memberEpoch < 0 ? refuseFirst() : undefined,
      );
      await player.consumer.close();
      expect([goodbyes, player.changes, loudEntries(stage)]).toEqual([2, ['assigned 0', 'revoked 0'], []]);
    });
  }

  for (const [moment, api, count] of [
    ['its first JoinGroup', joinGroupApi, 1],
    ['its second JoinGroup', joinGroupApi, 2],
    ['SyncGroup', syncGroupApi, 1],
  ] as const) {
    test(`a close during ${moment} doesn't leave the group waiting`, async ({ stage, expect }) => {
      const team = await Team.of(stage, 'cooperative');
      await team.committed();
      const { proxy, client } = await stage.proxied();
      const gate = new Gate();
      let answered = 0;
      proxy.intercept(api, async (call) => {
        const { errorCode } = await call.forward();
        const isAnswer = errorCode === ErrorCode.NONE || errorCode === ErrorCode.MEMBER_ID_REQUIRED;
        return isAnswer && ++answered === count ? gate.pass() : undefined;
      });
      const leaver = team.join({ client, ...LONG_SESSION });
      await gate.reached();
      const closing = leaver.consumer.close();
      gate.open();
      await closing;
      expect((await team.joined()).partitions).toEqual([0]);
      expect(proxy.seen(leaveGroupApi)).toHaveLength(1);
    });
  }

  test('a heartbeat of the old generation loses nothing, even between two tries of a round', async ({
    stage,
    expect,
  }) => {
    const team = await Team.of(stage, 'cooperative', 2);
    const { proxy, client } = await stage.proxied({ retryBackoffMs: 300 });
    const first = await team.joined({ client });
    const verdicts: number[] = [];
    proxy.intercept(heartbeatApi, async (call) => void verdicts.push((await call.forward()).errorCode));
    proxy.intercept(syncGroupApi, async () => {
      proxy.intercept(syncGroupApi);
      await until(() => verdicts.includes(ErrorCode.ILLEGAL_GENERATION));
      return 'hang-up';
    });
    await shared([first, team.join()], [1, 1]);
    expect(first.changes).toEqual(['assigned 0,1', 'revoked 1']);
  });

  for (const [cause, errorCode] of [
    ['the coordinator has moved', ErrorCode.NOT_COORDINATOR],
    ['the member has been dropped', ErrorCode.UNKNOWN_MEMBER_ID],
  ] as const) {
    test(`a join that hangs is given up when a heartbeat shows that ${cause}`, async ({ stage, expect }) => {
      const team = await Team.of(stage, 'cooperative', 2);
      const { proxy, client } = await stage.proxied();
      const first = await team.joined({ client });
      const hang = new Gate();
      proxy.intercept(joinGroupApi, hang.pass);
      const second = team.join();
      await hang.reached();
      proxy.intercept(joinGroupApi);
      if (errorCode === ErrorCode.UNKNOWN_MEMBER_ID) await oust(proxy);
      else interceptHeartbeats(proxy, () => (interceptHeartbeats(proxy), { errorCode }));
      await shared([first, second], [1, 1]);
      expect(first.changes.includes('lost 0,1')).toBe(errorCode === ErrorCode.UNKNOWN_MEMBER_ID);
    });
  }

  test('a coordinator that refuses every join is not flooded', async ({ stage, expect }) => {
    const { proxy, client } = await stage.proxied();
    proxy.intercept(joinGroupApi, () => ({ errorCode: ErrorCode.REBALANCE_IN_PROGRESS }));
    interceptHeartbeats(proxy, () => ({ errorCode: ErrorCode.FENCED_MEMBER_EPOCH }));
    for (const mode of PROTOCOLS) (await Team.of(stage, mode)).join({ client });
    const joinings = () => [
      proxy.seen(joinGroupApi),
      proxy.seen(consumerGroupHeartbeatApi).filter(({ request }) => request.memberEpoch === 0),
    ];
    await until(() => joinings().every(({ length }) => length >= 6));
    for (const tries of joinings()) expect(tries[5].atMs - tries[0].atMs).toBeGreaterThan(250);
  });

  test('under the consumer protocol no partition is taken on behind the back of a heartbeat', async ({
    stage,
    expect,
  }) => {
    const prefix = uniqueName('late');
    const team = new Team(stage, 'consumer', prefix, 1);
    const { proxy, client } = await stage.proxied();
    const player = team.join({ client, allowAutoCreateTopics: false, retryBackoffMaxMs: 100 });
    await until(() => heartbeatsAt(proxy).length > 0);
    const [metadata, beat] = [new Gate(), new Gate()];
    proxy.intercept(metadataApi, metadata.pass);
    await metadata.reached();
    proxy.intercept(consumerGroupHeartbeatApi, async (call) => {
      const { assignment } = await call.forward();
      if (assignment?.topicPartitions.length) proxy.intercept(consumerGroupHeartbeatApi, beat.pass);
      return undefined;
    });
    await knownEverywhere(stage, await stage.topic(1, {}, prefix));
    await beat.reached();
    metadata.open();
    await until(() => player.consumer.health().error === null);
    expect(player.partitions).toEqual([]);
    beat.open();
    await player.hasSeen('assigned 0');
  });
}
