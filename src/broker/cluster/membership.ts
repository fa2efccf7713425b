import { Backoff } from '../../base/backoff';
import { MillraceError } from '../../base/millrace-error';
import { brokerPath, BROKERS, CONTROLLER } from '../../metadata/store-layout';
import type { Host } from '../../ports/host';
import { StoreError, type MetadataSession, type MetadataStore } from '../../ports/metadata-store';
import { confirmCluster, confirmHistory, goneBackInTime } from './cluster-identity';
import type { Office } from './office';
import { Registrar, type RegistrarOptions } from './registrar';
import { Seat, type SeatParts } from './seat';
import { Waiters } from './waiters';

const FIRST_PAUSE_MS = 20;
const LONGEST_PAUSE_MS = 1000;

interface MembershipParts extends Omit<RegistrarOptions, 'onNews'>, Omit<SeatParts, 'onLost'> {
  readonly store: MetadataStore;
  /** A shared store's faults pass. Those of a broker's own disk refuse its start. */
  readonly isStoreShared: boolean;
  /** The broker can't be a member. The callee closes the membership. */
  readonly onFailed: (error: MillraceError | StoreError) => void;
}

type MembershipHost = Pick<Host, 'clock' | 'logger' | 'network' | 'random'>;

/** Keeps a broker in its cluster through one session after another. Each change, whatever it is, starts the same round. */
export class Membership {
  private readonly registrar: Registrar;
  private readonly seat: Seat;
  private readonly waiters: Waiters;
  private readonly backoff = new Backoff(FIRST_PAUSE_MS, LONGEST_PAUSE_MS);
  /** Undefined between sessions. */
  private session: MetadataSession | undefined;
  /** As known before the session was opened. It may lag behind a later image, but not behind that. */
  private knownWriteCount = 0;
  private isRoundDue = false;
  private lastTrouble: string | undefined;
  private isClosed = false;

  constructor(
    private readonly parts: MembershipParts,
    private readonly host: MembershipHost,
  ) {
    this.waiters = new Waiters(host.clock);
    this.registrar = new Registrar({ ...parts, onNews: this.callRound }, host);
    const onLost = (startError?: unknown): void => {
      if (startError !== undefined) this.meet(startError);
      this.callRound();
    };
    this.seat = new Seat({ ...parts, onLost }, host);
  }

  get office(): Office | undefined {
    return this.seat.office;
  }

  get hasSession(): boolean {
    return this.session !== undefined;
  }

  start(first: MetadataSession): void {
    void this.keepAttending(first);
  }

  /** Gives up the registration and the seat. */
  async close(): Promise<void> {
    const { session } = this;
    this.isClosed = true;
    this.session = undefined;
    this.waiters.close();
    this.registrar.close();
    await Promise.all([this.seat.close(), session?.close()]);
  }

  private readonly callRound = (): void => {
    this.isRoundDue = true;
    this.waiters.recheck();
  };

  private async keepAttending(first: MetadataSession): Promise<void> {
    for (let session: MetadataSession | undefined = first; session; session = await this.openNextSession()) {
      // The broker may have stopped while the session was being opened.
      await (this.isClosed ? session.close() : this.attend(session));
    }
  }

  private async attend(session: MetadataSession): Promise<void> {
    const isOver = (): boolean => this.session !== session;
    this.session = session;
    void session.ended.then(() => this.onEnded(session));
    const unwatched = new Map<string, () => void>([
      [brokerPath(this.parts.registration.id), this.callRound],
      [CONTROLLER, this.callRound],
      [BROKERS, () => this.office?.brokersChanged()],
    ]);
    while (!isOver()) {
      this.isRoundDue = false;
      try {
        for (const [path, onChange] of unwatched) {
          await session.watch(path, onChange);
          unwatched.delete(path);
        }
        const waitMs = await this.runRound(session, isOver);
        await this.waiters.until(() => this.isRoundDue || isOver(), waitMs);
      } catch (error) {
        if (!isOver()) this.meet(error);
        await this.waiters.until(isOver, this.backoff.nextMs());
      }
    }
  }

  /** Returns how long its result holds if nothing changes. */
  private async runRound(session: MetadataSession, isOver: () => boolean): Promise<number> {
    const { clusterId, registration, followed } = this.parts;
    await confirmCluster(session, clusterId);
    await confirmHistory(session, this.knownWriteCount);
    const claim = await this.registrar.claim(session);
    if (isOver()) return Infinity;
    if ('waitMs' in claim) return claim.waitMs;
    const { epoch } = claim;
    if (epoch < followed.brokerEpoch) throw goneBackInTime();
    if (followed.hasJoined && epoch !== followed.brokerEpoch) this.host.logger.info('Registered again', { epoch });
    followed.registeredAs(epoch);
    const waitMs = await this.seat.settle(session, { id: registration.id, epoch }, isOver);
    this.backoff.reset();
    this.lastTrouble = undefined;
    return waitMs;
  }

  private onEnded(session: MetadataSession): void {
    if (this.session !== session) return;
    this.session = undefined;
    this.seat.onSessionEnded();
    this.host.logger.warn(
      'The session with the metadata store has ended. Leaders keep serving while another is opened',
    );
    this.waiters.recheck();
  }

  private async openNextSession(): Promise<MetadataSession | undefined> {
    while (true) {
      await this.waiters.pause(this.backoff.nextMs());
      if (this.isClosed) return undefined;
      this.knownWriteCount = this.parts.followed.received.writeCount;
      const session = await this.parts.store.openSession().catch((error: unknown) => this.meet(error));
      if (session !== undefined) return session;
    }
  }

  /** Gives up for good, or lets the caller try again. */
  private meet(error: unknown): undefined {
    if (!(error instanceof StoreError || error instanceof MillraceError)) throw error;
    if (this.isClosed) return;
    if (this.isFatal(error)) {
      this.parts.onFailed(error);
    } else if (error.message !== this.lastTrouble) {
      this.lastTrouble = error.message;
      this.host.logger.warn("Can't take part in the cluster just now. Trying on", { cause: error.message });
    }
  }

  /** A broker that serves goes on through whatever the operator can mend, unless its data or its id are at stake. */
  private isFatal(error: StoreError | MillraceError): boolean {
    const { followed, isStoreShared } = this.parts;
    if (error instanceof StoreError) return !followed.hasJoined && (!isStoreShared || error.fault === 'refused');
    return !followed.hasJoined || error.code === 'CLUSTER_MISMATCH' || error.code === 'BROKER_ID_IN_USE';
  }
}
