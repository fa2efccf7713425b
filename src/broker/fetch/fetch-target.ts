import type { Uuid } from '../../base/uuid';
import { MAX_TOPIC_NAME_LENGTH } from '../../protocol/topic-name';
import type { FetchRequest } from '../../protocol/apis/fetch';

export const FIRST_VERSION_WITH_TOPIC_IDS = 13;

/** A partition that a client fetches. A session keeps it from one request to the next. */
export interface FetchTarget {
  readonly key: string;
  /** The request's version decides which of the two is set. */
  readonly topic: string;
  readonly topicId: Uuid;
  /** The name that the id stood for when it was last found. */
  foundName: string | undefined;
  wanted: FetchRequest['topics'][number]['partitions'][number];
  /** What the client was last told, so that an incremental reply can leave out what hasn't changed. */
  toldHighWatermark: number;
  toldLogStartOffset: number;
}

/** In the order in which they are read. */
export type FetchTargets = Map<string, FetchTarget>;

/**
 * Each partition's key holds a copy of the label, so a name that no topic can have, which may take 32 KB, is replaced
 * by its place in the request. No session keeps such a name.
 */
function labelOf(topic: string, topicId: Uuid, place: number): string {
  if (topic.length > MAX_TOPIC_NAME_LENGTH) return `#${place}`;
  return topic === '' ? ` ${topicId}` : ` ${topic}`;
}

export interface TargetObserver {
  named(target: FetchTarget): void;
  forgotten(target: FetchTarget): void;
}

/** Adds or updates the request's partitions, and drops those that it forgets. One named twice is fetched once. */
export function applyRequest(
  targets: FetchTargets,
  request: FetchRequest,
  incremental: boolean,
  observer?: TargetObserver,
): FetchTargets {
  let place = 0;
  for (const { topic, topicId, partitions } of request.topics) {
    const label = labelOf(topic, topicId, place++);
    for (const wanted of partitions) {
      const key = `${wanted.partition}${label}`;
      let target = targets.get(key);
      if (target === undefined) {
        target = { key, topic, topicId, foundName: undefined, wanted, toldHighWatermark: -1, toldLogStartOffset: -1 };
        targets.set(key, target);
      }
      target.wanted = wanted;
      observer?.named(target);
    }
  }
  if (!incremental) return targets;
  for (const { topic, topicId, partitions } of request.forgottenTopicsData) {
    const label = labelOf(topic, topicId, place++);
    for (const partition of partitions) {
      const target = targets.get(`${partition}${label}`);
      if (target !== undefined && targets.delete(target.key)) observer?.forgotten(target);
    }
  }
  return targets;
}
