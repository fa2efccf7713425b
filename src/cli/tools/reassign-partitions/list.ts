import type { Reassignment } from '../../../client/api/admin-cluster';
import type { TopicPartition, WaitOptions } from '../../../client/api/common';
import { nameOf } from '../../../client/partitions';
import type { Job } from './job';

export async function list(job: Job): Promise<Reassignment[]> {
  const moves = await job.admin.listReassignments();
  job.say(moves.length === 0 ? 'No partition reassignments found.' : 'Current partition reassignments:');
  const part = (label: string, ids: readonly number[]): string =>
    ids.length === 0 ? '' : ` ${label}: ${ids.join(',')}.`;
  for (const move of moves) {
    const { replicas, addingReplicas, removingReplicas } = move;
    job.say(
      `${nameOf(move)}:${part('replicas', replicas)}${part('adding', addingReplicas)}${part('removing', removingReplicas)}`,
    );
  }
  return moves;
}

/** Those of these partitions that are moving. */
export async function movesOf(
  { admin }: Job,
  partitions: readonly TopicPartition[],
  options: WaitOptions = {},
): Promise<Reassignment[]> {
  const names = new Set(partitions.map(nameOf));
  return (await admin.listReassignments(options)).filter((move) => names.has(nameOf(move)));
}
