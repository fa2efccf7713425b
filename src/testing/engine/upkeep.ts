import { unlessAborted } from '../../base/unless-aborted';
import { ClientError } from '../../client/client-error';
import { yieldTurn } from '../../ports/clock';
import { TRANSACTIONS_TOPIC } from '../../protocol/internal-topics';
import type { Log } from '../../storage/log';
import type { Machine } from '../machine/machine';
import { listed, NotYet, type Errand } from './errand';
import type { Stage } from './stage';

/** A century, which keeps every time far inside what the wire and `Date` can hold. */
const MAX_LEAD_MS = 100 * 365 * 24 * 60 * 60 * 1000;

export async function advanceClock(stage: Stage, ms: number, errand: Errand): Promise<void> {
  if (stage.lead.ms + ms > MAX_LEAD_MS) {
    throw new ClientError('INVALID_ARGUMENT', `advanceClock: the clock can't get more than 100 years ahead.`);
  }
  stage.lead.ms += ms;
  // A sweep goes on in slices, each on a timer that is due at once.
  while (stage.machines.filter((machine) => machine.catchUp()).length > 0) await yieldTurn(stage.clock);
  // Whether or not the jump has reached the next regular check.
  const logs = stage.running.flatMap(({ broker }) => broker.storage.logs.logs()).filter((log) => !log.isOffline);
  for (const log of logs) await log.upkeep.applyRetention();
  await untilAborted(stage, errand);
}

/** A transaction that has timed out is over once its markers are written. In a broken cluster that must wait. */
async function untilAborted(stage: Stage, errand: Errand): Promise<void> {
  const topics = stage.latestImage?.topics;
  if (!topics?.has(TRANSACTIONS_TOPIC)) return;
  if (![...topics.values()].every((topic) => stage.takesWrites(topic))) return;
  await stage.observer.withClient(async (client) => {
    const admin = client.admin();
    await errand.until('the transactions that timed out to be aborted', async () => {
      const ending = await admin.listTransactions({ states: ['PrepareAbort', 'PrepareEpochFence'], ...errand.wait });
      return ending.length === 0 || new NotYet(`Still ending: ${listed(ending.map((each) => each.transactionalId))}.`);
    });
  });
}

export async function compact(stage: Stage, name: string, errand: Errand): Promise<void> {
  const topic = stage.topic(name);
  const logsOn = (machine: Machine): Log[] =>
    machine.broker.storage.logs.logs().filter((log) => log.topicId === topic.id);
  const logs = (): Log[] => stage.running.flatMap(logsOn);
  if (logs().some((log) => !log.config.compacts)) {
    const advice = "Create it with configs: { 'cleanup.policy': 'compact' }.";
    throw new ClientError('INVALID_STATE', `Can't compact ${name}: it isn't a compacted topic. ${advice}`);
  }
  // A replica compacts only what it knows to be committed.
  const committed = topic.partitions.map((_, index) => stage.leaderLog(topic, index)?.highWatermark ?? 0);
  await errand.until(`the replicas of ${name} to catch up`, () => {
    const behind = logs().filter((log) => !log.isOffline && log.highWatermark < (committed[log.partition] ?? 0));
    return (
      behind.length === 0 || new NotYet(`Behind in partition ${listed(behind.map((log) => String(log.partition)))}.`)
    );
  });
  const cleanings = stage.running.map((machine) => machine.broker.storage.cleaner.cleanNow(logsOn(machine)));
  // The signal is that of a close, which goes on to stop the cleaners.
  await unlessAborted(Promise.all(cleanings), errand.signal);
}
