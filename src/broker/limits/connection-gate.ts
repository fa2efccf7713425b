import type { Clock } from '../../ports/clock';
import type { Admission, Gate, RefusalCause } from '../../rpc/rpc-limits';
import type { BrokerSettings } from '../settings/broker-settings';
import { QuotaRules } from './quota-rules';
import { UsageTable } from './usage-table';
import { WindowedRate, type Windows } from './windowed-rate';

/** A connection that a rate would hold up for longer is refused. The second is how long clients wait by default. */
const MAX_ADDRESS_DELAY_MS = 1000;
const MAX_BROKER_DELAY_MS = 10_000;

type GateSettings = Pick<
  BrokerSettings,
  'maxConnections' | 'maxConnectionsPerIp' | 'maxConnectionsPerIpOverrides' | 'maxConnectionCreationRate'
>;

export interface ListenerLimits {
  readonly maxConnections: number;
  readonly maxCreationRate: number;
}

interface GateParts {
  /** Read at each connection. */
  readonly settings: { readonly broker: GateSettings };
  readonly listeners: ReadonlyMap<string, ListenerLimits>;
  /** The inter-broker listener, where clients have another. */
  readonly peerListenerName: string | undefined;
  readonly windows: Windows;
  readonly clock: Clock;
}

interface Pace {
  readonly rate: WindowedRate;
  readonly perSecond: number;
  readonly maxDelayMs: number;
  readonly cause: RefusalCause;
}

/** Counts connections, and paces new ones. Nothing that clients do on their listeners counts against the brokers'. */
export class ConnectionGate implements Gate {
  addressRates = new QuotaRules([], 'connection_creation_rate');
  private count = 0;
  private readonly listenerUsage = new Map<string, { count: number; readonly rate: WindowedRate }>();
  private readonly countsByAddress = new Map<string, number>();
  private readonly brokerRate: WindowedRate;
  private readonly addressUsage: UsageTable<WindowedRate>;

  constructor(private readonly parts: GateParts) {
    this.brokerRate = new WindowedRate(parts.windows);
    this.addressUsage = new UsageTable(() => new WindowedRate(parts.windows));
  }

  admit(listenerName: string, address: string): Admission | RefusalCause {
    const { settings, listeners, peerListenerName, windows, clock } = this.parts;
    const { broker } = settings;
    const isPeer = listenerName === peerListenerName;
    const own = listeners.get(listenerName);
    const listener = this.listenerUsage.get(listenerName) ?? { count: 0, rate: new WindowedRate(windows) };
    this.listenerUsage.set(listenerName, listener);
    const addressKey = isPeer ? `peer ${address}` : address;
    const addressCount = this.countsByAddress.get(addressKey) ?? 0;
    const maxAddressCount = broker.maxConnectionsPerIpOverrides.get(address) ?? broker.maxConnectionsPerIp;
    if (addressCount >= maxAddressCount) return 'max.connections.per.ip';
    const isFull = this.count >= broker.maxConnections;
    if (listener.count >= (own?.maxConnections ?? Infinity) || (isFull && !isPeer)) return 'max.connections';

    const nowMs = clock.monotonicMs();
    const common = { maxDelayMs: MAX_BROKER_DELAY_MS, cause: 'max.connection.creation.rate' } as const;
    const paces: Pace[] = [{ ...common, rate: listener.rate, perSecond: own?.maxCreationRate ?? Infinity }];
    if (!isPeer) paces.push({ ...common, rate: this.brokerRate, perSecond: broker.maxConnectionCreationRate });
    const quota = this.addressRates.ofAddress(address);
    if (quota !== undefined) {
      const rate = this.addressUsage.of(addressKey, quota.isNamed, nowMs);
      const cause = 'connection_creation_rate';
      paces.push({ rate, perSecond: quota.perSecond, maxDelayMs: MAX_ADDRESS_DELAY_MS, cause });
    }
    const delayMs = takePlace(paces, nowMs);
    if (typeof delayMs === 'string') return delayMs;

    this.count++;
    listener.count++;
    this.countsByAddress.set(addressKey, addressCount + 1);
    const release = (): void => {
      this.count--;
      listener.count--;
      const left = (this.countsByAddress.get(addressKey) ?? 0) - 1;
      if (left > 0) this.countsByAddress.set(addressKey, left);
      else this.countsByAddress.delete(addressKey);
    };
    return { delayMs, displaces: isFull, release };
  }
}

/** Returns the wait. A refused connection counts against no rate, or one address could use up the others'. */
function takePlace(paces: readonly Pace[], nowMs: number): number | RefusalCause {
  let delayMs = 0;
  for (const { rate, perSecond, maxDelayMs, cause } of paces) {
    const shortfall = 1 - rate.allowance(perSecond, nowMs);
    const ownMs = shortfall > 0 ? (shortfall / perSecond) * 1000 : 0;
    if (ownMs > maxDelayMs) return cause;
    delayMs = Math.max(delayMs, ownMs);
  }
  for (const { rate } of paces) rate.add(1, nowMs);
  return delayMs;
}
