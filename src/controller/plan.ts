import type { ClusterImage } from '../metadata/cluster-image';
import type { ImageDelta } from '../metadata/image-delta';
import type { TopicCensus } from './topic-census';

/** What the rules decide from. They change none of it. */
export interface ClusterState {
  readonly image: ClusterImage;
  readonly census: TopicCensus;
}

/** A decision: the change to make, and what to answer once it is stored. */
export interface Plan<Outcome> {
  readonly outcome: Outcome;
  readonly delta: ImageDelta;
}
