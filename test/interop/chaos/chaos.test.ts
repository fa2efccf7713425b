import { randomInt } from 'node:crypto';
import { expect, test } from 'vitest';
import type { Random } from '../../../src/ports/random';
import { topicResource } from '../../support/config-requests';
import { seededRandom } from '../../support/seeded-random';
import { wholeNumberIn } from '../../support/whole-number-in';
import { partitionIn } from '../peers/broker-cluster';
import { startZooKeeper } from '../peers/zookeeper';
import { violationsInBank } from '../transactions/bank/audit';
import { Bank } from '../transactions/bank/bank';
import { createTopic, restoreLeaders, startArena } from './arena';
import { finalHistory } from './audit';
import { keepEvidence } from './evidence';
import { type Fault, MissedFault, type Scene } from './fault';
import { violationsIn } from './history';
import { Network } from './network';
import { NETWORK_FAULTS } from './network-faults';
import { PROCESS_FAULTS } from './process-faults';
import { REASSIGNMENT_FAULTS } from './reassignment-faults';
import { Traffic } from './traffic';
import { OFFSETS_TOPIC, PARTITIONS, TOPIC } from './workload';
import { ZOOKEEPER_FAULTS } from './zookeeper-faults';

const KINDS = [...PROCESS_FAULTS, ...NETWORK_FAULTS, ...ZOOKEEPER_FAULTS, ...REASSIGNMENT_FAULTS];

const SEED = wholeNumberIn('CHAOS_SEED', randomInt(1_000_000), 0);
const FAULT_COUNT = wholeNumberIn('CHAOS_FAULTS', 30, KINDS.length);
const ROUND_INTERVAL_MS = 25;
const ATTEMPTS_PER_FAULT = 3;
const TIMEOUT_MS = 300_000 + FAULT_COUNT * 45_000;

/** Every kind once, and the rest by chance, in a random order. */
function schedule(random: Random): Fault[] {
  const repeats = Array.from({ length: FAULT_COUNT - KINDS.length }, () => KINDS[random.below(KINDS.length)]!);
  const left = [...KINDS, ...repeats];
  return Array.from({ length: FAULT_COUNT }).flatMap(() => left.splice(random.below(left.length), 1));
}

/** Resolves once the fault has taken effect, and after it every producer and the group have gone on. */
async function inflictAndHeal(fault: Fault, arena: Omit<Scene, 'view' | 'partition'>, attempt = 1): Promise<void> {
  const { cluster, network, traffic, random, note } = arena;
  const view = await restoreLeaders(cluster);
  const partition = partitionIn(view, TOPIC, random.below(PARTITIONS.length))!;
  note(`the partition is ${partition.index}, on brokers ${partition.replicas.join()}`);
  try {
    await fault.inflict({ ...arena, view, partition });
  } catch (error) {
    if (!(error instanceof MissedFault) || attempt === ATTEMPTS_PER_FAULT) throw error;
    note(error.message);
    network.heal();
    return inflictAndHeal(fault, arena, attempt + 1);
  }
  note('it took effect');
  network.heal();
  await cluster.startAll();
  note('the cluster is whole');
  await Promise.all([traffic.untilAllWrite(), traffic.commits.untilAdvanced()]);
}

test(
  `through ${FAULT_COUNT} faults, nothing acknowledged is lost, doubled or reordered, and every transfer is made once (CHAOS_SEED=${SEED})`,
  { timeout: TIMEOUT_MS },
  async ({ onTestFinished }) => {
    const journal: string[] = [];
    const note = (text: string) => void journal.push(`${new Date().toISOString()} ${text}`);
    const zooKeeper = await startZooKeeper(3);
    onTestFinished(() => zooKeeper.close());
    const network = new Network();
    onTestFinished(() => network.close());
    const cluster = await startArena(zooKeeper, network);
    const traffic = new Traffic(cluster, ROUND_INTERVAL_MS);
    const bank = new Bank(cluster, seededRandom(SEED));
    onTestFinished(async ({ task }) => {
      await Promise.all([traffic.close(), bank.close()]);
      if (task.result?.state === 'fail') {
        const texts = new Map([...traffic.logs, ...bank.logs, ['faults', journal.join('\n')]]);
        console.error(`${journal.join('\n')}\nLogs and data: ${await keepEvidence(cluster, `chaos ${SEED}`, texts)}`);
      }
      await cluster.close();
    });
    await createTopic(cluster);
    await traffic.start();
    await bank.start();
    // The audit follows the group's commits one by one.
    await cluster.setConfigs(topicResource(OFFSETS_TOPIC), { 'min.compaction.lag.ms': TIMEOUT_MS });

    const random = seededRandom(SEED);
    for (const [index, fault] of schedule(random).entries()) {
      note(`Fault ${index + 1}: ${fault.name}`);
      await inflictAndHeal(fault, { cluster, network, traffic, random, note });
      note('the producers and the group go on');
      await bank.untilAllCommit();
    }

    note('The faults are over');
    expect(violationsInBank(await bank.finalHistory()).slice(0, 20)).toEqual([]);
    await traffic.untilAllAreMembers();
    const history = await finalHistory(cluster, traffic);
    expect(violationsIn(history).slice(0, 20)).toEqual([]);
    expect(cluster.brokers.flatMap((broker) => broker.crashes)).toEqual([]);
  },
);
