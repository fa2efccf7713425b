import type { ClusterImage } from '../../metadata/cluster-image';
import type { Host } from '../../ports/host';
import { ANONYMOUS, type LoginChannel } from '../../rpc/authentication';
import type { BrokerSettings } from '../settings/broker-settings';

export interface BrokerTls {
  /** The host whose connections suit the inter-broker listener. */
  towardsPeers(host: Host): Host;
  /** By the peer's certificate, if it showed one. Asked only once the connection has brought a request. */
  principalOf(channel: LoginChannel): string;
  follow(image: ClusterImage): void;
  close(): void;
}

export const openTls: (settings: BrokerSettings, host: Host) => Promise<BrokerTls> = () =>
  Promise.resolve({
    towardsPeers: (host) => host,
    principalOf: () => ANONYMOUS,
    follow: () => undefined,
    close: () => undefined,
  });
