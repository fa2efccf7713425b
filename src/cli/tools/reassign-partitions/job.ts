import { outcomesOf, successesOf } from '../../../client/admin/outcomes';
import type { Admin } from '../../../client/api/admin';
import type { BrokerDescription, ReplicaPlacement } from '../../../client/api/admin-cluster';
import { comparePartitions } from '../../../client/partitions';
import type { Terminal } from '../../shell/terminal';

/** What each action works with. */
export interface Job {
  readonly admin: Admin;
  readonly terminal: Terminal;
  /** Those that were live at the start. */
  readonly brokers: readonly BrokerDescription[];
  /** Prints text on stdout, unless JSON was asked for. */
  readonly say: (...lines: string[]) => void;
  /** The same with no line end. */
  readonly sayUnended: (text: string) => void;
}

export const plural = (noun: string, count: number): string => (count === 1 ? noun : `${noun}s`);

export const topicsOf = (partitions: readonly { topic: string }[]): string[] => [
  ...new Set(partitions.map(({ topic }) => topic)),
];

/** Of all the partitions of these topics, sorted. A topic that doesn't exist has none. */
export async function placementsOf(admin: Admin, topics: readonly string[]): Promise<ReplicaPlacement[]> {
  const outcomes = await outcomesOf(admin.describeTopics(topics));
  for (const outcome of outcomes) {
    if (!outcome.ok && outcome.error.code !== 'UNKNOWN_TOPIC_OR_PARTITION') throw outcome.error;
  }
  return successesOf(outcomes)
    .flatMap(({ partitions }) => partitions.map(({ topic, partition, replicas }) => ({ topic, partition, replicas })))
    .sort(comparePartitions);
}
