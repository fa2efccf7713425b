import { setTimeout as delay } from 'node:timers/promises';
import type { StagedTest } from '../stage';
import { loudEntries, PROTOCOLS, Team, until, type Handler, type Player } from './team';

const [PARTITION_COUNT, MEMBER_COUNT, CHANGE_COUNT] = [5, 3, 12];

export function part(test: StagedTest) {
  for (const mode of ['range', ...PROTOCOLS] as const) {
    test(`${mode}: as members are replaced at any moment, each record is handled once, in order, by one handler`, async ({
      stage,
      expect,
    }) => {
      const team = await Team.of(stage, mode, PARTITION_COUNT);
      const steps = Array.from({ length: PARTITION_COUNT }, (): string[] => []);
      const handler: Handler = async ({ partition, offset }) => {
        steps[partition].push(`start ${offset}`);
        await delay(Math.random() * 100);
        steps[partition].push(`end ${offset}`);
      };
      const players: Player[] = Array.from({ length: MEMBER_COUNT }, () => team.join({ handler }));
      const closings: Promise<void>[] = [];
      for (let change = 0; change < CHANGE_COUNT; change++) {
        await Promise.all([team.write(), delay(Math.random() * 200)]);
        const index = Math.floor(Math.random() * MEMBER_COUNT);
        closings.push(players[index].consumer.close());
        players[index] = team.join({ handler });
      }
      await Promise.all(closings);
      await until(() => steps.every((each) => each.includes(`end ${CHANGE_COUNT - 1}`)));
      const expected = Array.from({ length: CHANGE_COUNT }, (_, offset) => [`start ${offset}`, `end ${offset}`]).flat();
      expect(steps).toEqual(steps.map(() => expected));
      expect(loudEntries(stage)).toEqual([]);
    });
  }
}
