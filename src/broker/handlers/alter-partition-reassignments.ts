import type { ControllerApi } from '../../controller/controller-api';
import type { Clock } from '../../ports/clock';
import type {
  AlterPartitionReassignmentsRequest,
  AlterPartitionReassignmentsResponseInput,
} from '../../protocol/apis/alter-partition-reassignments';
import { outcomeAt, withinTimeout } from '../request-timeout';

interface Parts {
  readonly clock: Clock;
  readonly controller: Pick<ControllerApi, 'reassignPartitions'>;
}

/** Replies once the moves have begun. ListPartitionReassignments tells when they are over. */
export async function handleAlterPartitionReassignments(
  { clock, controller }: Parts,
  { topics, allowReplicationFactorChange, timeoutMs }: AlterPartitionReassignmentsRequest,
): Promise<AlterPartitionReassignmentsResponseInput> {
  if (topics.length === 0) return {};
  const reassignments = topics.flatMap(({ name, partitions }) =>
    partitions.map(({ partitionIndex, replicas }) => ({ topic: name, partition: partitionIndex, replicas })),
  );
  const call = controller.reassignPartitions(reassignments, allowReplicationFactorChange);
  const outcomes = await withinTimeout(call, timeoutMs, clock);
  let index = 0;
  const responses = topics.map(({ name, partitions }) => ({
    name,
    partitions: partitions.map(({ partitionIndex }) => ({
      partitionIndex,
      errorMessage: null,
      ...outcomeAt(outcomes, index++),
    })),
  }));
  return { allowReplicationFactorChange, errorMessage: null, ...(Array.isArray(outcomes) ? {} : outcomes), responses };
}
