import { listPartitionReassignmentsApi } from '../../../src/protocol/apis/list-partition-reassignments';
import type { Session } from './session';

export const [PREFERRED, UNCLEAN] = [0, 1];

/** One topic of an AlterPartitionReassignments request. Null cancels. */
export function move({ name }: { name: string }, replicas: number[] | null, partitionIndex = 0) {
  return { name, partitions: [{ partitionIndex, replicas }] };
}

export function checkReassignments(s: Session, step: string) {
  return s.check(step, listPartitionReassignmentsApi, { topics: null });
}
