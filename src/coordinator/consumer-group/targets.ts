import type { Uuid } from '../../base/uuid';
import { ErrorCode } from '../../protocol/error-codes';
import type { GroupSettings } from '../group-settings';
import { type AssignedMember, type Assignment, type AssignorName, ASSIGNORS } from '../../protocol/assignors/assignors';
import type { ConsumerContext } from './consumer-context';
import { type ConsumerGroup, nextEpoch } from './consumer-group';
import { sizeOfTarget } from './consumer-member';
import type { ConsumerRecord } from './consumer-record';
import { areSame, NOTHING } from './partition-sets';
import { NO_MATCHES, sizeOfMatches, UNKNOWN_TOPICS } from './subscriptions';

/** Or each heartbeat would run the assignor, for as long as the memory or the disk is full. */
const RETRY_DELAY_MS = 1000;

/** The one that most members name. A tie goes by the order of the setting. */
export function assignorOf(group: ConsumerGroup, { groupConsumerAssignors }: GroupSettings): AssignorName {
  const votes = new Map<string | null, number>();
  for (const { profile } of group.members.values()) votes.set(profile.assignor, (votes.get(profile.assignor) ?? 0) + 1);
  return groupConsumerAssignors.reduce((best, next) => ((votes.get(next) ?? 0) > (votes.get(best) ?? 0) ? next : best));
}

/**
 * Assigns the partitions anew if the members or their topics have changed. GROUP_MAX_SIZE_REACHED says that there is
 * no memory for the result, and that the old targets stand.
 */
export function refreshTargets(context: ConsumerContext, group: ConsumerGroup): ErrorCode {
  refreshMatches(context, group);
  const topicsHash = group.subscriptions.hashOf(context.imageSource.image, context.host.crc32c);
  const isDue = group.epoch !== group.targetEpoch;
  if (!isDue && (topicsHash === group.topicsHash || topicsHash === UNKNOWN_TOPICS)) return ErrorCode.NONE;

  const { setback } = group;
  const nowMs = context.clock.monotonicMs();
  if (setback?.epoch === group.epoch && setback.topicsHash === topicsHash && nowMs < setback.untilMs)
    return setback.errorCode;
  const errorCode = storeTargets(context, group, isDue ? group.epoch : nextEpoch(group.epoch), topicsHash);
  if (errorCode !== ErrorCode.NONE)
    group.setback = { epoch: group.epoch, topicsHash, errorCode, untilMs: nowMs + RETRY_DELAY_MS };
  return errorCode;
}

function storeTargets(context: ConsumerContext, group: ConsumerGroup, epoch: number, topicsHash: number): ErrorCode {
  const groupId = group.id;
  const records: ConsumerRecord[] = [];
  if (topicsHash !== group.topicsHash) {
    records.push({ type: 'group-epoch', groupId, value: { epoch, topicsHash, changedAtMs: context.clock.nowMs() } });
  }
  const targets = assign(context, group);
  let addedBytes = 0;
  for (const { id: memberId, target } of group.members.values()) {
    const value = targets.get(memberId) ?? NOTHING;
    if (areSame(value, target)) continue;
    addedBytes += sizeOfTarget(value) - sizeOfTarget(target);
    records.push({ type: 'member-target', groupId, memberId, value });
  }
  if (!context.budget.hasRoom('members', addedBytes)) return ErrorCode.GROUP_MAX_SIZE_REACHED;
  // Last, so that a write that is cut short is done again.
  records.push({ type: 'target-epoch', groupId, value: epoch });
  return context.write({ records, isDivisible: true });
}

/** The results count from the first heartbeat after they are in. */
function refreshMatches({ patternMatcher, budget, settings }: ConsumerContext, { subscriptions }: ConsumerGroup): void {
  const { changeCount } = patternMatcher;
  for (const pattern of subscriptions.patterns.values()) {
    if (pattern.matching !== undefined || pattern.matchedAt === changeCount) continue;
    const { mayDescribe } = pattern;
    // After a failover, only a subscriber's own heartbeat tells whose rights count.
    if (mayDescribe === undefined && settings.authorizerClassName !== null) continue;
    pattern.matching = patternMatcher.match(pattern.source, (found) => {
      pattern.matching = undefined;
      const matches = mayDescribe === undefined ? found : new Set([...found].filter((topic) => mayDescribe(topic)));
      if (!subscriptions.hasPlaceFor(pattern, matches)) {
        // While a pattern is unmatched, its group takes no notice of changes to topics.
        if (pattern.matches === undefined) subscriptions.setMatches(pattern, NO_MATCHES);
        return;
      }
      if (!budget.hasRoom('members', sizeOfMatches(matches) - sizeOfMatches(pattern.matches))) return;
      pattern.matchedAt = changeCount;
      subscriptions.setMatches(pattern, matches);
    });
  }
}

function assign({ imageSource: { image }, settings }: ConsumerContext, group: ConsumerGroup): Map<string, Assignment> {
  const { subscriptions } = group;
  const partitionCounts = new Map<Uuid, number>();
  const topicIdsBySubscription = new Map<string, ReadonlySet<Uuid>>();
  const members = [...group.members.values()].map(({ id, profile, target }): AssignedMember => {
    // Until its pattern has been matched, such as after a failover, a member keeps the topics that it has.
    const kept = subscriptions.isUnmatched(profile.pattern) ? [...target.keys()] : [];
    const key = JSON.stringify([profile.pattern, profile.topicNames, kept]);
    let topicIds = topicIdsBySubscription.get(key);
    if (topicIds === undefined) {
      const topics = [
        ...subscriptions.topicsOf(profile, image),
        ...kept.flatMap((each) => image.topicsById.get(each) ?? []),
      ];
      for (const topic of topics) partitionCounts.set(topic.id, topic.partitions.length);
      topicIds = new Set(topics.map((topic) => topic.id));
      topicIdsBySubscription.set(key, topicIds);
    }
    return { memberId: id, instanceId: profile.instanceId, topicIds, current: target };
  });
  return ASSIGNORS[assignorOf(group, settings)](members, partitionCounts);
}
