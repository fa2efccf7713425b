import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { openStateFolder } from '../../src/platform/state/state-folder';
import { silentLogger } from '../../src/ports/logger';
import { decodeTime } from '../../src/streams/state/byte-strings';
import { DATA, endOf, TIME_ORDER } from '../../src/streams/state/key-spaces';
import { windowOf } from '../../src/streams/state/timed-store';
import { residentMbOf } from '../process-usage';
import type { Schedule } from '../schedule';
import type { Arena } from './arena';
import { distinctKeys, orders } from './inputs';
import { GRACE_MS, STORE, WINDOW_MS, type Job, type Tally } from './job';
import { startWorker } from './workers';

const KEYS = 5_000_000;
const SAMPLE_INTERVAL_MS = 5;
const WRITE_ROW = 'streams, 5 million keys, writing';
const RESTORE_ROW = 'streams, 5 million keys, restoring';
const EXPIRY_ROW = 'streams, expired windows';

export const FOOTPRINT_ROWS = [WRITE_ROW, RESTORE_ROW, EXPIRY_ROW];

/** In a new process with Node's defaults. Linux keeps no peak of anonymous memory, so it is sampled. */
async function runAlone(job: Job, cpuProf: string | undefined): Promise<Tally & { peakMb: number }> {
  const worker = await startWorker('Millrace', cpuProf);
  let peakMb = 0;
  const sampling = setInterval(() => {
    try {
      peakMb = Math.max(peakMb, residentMbOf(worker.pid, 'anonymous'));
    } catch {
      // It has ended, and `run` says why.
    }
  }, SAMPLE_INTERVAL_MS);
  try {
    const tally = await worker.run(job);
    if (peakMb === 0) throw new Error('This kernel reports no RssAnon.');
    return { ...tally, peakMb };
  } finally {
    clearInterval(sampling);
    await worker.close();
  }
}

async function measureKeys(schedule: Schedule, arena: Arena): Promise<void> {
  const job = await arena.newJob(distinctKeys(KEYS), { guarantee: 'at_least_once' });
  for (const [row, records] of [[WRITE_ROW, KEYS] as const, [RESTORE_ROW, 0] as const]) {
    if (row === RESTORE_ROW && !schedule.isChosen(row)) break;
    rmSync(job.stateDir, { recursive: true, force: true });
    const { peakMb, seconds, rightKeys } = await runAlone({ ...job, records }, schedule.options.cpuProf);
    if (rightKeys !== KEYS) throw new Error(`${row}: the store has ${rightKeys} of its ${KEYS} keys.`);
    schedule.note(1, row, 'Millrace', { streamsAnonymousMb: peakMb, streamsSeconds: seconds });
  }
  await arena.discard(job);
}

/** The cache holds a fraction of one window's keys, so every window reaches the file before it expires. */
async function measureExpiry(schedule: Schedule, arena: Arena): Promise<void> {
  const input = orders(300_000);
  const job = await arena.newJob(input, { guarantee: 'at_least_once', cacheBytes: 2 ** 20 });
  await runAlone(job, undefined);
  await arena.check(job, input);
  const folder = await openStateFolder(join(job.stateDir, job.applicationId), silentLogger);
  const ends: number[] = [];
  for (const taskId of folder.taskIds()) {
    const file = await folder.open(taskId, STORE);
    const keysIn = (space: string) => file.scan(space, endOf(space), Infinity, false).map(([key]) => key);
    for (const key of keysIn(DATA)) ends.push(windowOf(key).end);
    for (const key of keysIn(TIME_ORDER)) ends.push(decodeTime(key, TIME_ORDER.length));
  }
  await folder.close();
  if (ends.length === 0) throw new Error(`${EXPIRY_ROW}: the files have no windows at all.`);
  // The orders end with a whole minute, so the last window has outlasted the grace of the one before.
  const lastStartMs = ends.reduce((last, end) => Math.max(last, end)) - WINDOW_MS;
  const expired = ends.filter((end) => end < lastStartMs + GRACE_MS);
  schedule.note(1, EXPIRY_ROW, 'Millrace', { streamsExpiredKeys: expired.length });
  await arena.discard(job);
}

export async function measureFootprint(schedule: Schedule, arena: Arena): Promise<void> {
  if (schedule.chosenForMillrace([WRITE_ROW, RESTORE_ROW]).length > 0) await measureKeys(schedule, arena);
  if (schedule.chosenForMillrace([EXPIRY_ROW]).length > 0) await measureExpiry(schedule, arena);
}
