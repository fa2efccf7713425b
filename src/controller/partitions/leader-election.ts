import { NO_LEADER, NOBODY, type PartitionImage } from '../../metadata/cluster-image';
import type { LogEnd, Survey } from './log-end-surveys';
import { union, withIsr, withLeader, type Replicas, type ReplicationPolicy } from './replica-sets';
import { isActive, type Membership } from '../roster';

/** How long the last leader waits for the reports of other candidates: those that are down, and those that are up. */
export const ABSENT_REPLICA_GRACE_MS = 5000;
export const SILENT_REPLICA_GRACE_MS = 30_000;

/** All that a partition's rules go by, besides the partition. */
export interface Circumstances extends Membership {
  readonly policy: ReplicationPolicy;
  readonly survey: Survey;
}

export interface Election {
  readonly partition: PartitionImage;
  /** Why the leader may lack committed records. */
  readonly risk?: 'best-log' | 'unclean';
}

export function canServe({ offline }: PartitionImage, { brokers }: Membership, id: number): boolean {
  return isActive(brokers, id) && !offline.includes(id);
}

/** A log that retention has emptied isn't blank: it still knows its end. */
function isBlank(logEnd: LogEnd | undefined): boolean {
  return logEnd?.offset === 0;
}

function isAhead(left: LogEnd, right: LogEnd): boolean {
  const epochsTell =
    left.lastBatchEpoch !== right.lastBatchEpoch && left.lastBatchEpoch >= 0 && right.lastBatchEpoch >= 0;
  return epochsTell ? left.lastBatchEpoch > right.lastBatchEpoch : left.offset > right.offset;
}

/** Of those that have reported. A tie goes to the last leader. */
function furthestAhead(candidates: Replicas, { lastLeader }: PartitionImage, { logEnds }: Survey): number | undefined {
  let best: { id: number; logEnd: LogEnd } | undefined;
  for (const id of candidates) {
    const logEnd = logEnds.get(id);
    if (logEnd === undefined) continue;
    if (best === undefined || (id === lastLeader ? !isAhead(best.logEnd, logEnd) : isAhead(logEnd, best.logEnd))) {
      best = { id, logEnd };
    }
  }
  return best?.id;
}

/** With nobody sure to hold every committed record, the longest log of those that once did has all that is left. */
function bestOfLastEligible(partition: PartitionImage, circumstances: Circumstances): number | undefined {
  const { replicas, lastEligible, offline, lastLeader = NO_LEADER } = partition;
  const { survey, brokers, arrived } = circumstances;
  const { logEnds, waitedMs } = survey;
  const best = furthestAhead(lastEligible, partition, survey);
  // One that is stopping will be back, and is worth the wait.
  if (best === undefined || !canServe(partition, circumstances, best)) return undefined;
  // A wiped disk looks like a partition that never had a record, and its election would empty every other replica.
  if (isBlank(logEnds.get(best))) return replicas.every((id) => isBlank(logEnds.get(id))) ? best : undefined;

  const awaited = lastEligible.filter((id) => !logEnds.has(id) && !offline.includes(id));
  if (awaited.length === 0) return best;
  // However long the others have waited, one that is just back has had no time.
  if (awaited.some((id) => arrived.has(id))) return undefined;
  const graceMs = awaited.some((id) => brokers.has(id)) ? SILENT_REPLICA_GRACE_MS : ABSENT_REPLICA_GRACE_MS;
  return logEnds.has(lastLeader) && !isBlank(logEnds.get(lastLeader)) && waitedMs >= graceMs ? best : undefined;
}

/** Whoever is likely to lose least. */
function uncleanChoice(partition: PartitionImage, circumstances: Circumstances): number | undefined {
  const { survey } = circumstances;
  const able = union(partition.lastEligible, partition.replicas).filter((id) => canServe(partition, circumstances, id));
  const promising = able.filter((id) => !isBlank(survey.logEnds.get(id)));
  return furthestAhead(promising, partition, survey) ?? promising[0] ?? able[0];
}

function ledAloneBy(leader: number, partition: PartitionImage, policy: ReplicationPolicy): PartitionImage {
  return withLeader(withIsr(partition, [leader], policy), leader);
}

/** For a partition whose ISR is empty. */
export function electFromOutsideIsr(partition: PartitionImage, circumstances: Circumstances): Election {
  const { replicas, eligible, lastEligible } = partition;
  const { policy, survey, brokers } = circumstances;
  const safe = replicas.find((id) => eligible.includes(id) && canServe(partition, circumstances, id));
  if (safe !== undefined) return { partition: ledAloneBy(safe, partition, policy) };

  if (eligible.length === 0) {
    const best =
      replicas.length === 1
        ? replicas.find((id) => isActive(brokers, id))
        : bestOfLastEligible(partition, circumstances);
    if (best !== undefined) return { partition: ledAloneBy(best, partition, policy), risk: 'best-log' };
  }

  const anyone = policy.uncleanLeaderElection ? uncleanChoice(partition, circumstances) : undefined;
  if (anyone !== undefined) {
    // The others will truncate to its log, so what they held no longer counts.
    const forgetful = { ...partition, eligible: NOBODY, lastEligible: NOBODY };
    return { partition: ledAloneBy(anyone, forgetful, policy), risk: 'unclean' };
  }

  const areAllBlank =
    eligible.length === 0 && lastEligible.length > 0 && lastEligible.every((id) => isBlank(survey.logEnds.get(id)));
  // Then any log is as good as theirs, and being listed makes a replica report.
  const waiting = areAllBlank ? { ...partition, lastEligible: union(lastEligible, replicas) } : partition;
  return { partition: withLeader(waiting, NO_LEADER) };
}
