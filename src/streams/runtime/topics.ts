import { failuresOf, outcomesOf, successesOf } from '../../client/admin/outcomes';
import type { Admin } from '../../client/api/admin';
import type { NewTopic, TopicListing } from '../../client/api/admin-topics';
import type { Logger } from '../../ports/logger';
import { StreamsError } from '../streams-error';
import { changelogName, topicName } from '../topology/graph';
import { partitionCountsOf, taskCountOf } from '../topology/partition-counts';
import type { BuiltTopology } from '../topology/topology';
import type { Settings } from './settings';

/** How long a changelog keeps a deletion. A checkpoint that is older may have missed some. */
export const TOMBSTONE_RETENTION_MS = 24 * 60 * 60 * 1000;

/** Another instance's new topic takes a moment to reach every broker. */
const MAX_LOOKS = 50;
const LOOK_PAUSE_MS = 100;

const CHANGELOG_CONFIGS = { 'cleanup.policy': 'compact', 'delete.retention.ms': TOMBSTONE_RETENTION_MS };
/** Its records have event times, which say nothing of their age. Those that are done with are deleted by offset. */
const REPARTITION_CONFIGS = {
  'cleanup.policy': 'delete',
  'retention.ms': -1,
  'retention.bytes': -1,
  'segment.bytes': 50 * 1024 * 1024,
  'message.timestamp.type': 'CreateTime',
  'message.timestamp.before.max.ms': '9223372036854775807',
  'message.timestamp.after.max.ms': '9223372036854775807',
};

/** The cluster's topics as they were at the start, by name. */
export type Topics = ReadonlyMap<string, TopicListing>;

interface TopicParts {
  readonly admin: Admin;
  readonly topology: BuiltTopology;
  readonly settings: Settings;
  readonly logger: Logger;
  readonly signal: AbortSignal;
  readonly sleep: (durationMs: number) => Promise<void>;
}

export function changelogsOf({ subTopologies }: BuiltTopology, applicationId: string): string[] {
  return subTopologies.flatMap(({ stores }) => stores.map((store) => changelogName(store, applicationId)));
}

export function repartitionTopicsOf({ subTopologies }: BuiltTopology, applicationId: string): string[] {
  const refs = subTopologies.flatMap(({ sourceTopics }) => sourceTopics);
  return refs.filter(({ isInternal }) => isInternal).map((ref) => topicName(ref, applicationId));
}

/** Checks the topics that the topology needs, and creates the internal ones. */
export async function prepareTopics(parts: TopicParts): Promise<Topics> {
  const { admin, topology, settings, signal, sleep } = parts;
  const list = async (): Promise<Topics> =>
    new Map((await admin.listTopics({ includeInternal: true, signal })).map((each) => [each.topic, each]));
  let topics = await list();
  const missing = neededTopics(topology).filter((name) => !topics.has(name));
  if (missing.length > 0) {
    // A list leaves out what the ACLs hide.
    const refusals = failuresOf(await outcomesOf(admin.describeTopics([...new Set(missing)], { signal })));
    const hidden = refusals.find(({ error }) => error.code === 'TOPIC_AUTHORIZATION_FAILED');
    if (hidden !== undefined) throw hidden.error;
    throw new StreamsError(
      'MISSING_TOPIC',
      `The application needs topics that don't exist: ${missing.join(', ')}. Create them first.`,
    );
  }
  const internal = internalTopics(topology, settings, topics);
  await warnOfUncompacted(
    changelogsOf(topology, settings.applicationId).filter((topic) => topics.has(topic)),
    parts,
  );
  for (let looks = 0; ; looks++) {
    for (const wanted of internal) checkExisting(wanted, topics.get(wanted.topic));
    const absent = internal.filter(({ topic }) => !topics.has(topic));
    if (absent.length === 0) return topics;
    const outcomes = await outcomesOf(admin.createTopics(absent, { signal }));
    const failure = failuresOf(outcomes).find(
      ({ error }) => error.code !== 'TOPIC_ALREADY_EXISTS' || looks === MAX_LOOKS,
    );
    if (failure !== undefined) throw failure.error;
    if (looks > 0) await sleep(LOOK_PAUSE_MS);
    topics = await list();
  }
}

/** Someone else may have made them. One whose settings can't be read, as for lack of the right, is taken on trust. */
async function warnOfUncompacted(changelogs: readonly string[], { admin, logger, signal }: TopicParts): Promise<void> {
  if (changelogs.length === 0) return;
  const resources = changelogs.map((name) => ({ type: 'topic', name }) as const);
  const outcomes = await outcomesOf(admin.describeConfigs(resources, { signal })).catch(() => []);
  for (const { resource, configs } of successesOf(outcomes)) {
    const policy = configs['cleanup.policy']?.value;
    if (resource.type !== 'topic' || !policy?.includes('delete')) continue;
    logger.warn('A changelog will lose its older keys. Set its cleanup.policy to compact', {
      topic: resource.name,
      'cleanup.policy': policy,
    });
  }
}

/** The inputs, and the outputs whose partitioners need their counts. */
function neededTopics({ subTopologies, globalStores }: BuiltTopology): string[] {
  const refs = subTopologies.flatMap(({ sourceTopics, nodes }) => [
    ...sourceTopics,
    ...nodes.flatMap((node) =>
      node.kind === 'sink' && node.partitioner && typeof node.topic !== 'function' ? node.topic : [],
    ),
  ]);
  return [
    ...refs.flatMap(({ name, isInternal }) => (isInternal ? [] : name)),
    ...globalStores.flatMap((store) => store.globalTopic ?? []),
  ];
}

function internalTopics(topology: BuiltTopology, { applicationId, options }: Settings, topics: Topics): NewTopic[] {
  const inputCounts = new Map(neededTopics(topology).map((name) => [name, topics.get(name)?.partitionCount ?? 0]));
  const counts = partitionCountsOf(topology, applicationId, inputCounts);
  const { replicationFactor } = options;
  return topology.subTopologies.flatMap((subTopology): NewTopic[] => [
    ...subTopology.sourceTopics
      .filter(({ isInternal }) => isInternal)
      .map((ref) => topicName(ref, applicationId))
      .map((topic) => ({ topic, partitionCount: counts.get(topic), replicationFactor, configs: REPARTITION_CONFIGS })),
    ...subTopology.stores.map((store) => ({
      topic: changelogName(store, applicationId),
      partitionCount: taskCountOf(subTopology, applicationId, counts),
      replicationFactor,
      configs: CHANGELOG_CONFIGS,
    })),
  ]);
}

function checkExisting({ topic, partitionCount = 0 }: NewTopic, existing: TopicListing | undefined): void {
  if (existing === undefined || existing.partitionCount === partitionCount) return;
  throw partitionsChanged(
    `The internal topic ${topic} has ${existing.partitionCount} partitions, and the inputs call for ${partitionCount}.`,
  );
}

export function partitionsChanged(problem: string): StreamsError {
  const advice =
    'Keys have moved away from their state. Reset the application with millrace streams-application-reset.';
  return new StreamsError('NOT_COPARTITIONED', `${problem} ${advice}`);
}
