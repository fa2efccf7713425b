import { parseEntry } from '../../base/settings/setting-table';
import type { ClientQuota } from '../../metadata/access-image';
import type { ClusterImage } from '../../metadata/cluster-image';
import type { RpcLimits } from '../../rpc/rpc-limits';
import type { BrokerParts } from '../routes/route-table';
import type { BrokerSettings } from '../settings/broker-settings';
import type { ListenerSettings } from '../settings/listener-settings';
import { LIMITS } from '../settings/sections/limits';
import { ClientThrottle, type ThrottleCounts } from './client-throttle';
import { ConnectionGate, type ListenerLimits } from './connection-gate';
import { QuotaRules } from './quota-rules';

/** With less, a few ordinary requests would already push each other out. */
const MIN_BUDGET_BYTES = 8 * 1024 * 1024;

export interface Limits {
  readonly rpc: RpcLimits;
  readonly throttled: Readonly<ThrottleCounts>;
  follow(image: ClusterImage): void;
}

/** A lone listener is the clients' too, so nothing tells a broker's connection from theirs. */
export function peerListenerOf({ listeners, interBrokerListenerName }: BrokerSettings): string | undefined {
  return listeners.length > 1 ? interBrokerListenerName : undefined;
}

export function assembleLimits({
  settings,
  cluster,
  authorizer,
  clock,
}: Pick<BrokerParts, 'settings' | 'cluster' | 'authorizer' | 'clock'>): Limits {
  const { broker } = settings;
  const peerListenerName = peerListenerOf(broker);
  const windows = { count: broker.quotaWindowNum, sizeMs: broker.quotaWindowSizeSeconds * 1000 };
  const mutationWindows = {
    count: broker.controllerQuotaWindowNum,
    sizeMs: broker.controllerQuotaWindowSizeSeconds * 1000,
  };
  const listeners = new Map([...broker.listenerSettings].map(([name, own]) => [name, listenerLimitsOf(own)]));
  const gate = new ConnectionGate({ settings, listeners, peerListenerName, windows, clock });
  const throttle = new ClientThrottle({ settings, cluster, authorizer, windows, mutationWindows, clock });
  let followed: readonly ClientQuota[] | undefined;
  return {
    rpc: {
      maxRequestBytes: broker.socketRequestMaxBytes,
      maxIdleMs: broker.connectionsMaxIdleMs,
      maxLoginBytes: broker.saslServerMaxReceiveSize,
      maxLoginMs: broker.millraceAuthenticationTimeoutMs,
      maxBufferedBytes: Math.max(broker.queuedMaxRequestBytes, MIN_BUDGET_BYTES),
      maxStallMs: broker.millraceConnectionsMaxStallMs,
      peerListenerName,
      gate,
      throttle,
    },
    throttled: throttle.counts,
    follow({ access: { quotas } }) {
      if (quotas === followed) return;
      followed = quotas;
      throttle.follow(quotas);
      gate.addressRates = new QuotaRules(quotas, 'connection_creation_rate');
    },
  };
}

function listenerLimitsOf({ ownEntries }: ListenerSettings): ListenerLimits {
  const own = (name: 'max.connections' | 'max.connection.creation.rate'): number => {
    const entry = ownEntries.get(name);
    return entry === undefined ? Infinity : parseEntry(LIMITS[name].type, entry).value;
  };
  return { maxConnections: own('max.connections'), maxCreationRate: own('max.connection.creation.rate') };
}
