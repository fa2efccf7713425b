import type { Clock } from '../../ports/clock';
import type { Watched } from './watched';

export const BROKER_STATES = ['starting', 'recovering', 'joining', 'ready', 'cut-off', 'stopping'] as const;
type BrokerState = (typeof BROKER_STATES)[number];
export type Stage = Exclude<BrokerState, 'ready' | 'cut-off'>;

/** Whether clients should be sent to this broker. */
export class Readiness {
  private stage: Stage | 'serving' = 'starting';
  private cluster: Watched['cluster'] | undefined;
  private hadControllerMs = 0;

  /** An election takes a session timeout and a little more, and is no reason to turn clients away. */
  constructor(
    private readonly brokerId: number,
    private readonly sessionTimeoutMs: number,
    private readonly clock: Pick<Clock, 'monotonicMs'>,
  ) {}

  get state(): BrokerState {
    const { stage, cluster } = this;
    if (stage !== 'serving') return stage;
    this.check();
    const isRegistered = cluster?.hasSession && cluster.image.brokers.get(this.brokerId)?.epoch === cluster.brokerEpoch;
    const isLed = this.clock.monotonicMs() - this.hadControllerMs <= 2 * this.sessionTimeoutMs;
    return isRegistered && isLed ? 'ready' : 'cut-off';
  }

  enter(stage: Stage): void {
    this.stage = stage;
  }

  serve(cluster: Watched['cluster']): void {
    this.stage = 'serving';
    this.cluster = cluster;
    this.hadControllerMs = this.clock.monotonicMs();
  }

  /** Call it often. */
  check(): void {
    if (this.cluster?.hasController) this.hadControllerMs = this.clock.monotonicMs();
  }
}
