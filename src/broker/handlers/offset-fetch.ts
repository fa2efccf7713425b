import type { GroupCoordinator } from '../../coordinator/group-coordinator';
import type { FetchedOffset, OffsetReader } from '../../coordinator/offsets/fetch';
import type { ImageSource } from '../../metadata/cluster-image';
import type {
  OffsetFetchRequest,
  OffsetFetchResponse,
  OffsetFetchResponseInput,
} from '../../protocol/apis/offset-fetch';
import { ErrorCode } from '../../protocol/error-codes';
import type { RequestContext } from '../../rpc/request-context';
import { AnswersByTopic, type TopicLabel } from '../answers-by-topic';
import { rightsOf, type AuthorizerPart, type Rights } from '../authorization/rights';

const FIRST_VERSION_WITH_GROUP_ERROR = 2;
const FIRST_BATCHED_VERSION = 8;
const FIRST_VERSION_WITH_TOPIC_IDS = 10;

interface Parts extends AuthorizerPart {
  groups: Pick<GroupCoordinator, 'answerEach' | 'fetchOffsets' | 'fetchAllOffsets'>;
  cluster: ImageSource;
}

interface Reading extends OffsetReader {
  readonly hasIds: boolean;
  readonly rights: Rights;
}

type WantedTopic = TopicLabel & { readonly partitionIndexes: readonly number[] };
type WantedGroup = OffsetReader & { readonly topics: WantedTopic[] | null };
type PartitionAnswer = OffsetFetchResponse['topics'][number]['partitions'][number];
type Answers = AnswersByTopic<PartitionAnswer>;

/** What a request repeats is answered once: four bytes could otherwise ask for kilobytes, again and again. */
export async function handleOffsetFetch(
  parts: Parts,
  request: OffsetFetchRequest,
  context: RequestContext,
): Promise<OffsetFetchResponseInput> {
  const { apiVersion } = context;
  const reading = {
    hasIds: apiVersion >= FIRST_VERSION_WITH_TOPIC_IDS,
    requireStable: request.requireStable,
    rights: rightsOf(parts, context),
  };
  if (apiVersion >= FIRST_BATCHED_VERSION) {
    const groups = await parts.groups.answerEach(
      [...topicsByGroup(request)],
      async ([groupId, { topics, ...member }]) => ({
        groupId,
        ...(await fetchGroup(parts, topics, { ...reading, ...member })),
      }),
    );
    return { groups };
  }

  const reply = await fetchGroup(parts, request.topics, { ...reading, groupId: request.groupId });
  const { errorCode } = reply;
  if (errorCode === undefined || apiVersion >= FIRST_VERSION_WITH_GROUP_ERROR) return reply;
  return {
    topics: request.topics?.map(({ name, partitionIndexes }) => ({
      name,
      partitions: partitionIndexes.map((partition) => answerOf(partition, undefined, errorCode)),
    })),
  };
}

/** Null asks for all of a group's topics, and so covers any list. */
function topicsByGroup({ groups }: OffsetFetchRequest): Map<string, WantedGroup> {
  const merged = new Map<string, WantedGroup>();
  for (const { topics, ...member } of groups) {
    const earlier = merged.get(member.groupId);
    if (earlier === undefined || topics === null)
      merged.set(member.groupId, { ...member, topics: topics && [...topics] });
    else for (const topic of topics) earlier.topics?.push(topic);
  }
  return merged;
}

async function fetchGroup(
  parts: Parts,
  topics: readonly WantedTopic[] | null,
  reading: Reading,
): Promise<{ errorCode?: ErrorCode; topics?: Answers['topics'] }> {
  if (!reading.rights.onGroup('DESCRIBE', reading.groupId)) return { errorCode: ErrorCode.GROUP_AUTHORIZATION_FAILED };
  const answers = await (topics === null ? fetchAll(parts, reading) : fetchNamed(parts, topics, reading));
  if (typeof answers !== 'number') return { topics: answers.topics };
  // Older consumers retry after NOT_COORDINATOR, but take COORDINATOR_NOT_AVAILABLE here as fatal.
  return { errorCode: answers === ErrorCode.COORDINATOR_NOT_AVAILABLE ? ErrorCode.NOT_COORDINATOR : answers };
}

async function fetchAll({ groups }: Parts, reading: Reading): Promise<Answers | ErrorCode> {
  const entries = await groups.fetchAllOffsets(reading);
  if (typeof entries === 'number') return entries;
  const answers: Answers = new AnswersByTopic();
  const { quietly } = reading.rights;
  for (const { topic, topicId, partition, committed } of entries) {
    if (quietly.onTopic('DESCRIBE', topic)) answers.of({ name: topic, topicId }).push(answerOf(partition, committed));
  }
  return answers;
}

async function fetchNamed(
  { groups, cluster }: Parts,
  topics: readonly WantedTopic[],
  reading: Reading,
): Promise<Answers | ErrorCode> {
  const merged = new AnswersByTopic<readonly number[]>();
  for (const topic of topics) merged.of(topic).push(topic.partitionIndexes);

  const answers: Answers = new AnswersByTopic();
  const wanted: { topic: string; partition: number; list: PartitionAnswer[] }[] = [];
  const refused: (WantedTopic & { errorCode: ErrorCode })[] = [];
  for (const label of merged.topics) {
    const partitionIndexes = [...new Set(label.partitions.flat())];
    const topic = reading.hasIds ? cluster.image.topicsById.get(label.topicId ?? '')?.name : label.name;
    if (topic === undefined || !reading.rights.onTopic('DESCRIBE', topic)) {
      const errorCode = topic === undefined ? ErrorCode.UNKNOWN_TOPIC_ID : ErrorCode.TOPIC_AUTHORIZATION_FAILED;
      refused.push({ ...label, partitionIndexes, errorCode });
      continue;
    }
    const list = answers.of(label);
    for (const partition of partitionIndexes) wanted.push({ topic, partition, list });
  }

  const offsets = await groups.fetchOffsets(reading, wanted);
  if (typeof offsets === 'number') return offsets;
  wanted.forEach(({ partition, list }, index) => list.push(answerOf(partition, offsets[index])));
  for (const topic of refused) {
    const list = answers.of(topic);
    for (const partition of topic.partitionIndexes) list.push(answerOf(partition, undefined, topic.errorCode));
  }
  return answers;
}

function answerOf(
  partitionIndex: number,
  committed: FetchedOffset | undefined,
  errorCode: ErrorCode = ErrorCode.NONE,
): PartitionAnswer {
  if (committed === 'unstable') return answerOf(partitionIndex, undefined, ErrorCode.UNSTABLE_OFFSET_COMMIT);
  return {
    partitionIndex,
    committedOffset: committed?.offset ?? -1n,
    committedLeaderEpoch: committed?.leaderEpoch ?? -1,
    metadata: committed?.metadata ?? '',
    errorCode,
  };
}
