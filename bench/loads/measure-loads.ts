import { processIdsOf, startContender } from '../contenders';
import type { Contender, Sample } from '../figures';
import type { Options } from '../options';
import { residentMbOf } from '../process-usage';
import type { Schedule } from '../schedule';
import { withSparePages } from './load-client';
import { LoadRig } from './load-rig';
import { Pace } from './pace';
import { newTlsListeners } from './tls-listeners';
import { type Deployment, rowOf, type Workload, WORKLOADS } from './workloads';

/** Of `--seconds`, at full load and again at equal load. A warm-up's second part is half as long. */
const PHASE_SHARE = 2 / 3;
const MIN_LATENCY_COUNT = 500;

/** The same for both. A deleted topic leaves the disk at once, and a group's only member needn't wait for others. */
const SETTINGS = { 'log.segment.delete.delay.ms': 50, 'group.initial.rebalance.delay.ms': 0 };

/** A JVM that compiles on the cores that it is loaded on can need minutes to reach its speed. Node needs seconds. */
function warmUpsOf(contender: Contender, { warmUps }: Options): number {
  return contender === 'Millrace' ? Math.min(warmUps, 1) : warmUps;
}

async function runOnce(
  rig: LoadRig,
  workload: Workload,
  { seconds }: Options,
  { paceAfter, isWarmUp }: { paceAfter: (fullRate: number) => number; isWarmUp: boolean },
): Promise<Sample> {
  const full = await rig.run(workload, { seconds: seconds * PHASE_SHARE });
  // Or the faster broker, having written more, would meet the kernel's writeback while its latency is measured.
  await rig.endPhase(workload);
  const recordsPerSecond = paceAfter(full.records / full.seconds);
  const paced = await rig.run(workload, {
    seconds: (seconds * PHASE_SHARE) / (isWarmUp ? 2 : 1),
    recordsPerSecond,
    minLatencyCount: isWarmUp ? 0 : MIN_LATENCY_COUNT,
  });
  await rig.endPhase(workload);

  const { recordBytes, groups = 1 } = workload.traffic;
  const megabytesOf = (records: number) => (records * recordBytes * groups) / 1e6;
  return {
    megabytesPerSecond: megabytesOf(full.records) / full.seconds,
    cpuSecondsPerGb: full.brokerCpuSeconds / (megabytesOf(full.records) / 1000),
    clientCpuPercent: (100 * full.clientCpuSeconds) / (full.clientCpuSeconds + full.brokerCpuSeconds),
    clientCorePercent: (100 * full.clientCpuSeconds) / full.seconds,
    pacedMegabytesPerSecond: megabytesOf(recordsPerSecond),
    keptPacePercent: (100 * paced.records) / paced.seconds / recordsPerSecond,
    latencyCount: paced.latencyCount,
    p50Ms: paced.p50Ms,
    p99Ms: paced.p99Ms,
  };
}

async function takeTurns(
  schedule: Schedule,
  deployment: Deployment,
  rigs: ReadonlyMap<Contender, LoadRig>,
  workloads: readonly Workload[],
): Promise<void> {
  if (workloads.length === 0) return;
  const { options } = schedule;
  for (const rig of rigs.values()) await rig.prepare(workloads);
  const paces = new Map(workloads.map((workload) => [workload, new Pace()]));
  for (const { run, order } of schedule.turns(options.warmUps)) {
    const entrants = order.filter((contender) => run > -warmUpsOf(contender, options));
    for (const contender of entrants) await rigs.get(contender)!.createTopics(workloads);
    await withSparePages(async () => {
      for (const [workload, pace] of paces) {
        for (const contender of entrants) {
          const sample = await runOnce(rigs.get(contender)!, workload, options, {
            paceAfter: (fullRate) => pace.after(run, contender, fullRate),
            isWarmUp: run < 1,
          });
          schedule.note(run, rowOf(deployment, workload.name), contender, sample);
        }
      }
    });
  }
}

function notePeakMemory({ figures }: Schedule, deployment: Deployment, contender: Contender, { cluster }: LoadRig) {
  const peakMb = Math.max(...cluster.brokers.map(({ pid }) => residentMbOf(pid, 'peak')));
  if (deployment === '1 broker') return figures.add(rowOf(deployment, 'under load'), contender, { peakMb });
  figures.add(rowOf(deployment, 'the largest under load'), contender, { peakMb });
  const clusterPeakMb = processIdsOf(cluster).reduce((sum, pid) => sum + residentMbOf(pid, 'peak'), 0);
  figures.add(rowOf(deployment, "all under load, with Millrace's ZooKeeper"), contender, { clusterPeakMb });
}

/** Both contenders stay up throughout, so that they keep their compiled code. One idles while the other is loaded. */
export async function measureLoads(schedule: Schedule, deployment: Deployment): Promise<void> {
  const workloads = WORKLOADS.filter(({ name }) => schedule.isChosen(rowOf(deployment, name)));
  if (workloads.length === 0) return;
  const brokerCount = deployment === '1 broker' ? 1 : 3;
  const rigs = new Map<Contender, LoadRig>();
  try {
    for (const contender of schedule.contenders) {
      const tls = await newTlsListeners(brokerCount);
      const settingsWith = (listener: string) => ({ ...SETTINGS, ...tls.settingsWith(listener) });
      const cluster = await startContender(contender, brokerCount, schedule.options, settingsWith);
      rigs.set(contender, new LoadRig(cluster, tls, schedule.options));
    }
    // The wide topic comes last, so that its partitions weigh on no other row.
    const narrow = workloads.filter(({ isWide }) => !isWide);
    const wide = workloads.filter(({ isWide }) => isWide);
    for (const stage of [narrow, wide]) await takeTurns(schedule, deployment, rigs, stage);
    for (const [contender, rig] of rigs) notePeakMemory(schedule, deployment, contender, rig);
    // A clean stop is what writes a CPU profile.
    await Promise.all(rigs.get('Millrace')?.cluster.brokers.map((broker) => broker.stop()) ?? []);
  } finally {
    for (const { cluster } of rigs.values()) await cluster.close();
  }
}
