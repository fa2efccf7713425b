import type { ImageSource } from '../../metadata/cluster-image';
import type { GroupContext } from '../classic-group/group-context';
import type { ConsumerGroup } from '../consumer-group/consumer-group';
import type { OffsetTable } from './offset-table';

/** What the operations on offsets need of their shard. */
export interface OffsetContext extends Omit<GroupContext, 'random' | 'footprint' | 'addGroup'> {
  readonly consumerGroups: ReadonlyMap<string, ConsumerGroup>;
  readonly offsets: OffsetTable;
  readonly imageSource: ImageSource;
}
