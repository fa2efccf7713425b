import type { ClusterHistory } from '../checks/cluster-history';
import type { Chance } from '../world/chance';
import type { Machine } from '../world/machine';
import type { Signal } from '../world/signal';
import type { World } from '../world/world';
import { FaultBudget } from './budget';
import { Moments } from './moments';

export interface Fault {
  readonly name: string;
  readonly weight: number;
  /**
   * Strikes before its first await, since the victim may be in the middle of something. Resolves once it has undone
   * what it can, with whether it struck: the budget, or the state of the cluster, may not allow it.
   */
  strike(stage: Stage, victim: Machine): Promise<boolean>;
}

/** What faults work with. */
export class Stage {
  readonly budget: FaultBudget;
  readonly moments: Moments;

  constructor(
    readonly world: World,
    readonly history: ClusterHistory,
    readonly chance: Chance,
  ) {
    this.budget = new FaultBudget(world, history);
    this.moments = new Moments(world, history);
  }

  get controller(): Machine | undefined {
    return this.world.machine(this.history.image?.controllerId ?? -1);
  }

  note(what: string) {
    this.world.trace.note('FAULT', what);
  }

  /** For as long as a fault lasts: a blink, or long enough for sessions to expire and ISRs to shrink. */
  linger() {
    const { sessionTimeoutMs, lagTimeMs } = this.world.plan;
    const longMs = 2 * Math.max(sessionTimeoutMs, lagTimeMs);
    return this.world.timeline.sleep(this.chance.oneIn(3) ? this.chance.spread(1, 500) : this.chance.below(longMs));
  }

  /** Cuts each of these one-way links. Returns the function that mends them. */
  cut(ways: readonly (readonly [from: string, to: string])[]) {
    const description = ways.map((way) => way.join(' > ')).join(', ');
    this.note(`cuts ${description}`);
    const mends = ways.map(([from, to]) => this.world.links.cut(from, to));
    return () => {
      this.note(`mends ${description}`);
      for (const mend of mends) mend();
    };
  }

  /** Calls `act` at the very moment of each signal until it gives a result. Undefined if it never did in time. */
  ambush<Details extends unknown[], Result>(
    signal: Signal<Details>,
    limitMs: number,
    act: (...details: Details) => Result | undefined,
  ) {
    return new Promise<Awaited<Result> | undefined>((resolve) => {
      let isActing = false;
      const end = (result?: Result) => {
        stopListening();
        timer.cancel();
        resolve(result as Awaited<Result>);
      };
      const timer = this.world.timeline.after(limitMs, end);
      const stopListening = signal.listen((...details) => {
        if (isActing) return;
        isActing = true;
        const result = act(...details);
        if (result === undefined) isActing = false;
        else end(result);
      });
    });
  }
}
