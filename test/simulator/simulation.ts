import { ClusterHistory } from './checks/cluster-history';
import { demandProgress, unhealedParts } from './checks/progress';
import { ReplicaAudit } from './checks/replica-audit';
import { TransactionAudit } from './checks/transaction-audit';
import { Stage } from './faults/stage';
import { runStorm } from './faults/storm';
import { drawPlan } from './plan';
import { PROFILES } from './workload/topics';
import { Workload, type Role } from './workload/workload';
import { Chance } from './world/chance';
import type { Failure } from './world/verdict';
import { World } from './world/world';

/** Many times what a run takes, so only something that spins gets here. */
const MAX_EVENTS = 1_000_000;
const TRACE_TAIL_LINES = 30;
/** Cleaning goes by the wall clock, so a larger jump can put it off for longer than a run lasts. */
const MAX_SKEW_FOR_CLEANING_MS = 3000;

export interface Outcome {
  readonly seed: number;
  readonly failure: Failure | undefined;
  /** Equal for two runs only if they were the same in every line and byte. */
  readonly digest: string;
  readonly tally: Record<string, number>;
  /** Unless all was asked for, only a failure has one, and only its end. */
  readonly trace: readonly string[];
}

async function play(world: World, chance: Chance) {
  const history = new ClusterHistory(world);
  const audit = new ReplicaAudit(world, history);
  const transactions = new TransactionAudit(world, (partition) => audit.wholeLogOf(partition));
  const workload = new Workload(world, history, transactions, chance.fork());
  const stage = new Stage(world, history, chance.fork());
  for (const machine of world.machines) world.timeline.after(chance.below(30), () => machine.start());

  // A few storms begin while the cluster is still being made.
  await world.timeline.sleep(chance.oneIn(8) ? chance.below(100) : 1000);
  await runStorm(stage);

  world.trace.note('FAULT', 'all is healed');
  const finish = (role: Role) => demandProgress(world, 'progress after healing', () => workload.finish(role));
  const settle = () =>
    demandProgress(world, 'progress after healing', () => {
      const unhealed = unhealedParts(world, history);
      return unhealed.length > 0 ? unhealed : audit.differences();
    });
  await finish('admin');
  await demandProgress(world, 'groups converge', () => workload.calmGroup());
  await finish('member');
  await finish('writer');
  if (world.plan.work.includes('transactions')) {
    await settle();
    await demandProgress(world, 'no transaction is left hanging', () =>
      history.partitions.flatMap((partition) => transactions.openIn(partition)),
    );
  }
  if (world.largestSkewMs <= MAX_SKEW_FOR_CLEANING_MS) {
    await demandProgress(world, 'cleaning catches up', () =>
      history.partitionsOf(PROFILES).flatMap((partition) => audit.garbageIn(partition)),
    );
  }
  await finish('reader');
  await settle();
  transactions.judge(history.partitions);
}

/** One at a time, in a process of its own: it takes every uncaught error for its brokers'. */
export async function simulate(seed: number, keepsWholeTrace: boolean): Promise<Outcome> {
  const chance = new Chance(seed);
  const world = new World(drawPlan(chance.fork()), chance.fork());
  const { timeline, trace, verdict } = world;
  trace.note('plan', JSON.stringify(world.plan));

  const onError = (error: unknown) => verdict.fail('no unexpected error', (error as Error)?.stack ?? String(error));
  process.on('uncaughtException', onError).on('unhandledRejection', onError);
  let hasEnded = false;
  void play(world, chance).then(() => (hasEnded = true));
  await timeline.run(() => {
    if (timeline.eventCount > MAX_EVENTS) verdict.fail('progress after healing', `No end after ${MAX_EVENTS} events`);
    return hasEnded || verdict.failure !== undefined;
  });
  process.off('uncaughtException', onError).off('unhandledRejection', onError);

  const { failure } = verdict;
  const lines = keepsWholeTrace ? trace.lines : failure ? trace.tail(TRACE_TAIL_LINES) : [];
  return { seed, failure, digest: trace.digest(), tally: trace.tally, trace: lines };
}
