import { consumerGroupDescribeApi } from '../../../protocol/apis/consumer-group-describe';
import { ErrorCode } from '../../../protocol/error-codes';
import type { TopicPartition } from '../../api/common';
import type { CoordinatorLink } from '../../cluster/coordinator-link';
import type { Committer } from '../../cluster/group-offsets';
import { missingFrom } from '../../partitions';
import type { MemberParts } from './member';

/** After this many heartbeats, the broker's assignor is taken to leave partitions out on purpose. */
const MAX_CHECKS = 10;

/**
 * A coordinator can hear of a new topic after we have, and until then it gives that to nobody. A heartbeat's reply
 * looks the same as if other members had it. This tells the two apart, so that `ready` doesn't resolve too soon.
 */
export class Coverage {
  private covered: readonly TopicPartition[] = [];
  private mayCheck = false;
  private checkCount = 0;

  constructor(
    private readonly coordinator: CoordinatorLink,
    private readonly parts: MemberParts,
  ) {}

  /** Each subscribed partition is ours, or has been seen to be another member's. */
  isWhole(owned: readonly TopicPartition[]): boolean {
    return this.uncovered(owned).length === 0;
  }

  noteHeartbeat(): void {
    this.mayCheck = true;
  }

  /** At most once for each heartbeat. It never rejects. */
  async check(committer: Committer, owned: readonly TopicPartition[]): Promise<void> {
    const { subscription, cluster, settled } = this.parts;
    if (!this.mayCheck) return;
    this.mayCheck = false;
    const [all, uncovered] = [subscription.partitions(cluster), this.uncovered(owned)];
    if (uncovered.length === 0 || ++this.checkCount > MAX_CHECKS || (await this.belongToOthers(committer, uncovered))) {
      this.covered = all;
      this.checkCount = 0;
      settled();
    } else {
      // It may be we who are behind, with a topic that has been deleted.
      await cluster.refresh();
    }
  }

  private uncovered(owned: readonly TopicPartition[]): TopicPartition[] {
    const { subscription, cluster } = this.parts;
    return missingFrom([...owned, ...this.covered], subscription.partitions(cluster));
  }

  /** Also true if the coordinator won't say. */
  private async belongToOthers(
    { groupId, memberId }: Committer,
    partitions: readonly TopicPartition[],
  ): Promise<boolean> {
    const request = { groupIds: [groupId], includeAuthorizedOperations: false };
    const group = (await this.coordinator.request(consumerGroupDescribeApi, request).catch(() => undefined))?.groups[0];
    if (group?.errorCode !== ErrorCode.NONE) return true;
    const theirs = group.members
      .filter((member) => member.memberId !== memberId)
      .flatMap(({ assignment, targetAssignment }) => [
        ...assignment.topicPartitions,
        ...targetAssignment.topicPartitions,
      ])
      .flatMap(({ topicName, partitions: indexes }) => indexes.map((partition) => ({ topic: topicName, partition })));
    return missingFrom(theirs, partitions).length === 0;
  }
}
