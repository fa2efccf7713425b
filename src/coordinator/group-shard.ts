import type { ImageSource } from '../metadata/cluster-image';
import type { Clock } from '../ports/clock';
import type { Random } from '../ports/random';
import type { Marker } from '../protocol/records/control-batch';
import { ClassicGroup, sizeOfGroup } from './classic-group/classic-group';
import type { GroupContext } from './classic-group/group-context';
import { Rebalancer } from './classic-group/rebalance';
import type { Footprint, MemoryBudget } from './footprint';
import type { GroupRecord } from './group-record';
import type { GroupSettings } from './group-settings';
import type { OffsetContext } from './offsets/offset-context';
import { OffsetTable } from './offsets/offset-table';
import { Sweeper } from './offsets/sweeper';
import type { CoordinatorHost, Schedule, StateMachine } from './runtime/state-machine';

/** The groups and offsets of one partition of `__consumer_offsets`. */
export class GroupShard implements StateMachine<GroupRecord>, GroupContext, OffsetContext {
  readonly groups = new Map<string, ClassicGroup>();
  readonly footprint: Footprint = { groupsAndOffsets: 0, members: 0 };
  readonly offsets = new OffsetTable(this.footprint);
  readonly sweeper = new Sweeper(this);
  readonly rebalancer: Rebalancer;
  readonly clock: Clock;
  readonly random: Random;

  constructor(
    readonly settings: GroupSettings,
    readonly imageSource: ImageSource,
    readonly schedule: Schedule<GroupRecord>,
    readonly budget: MemoryBudget,
    host: CoordinatorHost,
  ) {
    this.rebalancer = new Rebalancer(settings, schedule, host);
    this.clock = host.clock;
    this.random = host.random;
  }

  replay(record: GroupRecord, producerId?: number): void {
    const { groupId } = record;
    if (record.type === 'classic-group') {
      if (record.value === null) this.removeGroup(groupId);
      else this.ensureGroup(groupId).replay(record.value);
    } else if (record.value === null) {
      this.offsets.delete(groupId, record);
    } else {
      this.ensureGroup(groupId);
      if (producerId === undefined) this.offsets.set(groupId, record, record.value);
      else this.offsets.setPending(groupId, record, record.value, producerId);
    }
  }

  replayMarker(marker: Marker): void {
    this.offsets.endTransaction(marker);
  }

  loaded(): void {
    for (const group of this.groups.values()) this.rebalancer.resume(group);
    this.sweeper.start();
  }

  addGroup(group: ClassicGroup): ClassicGroup {
    this.groups.set(group.id, group);
    this.footprint.groupsAndOffsets += sizeOfGroup(group.id);
    return group;
  }

  private ensureGroup(groupId: string): ClassicGroup {
    return this.groups.get(groupId) ?? this.addGroup(new ClassicGroup(groupId, this.footprint));
  }

  private removeGroup(groupId: string): void {
    this.groups.get(groupId)?.release();
    if (this.groups.delete(groupId)) this.footprint.groupsAndOffsets -= sizeOfGroup(groupId);
  }
}
