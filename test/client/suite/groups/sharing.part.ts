import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { consumerGroupHeartbeatApi } from '../../../../src/protocol/apis/consumer-group-heartbeat';
import { joinGroupApi } from '../../../../src/protocol/apis/join-group';
import { decodeSubscription } from '../../../../src/protocol/consumer-protocol';
import { uniqueName, type StagedTest } from '../stage';
import { heartbeatsAt } from './meddling';
import { Gate, loudEntries, MODES, PROTOCOLS, shared, Team, until, type Mode } from './team';

export function part(test: StagedTest) {
  for (const mode of Object.keys(MODES) as Mode[]) {
    test(`${mode}: members come and go quietly, a spare one idles, and no record is repeated`, async ({
      stage,
      expect,
    }) => {
      const team = await Team.of(stage, mode, 2);
      const first = await team.joined();
      await team.write();
      await first.hasHandled('0@0', '1@0');
      const players = [first, team.join(), team.join()];
      await shared(players, [0, 1, 1]);
      await team.write();
      for (const player of players) await player.hasHandled(...player.partitions.map((index) => `${index}@1`));

      const spare = players.find(({ partitions }) => partitions.length === 0)!;
      await Promise.all(players.filter((each) => each !== spare).map(({ consumer }) => consumer.close()));
      await team.write();
      await spare.hasHandled('0@2', '1@2');
      expect(players.flatMap(({ handled }) => handled).sort()).toEqual(['0@0', '0@1', '0@2', '1@0', '1@1', '1@2']);
      expect(loudEntries(stage)).toEqual([]);
    });
  }

  test('each group gets every record', async ({ stage, expect }) => {
    const team = await Team.of(stage, 'cooperative');
    await team.write();
    for (const groupId of [team.groupId, uniqueName('other')]) {
      const player = team.join({ groupId });
      await expect.poll(() => player.handled).toEqual(['0@0']);
      await player.consumer.close();
    }
  });

  for (const [mode, shares] of [
    ['range', ['0,1', '2,3']],
    ['roundrobin', ['0,2', '1,3']],
  ] as const) {
    test(`${mode} deals in its own way, and a pause outlasts its rebalance`, async ({ stage, expect }) => {
      const team = await Team.of(stage, mode, 4);
      const first = await team.joined({ groupInstanceId: 'a' });
      first.consumer.pause([{ topic: team.topic, partition: 0 }]);
      const second = team.join({ groupInstanceId: 'b' });
      await shared([first, second], [2, 2]);
      expect([first.partitions.join(), second.partitions.join()]).toEqual(shares);
      expect(first.changes).toEqual(['assigned 0,1,2,3', 'revoked 0,1,2,3', `assigned ${shares[0]}`]);
      expect(first.consumer.health().partitions.map(({ isPaused }) => isPaused)).toEqual([true, false]);
    });
  }

  for (const mode of PROTOCOLS) {
    test(`${mode}: a partition moves only once its handler has ended, and the others are read meanwhile`, async ({
      stage,
      expect,
    }) => {
      const team = await Team.of(stage, mode, 2);
      const gates = [new Gate(), new Gate()];
      const first = await team.joined({ handler: ({ partition }) => gates[partition].pass() });
      await team.write([0, 1, 0, 1]);
      await first.hasHandled('0@0', '1@0');
      const second = await team.joined();
      // Both assignors leave a member its lowest partitions.
      gates[0].open();
      await until(() => first.consumer.health().state === 'joining');
      await team.write([0]);
      await first.hasHandled('0@2');
      expect(second.partitions).toEqual([]);

      gates[1].open();
      await second.hasHandled('1@1');
      expect(second.handled).toEqual(['1@1']);
      expect(first.changes).toEqual(['assigned 0,1', 'revoked 1']);
    });

    test(`${mode}: a partition that went away doesn't come back paused`, async ({ stage, expect }) => {
      const team = await Team.of(stage, mode, 2);
      const first = await team.joined();
      first.consumer.pause(first.consumer.assignment());
      const second = team.join();
      await shared([first, second], [1, 1]);
      await second.consumer.close();
      await shared([first], [2]);
      expect(first.consumer.health().partitions.map(({ isPaused }) => isPaused)).toEqual([true, false]);
    });

    test(`${mode}: a handler may outlast the session`, async ({ stage, expect }) => {
      const team = await Team.of(stage, mode);
      const { proxy, client } = await stage.proxied();
      const gate = new Gate();
      const sessionTimeoutMs = 4000;
      const player = await team.joined({ client, sessionTimeoutMs, handler: gate.pass });
      await team.write([0, 0]);
      await gate.reached();
      const sinceMs = performance.now();
      await until(() => heartbeatsAt(proxy).some(({ atMs }) => atMs > sinceMs + sessionTimeoutMs));
      gate.open();
      await player.hasHandled('0@1');
      expect(player.changes).toEqual(['assigned 0']);
    });
  }

  test("a slow handler of a partition that is leaving doesn't hold up later rounds", async ({ stage, expect }) => {
    const team = await Team.of(stage, 'cooperative', 2);
    const gate = new Gate();
    const first = await team.joined({ handler: gate.pass });
    await team.write([1]);
    await gate.reached();
    const second = await team.joined();
    await until(() => first.consumer.health().state === 'joining');
    const third = await team.joined();
    expect([second.partitions, third.partitions]).toEqual([[], []]);

    // The partition is given back to the member that is still finishing it.
    await Promise.all([second.consumer.close(), third.consumer.close()]);
    gate.open();
    await first.hasSeen('assigned 1');
    await team.write([1]);
    await first.hasHandled('1@1');
    expect(first.handled).toEqual(['1@0', '1@1']);
  });

  test("the classic protocol's settings reach the coordinator", async ({ stage, expect }) => {
    const team = await Team.of(stage, 'range');
    const { proxy, client } = await stage.proxied();
    const settings = {
      groupInstanceId: 'one',
      sessionTimeoutMs: 40_000,
      maxPollIntervalMs: 50_000,
      clientRack: 'west',
    };
    await team.joined({
      client,
      ...settings,
      partitionAssignmentStrategy: ['roundrobin', 'range'],
      heartbeatIntervalMs: 300,
    });
    const { request } = proxy.seen(joinGroupApi)[0];
    expect(request).toMatchObject({ groupInstanceId: 'one', sessionTimeoutMs: 40_000, rebalanceTimeoutMs: 50_000 });
    expect(request.protocols.map(({ name }) => name)).toEqual(['roundrobin', 'range']);
    expect(decodeSubscription(request.protocols[0].metadata)?.rackId).toBe('west');
    await until(() => heartbeatsAt(proxy).length >= 2);
    const [one, two] = heartbeatsAt(proxy);
    expect(two.atMs - one.atMs).toBeGreaterThan(290);
  });

  test("the consumer protocol's settings reach the coordinator, which may refuse them", async ({ stage, expect }) => {
    const team = await Team.of(stage, 'consumer');
    const { proxy, client } = await stage.proxied();
    await team.joined({
      client,
      groupInstanceId: 'one',
      maxPollIntervalMs: 50_000,
      clientRack: 'west',
      groupRemoteAssignor: 'range',
    });
    expect(proxy.seen(consumerGroupHeartbeatApi)[0].request).toMatchObject({
      instanceId: 'one',
      rebalanceTimeoutMs: 50_000,
      rackId: 'west',
      serverAssignor: 'range',
    });
    expect(await team.join({ groupRemoteAssignor: 'other' }).ended).toMatchObject({ code: 'UNSUPPORTED_ASSIGNOR' });
  });

  test("a member that the group can't take stops with the reason", async ({ stage, expect }) => {
    const team = await Team.of(stage, 'range');
    await team.joined();
    const odd = team.join({ partitionAssignmentStrategy: ['roundrobin'] });
    expect(await odd.ended).toMatchObject({ code: 'INCONSISTENT_GROUP_PROTOCOL' });
    expect(await team.join({ sessionTimeoutMs: 200 }).ended).toMatchObject({ code: 'INVALID_SESSION_TIMEOUT' });
  });

  test('rebalances and commits are announced on diagnostics channels', async ({ stage, expect }) => {
    const team = await Team.of(stage, 'cooperative');
    const heard: unknown[] = [];
    const listen = (message: unknown) =>
      (message as { groupId: string }).groupId === team.groupId && heard.push(message);
    const channels = ['millrace:rebalance', 'millrace:commit'];
    for (const name of channels) subscribe(name, listen);
    const player = team.join({ clientId: 'me' });
    await team.write();
    await player.hasHandled('0@0');
    await player.consumer.close();
    for (const name of channels) unsubscribe(name, listen);
    const partitions = [{ topic: team.topic, partition: 0 }];
    expect(heard).toMatchObject([
      { clientId: 'me', change: 'assigned', partitions },
      { clientId: 'me', change: 'revoked', partitions },
      { clientId: 'me', offsets: [{ ...partitions[0], offset: 1 }] },
    ]);
  });
}
