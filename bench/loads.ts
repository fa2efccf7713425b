import type { BrokerCluster } from '../test/interop/peers/broker-cluster';
import { startContender } from './contenders';
import type { Contender } from './figures';
import { residentMbOf } from './process-usage';
import type { Schedule } from './schedule';
import { chosenWorkloads, runWorkload } from './workloads';

/** Both contenders stay up throughout, so that they keep their compiled code. One idles while the other is loaded. */
export async function measureLoads(schedule: Schedule, brokerCount: 1 | 3): Promise<void> {
  const { options, contenders, figures } = schedule;
  const workloads = chosenWorkloads(brokerCount, (row) => schedule.isChosen(row));
  if (workloads.length === 0) return;
  const clusters = new Map<Contender, BrokerCluster>();
  let topicCount = 0;
  try {
    for (const contender of contenders) clusters.set(contender, await startContender(contender, brokerCount, options));
    // Three JVMs that compile on the same cores need well over a minute of load to reach their speed.
    const warmUps = brokerCount === 1 ? options.warmUps : 2 * options.warmUps;
    for (const { run, order } of schedule.turns(warmUps)) {
      for (const workload of workloads) {
        for (const contender of order) {
          const samples = await runWorkload(clusters.get(contender)!, `bench${++topicCount}`, workload, options);
          for (const [row, sample] of samples) schedule.note(run, row, contender, sample);
        }
      }
    }
    for (const [contender, { brokers }] of clusters) {
      const peakMb = Math.max(...brokers.map(({ pid }) => residentMbOf(pid, 'peak')));
      figures.add(brokerCount === 1 ? 'one broker, all loads' : 'the largest of 3, all loads', contender, { peakMb });
      // A clean stop is what writes a CPU profile.
      if (contender === 'Millrace') await Promise.all(brokers.map((broker) => broker.stop()));
    }
  } finally {
    for (const cluster of clusters.values()) await cluster.close();
  }
}
