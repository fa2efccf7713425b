import type { TopicPartition } from '../../../client/api/common';
import { nameOf } from '../../../client/partitions';
import { outcomesOf } from '../../../client/admin/outcomes';
import { reportFailures } from '../../shell/failures';
import { Folders, nameOfReplica, wantedFolders } from './folders';
import { plural, type Job } from './job';
import type { PlanEntry } from './plan-files';
import { clearThrottles } from './throttles';

interface Cancellation {
  readonly cancelled: readonly TopicPartition[];
  readonly throttlesCleared: boolean;
}

export async function cancel(job: Job, plan: readonly PlanEntry[], keepsThrottles: boolean): Promise<Cancellation> {
  const { admin, terminal } = job;
  const underWay = new Set((await admin.listReassignments()).map(nameOf));
  const moving = plan
    .filter((each) => underWay.has(nameOf(each)))
    .map(({ topic, partition }) => ({ topic, partition }));
  const outcomes = moving.length === 0 ? [] : await outcomesOf(admin.cancelReassignments(moving));
  // A move may arrive between the list and the request.
  const relevant = outcomes.filter((each) => each.ok || each.error.code !== 'NO_REASSIGNMENT_IN_PROGRESS');
  const cancelled = reportFailures(terminal, relevant);
  if (relevant.length === 0) job.say('None of the specified partition reassignments are active.');
  if (cancelled.length > 0) {
    const names = cancelled.map(nameOf).join(',');
    job.say(`Successfully cancelled partition ${plural('reassignment', cancelled.length)} for: ${names}`);
  }
  const folders = await Folders.namedIn(job, plan);
  const betweenFolders = wantedFolders(plan).filter((each) => folders.find(each, true));
  for (const each of betweenFolders) {
    terminal.fail(`The replica ${nameOfReplica(each)} is moving between folders, which this tool can't cancel.`);
  }
  // What still moves keeps its throttle.
  if (cancelled.length < relevant.length || betweenFolders.length > 0) return { cancelled, throttlesCleared: false };
  job.sayUnended('None of the specified partition moves are active.');
  const throttlesCleared = !keepsThrottles && (await clearThrottles(job, plan));
  if (throttlesCleared && moving.length < underWay.size) {
    terminal.warn(
      'Other partitions are still moving, now with no throttle. To set one, execute their plan with --additional --throttle.',
    );
  }
  return { cancelled, throttlesCleared };
}
