import type { ClassicGroup } from '../classic-group/classic-group';
import { subscriptionsOf } from '../classic-group/subscriptions';
import { ConsumerGroup } from '../consumer-group/consumer-group';
import { consumerGroupTombstones } from '../consumer-group/consumer-record';
import { type GroupRecord, groupTombstone } from '../group-record';
import type { OffsetContext } from './offset-context';

/** Offsets belong to a group id, whichever protocol its members speak. */
export type AnyGroup = ClassicGroup | ConsumerGroup;

export function findGroup({ groups, consumerGroups }: OffsetContext, groupId: string): AnyGroup | undefined {
  return groups.get(groupId) ?? consumerGroups.get(groupId);
}

export function* allGroups({ groups, consumerGroups }: OffsetContext): Generator<AnyGroup> {
  yield* groups.values();
  yield* consumerGroups.values();
}

/** Tells whether the group's members may read a topic. */
export function readTopicsOf(group: AnyGroup): (topic: string) => boolean {
  return group instanceof ConsumerGroup ? (topic) => group.subscriptions.covers(topic) : subscriptionsOf(group);
}

/** For an empty group. */
export function tombstonesOf(group: AnyGroup): GroupRecord[] {
  return group instanceof ConsumerGroup ? consumerGroupTombstones(group.id) : [groupTombstone(group.id)];
}
