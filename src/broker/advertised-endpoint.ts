import type { BrokerImage } from '../metadata/cluster-image';
import type { RequestContext } from '../rpc/request-context';

/** Where this client can reach a broker. Undefined when it is down, or lacks the listener that the client came in on. */
export function advertisedEndpoint(
  broker: BrokerImage | undefined,
  context: Pick<RequestContext, 'listenerName' | 'localHost'>,
): { host: string; port: number } | undefined {
  const endpoint = broker?.endpoints.find(({ listenerName }) => listenerName === context.listenerName);
  if (endpoint === undefined) return undefined;
  return { host: endpoint.host === '' ? context.localHost : endpoint.host, port: endpoint.port };
}
