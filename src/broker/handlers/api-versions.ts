import {
  apiVersionsApi,
  type ApiVersionsRequest,
  type ApiVersionsResponseInput,
} from '../../protocol/apis/api-versions';
import { produceApi } from '../../protocol/apis/produce';
import { ErrorCode } from '../../protocol/error-codes';
import type { Api } from '../../protocol/schema/api';
import type { RequestContext } from '../../rpc/request-context';

const FIRST_VERSION_WITH_SOFTWARE_NAME = 3;
const FIRST_VERSION_WITH_FEATURES_FROM_0 = 4;
const SOFTWARE_LABEL = /^[a-z0-9](?:[a-z0-9.-]*[a-z0-9])?$/i;

/** Clients choose their protocols by these. They never change, and clients of every lower level are served too. */
const FEATURE_LEVELS = [
  { name: 'group.version', level: 1 },
  { name: 'transaction.version', level: 2 },
];
const SUPPORTED_FEATURES = FEATURE_LEVELS.map(({ name, level }) => ({ name, minVersion: 0, maxVersion: level }));
const FINALIZED_FEATURES = FEATURE_LEVELS.map(({ name, level }) => ({
  name,
  minVersionLevel: level,
  maxVersionLevel: level,
}));

function advertised({ key, minVersion, maxVersion }: Api): { apiKey: number; minVersion: number; maxVersion: number } {
  // librdkafka before 2.11.1 stops compressing unless it sees Produce 0, which it then never sends.
  return { apiKey: key, minVersion: key === produceApi.key ? 0 : minVersion, maxVersion };
}

export function handleApiVersions(
  parts: { readonly servedApis: readonly Api[] },
  { clientSoftwareName, clientSoftwareVersion }: ApiVersionsRequest,
  context: RequestContext,
): ApiVersionsResponseInput {
  const isLabelled = SOFTWARE_LABEL.test(clientSoftwareName) && SOFTWARE_LABEL.test(clientSoftwareVersion);
  if (context.apiVersion >= FIRST_VERSION_WITH_SOFTWARE_NAME && !isLabelled) {
    return { errorCode: ErrorCode.INVALID_REQUEST };
  }
  return {
    apiKeys: parts.servedApis.map(advertised),
    supportedFeatures: context.apiVersion >= FIRST_VERSION_WITH_FEATURES_FROM_0 ? SUPPORTED_FEATURES : [],
    finalizedFeaturesEpoch: 0,
    finalizedFeatures: FINALIZED_FEATURES,
  };
}

/** Tells a client that is newer than we are which version to ask in. */
export function unsupportedApiVersionsResponse(): ApiVersionsResponseInput {
  return { errorCode: ErrorCode.UNSUPPORTED_VERSION, apiKeys: [advertised(apiVersionsApi)] };
}
