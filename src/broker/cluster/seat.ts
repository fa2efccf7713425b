import { Backoff } from '../../base/backoff';
import { MillraceError } from '../../base/millrace-error';
import { readSeat, takeSeat } from '../../controller/term';
import { readRegistration, type StoredImage } from '../../metadata/image-reader';
import type { BrokerIdentity } from '../../metadata/replica-control';
import { CONTROLLER } from '../../metadata/store-layout';
import type { Timer } from '../../ports/clock';
import type { Host } from '../../ports/host';
import { hasFault, type MetadataSession } from '../../ports/metadata-store';
import type { Address } from '../../ports/network';
import type { ControllerRouter } from './calls/controller-router';
import type { FollowedImage } from './feed/followed-image';
import { Office, type ControllerRules } from './office';
import { endpointOf } from './registrar';
import { RemoteController } from './calls/remote-controller';

/** A controller that failed stands back for this long at first, which lets another broker win. */
const FIRST_ABSTENTION_MS = 100;
const LONGEST_ABSTENTION_MS = 5000;
const SEARCH_STEP_MS = 1500;

export interface SeatParts {
  readonly listenerName: string;
  readonly feedKey: string;
  readonly rules: ControllerRules;
  readonly followed: FollowedImage;
  readonly router: ControllerRouter;
  /** Spares the first controller from reading the cluster again. */
  readonly stored: StoredImage | undefined;
  /** This broker's controller has ended by itself, with the error of its start if it had one. Call `settle` again. */
  readonly onLost: (startError?: unknown) => void;
}

type SeatHost = Pick<Host, 'clock' | 'logger' | 'network' | 'random'>;

/** Runs for the controller's seat, and keeps the broker tied to whoever holds it. */
export class Seat {
  office: Office | undefined;
  private remote: RemoteController | undefined;
  private stored: StoredImage | undefined;
  /** An office opens once for each time that the seat is won. */
  private lastOfficeSeat: number | undefined;
  private readonly abstention = new Backoff(FIRST_ABSTENTION_MS, LONGEST_ABSTENTION_MS);
  private candidateFromMs = 0;
  private searchTimer: Timer | undefined;
  private resignations: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly parts: SeatParts,
    private readonly host: SeatHost,
  ) {
    this.stored = parts.stored;
  }

  /**
   * Brings the broker into line with the seat's node, and returns how long that holds unless the node changes.
   * It reads before it writes, so calling again settles a write whose outcome was unknown.
   */
  async settle(session: MetadataSession, self: BrokerIdentity, isOver: () => boolean): Promise<number> {
    while (true) {
      const found = await readSeat(session);
      if (isOver()) return Infinity;
      this.searchTimer?.cancel();
      if (found === undefined) {
        this.vacate();
        const waitMs = this.candidateFromMs - this.host.clock.monotonicMs();
        if (waitMs > 0) return waitMs;
        await takeSeat(session, self).catch(ignoreConflict);
        continue;
      }
      const { holder, seat } = found;
      if (holder.id !== self.id) {
        await this.follow(session, holder, isOver);
        return Infinity;
      }
      if (this.office?.seat === seat && holder.epoch === self.epoch) return Infinity;
      this.vacate();
      if (holder.epoch === self.epoch && seat !== this.lastOfficeSeat) {
        this.openOffice(session, seat);
        return Infinity;
      }
      // Ours, but from an earlier registration or a controller that has ended. Nobody need wait for it to expire.
      await session.write([{ type: 'delete', path: CONTROLLER }]).catch(ignoreConflict);
    }
  }

  /** Stops being the controller. Another broker that is one is still followed. */
  onSessionEnded(): void {
    this.resign();
    this.search();
  }

  /** Resolves once no controller of ours is writing. */
  async close(): Promise<void> {
    this.searchTimer?.cancel();
    this.vacate();
    await this.resignations;
  }

  private resign(): void {
    const { office } = this;
    if (office === undefined) return;
    this.office = undefined;
    this.parts.router.routeTo(undefined);
    this.resignations = Promise.all([this.resignations, office.close()]).then(() => undefined);
  }

  private vacate(): void {
    this.resign();
    this.parts.router.routeTo(undefined);
    this.remote?.close();
    this.remote = undefined;
  }

  private openOffice(session: MetadataSession, seat: number): void {
    const { rules, followed, router } = this.parts;
    const { clock } = this.host;
    const openedMs = clock.monotonicMs();
    const end = (startError?: unknown): void => {
      if (this.office !== office) return;
      this.resign();
      if (clock.monotonicMs() - openedMs > LONGEST_ABSTENTION_MS) this.abstention.reset();
      this.candidateFromMs = clock.monotonicMs() + this.abstention.nextMs();
      this.parts.onLost(startError);
    };
    const office = new Office({ session, seat, rules, followed, onDeposed: () => end() }, this.host);
    this.office = office;
    this.lastOfficeSeat = seat;
    this.host.logger.info('This broker is the controller');
    office.start(this.stored).catch(end);
    this.stored = undefined;
    router.routeTo(office);
  }

  private async follow(session: MetadataSession, holder: BrokerIdentity, isOver: () => boolean): Promise<void> {
    if (this.remote?.holder.id === holder.id && this.remote.holder.epoch === holder.epoch) return;
    const { listenerName } = this.parts;
    this.vacate();
    const registered = (await readRegistration(session, holder.id))?.broker;
    // Otherwise the holder has gone or registered again, and the seat is about to change.
    if (isOver() || registered?.epoch !== holder.epoch) return;
    const address = endpointOf(registered, listenerName);
    if (address === undefined) {
      const message = `The controller, broker ${holder.id}, has no listener named ${listenerName}. Give all brokers the same inter.broker.listener.name.`;
      throw new MillraceError('INVALID_SETTING', message);
    }
    this.host.logger.info('Following the controller', { controllerId: holder.id });
    this.connect(holder, address);
  }

  /**
   * A broker that can't read the seat asks the others in turn. If it alone is cut off from the store, it has lost its
   * leaderships, and its clients should hear of that.
   */
  private search(): void {
    const { listenerName, rules, followed } = this.parts;
    this.searchTimer?.cancel();
    this.searchTimer = this.host.clock.after(SEARCH_STEP_MS, () => this.search());
    if (this.remote?.isReachable === true) return;
    const others = [...followed.image.brokers.values()].filter(({ id }) => id !== rules.brokerId);
    const next = others[(others.findIndex(({ id }) => id === this.remote?.holder.id) + 1) % others.length];
    const address = next && endpointOf(next, listenerName);
    if (next === undefined || address === undefined) return;
    this.vacate();
    this.connect({ id: next.id, epoch: next.epoch }, address);
  }

  private connect(holder: BrokerIdentity, address: Address): void {
    const { rules, feedKey, followed, router } = this.parts;
    this.remote = new RemoteController({ brokerId: rules.brokerId, holder, address, feedKey, followed }, this.host);
    router.routeTo(this.remote);
  }
}

/** Another broker was quicker, which the next read shows. */
function ignoreConflict(error: unknown): void {
  if (!hasFault(error, 'conflict')) throw error;
}
