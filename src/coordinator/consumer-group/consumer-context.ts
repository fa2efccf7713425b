import type { ImageSource } from '../../metadata/cluster-image';
import type { ErrorCode } from '../../protocol/error-codes';
import type { GroupContext } from '../classic-group/group-context';
import type { GroupWrite } from '../group-record';
import type { CoordinatorHost } from '../runtime/state-machine';
import type { ConsumerGroup } from './consumer-group';
import type { PatternMatcher } from './patterns/pattern-matcher';

/** What the operations on groups of the consumer protocol need of their shard. */
export interface ConsumerContext extends GroupContext {
  readonly consumerGroups: ReadonlyMap<string, ConsumerGroup>;
  readonly imageSource: ImageSource;
  readonly patternMatcher: PatternMatcher;
  readonly host: CoordinatorHost;
  /** The records have been replayed when it returns NONE, so an operation can go step by step. */
  write(write: GroupWrite): ErrorCode;
}
