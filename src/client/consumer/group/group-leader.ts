import { decodeSubscribedTopics, decodeSubscription, encodeAssignment } from '../../../protocol/consumer-protocol';
import type { Cluster } from '../../cluster/cluster';
import type { StrategyName } from '../../settings/consumer-settings';
import type { OwnAssignor } from './own-assignor';
import { assign, ownersOf, type Candidate } from './strategies';

interface Joined {
  readonly memberId: string;
  readonly groupInstanceId: string | null;
  readonly metadata: Buffer;
}

function candidateOf({ memberId, groupInstanceId, metadata }: Joined): Candidate {
  // One member with odd metadata mustn't stop the whole group.
  const bare = { version: 0, topics: decodeSubscribedTopics(metadata) ?? [], owned: [], generation: -1, rackId: null };
  return { memberId, instanceId: groupInstanceId, subscription: decodeSubscription(metadata) ?? bare };
}

/** The duties of a classic group's leader: to assign, and to notice when the group's topics change. */
export class GroupLeader {
  private topics: readonly string[] = [];
  private assignedCounts = '';
  private stopWatching: (() => void) | undefined;

  constructor(
    private readonly cluster: Cluster,
    readonly assignor: OwnAssignor | undefined,
  ) {}

  get isOutdated(): boolean {
    return this.stopWatching !== undefined && [...this.partitionCounts()].join() !== this.assignedCounts;
  }

  async assign(strategy: string, members: readonly Joined[]): Promise<{ memberId: string; assignment: Buffer }[]> {
    const { cluster } = this;
    const candidates = members.map(candidateOf);
    const stopWatchingOld = this.stopWatching;
    this.topics = [...new Set(candidates.flatMap(({ subscription }) => subscription.topics))].sort();
    this.stopWatching = cluster.watch(this.topics);
    stopWatchingOld?.();
    await cluster.refresh();
    if (cluster.failure !== undefined) throw cluster.failure;
    const counts = this.partitionCounts();
    this.assignedCounts = [...counts].join();
    const applicants = candidates.map(({ memberId, subscription: { topics, userData } }) => ({
      memberId,
      topics,
      userData,
    }));
    const ownShares = this.assignor?.assign(applicants, counts, ownersOf(candidates));
    const shares = ownShares ? undefined : assign(strategy as StrategyName, candidates, counts);
    return candidates.map(({ memberId, subscription }) => {
      const { assigned = shares?.get(memberId) ?? [], userData } = ownShares?.get(memberId) ?? {};
      return { memberId, assignment: encodeAssignment(subscription.version, assigned, userData) };
    });
  }

  resign(): void {
    this.stopWatching?.();
    this.stopWatching = undefined;
  }

  private partitionCounts(): Map<string, number> {
    const counts = this.topics.map((topic) => [topic, this.cluster.topics.get(topic)?.partitions.length ?? 0] as const);
    return new Map(counts.filter(([, count]) => count > 0));
  }
}
