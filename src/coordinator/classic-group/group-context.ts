import type { Clock } from '../../ports/clock';
import type { Random } from '../../ports/random';
import type { Footprint } from '../footprint';
import type { GroupRecord } from '../group-record';
import type { GroupSettings } from '../group-settings';
import type { GrowthBudget } from '../growth-budget';
import type { Schedule } from '../runtime/state-machine';
import type { ClassicGroup } from './classic-group';
import type { Rebalancer } from './rebalance';

/** What the operations on classic groups need of their shard. */
export interface GroupContext {
  readonly groups: ReadonlyMap<string, ClassicGroup>;
  readonly footprint: Footprint;
  readonly budget: GrowthBudget<keyof Footprint>;
  readonly rebalancer: Rebalancer;
  readonly schedule: Schedule<GroupRecord>;
  readonly settings: GroupSettings;
  readonly clock: Clock;
  readonly random: Random;
  addGroup(group: ClassicGroup): void;
}
