import type { Schedule } from '../schedule';
import { Arena } from './arena';
import { FOOTPRINT_ROWS, measureFootprint } from './footprint';
import { measureSpeed, SPEED_ROWS } from './speed';

/** In these rows "Kafka" is Java's Kafka Streams. The broker is Millrace for both. */
export async function measureStreams(schedule: Schedule): Promise<void> {
  const isAnyChosen = SPEED_ROWS.some((row) => schedule.isChosen(row));
  if (!isAnyChosen && schedule.chosenForMillrace(FOOTPRINT_ROWS).length === 0) return;
  const arena = await Arena.start(schedule.options);
  try {
    await measureSpeed(schedule, arena);
    await measureFootprint(schedule, arena);
  } finally {
    await arena.close();
  }
}
