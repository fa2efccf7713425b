import type { Endpoint } from '../metadata/cluster-image';
import type { Host } from '../ports/host';
import type { RpcServer } from '../rpc/rpc-server';
import { peerListenerOf } from './limits/limits-assembly';
import type { BrokerSettings } from './settings/broker-settings';
import type { Teardown } from './teardown';
import type { BrokerTls } from './tls/broker-tls';

interface ListenerParts {
  readonly settings: BrokerSettings;
  readonly server: RpcServer;
  readonly tls: BrokerTls;
  readonly teardown: Teardown;
}

/** Resolves to the listeners, with the ports that they were given. */
export async function listen({ settings, server, tls, teardown }: ListenerParts, host: Host): Promise<Endpoint[]> {
  const bound: Endpoint[] = [];
  const peerListenerName = peerListenerOf(settings);
  for (const endpoint of settings.listeners) {
    const listener = await host.network.listen(
      {
        host: endpoint.host,
        port: endpoint.port,
        sendBufferBytes: settings.socketSendBufferBytes,
        receiveBufferBytes: settings.socketReceiveBufferBytes,
        maxWaitingConnections: settings.socketListenBacklogSize,
        tls: tls.forListener(endpoint.listenerName),
        leavesRoom: peerListenerName !== undefined && endpoint.listenerName !== peerListenerName,
        onRefused: () => server.countRefusal('ulimit'),
      },
      (socket) => server.accept(socket, endpoint.listenerName),
    );
    teardown.add(() => listener.close());
    const { port, dataPath } = listener;
    host.logger.info('Listening', { listener: endpoint.listenerName, port, dataPath });
    bound.push({ ...endpoint, port });
  }
  return bound;
}
