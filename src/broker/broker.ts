import type { MillraceError } from '../base/millrace-error';
import type { ClusterImage, Endpoint } from '../metadata/cluster-image';
import type { Host } from '../ports/host';
import { assemble, type Assembly, type SharedStore, type Start, type Taps } from './broker-assembly';
import { handOver } from './cluster/hand-over';
import { waitAtMost } from './cluster/waiters';
import type { BrokerSettings } from './settings/broker-settings';
import { Teardown } from './teardown';

export type { SharedStore, Taps };

/** For the last replies to leave. Only a client that doesn't read them, or never stops asking, uses it up. */
const LAST_REPLIES_LIMIT_MS = 500;

/** Puts the parts together, and takes them apart in the opposite order. */
export class Broker {
  readonly id: number;
  readonly clusterId: string;
  /** With the ports that they were given. */
  readonly listeners: readonly Endpoint[];
  /** Resolves if the broker had to stop itself, once it has. */
  readonly failure: Promise<MillraceError>;
  private closing: Promise<void> | undefined;

  private constructor(
    private readonly start: Start,
    private readonly parts: Assembly,
  ) {
    this.id = start.atStart.brokerId;
    this.clusterId = parts.cluster.clusterId;
    this.listeners = parts.listeners;
    this.failure = parts.cluster.failure.then(async (error) => {
      start.host.logger.error("Stopping, since this broker can't stay in its cluster", { cause: error.message });
      await start.teardown.run();
      return error;
    });
  }

  /**
   * Resolves once it serves requests. A failed start leaves nothing open. Without `shared` the broker is alone, on a
   * store of its own. The signal ends a start that waits for the store or for other brokers.
   */
  static async start(
    settings: BrokerSettings,
    host: Host,
    shared?: SharedStore,
    signal?: AbortSignal,
    taps?: Taps,
  ): Promise<Broker> {
    const start = { atStart: settings, host, shared, signal: shared && signal, taps, teardown: new Teardown() };
    try {
      return new Broker(start, await assemble(start));
    } catch (error) {
      await start.teardown.run();
      throw error;
    }
  }

  get image(): ClusterImage {
    return this.parts.cluster.image;
  }

  get storage(): Pick<Assembly, 'logs' | 'cleaner'> {
    return this.parts;
  }

  /** By default, other brokers take over its leaderships first. */
  close({ handOver = true }: { handOver?: boolean } = {}): Promise<void> {
    const { atStart, teardown } = this.start;
    this.parts.monitoring?.enter('stopping');
    const hasPeers = [...this.image.brokers.keys()].some((id) => id !== this.id);
    const isControlled = handOver && atStart.controlledShutdownEnable && hasPeers;
    return (this.closing ??= isControlled ? this.withdraw().finally(() => teardown.run()) : teardown.run());
  }

  /** The sockets stay open until the end, so that each client is told where to go. */
  private async withdraw(): Promise<void> {
    const { cluster, replication, server } = this.parts;
    const { host } = this.start;
    await handOver(this.id, cluster, host);
    replication.close();
    await cluster.leave();
    await waitAtMost(server.whenAnswered(), LAST_REPLIES_LIMIT_MS, host.clock);
  }
}
