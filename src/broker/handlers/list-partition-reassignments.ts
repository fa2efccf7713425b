import type { ImageSource } from '../../metadata/cluster-image';
import type {
  ListPartitionReassignmentsRequest,
  ListPartitionReassignmentsResponseInput,
} from '../../protocol/apis/list-partition-reassignments';

/** Only partitions that are being moved are listed. Those that don't exist are passed over, as in Kafka. */
export function handleListPartitionReassignments(
  { cluster: { image } }: { readonly cluster: ImageSource },
  request: ListPartitionReassignmentsRequest,
): ListPartitionReassignmentsResponseInput {
  const asked =
    request.topics ??
    [...image.topics.values()].map(({ name, partitions }) => ({ name, partitionIndexes: [...partitions.keys()] }));
  const topics = asked.map(({ name, partitionIndexes }) => ({
    name,
    partitions: partitionIndexes.flatMap((partitionIndex) => {
      const state = image.topics.get(name)?.partitions[partitionIndex];
      if (state === undefined || state.adding.length + state.removing.length === 0) return [];
      return {
        partitionIndex,
        replicas: state.replicas,
        addingReplicas: state.adding,
        removingReplicas: state.removing,
      };
    }),
  }));
  return { errorMessage: null, topics: topics.filter(({ partitions }) => partitions.length > 0) };
}
