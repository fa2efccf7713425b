import { required } from '../../base/assert';
import { ZERO_UUID } from '../../base/uuid';
import { NAMED_TWICE, NO_SUCH_TOPIC, NO_SUCH_TOPIC_ID } from '../../controller/common-refusals';
import { isRefusal, refusal, type ControllerApi } from '../../controller/controller-api';
import type { ClusterImage, ImageSource } from '../../metadata/cluster-image';
import type { Clock } from '../../ports/clock';
import type { DeleteTopicsRequest, DeleteTopicsResponseInput } from '../../protocol/apis/delete-topics';
import { ErrorCode } from '../../protocol/error-codes';
import type { RequestContext } from '../../rpc/request-context';
import { topicDenial } from '../authorization/denials';
import { rightsOf, type AuthorizerPart, type Rights } from '../authorization/rights';
import { splitRepeated } from '../repeated-items';
import { outcomeAt, withinTimeout } from '../request-timeout';
import type { BrokerSettings } from '../settings/broker-settings';
import { withoutStorageError } from '../storage-error-version';

const FIRST_VERSION_WITH_STORAGE_ERROR = 2;
const FIRST_VERSION_WITH_DISABLED_ERROR = 3;

interface Parts extends AuthorizerPart {
  clock: Clock;
  cluster: ImageSource;
  controller: Pick<ControllerApi, 'deleteTopics'>;
  settings: { readonly broker: Pick<BrokerSettings, 'deleteTopicEnable'> };
}

type AskedTopic = DeleteTopicsRequest['topics'][number];
type TopicReply = NonNullable<DeleteTopicsResponseInput['responses']>[number];

/** Only one who may describe a topic learns its name from its id, or that its name is taken. */
function replyIfDenied(topic: AskedTopic, image: ClusterImage, rights: Rights): TopicReply | undefined {
  if (rights.quietly.onCluster('DELETE')) return undefined;
  const name = topic.name ?? image.topicsById.get(topic.topicId)?.name;
  // The controller may know the id already, so it mustn't be asked.
  if (name === undefined) return { ...topic, ...NO_SUCH_TOPIC_ID };
  if (rights.mayDeleteTopic(name, topic.name === null ? 'by-id' : 'by-name')) return undefined;
  const { quietly } = rights;
  if (!quietly.onTopic('DESCRIBE', name)) {
    return { ...topic, ...topicDenial(quietly.onTopic('DELETE', name) ? 'DESCRIBE' : 'DELETE') };
  }
  return { ...topic, name, ...(image.topics.has(name) ? topicDenial('DELETE') : NO_SUCH_TOPIC) };
}

/** Sets aside what doesn't point at one topic in one way, or may not be deleted, with the replies that say so. */
function sortOut(
  asked: readonly AskedTopic[],
  image: ClusterImage,
  rights: Rights,
): { clear: AskedTopic[]; replies: TopicReply[] } {
  const isWellFormed = ({ name, topicId }: AskedTopic): boolean => (name === null) !== (topicId === ZERO_UUID);
  const malformed = refusal(ErrorCode.INVALID_REQUEST, 'Give either the name of a topic or its id.');
  const replies: TopicReply[] = asked
    .filter((topic) => !isWellFormed(topic))
    .map((topic) => ({ ...topic, ...malformed }));

  const { single, repeated } = splitRepeated(asked.filter(isWellFormed), ({ name, topicId }) => topicId + (name ?? ''));
  for (const topic of repeated) replies.push({ ...topic, ...NAMED_TWICE });

  const allowed = single.filter((topic) => {
    const reply = replyIfDenied(topic, image, rights);
    if (reply !== undefined) replies.push(reply);
    return reply === undefined;
  });

  const askedIds = new Set([...allowed, ...repeated].map(({ topicId }) => topicId));
  const askedBothWays = new Set<string>();
  for (const { name } of allowed) {
    const topic = name === null ? undefined : image.topics.get(name);
    if (topic === undefined || !askedIds.has(topic.id)) continue;
    askedBothWays.add(topic.id);
    replies.push({ name, topicId: topic.id, ...NAMED_TWICE });
  }
  const idOf = ({ name, topicId }: AskedTopic): string =>
    name === null ? topicId : (image.topics.get(name)?.id ?? '');
  return { clear: allowed.filter((topic) => !askedBothWays.has(idOf(topic))), replies };
}

export async function handleDeleteTopics(
  parts: Parts,
  request: DeleteTopicsRequest,
  context: RequestContext,
): Promise<DeleteTopicsResponseInput> {
  const { clock, cluster, controller, settings } = parts;
  const { apiVersion } = context;
  const asked = [...request.topics, ...request.topicNames.map((name) => ({ name, topicId: ZERO_UUID }))];
  if (!settings.broker.deleteTopicEnable) {
    const errorCode =
      apiVersion < FIRST_VERSION_WITH_DISABLED_ERROR ? ErrorCode.INVALID_REQUEST : ErrorCode.TOPIC_DELETION_DISABLED;
    return { responses: asked.map((topic) => ({ ...topic, ...refusal(errorCode, 'delete.topic.enable is false.') })) };
  }

  const { clear, replies } = sortOut(asked, cluster.image, rightsOf(parts, context));
  if (clear.length === 0) return { responses: replies };
  const references = clear.map(({ name, topicId }) => (name === null ? { id: topicId } : { name }));
  const outcomes = await withinTimeout(controller.deleteTopics(references), request.timeoutMs, clock);
  const decided = clear.map((topic, index): TopicReply => {
    const outcome = required(outcomeAt(outcomes, index), "a topic's outcome");
    if (!isRefusal(outcome)) return { name: outcome.name, topicId: outcome.id };
    return { ...topic, ...(apiVersion < FIRST_VERSION_WITH_STORAGE_ERROR ? withoutStorageError(outcome) : outcome) };
  });
  return { responses: [...replies, ...decided] };
}
