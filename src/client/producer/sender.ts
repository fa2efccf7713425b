import { messageOf } from '../../base/millrace-error';
import type { Timer } from '../../ports/clock';
import type { CodecName } from '../../ports/compression';
import { ClientError } from '../client-error';
import type { BrokerLink } from '../cluster/broker-link';
import type { Cluster } from '../cluster/cluster';
import type { ProducerSettings } from '../settings/producer-settings';
import type { Accumulator } from './accumulator';
import type { Delivery, Parcel } from './delivery';
import type { Session } from './session';

/** Behind a request in flight a batch fills for this long, and then takes a free slot. A distant broker adds no more. */
const BUSY_LINGER_MS = 5;

/** The traffic to one broker. */
class Lane {
  inFlightCount = 0;
  /** Connecting, throttled, or compressing the next request. */
  isPreparing = false;
  /** The next request is ready, and needn't wait for others to be compressed. */
  hasCompressed = false;
  /** Since it last connected. */
  hasSent = false;
}

interface Load {
  readonly lane: Lane;
  readonly parcels: Parcel[];
  bytes: number;
  isDue: boolean;
}

/** Decides when batches leave, and gathers them into one request for each broker. */
export class Sender {
  /** While there are any, nothing lingers. */
  flushCount = 0;
  private readonly lanes = new WeakMap<BrokerLink, Lane>();
  private isAwake = false;
  private timer: Timer | undefined;
  private nextDueMs = Infinity;

  constructor(
    private readonly settings: ProducerSettings,
    private readonly cluster: Cluster,
    private readonly accumulator: Accumulator,
    private readonly session: Session,
    private readonly delivery: Delivery,
    private readonly isShortOfMemory: () => boolean,
  ) {}

  /** At the end of the turn, so that all who send in this turn share a request. */
  readonly wake = (): void => {
    if (this.isAwake) return;
    this.isAwake = true;
    this.cluster.host.clock.nextTurn(this.drain);
  };

  private readonly drain = (): void => {
    const { clock } = this.cluster.host;
    this.isAwake = false;
    this.timer?.cancel();
    if (this.cluster.waits.isClosed) return;
    for (let hasSent = true; hasSent;) {
      hasSent = false;
      for (const [link, load] of this.gather(clock.monotonicMs())) {
        if (load.isDue && this.dispatch(link, load)) hasSent = true;
      }
    }
    if (this.nextDueMs < Infinity) this.timer = clock.after(this.nextDueMs - clock.monotonicMs(), this.wake);
  };

  /** Once one batch is due, the broker's other partitions ride along. */
  private gather(nowMs: number): Map<BrokerLink, Load> {
    const { cluster, settings, session } = this;
    const isUrgent = this.flushCount > 0 || this.isShortOfMemory();
    const loads = new Map<BrokerLink, Load>();
    this.nextDueMs = Infinity;
    for (const queue of this.accumulator.busy) {
      const link = this.delivery.linkFor(queue);
      const lane = link && this.usableLane(link);
      if (link === undefined) void cluster.refresh();
      let identity = session.identityFor(queue);
      if (identity !== undefined && queue.hasUsedUp(identity)) {
        session.retire();
        identity = session.identityFor(queue);
      }
      const batch = queue.nextFor(link);
      if (link === undefined || lane === undefined || identity === undefined || batch === undefined) continue;

      const lingerMs = lane.inFlightCount > 0 ? Math.max(settings.lingerMs, BUSY_LINGER_MS) : settings.lingerMs;
      const dueMs = batch.isClosed || isUrgent ? batch.retryAtMs : batch.startMs + lingerMs;
      if (dueMs > nowMs) this.nextDueMs = Math.min(this.nextDueMs, dueMs);
      if (batch.retryAtMs > nowMs) continue;
      let load = loads.get(link);
      if (load === undefined) loads.set(link, (load = { lane, parcels: [], bytes: 0, isDue: false }));
      load.isDue ||= dueMs <= nowMs;
      const bytes = batch.wire?.length ?? batch.writer.length;
      if (load.bytes > 0 && load.bytes + bytes > settings.maxRequestSize) continue;
      load.bytes += bytes;
      load.parcels.push({ queue, batch, identity });
    }
    return loads;
  }

  /** Undefined if it can't take a request now. It wakes the sender when it can. */
  private usableLane(link: BrokerLink): Lane | undefined {
    let lane = this.lanes.get(link);
    if (lane === undefined) this.lanes.set(link, (lane = new Lane()));
    if (!lane.isPreparing && !link.isReady) {
      // With acks=0, hanging up is a broker's only way to say that it no longer leads.
      if (lane.hasSent) void this.cluster.refresh();
      lane.hasSent = false;
      const connecting = link
        .open()
        .then(() => this.session.vet?.(link))
        .catch((error: unknown) => this.delivery.unreachable(link, error as ClientError));
      this.prepare(lane, connecting);
    } else if (!lane.isPreparing && link.throttle.ending !== undefined) {
      this.prepare(lane, link.throttle.ending);
    }
    return lane.isPreparing || lane.inFlightCount >= this.settings.maxInFlightRequestsPerConnection ? undefined : lane;
  }

  private prepare(lane: Lane, job: Promise<unknown>): void {
    lane.isPreparing = true;
    void job.then(() => {
      lane.isPreparing = false;
      this.wake();
    });
  }

  /** False if the batches must be compressed first. */
  private dispatch(link: BrokerLink, { lane, parcels }: Load): boolean {
    const { compressionType } = this.settings;
    if (compressionType === 'none') for (const { batch } of parcels) if (!batch.wire) batch.sealUncompressed();
    const sealed = parcels.filter(({ batch }) => batch.wire !== undefined);
    if (compressionType !== 'none' && sealed.length < (lane.hasCompressed ? 1 : parcels.length)) {
      lane.hasCompressed = true;
      this.prepare(lane, Promise.all(parcels.map((parcel) => this.compress(parcel, compressionType))));
      return false;
    }
    lane.hasCompressed = false;
    lane.hasSent = true;
    lane.inFlightCount++;
    const { busy } = this.accumulator;
    for (const { queue } of sealed) if (busy.delete(queue)) busy.add(queue);
    void this.delivery.deliver(link, sealed).then(() => {
      lane.inFlightCount--;
      this.wake();
    });
    return true;
  }

  private async compress({ queue, batch }: Parcel, name: CodecName): Promise<void> {
    if (batch.wire !== undefined) return;
    const { compressionGzipLevel, compressionZstdLevel } = this.settings;
    const level = name === 'gzip' ? compressionGzipLevel : name === 'zstd' ? compressionZstdLevel : undefined;
    try {
      await batch.sealCompressed(name, this.cluster.host.compression.codec(name), level);
    } catch (cause) {
      const message = `Couldn't compress a batch with ${name}: ${messageOf(cause)}`;
      this.accumulator.fail(queue, batch, new ClientError('SERIALIZATION_FAILED', message, { cause }));
    }
  }
}
