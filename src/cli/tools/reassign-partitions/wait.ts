import { setTimeout as delay } from 'node:timers/promises';
import { messageOf } from '../../../base/millrace-error';
import type { ReplicaPlacement } from '../../../client/api/admin-cluster';
import { hasCode } from '../../../client/client-error';
import type { Job } from './job';
import { movesOf } from './list';
import { Progress } from './progress';
import { statusOf, type PlanStatus } from './verify';

const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 1000;
/** Long enough for a new controller to take over. */
const POLL_TIMEOUT_MS = 60_000;
/** The look at the end of the `--timeout` needs time too. */
const LAST_POLL_TIMEOUT_MS = 2000;
/** The broker that describes a partition may hear of a move's end later than the controller. */
const LOOKS_AT_A_DIFFERENCE = 5;
const GOES_ON = 'The move goes on: --verify --wait follows it, and --cancel ends it.';

/** Until none of the plan's partitions is moving. It throws if it gives up, since a script takes success for arrival. */
export async function untilOver(
  job: Job,
  plan: readonly ReplicaPlacement[],
  timeoutMs = Infinity,
): Promise<PlanStatus> {
  const signal = job.terminal.stopSignal();
  const deadlineMs = performance.now() + timeoutMs;
  const progress = new Progress(job, plan.length);
  let looksLeft = LOOKS_AT_A_DIFFERENCE;
  try {
    for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS)) {
      const pollMs = Math.min(POLL_TIMEOUT_MS, Math.max(LAST_POLL_TIMEOUT_MS, deadlineMs - performance.now()));
      const moves = await movesOf(job, plan, { signal, timeoutMs: Math.ceil(pollMs) });
      const leftMs = deadlineMs - performance.now();
      if (moves.length > 0) {
        if (leftMs <= 0) throw new Error(`Not over within the --timeout of ${timeoutMs} ms. ${GOES_ON}`);
        await progress.draw(moves);
      } else {
        const status = await statusOf(job, plan);
        if (status.partitions.every(({ state }) => state === 'completed') || --looksLeft === 0) return status;
      }
      await delay(leftMs > 0 ? Math.min(pauseMs, leftMs) : pauseMs, undefined, { signal });
    }
  } catch (cause) {
    if (signal.aborted) throw new Error(`Stopped waiting. ${GOES_ON}`, { cause });
    throw hasCode(cause, 'TIMED_OUT') ? new Error(`${messageOf(cause)} ${GOES_ON}`, { cause }) : cause;
  } finally {
    progress.erase();
  }
}
