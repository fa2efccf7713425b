import { version as ownVersion } from '../../../package.json';
import { apiVersionsApi, type ApiVersionsResponse } from '../../protocol/apis/api-versions';
import { ErrorCode, errorNameOf } from '../../protocol/error-codes';
import type { Api } from '../../protocol/schema/api';
import { RpcFailure, type ClientConnection } from '../../rpc/client-connection';
import { ClientError } from '../client-error';

/** The first that lists the cluster's features. Brokers have had it since Kafka 2.4. */
const API_VERSIONS_VERSION = 3;
export const SOFTWARE = { clientSoftwareName: 'millrace', clientSoftwareVersion: ownVersion };

/** What one broker speaks. */
export class BrokerVersions {
  private readonly ranges: ReadonlyMap<number, { minVersion: number; maxVersion: number }>;

  constructor(private readonly reply?: ApiVersionsResponse) {
    this.ranges = new Map(reply?.apiKeys.map((range) => [range.apiKey, range]));
  }

  /** The newest version that both sides have. */
  choose(api: Api, newest: number | undefined, brokerName: string): number {
    const { minVersion = 0, maxVersion = -1 } = this.ranges.get(api.key) ?? {};
    const version = Math.min(maxVersion, newest ?? api.maxVersion);
    if (version >= Math.max(minVersion, api.minVersion)) return version;
    const message = `The broker at ${brokerName} has no version of ${api.name} that this client speaks.`;
    throw new ClientError('UNSUPPORTED_VERSION', message);
  }

  featureLevel(name: string): number {
    return this.reply?.finalizedFeatures.find((feature) => feature.name === name)?.maxVersionLevel ?? 0;
  }
}

export function negotiateVersions(
  connection: ClientConnection,
  timeoutMs: number,
): Promise<BrokerVersions | RpcFailure> {
  return new Promise((resolve) => {
    connection.send(apiVersionsApi.codec(API_VERSIONS_VERSION), SOFTWARE, timeoutMs, false, (outcome) => {
      const reply = outcome as ApiVersionsResponse | RpcFailure;
      if (reply instanceof RpcFailure) resolve(reply);
      else if (reply.errorCode === ErrorCode.NONE) resolve(new BrokerVersions(reply));
      else
        resolve(
          new RpcFailure(`it answered ApiVersions with ${errorNameOf(reply.errorCode) ?? reply.errorCode}`, true),
        );
    });
  });
}
