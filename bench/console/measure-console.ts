import { launchChromium } from '../../test/interop/peers/chromium';
import type { Schedule } from '../schedule';
import { LIST_ROWS, measureLists } from './lists';
import { measureSearch, SEARCH_ROWS } from './search';
import { measureTail, TAIL_ROWS } from './tail';

const PARTS = [
  { rows: LIST_ROWS, measure: measureLists },
  { rows: TAIL_ROWS, measure: measureTail },
  { rows: SEARCH_ROWS, measure: measureSearch },
];

export async function measureConsole(schedule: Schedule): Promise<void> {
  const chosen = PARTS.filter(({ rows }) => schedule.chosenForMillrace(rows).length > 0);
  if (chosen.length === 0) return;
  const browser = await launchChromium();
  try {
    for (const { measure } of chosen) await measure(schedule, browser);
  } finally {
    await browser.close();
  }
}
