import { required } from '../../base/assert';
import { NAMED_TWICE } from '../../controller/common-refusals';
import { isRefusal, refusal, UNSET, type ControllerApi, type NewTopic } from '../../controller/controller-api';
import { KRAFT_METADATA_TOPIC } from '../../protocol/topic-name';
import type { Clock } from '../../ports/clock';
import type { CreateTopicsRequest, CreateTopicsResponseInput } from '../../protocol/apis/create-topics';
import { ErrorCode } from '../../protocol/error-codes';
import type { RequestContext } from '../../rpc/request-context';
import { topicDenial } from '../authorization/denials';
import { rightsOf, type AuthorizerPart } from '../authorization/rights';
import { COORDINATOR_TOPICS } from '../coordinator-topics';
import { splitRepeated } from '../repeated-items';
import { outcomeAt, withinTimeout } from '../request-timeout';
import type { BrokerSettings } from '../settings/broker-settings';
import type { LiveSettings } from '../settings/live-settings';
import { withoutStorageError } from '../storage-error-version';

const FIRST_VERSION_WITH_STORAGE_ERROR = 3;
const FIRST_VERSION_WITH_CONFIGS = 5;

interface Parts extends AuthorizerPart {
  clock: Clock;
  controller: Pick<ControllerApi, 'createTopics'>;
  settings: Pick<LiveSettings, 'broker' | 'describeTopic'>;
}

type AskedTopic = CreateTopicsRequest['topics'][number];
type TopicReply = NonNullable<CreateTopicsResponseInput['topics']>[number];

function withDefaults(topic: AskedTopic, settings: BrokerSettings): NewTopic {
  const { name, assignments, configs } = topic;
  const orDefault = (count: number, fallback: number): number =>
    count === UNSET && assignments.length === 0 ? fallback : count;
  return {
    name,
    partitionCount: orDefault(topic.numPartitions, settings.numPartitions),
    replicationFactor: orDefault(topic.replicationFactor, settings.defaultReplicationFactor),
    assignments,
    // Of two values for one setting, the later counts.
    configs: COORDINATOR_TOPICS.has(name) ? [{ name: 'cleanup.policy', value: 'compact' }, ...configs] : configs,
  };
}

export async function handleCreateTopics(
  parts: Parts,
  request: CreateTopicsRequest,
  context: RequestContext,
): Promise<CreateTopicsResponseInput> {
  const { clock, controller, settings } = parts;
  const { apiVersion } = context;
  const rights = rightsOf(parts, context);
  const { single, repeated } = splitRepeated(request.topics, ({ name }) => name);
  const unreserved = single.filter(({ name }) => name !== KRAFT_METADATA_TOPIC);
  const denied = new Set(unreserved.filter(({ name }) => !rights.mayCreateTopic(name)));
  const newTopics = unreserved
    .filter((topic) => !denied.has(topic))
    .map((topic) => withDefaults(topic, settings.broker));
  const outcomes =
    newTopics.length === 0
      ? []
      : await withinTimeout(controller.createTopics(newTopics, request.validateOnly), request.timeoutMs, clock);

  const describe = ({ configs }: NewTopic): TopicReply['configs'] =>
    settings.describeTopic(new Map(configs.map(({ name, value }) => [name, value ?? ''])));
  const topics = newTopics.map((topic, index): TopicReply => {
    const { name } = topic;
    const outcome = required(outcomeAt(outcomes, index), "a topic's outcome");
    if (isRefusal(outcome)) {
      return { name, ...(apiVersion < FIRST_VERSION_WITH_STORAGE_ERROR ? withoutStorageError(outcome) : outcome) };
    }
    const created = { name, topicId: outcome.id, errorMessage: null };
    if (!rights.quietly.onTopic('DESCRIBE_CONFIGS', name)) {
      return { ...created, topicConfigErrorCode: ErrorCode.TOPIC_AUTHORIZATION_FAILED };
    }
    return {
      ...created,
      numPartitions: outcome.partitionCount,
      replicationFactor: outcome.replicationFactor,
      configs: apiVersion < FIRST_VERSION_WITH_CONFIGS ? [] : describe(topic),
    };
  });
  for (const { name } of repeated) topics.push({ name, ...NAMED_TWICE });
  for (const { name } of denied) topics.push({ name, ...topicDenial('CREATE') });
  if (unreserved.length < single.length) {
    topics.push({ name: KRAFT_METADATA_TOPIC, ...refusal(ErrorCode.INVALID_REQUEST, 'This topic name is reserved.') });
  }
  return { topics };
}
