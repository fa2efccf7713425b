import type { Timer } from '../../ports/clock';
import { MEMBER_BYTES } from '../footprint';
import type { Assignment } from '../../protocol/assignors/assignment';
import { type ConsumerProfile, JOINING, type Progress, Stage } from './consumer-record';
import { countOf, NOTHING } from './partition-sets';

/** About what each takes on the heap, before its text. */
const NAME_BYTES = 64;
const TOPIC_BYTES = 256;
const PARTITION_BYTES = 48;

export const BLANK_PROFILE: ConsumerProfile = {
  instanceId: null,
  rackId: null,
  clientId: '',
  clientHost: '',
  topicNames: [],
  pattern: '',
  rebalanceTimeoutMs: 0,
  assignor: null,
  classic: null,
};

export const NO_PROGRESS: Progress = {
  epoch: JOINING,
  previousEpoch: JOINING,
  stage: Stage.SETTLED,
  assigned: NOTHING,
  revoking: NOTHING,
};

/** The three stored parts change only by replay. */
export interface ConsumerMember {
  readonly id: string;
  profile: ConsumerProfile;
  target: Assignment;
  progress: Progress;
  session?: Timer | undefined;
  /** For the step that the group waits for it to take. */
  deadline?: Timer | undefined;
}

export function sizeOfProfile(memberId: string, profile: ConsumerProfile): number {
  const { instanceId, rackId, clientId, pattern, topicNames, classic } = profile;
  let sizeBytes = MEMBER_BYTES;
  for (const text of [memberId, instanceId, rackId, clientId, pattern]) sizeBytes += text?.length ?? 0;
  for (const name of topicNames) sizeBytes += NAME_BYTES + name.length;
  for (const [name, metadata] of classic?.protocols ?? []) sizeBytes += name.length + metadata.length;
  return sizeBytes;
}

function sizeOfPartitions(partitions: Assignment): number {
  return partitions.size * TOPIC_BYTES + countOf(partitions) * PARTITION_BYTES;
}

/** It counts twice, for the progress that will follow it. */
export function sizeOfTarget(target: Assignment): number {
  return 2 * sizeOfPartitions(target);
}

/** What a member holds beyond its target counts too, as it chooses how long it may take to give that up. */
export function sizeOfHoldings({ target, progress }: ConsumerMember): number {
  const targetBytes = sizeOfPartitions(target);
  return targetBytes + Math.max(targetBytes, sizeOfPartitions(progress.assigned) + sizeOfPartitions(progress.revoking));
}

export function subscribeAlike(left: ConsumerProfile, right: ConsumerProfile): boolean {
  return (
    left.pattern === right.pattern &&
    (left.topicNames === right.topicNames ||
      (left.topicNames.length === right.topicNames.length &&
        left.topicNames.every((name, index) => name === right.topicNames[index])))
  );
}

export function topicNamesOf(names: readonly string[]): string[] {
  return [...new Set(names)].sort();
}
