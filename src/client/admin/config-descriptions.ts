import { describeConfigsApi } from '../../protocol/apis/describe-configs';
import { listConfigResourcesApi } from '../../protocol/apis/list-config-resources';
import type { ConfigEntry, ConfigResource, ConfigSource, ConfigType, ResourceConfigs } from '../api/admin-topics';
import { ErrorCode } from '../../protocol/error-codes';
import type { BrokerLink } from '../cluster/broker-link';
import { checkFlag, checkItems } from './admin-arguments';
import type { Call } from './call';
import {
  brokerOf,
  checkResource,
  nameOfResource,
  RESOURCE_CODES,
  resourceOf,
  resourceOnWire,
} from './config-resources';
import { askOne, runErrand, type Reply } from './errand';
import { valuesOf } from './outcomes';
import { toAnyBroker, toBrokers } from './routes';

const SOURCES: Readonly<Record<number, ConfigSource>> = {
  1: 'topic',
  2: 'broker',
  3: 'cluster',
  4: 'static',
  5: 'default',
  8: 'group',
};
/** By their codes. */
const TYPES: readonly ConfigType[] = [
  'unknown',
  'boolean',
  'string',
  'int',
  'short',
  'long',
  'double',
  'list',
  'class',
  'password',
];

export async function listConfigResources(call: Call): Promise<ConfigResource[]> {
  const resourceTypes = [...new Set(Object.values(RESOURCE_CODES))];
  const resources = await askOne(call, { doing: 'list what has settings', route: toAnyBroker }, async (link) => {
    const reply = await link.request(listConfigResourcesApi, (version) => (version > 0 ? { resourceTypes } : {}));
    const canList = link.versions.choose(listConfigResourcesApi, undefined, link.name) > 0;
    return { errorCode: canList ? reply.errorCode : ErrorCode.UNSUPPORTED_VERSION, value: reply.configResources };
  });
  return resources.map(resourceOf).sort((left, right) => (nameOfResource(left) < nameOfResource(right) ? -1 : 1));
}

export async function describeConfigs(
  call: Call,
  given: readonly ConfigResource[],
  includeDocumentation: boolean | undefined,
): Promise<ResourceConfigs[]> {
  const resources = checkItems(call.name, 'resources', given, (each) => checkResource(call.name, each), nameOfResource);
  const isDocumented = checkFlag(call.name, 'includeDocumentation', includeDocumentation);
  const outcomes = await runErrand(call, resources, {
    doing: 'describe the settings of',
    nameOf: nameOfResource,
    route: toBrokers(brokerOf),
    ask: (link, asked) => configsAt(link, asked, isDocumented),
  });
  return valuesOf(outcomes);
}

/** One try. */
export async function configsAt(
  link: BrokerLink,
  resources: readonly ConfigResource[],
  includeDocumentation: boolean,
): Promise<Reply<ResourceConfigs>[]> {
  const reply = await link.request(describeConfigsApi, {
    resources: resources.map((resource) => ({ ...resourceOnWire(resource), configurationKeys: null })),
    includeSynonyms: true,
    includeDocumentation,
  });
  return reply.results.map(({ errorCode, errorMessage, ...result }) => {
    const resource = resourceOf(result);
    const entries = result.configs.map((config): ConfigEntry => ({
      name: config.name,
      value: config.value,
      source: SOURCES[config.configSource] ?? 'unknown',
      type: TYPES[config.configType] ?? 'unknown',
      isReadOnly: config.readOnly,
      isSensitive: config.isSensitive,
      synonyms: config.synonyms.map(({ name, value, source }) => ({
        name,
        value,
        source: SOURCES[source] ?? 'unknown',
      })),
      documentation: config.documentation || null,
    }));
    entries.sort((left, right) => (left.name < right.name ? -1 : 1));
    const configs = Object.fromEntries(entries.map((entry) => [entry.name, entry]));
    return { name: nameOfResource(resource), errorCode, errorMessage, value: { resource, configs } };
  });
}
