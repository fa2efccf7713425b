import type { ClusterHistory } from '../checks/cluster-history';
import type { Machine } from '../world/machine';
import type { World } from '../world/world';

/**
 * `crash`: the broker stops uncleanly and keeps all its records.
 * `wipe`: it loses whole logs, which is plain to see.
 * `tail`: it may lose the ends of logs, or the use of them, and nothing shows how much is missing.
 */
export type Harm = 'crash' | 'wipe' | 'tail';

/** Keeps the faults within what the cluster promises to survive. docs/simulator.md states the budget. */
export class FaultBudget {
  /** What each machine has suffered since the cluster was last whole with it. */
  private readonly harms = new Map<Machine, Set<Harm>>();

  constructor(
    private readonly world: World,
    private readonly history: ClusterHistory,
  ) {}

  /** Books the harm if the budget has room for it. */
  spend(machines: readonly Machine[], harm: Harm) {
    this.forgiveRecovered();
    const suffered = (machine: Machine, ...kinds: Harm[]) =>
      kinds.some((kind) => this.harms.get(machine)?.has(kind) || (kind === harm && machines.includes(machine)));
    const countOf = (...kinds: Harm[]) => this.world.machines.filter((each) => suffered(each, ...kinds)).length;
    // After a crash the controller can't tell a replica that kept its tail from one that didn't.
    const distrustedCount = countOf('tail') > 0 ? countOf('tail', 'wipe', 'crash') : countOf('wipe');
    if (distrustedCount >= this.world.plan.minIsr) return false;
    for (const machine of machines) this.harms.set(machine, (this.harms.get(machine) ?? new Set<Harm>()).add(harm));
    return true;
  }

  private forgiveRecovered() {
    const { partitions } = this.history;
    const hasSettled = partitions.every(({ state }) => state.eligible.length + state.lastEligible.length === 0);
    for (const machine of this.harms.keys()) {
      const isInSync = partitions.every(
        ({ state }) => state.isr.includes(machine.id) || !state.replicas.includes(machine.id),
      );
      const isSound = machine.isServing && !machine.hasFailingDisk;
      if (hasSettled && isInSync && isSound) this.harms.delete(machine);
    }
  }
}
