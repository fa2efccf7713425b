import type { ImageSource } from '../../metadata/cluster-image';
import type { Host } from '../../ports/host';
import { withoutLogin, type Authentication, type LoginChannel } from '../../rpc/authentication';
import type { BrokerSettings } from '../settings/broker-settings';

export interface BrokerSasl {
  /** The host whose connections log in as the inter-broker listener demands. */
  towardsPeers(host: Host): Host;
  /** `principalWithoutSasl` serves a listener that has none. */
  authenticate(channel: LoginChannel, cluster: ImageSource, principalWithoutSasl: () => string): Authentication;
  close(): void;
}

export const openSasl: (settings: BrokerSettings, host: Host) => Promise<BrokerSasl> = () =>
  Promise.resolve({
    towardsPeers: (host) => host,
    authenticate: (_channel, _cluster, principal) => withoutLogin(principal),
    close: () => undefined,
  });
