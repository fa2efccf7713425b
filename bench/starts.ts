import { setTimeout as delay } from 'node:timers/promises';
import { startLoneBroker } from './contenders';
import { residentMbOf } from './process-usage';
import type { Schedule } from './schedule';

const ROW = 'start on an empty folder';
const IDLE_SETTLING_MS = 2000;

export async function measureStarts(schedule: Schedule): Promise<void> {
  if (!schedule.isChosen(ROW)) return;
  const { warmUps, portable } = schedule.options;
  // One start is enough to bring the program's files into the page cache.
  for (const { run, order } of schedule.turns(Math.min(warmUps, 1))) {
    for (const contender of order) {
      const broker = await startLoneBroker(contender, { portable });
      try {
        await delay(IDLE_SETTLING_MS);
        schedule.note(run, ROW, contender, { startMs: broker.startTimeMs, idleMb: residentMbOf(broker.pid, 'now') });
      } finally {
        await broker.close();
      }
    }
  }
}
