import type { ClusterImage } from '../metadata/cluster-image';
import type { ImageDelta } from '../metadata/image-delta';
import type { AccessCensus } from './access/access-census';
import type { LogEndSurveys } from './partitions/log-end-surveys';
import type { PartitionEvents } from './partitions/partition-events';
import type { ReplicationPolicy } from './partitions/replica-sets';
import type { Roster } from './roster';
import type { TopicCensus } from './topics/topic-census';

/** What the rules decide from. They change none of it. */
export interface ClusterState {
  readonly image: ClusterImage;
  readonly census: TopicCensus;
  readonly accessCensus: AccessCensus;
  readonly roster: Roster;
  readonly surveys: Pick<LogEndSurveys, 'of'>;
  readonly policyOf: (image: ClusterImage, topic: string) => ReplicationPolicy;
}

/** A decision: the change to make, and what to answer and to log once it is stored. */
export interface Plan<Outcome> {
  readonly outcome: Outcome;
  readonly delta: ImageDelta;
  readonly events?: PartitionEvents;
}
