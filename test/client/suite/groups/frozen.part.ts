import { findCoordinatorApi } from '../../../../src/protocol/apis/find-coordinator';
import { heartbeatApi } from '../../../../src/protocol/apis/heartbeat';
import { consumerGroupHeartbeatApi } from '../../../../src/protocol/apis/consumer-group-heartbeat';
import { joinGroupApi } from '../../../../src/protocol/apis/join-group';
import { offsetCommitApi } from '../../../../src/protocol/apis/offset-commit';
import type { Stage, StagedTest } from '../stage';
import { portsOf } from './meddling';
import { Gate, PROTOCOLS, shared, Team } from './team';

/** No request times out within a test, so only the news of the move can end a wait. */
const PATIENT = { requestTimeoutMs: 600_000 };

/** A coordinator that can freeze with its connections open. A second proxy stands for the broker that takes over. */
async function freezable(stage: Stage) {
  const [{ proxy, client }, { proxy: successor }] = [await stage.proxied(PATIENT), await stage.proxied()];
  const silence = new Gate();
  const freeze = () => {
    for (const api of [joinGroupApi, offsetCommitApi, heartbeatApi, consumerGroupHeartbeatApi])
      proxy.intercept(api, silence.pass);
  };
  const replace = () =>
    proxy.intercept(findCoordinatorApi, async (call) => {
      const reply = await call.forward();
      const coordinators = reply.coordinators.map((found) => {
        return { ...found, port: portsOf(successor)[portsOf(proxy).indexOf(found.port)] ?? found.port };
      });
      return { ...reply, coordinators };
    });
  return { proxy, client, silence, freeze, replace };
}

export function part(test: StagedTest) {
  for (const mode of PROTOCOLS) {
    test(`${mode}: once heartbeats have left a frozen coordinator, so do commits and joins`, async ({
      stage,
      expect,
    }) => {
      const team = await Team.of(stage, mode, 2);
      const { proxy, client, freeze, replace } = await freezable(stage);
      const first = await team.joined({ client });
      await first.consumer.commit();
      freeze();
      replace();
      const committing = first.consumer.commit();
      // In the place of their timeout.
      for (const api of [heartbeatApi, consumerGroupHeartbeatApi]) proxy.intercept(api, () => 'hang-up');
      await committing;
      await shared([first, team.join()], [1, 1]);
      expect(first.changes).toEqual(['assigned 0,1', 'revoked 1']);
    });
  }

  test('a first join, which has no heartbeats beside it, leaves a frozen coordinator too', async ({
    stage,
    expect,
  }) => {
    const team = await Team.of(stage, 'cooperative');
    const { client, silence, freeze, replace } = await freezable(stage);
    freeze();
    const player = team.join({ client });
    await silence.reached();
    replace();
    await player.consumer.ready();
    expect(player.partitions).toEqual([0]);
  });
}
