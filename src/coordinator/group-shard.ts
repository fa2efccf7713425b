import type { ImageSource } from '../metadata/cluster-image';
import type { Clock } from '../ports/clock';
import type { Random } from '../ports/random';
import type { ErrorCode } from '../protocol/error-codes';
import type { Marker } from '../protocol/records/control-batch';
import { ClassicGroup, sizeOfGroup } from './classic-group/classic-group';
import { Rebalancer } from './classic-group/rebalance';
import type { ConsumerContext } from './consumer-group/consumer-context';
import { ConsumerGroup } from './consumer-group/consumer-group';
import type { ConsumerRecord } from './consumer-group/consumer-record';
import { resumeMembers } from './consumer-group/departures';
import type { PatternMatcher } from './consumer-group/patterns/pattern-matcher';
import type { Footprint } from './footprint';
import type { GroupRecord, GroupWrite } from './group-record';
import type { GroupSettings } from './group-settings';
import type { GrowthBudget } from './growth-budget';
import type { OffsetContext } from './offsets/offset-context';
import { OffsetTable } from './offsets/offset-table';
import { Sweeper } from './offsets/sweeper';
import type { CoordinatorHost, Schedule, ShardContext, StateMachine } from './runtime/state-machine';

/** What all of a broker's shards share. */
interface SharedParts {
  readonly settings: GroupSettings;
  readonly imageSource: ImageSource;
  readonly budget: GrowthBudget<keyof Footprint>;
  readonly patternMatcher: PatternMatcher;
  readonly host: CoordinatorHost;
}

/** The groups and offsets of one partition of `__consumer_offsets`. */
export class GroupShard implements StateMachine<GroupRecord>, ConsumerContext, OffsetContext {
  /** An id is in one of the two at most. */
  readonly groups = new Map<string, ClassicGroup>();
  readonly consumerGroups = new Map<string, ConsumerGroup>();
  readonly footprint: Footprint = { groupsAndOffsets: 0, members: 0 };
  readonly offsets = new OffsetTable(this.footprint);
  readonly sweeper = new Sweeper(this);
  readonly rebalancer: Rebalancer;
  readonly clock: Clock;
  readonly random: Random;
  readonly settings: GroupSettings;
  readonly imageSource: ImageSource;
  readonly budget: GrowthBudget<keyof Footprint>;
  readonly patternMatcher: PatternMatcher;
  readonly host: CoordinatorHost;

  constructor(
    { settings, imageSource, budget, patternMatcher, host }: SharedParts,
    readonly schedule: Schedule<GroupRecord>,
    private readonly shard: ShardContext<GroupRecord>,
  ) {
    this.settings = settings;
    this.imageSource = imageSource;
    this.budget = budget;
    this.patternMatcher = patternMatcher;
    this.host = host;
    this.rebalancer = new Rebalancer(settings, schedule, host);
    this.clock = host.clock;
    this.random = host.random;
  }

  replay(record: GroupRecord, producerId?: number): void {
    const { groupId } = record;
    if (record.type === 'classic-group') {
      if (record.value === null || this.consumerGroups.has(groupId)) this.removeGroup(groupId);
      if (record.value !== null) this.ensureGroup(groupId).replay(record.value);
    } else if (record.type !== 'offset') {
      this.replayConsumerRecord(record);
    } else if (record.value === null) {
      this.offsets.delete(groupId, record);
    } else {
      if (!this.consumerGroups.has(groupId)) this.ensureGroup(groupId);
      if (producerId === undefined) this.offsets.set(groupId, record, record.value);
      else this.offsets.setPending(groupId, record, record.value, producerId);
    }
  }

  replayMarker(marker: Marker): void {
    this.offsets.endTransaction(marker);
  }

  loaded(): void {
    for (const group of this.groups.values()) this.rebalancer.resume(group);
    for (const group of this.consumerGroups.values()) resumeMembers(this, group);
    this.sweeper.start();
  }

  /** So that their patterns are matched no further. */
  discarded(): void {
    for (const group of this.consumerGroups.values()) group.subscriptions.abandon();
  }

  write(write: GroupWrite): ErrorCode {
    return this.shard.write(write);
  }

  addGroup(group: ClassicGroup): ClassicGroup {
    this.groups.set(group.id, group);
    this.footprint.groupsAndOffsets += sizeOfGroup(group.id);
    return group;
  }

  private ensureGroup(groupId: string): ClassicGroup {
    return this.groups.get(groupId) ?? this.addGroup(new ClassicGroup(groupId, this.footprint));
  }

  private replayConsumerRecord(record: ConsumerRecord): void {
    const { groupId } = record;
    if (!this.consumerGroups.has(groupId)) {
      if (record.value === null) return;
      // In a compacted log, an offset may have come first and made an empty classic group.
      this.removeGroup(groupId);
      this.consumerGroups.set(groupId, new ConsumerGroup(groupId, this.footprint));
      this.footprint.groupsAndOffsets += sizeOfGroup(groupId);
    }
    if (record.type === 'group-epoch' && record.value === null) this.removeGroup(groupId);
    else this.consumerGroups.get(groupId)?.replay(record);
  }

  private removeGroup(groupId: string): void {
    (this.groups.get(groupId) ?? this.consumerGroups.get(groupId))?.release();
    const wasThere = this.groups.delete(groupId) || this.consumerGroups.delete(groupId);
    if (wasThere) this.footprint.groupsAndOffsets -= sizeOfGroup(groupId);
  }
}
