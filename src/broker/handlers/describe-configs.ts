import { NO_SUCH_TOPIC } from '../../controller/common-refusals';
import { isRefusal, refusal, type ConfigResource, type Refusal } from '../../controller/controller-api';
import type { ImageSource } from '../../metadata/cluster-image';
import { topicNameProblem } from '../../protocol/topic-name';
import type { DescribeConfigsRequest, DescribeConfigsResponseInput } from '../../protocol/apis/describe-configs';
import { ErrorCode } from '../../protocol/error-codes';
import type { RequestContext } from '../../rpc/request-context';
import { configDenial } from '../authorization/config-rights';
import { rightsOf, type AuthorizerPart } from '../authorization/rights';
import type { ConfigDescription } from '../settings/config-descriptions';
import { configResourceOf } from '../settings/config-resources';
import type { LiveSettings } from '../settings/live-settings';

/** A few bytes that name a resource again are answered with kilobytes, so a request may do that only so often. */
export const MAX_REPEATED_RESOURCES = 100;

interface Parts extends AuthorizerPart {
  readonly settings: Pick<
    LiveSettings,
    'broker' | 'describeTopic' | 'describeGroup' | 'describeBroker' | 'describeClusterDefaults'
  >;
  readonly cluster: ImageSource;
}

export function handleDescribeConfigs(
  parts: Parts,
  request: DescribeConfigsRequest,
  context: RequestContext,
): DescribeConfigsResponseInput {
  const rights = rightsOf(parts, context);
  const tooManyRepeats = refusal(ErrorCode.INVALID_REQUEST, 'The request repeats resources too often.');
  const seen = new Set<string>();
  const shown = asRequested(request);
  let repeats = 0;
  const results = request.resources.map(({ configurationKeys, ...wanted }) => {
    const resource =
      configDenial(rights, 'DESCRIBE_CONFIGS', wanted) ?? configResourceOf(wanted, parts.settings.broker.brokerId);
    if (isRefusal(resource)) return { ...wanted, ...resource };
    const key = `${resource.type}:${resource.name}`;
    if (seen.has(key) && ++repeats > MAX_REPEATED_RESOURCES) return { ...wanted, ...tooManyRepeats };
    seen.add(key);

    const described = describe(parts, resource);
    if (isRefusal(described)) return { ...wanted, ...described };
    const names = new Set(configurationKeys);
    const configs = described.filter(({ name }) => names.size === 0 || names.has(name)).map(shown);
    return { ...wanted, configs };
  });
  return { results };
}

type ShownConfig = Omit<ConfigDescription, 'documentation'> & { readonly documentation: string | null };

/** Topics share most of their descriptions, and so can the reply. */
function asRequested(request: DescribeConfigsRequest): (config: ConfigDescription) => ShownConfig {
  const known = new Map<ConfigDescription, ShownConfig>();
  return (config) => {
    const shown = known.get(config) ?? {
      ...config,
      synonyms: request.includeSynonyms ? config.synonyms : [],
      documentation: request.includeDocumentation ? config.documentation : null,
    };
    known.set(config, shown);
    return shown;
  };
}

function describe({ settings, cluster }: Parts, { type, name }: ConfigResource): ConfigDescription[] | Refusal {
  if (type === 'broker') return name === '' ? settings.describeClusterDefaults() : settings.describeBroker();
  if (type === 'group') return settings.describeGroup(name);
  const problem = topicNameProblem(name);
  if (problem !== undefined) return refusal(ErrorCode.INVALID_TOPIC_EXCEPTION, problem);
  const topic = cluster.image.topics.get(name);
  if (topic === undefined) return NO_SUCH_TOPIC;
  return settings.describeTopic(topic.configs);
}
