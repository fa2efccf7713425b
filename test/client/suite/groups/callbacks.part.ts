import type { StagedTest } from '../stage';
import { Gate, PROTOCOLS, Team, type Player } from './team';

const CALLBACKS = ['onPartitionsAssigned', 'onPartitionsRevoked'] as const;

export function part(test: StagedTest) {
  for (const mode of ['range', ...PROTOCOLS] as const) {
    test(`${mode}: one callback seeks before any record, and the other commits in time for the next owner`, async ({
      stage,
      expect,
    }) => {
      const team = await Team.of(stage, mode, 2);
      await team.write([0, 0, 1, 1]);
      const first: Player = team.join({
        enableAutoCommit: false,
        onPartitionsAssigned: (partitions) => {
          if (first.changes.length === 1) for (const partition of partitions) first.consumer.seek(partition, 1);
        },
        onPartitionsRevoked: () => first.consumer.commit(),
      });
      await first.hasHandled('0@1', '1@1');
      const second = team.join();
      await second.hasSeen('assigned');
      await team.write();
      await second.hasHandled(`${second.partitions[0]}@2`);
      expect(second.handled).toHaveLength(1);
      expect(first.handled.filter((record) => record.endsWith('@0'))).toEqual([]);
    });
  }

  for (const mode of PROTOCOLS) {
    for (const name of CALLBACKS) {
      const mistake = new Error('mistake');
      for (const deed of ['closes', 'throws'] as const) {
        test(`${mode}: if ${name} ${deed}, the consumer ends and the group goes on`, async ({ stage, expect }) => {
          const team = await Team.of(stage, mode, 2);
          const first: Player = team.join({
            [name]: async () => {
              if (deed === 'throws') throw mistake;
              await first.consumer.close();
            },
          });
          await first.hasSeen('assigned');
          const second = team.join();
          const error = { code: 'HANDLER_FAILED', cause: mistake };
          expect({ end: await first.ended }).toMatchObject({ end: deed === 'throws' ? error : undefined });
          await expect.poll(() => second.partitions).toEqual([0, 1]);
          const revoked = name === 'onPartitionsAssigned' ? ['revoked 0,1'] : ['revoked 1', 'revoked 0'];
          expect(first.changes).toEqual(['assigned 0,1', ...revoked]);
        });
      }
    }
  }

  test('a callback that never ends stops the consumer after maxPollIntervalMs', async ({ stage, expect }) => {
    const team = await Team.of(stage, 'consumer');
    const player = team.join({ maxPollIntervalMs: 300, onPartitionsAssigned: new Gate().pass });
    expect(await player.ended).toMatchObject({ code: 'PROCESSING_TIMED_OUT' });
  });
}
