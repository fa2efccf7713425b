import type { FakeDisk } from '../../support/fake-disk';
import { DATA_FOLDER, type Machine } from '../world/machine';
import type { Fault, Stage } from './stage';

/** A controlled shutdown has a deadline of its own, which is shorter. */
const STOP_LIMIT_MS = 120_000;

async function restartLater(stage: Stage, machines: readonly Machine[]) {
  await Promise.all(machines.map((machine) => stage.linger().then(() => machine.start())));
  return true;
}

export function kill(stage: Stage, machines: readonly Machine[]) {
  if (!stage.budget.spend(machines, 'crash')) return false;
  stage.note(`kills ${machines.map(({ name }) => name).join(', ')}`);
  for (const machine of machines) machine.kill();
  return true;
}

export function wipe(stage: Stage, machine: Machine, folder = DATA_FOLDER) {
  if (!stage.budget.spend([machine], 'wipe')) return false;
  stage.note(`kills ${machine.name} and wipes its ${folder}`);
  machine.wipe(folder);
  return true;
}

function partitionFoldersOn({ history }: Stage, { disk }: Machine) {
  return history.partitions.map(({ name }) => `${DATA_FOLDER}/${name}`).filter((path) => disk.exists(path));
}

/** As docs/operations.md tells the operator: the other replicas may have dropped tombstones that the backup lacks. */
function withoutCleanedLogs({ world, history }: Stage, backup: FakeDisk) {
  if (!world.plan.work.includes('compaction')) return backup;
  const folders = history.partitions.filter(({ lineage }) => lineage).map(({ name }) => `${DATA_FOLDER}/${name}`);
  for (const folder of folders) if (backup.exists(folder)) backup.erase(folder);
  return backup;
}

function damageSegment(stage: Stage, machine: Machine) {
  const { disk } = machine;
  const paths = partitionFoldersOn(stage, machine).flatMap((folder) =>
    disk.namesIn(folder).map((name) => `${folder}/${name}`),
  );
  const path = stage.chance.pickIfAny(paths.filter((each) => each.endsWith('.log') && disk.contentOf(each).length > 0));
  if (path === undefined || !stage.budget.spend([machine], 'tail')) return false;
  const keptBytes = stage.chance.below(disk.contentOf(path).length);
  stage.note(`kills ${machine.name} and cuts its ${path} to ${keptBytes} bytes`);
  machine.damage(path, keptBytes);
  return true;
}

async function cutPower(stage: Stage, machines: readonly Machine[]) {
  if (!stage.budget.spend(machines, stage.world.plan.syncsEveryAppend ? 'crash' : 'tail')) return false;
  stage.note(`cuts the power of ${machines.map(({ name }) => name).join(', ')}`);
  for (const machine of machines) machine.losePower();
  return restartLater(stage, machines);
}

async function stopCleanly({ world }: Stage, machine: Machine) {
  world.trace.note('FAULT', `tells ${machine.name} to stop`);
  const overdue = world.timeline.after(STOP_LIMIT_MS, () => {
    world.verdict.fail('progress after healing', `${machine.name} hasn't stopped after ${STOP_LIMIT_MS} ms`);
  });
  await machine.stop();
  overdue.cancel();
}

export const MACHINE_FAULTS: readonly Fault[] = [
  {
    name: 'crash',
    weight: 6,
    strike: async (stage, victim) => kill(stage, [victim]) && restartLater(stage, [victim]),
  },
  {
    name: 'crash of all brokers',
    weight: 1,
    strike: async (stage) => kill(stage, stage.world.machines) && restartLater(stage, stage.world.machines),
  },
  { name: 'power loss', weight: 6, strike: (stage, victim) => cutPower(stage, [victim]) },
  { name: 'power loss of all brokers', weight: 2, strike: (stage) => cutPower(stage, stage.world.machines) },
  {
    name: 'wiped disk',
    weight: 3,
    strike: async (stage, victim) => wipe(stage, victim) && restartLater(stage, [victim]),
  },
  {
    name: 'wiped partition',
    weight: 1,
    async strike(stage, victim) {
      const folder = stage.chance.pickIfAny(partitionFoldersOn(stage, victim));
      if (folder === undefined) return false;
      // After a clean stop, only the missing folder tells that anything was lost.
      if (victim.isServing && stage.chance.oneIn(2)) await stopCleanly(stage, victim);
      const hasStruck = wipe(stage, victim, folder);
      await restartLater(stage, [victim]);
      return hasStruck;
    },
  },
  {
    name: 'damaged log',
    weight: 2,
    async strike(stage, victim) {
      if (victim.isServing && stage.chance.oneIn(2)) await stopCleanly(stage, victim);
      const hasStruck = damageSegment(stage, victim);
      await restartLater(stage, [victim]);
      return hasStruck;
    },
  },
  {
    // The copy is of a clean stop, so nothing in it shows that the broker has run since.
    name: 'restored backup',
    weight: 2,
    async strike(stage, victim) {
      if (!victim.isServing) return false;
      await stopCleanly(stage, victim);
      const backup = victim.disk.afterKill();
      victim.start();
      await stage.linger();
      if (victim.isServing) await stopCleanly(stage, victim);
      const hasStruck = stage.budget.spend([victim], 'tail');
      if (hasStruck) {
        stage.note(`kills ${victim.name} and restores its disk from a backup`);
        victim.restore(withoutCleanedLogs(stage, backup));
      }
      await restartLater(stage, [victim]);
      return hasStruck;
    },
  },
  {
    name: 'clean restart',
    weight: 4,
    async strike(stage, victim) {
      if (!victim.isServing) return false;
      await stopCleanly(stage, victim);
      return restartLater(stage, [victim]);
    },
  },
  {
    name: 'pause',
    weight: 5,
    async strike(stage, { run, name }) {
      if (run === undefined) return false;
      stage.note(`pauses ${name}`);
      const resume = run.process.pause();
      await stage.linger();
      stage.note(`resumes ${name}`);
      resume();
      return true;
    },
  },
  {
    name: 'clock jump',
    weight: 1,
    async strike(stage, victim) {
      const { maxSkewMs } = stage.world.plan;
      const skewMs = stage.chance.between(-maxSkewMs, maxSkewMs);
      stage.note(`sets the wall clock of ${victim.name} off by ${skewMs} ms`);
      victim.setSkew(skewMs);
      return true;
    },
  },
  {
    name: 'full disk',
    weight: 3,
    async strike(stage, victim) {
      stage.note(`fills the disk of ${victim.name}`);
      victim.disk.capacityBytes = victim.disk.usedBytes + stage.chance.below(300);
      await stage.linger();
      stage.note(`makes room on the disk of ${victim.name}`);
      victim.disk.capacityBytes = Infinity;
      return true;
    },
  },
  {
    name: 'disk error',
    weight: 2,
    async strike(stage, victim) {
      if (!victim.isServing || !stage.budget.spend([victim], 'tail')) return false;
      const operation = stage.chance.pick(['write', 'sync', 'read'] as const);
      stage.note(`fails the next ${operation} of a segment on ${victim.name}`);
      victim.failDisk(operation);
      await stage.linger();
      // A log stays offline until the next start.
      if (!victim.hasFailingDisk) return true;
      if (victim.isServing && stage.chance.oneIn(2)) await stopCleanly(stage, victim);
      else kill(stage, [victim]);
      return restartLater(stage, [victim]);
    },
  },
];
