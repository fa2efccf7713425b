import { groupBy } from '../../../base/group-by';
import { outcomesOf } from '../../../client/admin/outcomes';
import type { Reassignment, ReplicaPlacement } from '../../../client/api/admin-cluster';
import type { ConfigChange } from '../../../client/api/admin-topics';
import type { TopicPartition } from '../../../client/api/common';
import { nameOf } from '../../../client/partitions';
import { reportFailures } from '../../shell/failures';
import { plural, topicsOf, type Job } from './job';

const LEADER_RATE = 'leader.replication.throttled.rate';
const FOLLOWER_RATE = 'follower.replication.throttled.rate';
const FOLDER_RATE = 'replica.alter.log.dirs.io.max.bytes.per.second';
const LEADER_REPLICAS = 'leader.replication.throttled.replicas';
const FOLLOWER_REPLICAS = 'follower.replication.throttled.replicas';
/** The most that a setting's value can have. */
const MAX_LIST_BYTES = 32_767;

interface Copying extends TopicPartition {
  readonly sources: readonly number[];
  readonly destinations: readonly number[];
}

/** With those under way, since a topic's lists are set as a whole. `current` has the plan's partitions. */
export function copyingsOf(
  plan: readonly ReplicaPlacement[],
  current: readonly ReplicaPlacement[],
  underWay: readonly Reassignment[],
): Copying[] {
  const copyings = new Map<string, Copying>();
  for (const each of current) copyings.set(nameOf(each), { ...each, sources: each.replicas, destinations: [] });
  for (const each of underWay) {
    const sources = each.replicas.filter((id) => !each.addingReplicas.includes(id));
    copyings.set(nameOf(each), { ...each, sources, destinations: each.addingReplicas });
  }
  for (const each of plan) {
    const sources = copyings.get(nameOf(each))?.sources ?? [];
    copyings.set(nameOf(each), { ...each, sources, destinations: each.replicas.filter((id) => !sources.includes(id)) });
  }
  return [...copyings.values()];
}

/** A list that is too long gives way to `*`, which stands for all the topic's replicas. */
export function throttledReplicas(copyings: readonly Copying[], side: 'sources' | 'destinations'): string {
  const pairs = copyings.flatMap((each) => each[side].map((id) => `${each.partition}:${id}`));
  const list = pairs.sort().join(',');
  return list.length > MAX_LIST_BYTES ? '*' : list;
}

export async function throttleCopying(job: Job, copyings: readonly Copying[], bytesPerSecond: number): Promise<void> {
  const lists = [...groupBy(copyings, ({ topic }) => topic)].map(([name, ofTopic]): ConfigChange => {
    const set = {
      [LEADER_REPLICAS]: throttledReplicas(ofTopic, 'sources'),
      [FOLLOWER_REPLICAS]: throttledReplicas(ofTopic, 'destinations'),
    };
    return { resource: { type: 'topic', name }, set };
  });
  const involved = copyings.flatMap(({ sources, destinations }) => [...sources, ...destinations]);
  const set = { [LEADER_RATE]: bytesPerSecond, [FOLLOWER_RATE]: bytesPerSecond };
  await changeOrStop(job, [...lists, ...onBrokers(await liveOf(job, involved), { set })]);
  job.say(`The inter-broker throttle limit was set to ${bytesPerSecond} B/s`);
}

export async function throttleFolders(job: Job, brokerIds: readonly number[], bytesPerSecond: number): Promise<void> {
  await changeOrStop(job, onBrokers(await liveOf(job, brokerIds), { set: { [FOLDER_RATE]: bytesPerSecond } }));
  job.say(`The replica-alter-dir throttle limit was set to ${bytesPerSecond} B/s`);
}

/** On every broker, since the plan doesn't say where the replicas came from. Gives whether that worked. */
export async function clearThrottles(job: Job, plan: readonly ReplicaPlacement[]): Promise<boolean> {
  const { brokers } = await job.admin.describeCluster();
  const ids = await liveOf(job, [...brokers.map(({ id }) => id), ...plan.flatMap(({ replicas }) => replicas)]);
  const topics = topicsOf(plan);
  job.say(
    `Clearing broker-level throttles on ${plural('broker', ids.length)} ${ids.join(',')}`,
    `Clearing topic-level throttles on ${plural('topic', topics.length)} ${topics.join(',')}`,
  );
  const lists = topics.map((name): ConfigChange => {
    return { resource: { type: 'topic', name }, delete: [LEADER_REPLICAS, FOLLOWER_REPLICAS] };
  });
  const rates = onBrokers(ids, { delete: [LEADER_RATE, FOLLOWER_RATE, FOLDER_RATE] });
  const outcomes = await outcomesOf(job.admin.alterConfigs([...rates, ...lists]));
  const relevant = outcomes.filter((each) => each.ok || each.error.code !== 'UNKNOWN_TOPIC_OR_PARTITION');
  return reportFailures(job.terminal, relevant).length === relevant.length;
}

/** After an `--execute` that started nothing, since nobody runs `--verify` for that. It doesn't throw. */
export async function withdrawThrottles(job: Job, plan: readonly ReplicaPlacement[]): Promise<void> {
  const withdraw = async (): Promise<boolean> =>
    (await job.admin.listReassignments()).length === 0 && clearThrottles({ ...job, say: () => undefined }, plan);
  job.terminal.warn(
    (await withdraw().catch(() => false))
      ? 'Nothing is moving, so the throttles were removed again.'
      : 'Throttles may have been set. --verify removes them once nothing moves.',
  );
}

/** Only a broker itself takes a change of its settings, and a dead one must not keep its replicas from being moved. */
async function liveOf({ admin, terminal }: Job, brokerIds: readonly number[]): Promise<number[]> {
  const live = new Set((await admin.describeCluster()).brokers.map(({ id }) => id));
  const ids = [...new Set(brokerIds)].sort((left, right) => left - right);
  for (const id of ids) if (!live.has(id)) terminal.warn(`Broker ${id} is down, so its throttle stays as it is.`);
  return ids.filter((id) => live.has(id));
}

function onBrokers(ids: readonly number[], edits: Omit<ConfigChange, 'resource'>): ConfigChange[] {
  return ids.map((id) => ({ resource: { type: 'broker', id }, ...edits }));
}

async function changeOrStop({ admin, terminal }: Job, changes: readonly ConfigChange[]): Promise<void> {
  if (changes.length === 0) return;
  const made = reportFailures(terminal, await outcomesOf(admin.alterConfigs(changes)));
  if (made.length < changes.length) throw new Error("The throttle couldn't be set, so no move was started.");
}
