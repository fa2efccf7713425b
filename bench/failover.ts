import { setTimeout as delay } from 'node:timers/promises';
import type { BrokerProcess } from '../test/interop/peers/broker-process';
import type { MillraceCluster } from '../test/interop/peers/millrace-cluster';
import { startReplicatedMillrace } from './contenders';
import type { Sample } from './figures';
import { restorePreferredLeaders, victimOf } from './leadership';
import type { Schedule } from './schedule';
import { type SendProbe, startSendProbe } from './send-probe';

const TOPIC = 'probed';
/** Long enough for a send to reach every partition. */
const SENDS_MS = 300;
/** Brokers speak to ZooKeeper this often, and a session ends later the sooner a kill follows that. */
const HEARTBEAT_MS = 2000;

type Event = (cluster: MillraceCluster, probe: SendProbe) => Promise<Sample>;

async function kill(victim: BrokerProcess, probe: SendProbe): Promise<Sample> {
  await delay(Math.random() * HEARTBEAT_MS);
  await victim.kill();
  await delay(SENDS_MS);
  return { resumeMs: await probe.longestSendMs() };
}

const EVENTS: Readonly<Record<string, Event>> = {
  'kill -9 of a leader': async (cluster, probe) => kill(await victimOf(cluster, 'other'), probe),
  'kill -9 of a leader that is the controller': async (cluster, probe) =>
    kill(await victimOf(cluster, 'controller'), probe),
  async 'rolling restart'(cluster, probe) {
    for (const broker of cluster.brokers) {
      await broker.stop();
      await cluster.startAll();
    }
    await delay(SENDS_MS);
    return { restartPauseMs: await probe.longestSendMs() };
  },
};

/** How long a producer waits when brokers go, each of which leads some of its partitions. */
export async function measureFailover(schedule: Schedule): Promise<void> {
  const rows = schedule.chosenForMillrace(Object.keys(EVENTS));
  if (rows.length === 0) return;
  const cluster = await startReplicatedMillrace(schedule.options);
  let probe: SendProbe | undefined;
  try {
    await cluster.createTopic(TOPIC, { partitions: 6 });
    probe = await startSendProbe(cluster.bootstrapServers, TOPIC);
    for (const { run } of schedule.turns(0)) {
      for (const row of rows) {
        await restorePreferredLeaders(cluster);
        await delay(SENDS_MS);
        await probe.longestSendMs();
        schedule.note(run, row, 'Millrace', await EVENTS[row](cluster, probe));
      }
    }
  } finally {
    await probe?.close();
    await cluster.close();
  }
}
