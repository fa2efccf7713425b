import type { ClusterImage, ConfigOverrides } from '../../metadata/cluster-image';
import type { Host } from '../../ports/host';
import type { ListenerTls } from '../../ports/tls';
import { ANONYMOUS, type LoginChannel } from '../../rpc/authentication';
import type { BrokerSettings } from '../settings/broker-settings';
import { listenerPrefix, usesTls } from '../settings/listener-settings';
import type { Stores } from '../settings/live-settings';
import { securedNetwork } from './peer-network';
import { SecureListener } from './secure-listener';

const NO_OVERRIDES: ConfigOverrides = new Map();

interface TlsStatus {
  readonly listenerName: string;
  /** When the first certificate expires of those that the listener shows, its issuers' included. */
  readonly certificateExpiresAtMs: number;
  /** Since the start. */
  readonly failedHandshakes: number;
  /** New stores were refused, and the old ones are still in use. */
  readonly hasFailedReload: boolean;
}

export async function openTls(settings: BrokerSettings, host: Host): Promise<BrokerTls> {
  const listeners = new Map<string, SecureListener>();
  for (const [name, listener] of settings.listenerSettings) {
    if (usesTls(listener.protocol)) listeners.set(name, await SecureListener.open(name, listener, settings, host));
  }
  for (const listener of listeners.values()) listener.start();
  return new BrokerTls(settings, listeners);
}

/** The stores of all listeners that use TLS. */
export class BrokerTls implements Stores {
  private live: ConfigOverrides | undefined;

  constructor(
    private readonly settings: BrokerSettings,
    private readonly listeners: ReadonlyMap<string, SecureListener>,
  ) {}

  /** Undefined for a listener without TLS. */
  forListener(name: string): ListenerTls | undefined {
    return this.listeners.get(name);
  }

  /** The host whose connections suit the inter-broker listener. */
  towardsPeers(host: Host): Host {
    const listener = this.listeners.get(this.settings.interBrokerListenerName);
    return listener === undefined ? host : { ...host, network: securedNetwork(host, listener) };
  }

  /** By the peer's certificate, if it showed one. Asked only once the connection has brought a request. */
  principalOf({ socket }: LoginChannel): string {
    return socket.certifiedPrincipal ?? ANONYMOUS;
  }

  /** One for each listener with TLS. */
  status(): TlsStatus[] {
    return [...this.listeners.values()].map(({ name, context, failedHandshakes, hasFailedReload }) => ({
      listenerName: name,
      certificateExpiresAtMs: Math.min(...context.chains.flat().map(({ expiresAtMs }) => expiresAtMs)),
      failedHandshakes,
      hasFailedReload,
    }));
  }

  follow({ brokerConfigs }: ClusterImage): void {
    const live = brokerConfigs.get(String(this.settings.brokerId)) ?? NO_OVERRIDES;
    if (live === this.live) return;
    for (const listener of this.listeners.values()) listener.follow(live, this.live !== undefined);
    this.live = live;
  }

  problemWith(live: ConfigOverrides, listenerNames: ReadonlySet<string>): string | undefined {
    for (const name of listenerNames) {
      const listener = this.listeners.get(name);
      const isWanted = [...live.keys()].some((key) => key.toLowerCase().startsWith(listenerPrefix(name)));
      if (listener === undefined && isWanted) return `This broker has no listener named ${name} that uses TLS.`;
      const problem = listener?.problemWith(live);
      if (problem !== undefined) return problem;
    }
    return undefined;
  }

  reload(listenerNames: ReadonlySet<string>): void {
    for (const name of listenerNames) this.listeners.get(name)?.reload();
  }

  close(): void {
    for (const listener of this.listeners.values()) listener.close();
  }
}
