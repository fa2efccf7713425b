import { writeFileSync } from 'node:fs';
import { messageOf } from '../../../base/millrace-error';
import { quoted } from '../../../base/settings/quoted';
import type { ReplicaPlacement } from '../../../client/api/admin-cluster';
import { comparePartitions } from '../../../client/partitions';
import type { JsonValue } from '../../files/json-file';
import { readPartitionList, readVersionedFile, topicOf } from '../../files/partition-list';
import { MAX_INT32 } from '../../shell/options';

const ANY_FOLDER = 'any';
/** What the JSON reader says of the words that this tool prints around a plan. */
const STUMBLED_ON_HEADING = /, at "(?:Current|Proposed|Save)"\.$/;

export interface PlanEntry extends ReplicaPlacement {
  /** The data folder of each replica, or null for any. */
  readonly logDirs: readonly (string | null)[];
}

/** Sorted by partition. */
export function readPlan(path: string): PlanEntry[] {
  try {
    return readPartitionList(path, readReplicas).sort(comparePartitions);
  } catch (cause) {
    if (!STUMBLED_ON_HEADING.test(messageOf(cause))) throw cause;
    const advice = 'Keep only the one line of JSON that you want, or write the plan with --generate --save-plan.';
    throw new Error(`${path} has the headings of this tool's output in it. ${advice}`, { cause });
  }
}

function readReplicas(item: JsonValue): Pick<PlanEntry, 'replicas' | 'logDirs'> {
  const list = item.field('replicas');
  const replicas = list.items().map((each) => each.wholeNumber(0, MAX_INT32));
  if (replicas.length === 0) throw list.error('"replicas" is empty.');
  if (new Set(replicas).size < replicas.length) throw list.error('"replicas" names a broker twice.');
  const folders = item.optionalField('log_dirs');
  const paths = folders?.items().map((each) => each.text()) ?? replicas.map(() => ANY_FOLDER);
  if (paths.length !== replicas.length) {
    throw item.error(
      `"log_dirs" has ${paths.length} items and "replicas" has ${replicas.length}. Leave "log_dirs" out.`,
    );
  }
  return { replicas, logDirs: paths.map((path) => (path === ANY_FOLDER ? null : path)) };
}

export function readTopicsToMove(path: string): string[] {
  const list = readVersionedFile(path).field('topics');
  const topics = new Set<string>();
  for (const item of list.items()) {
    const topic = topicOf(item);
    if (topics.has(topic)) throw item.error(`${quoted(topic)} is listed twice.`);
    topics.add(topic);
  }
  if (topics.size === 0) throw list.error('"topics" is empty.');
  return [...topics];
}

export function formatPlan(entries: readonly (ReplicaPlacement & Partial<PlanEntry>)[]): string {
  const partitions = entries.map(({ topic, partition, replicas, logDirs }) => ({
    topic,
    partition,
    replicas,
    log_dirs: replicas.map((_, index) => logDirs?.[index] ?? ANY_FOLDER),
  }));
  return JSON.stringify({ version: 1, partitions });
}

export function savePlan(path: string, entries: readonly ReplicaPlacement[]): void {
  try {
    writeFileSync(path, `${formatPlan(entries)}\n`);
  } catch (cause) {
    throw new Error(`Can't write the plan to ${quoted(path)}: ${messageOf(cause)}.`, { cause });
  }
}
