import type { Admin } from '../../client/api/admin';
import type { TransactionDescription } from '../../client/api/admin-transactions';
import { hasCode } from '../../client/client-error';
import type { TopicImage } from '../../metadata/cluster-image';
import { TRANSACTIONS_TOPIC } from '../../protocol/internal-topics';
import { listed, NotYet, type Errand } from './errand';
import type { Stage } from './stage';

const ENDING = ['PrepareCommit', 'PrepareAbort'] as const;

/**
 * A write with `acks=1` is acknowledged before it is replicated, and a transaction's end before its markers are written.
 * The result looks whether readers can see what was acknowledged until now. Later writes don't hold it up, nor does a
 * topic that is too broken to commit them.
 */
export async function watchLateWrites(
  stage: Stage,
  admin: Admin,
  names: readonly string[],
  errand: Errand,
): Promise<() => Promise<true | NotYet>> {
  const working = (name: string): TopicImage[] => {
    const topic = stage.latestImage?.topics.get(name);
    return topic !== undefined && stage.takesWrites(topic) ? [topic] : [];
  };
  const logs = (): { name: string; end: number; replicated: number; stable: number }[] =>
    names.flatMap(working).flatMap((topic) =>
      topic.partitions.flatMap((_, partition) => {
        const log = stage.leaderLog(topic, partition);
        if (log === undefined) return [];
        const { logEndOffset: end, highWatermark: replicated, lastStableOffset: stable } = log;
        return { name: `${topic.name}-${partition}`, end, replicated, stable };
      }),
    );
  const endingNow = async (): Promise<string[]> => {
    if (working(TRANSACTIONS_TOPIC).length === 0 || logs().every(({ stable, end }) => stable >= end)) return [];
    const ending = await describeEnding(admin, errand);
    return ending
      .filter(({ partitions }) => partitions.some(({ topic }) => names.includes(topic) && working(topic).length > 0))
      .map(({ transactionalId, startTimestamp }) => `${transactionalId} (begun at ${startTimestamp})`);
  };

  const ends = new Map(logs().map(({ name, end }) => [name, end]));
  let ending = await endingNow();
  return async () => {
    if (ending.length > 0) ending = (await endingNow()).filter((each) => ending.includes(each));
    if (ending.length > 0) return new NotYet(`Transactions are still ending: ${listed(ending)}.`);
    const behind = logs().filter(({ name, end, replicated }) => replicated < Math.min(end, ends.get(name) ?? 0));
    return behind.length === 0 || new NotYet(`Still being replicated: ${listed(behind.map(({ name }) => name))}.`);
  };
}

async function describeEnding(admin: Admin, errand: Errand): Promise<TransactionDescription[]> {
  const ids = (await admin.listTransactions({ states: ENDING, ...errand.wait })).map((each) => each.transactionalId);
  const described = ids.map((id) =>
    admin.describeTransactions([id], errand.wait).catch((error: unknown) => {
      if (hasCode(error, 'TRANSACTIONAL_ID_NOT_FOUND')) return [];
      throw error;
    }),
  );
  return (await Promise.all(described)).flat().filter(({ state }) => ENDING.some((each) => each === state));
}
