import type { ClusterImage } from '../../../metadata/cluster-image';

/** Orders all the images of a cluster, across its controllers. */
export interface FeedPosition {
  /** The created sequence of the node by which the image's controller held the seat. */
  readonly seat: number;
  /** Counts that controller's images from 1. */
  readonly sequence: number;
}

export interface PlacedImage {
  readonly image: ClusterImage;
  readonly position: FeedPosition;
  /** How many writes of controllers the store had taken by then. */
  readonly writeCount: number;
}

export const BEFORE_ANY_IMAGE: FeedPosition = { seat: -1, sequence: 0 };

export function isBefore(left: FeedPosition, right: FeedPosition): boolean {
  return left.seat === right.seat ? left.sequence < right.sequence : left.seat < right.seat;
}
