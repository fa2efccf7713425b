import type { BrokerIdentity } from '../metadata/replica-control';
import { CONTROLLER, CONTROLLER_EPOCH, nodeWith, readIfPresent, readNode } from '../metadata/store-layout';
import type { WriteStep } from '../metadata/store-writes';
import { hasFault, StoreError, type MetadataSession, type StoreOperation } from '../ports/metadata-store';

/** How often a write whose answer is lost is sent, before its outcome is given up as unknown. */
export const MAX_SENDS = 3;
/** A predecessor that hasn't noticed the loss of its seat may write between our read and our write. */
const MAX_BEGINNINGS = 10;

/** Wins the election, or rejects with a conflict. The seat is ephemeral, so taking it needs no room on the disk. */
export function takeSeat(session: MetadataSession, { id, epoch }: BrokerIdentity): Promise<void> {
  const seat = nodeWith(CONTROLLER, { brokerid: id, broker_epoch: epoch });
  return session.write([{ type: 'create', ephemeral: true, ...seat }]);
}

/** Who holds it, and the created sequence of its node. */
export async function readSeat(
  session: MetadataSession,
): Promise<{ holder: BrokerIdentity; seat: number } | undefined> {
  const found = await readIfPresent(session, CONTROLLER);
  if (found === undefined) return undefined;
  return { holder: { id: found.value.brokerid, epoch: found.value.broker_epoch }, seat: found.node.createdSequence };
}

/** Whatever stopped the change, some or all of it may have been stored. */
function inDoubt(error: unknown): unknown {
  if (!(error instanceof StoreError) || error.fault === 'failed') return error;
  return new StoreError('failed', error.message, { cause: error });
}

/**
 * The right to write, which lasts until another controller begins its own term.
 *
 * Every write also sets the controller epoch's node, on condition of its version. That shuts out a deposed controller.
 * It also makes a write safe to send twice, and keeps one that is still on its way from landing after a later one.
 */
export class Term {
  private writesMade = 0;

  private constructor(
    private readonly session: MetadataSession,
    readonly epoch: number,
    /** Differs from that of a rival for the same epoch. */
    private readonly id: number,
    private version: number,
    /** How many writes the store had taken from controllers before this term. */
    readonly earlierWrites: number,
  ) {}

  /** How many the store has taken from controllers, this one included. */
  get writeCount(): number {
    return this.version;
  }

  /** Rejects with a conflict unless the broker holds the seat. */
  static async begin(session: MetadataSession, brokerId: number): Promise<Term> {
    for (let beginning = 1; ; beginning++) {
      // In this order: if a successor has begun since the seat was seen to be ours, the version is out of date.
      const { value, node } = await readNode(session, CONTROLLER_EPOCH);
      const seat = await readIfPresent(session, CONTROLLER);
      if (seat?.value.brokerid !== brokerId) throw new StoreError('conflict', `Broker ${brokerId} has lost the seat`);
      const term = new Term(session, value.epoch + 1, seat.node.createdSequence, node.version, node.version);
      try {
        await term.writeWhole([{ type: 'check', path: CONTROLLER, version: seat.node.version }]);
        return term;
      } catch (error) {
        if (!hasFault(error, 'conflict') || beginning === MAX_BEGINNINGS) throw error;
      }
    }
  }

  /**
   * In one write if the store takes that, else in order and in parts that it does take.
   * After the fault `failed`, any first part of the steps may be stored, and `settle` must come before the next write.
   */
  async write(steps: readonly WriteStep[]): Promise<void> {
    let stepsPerWrite = steps.length;
    for (let written = 0; written < steps.length;) {
      const part = steps.slice(written, written + stepsPerWrite);
      try {
        await this.writeWhole(part.flat());
        written += part.length;
      } catch (error) {
        if (!hasFault(error, 'refused') || part.length === 1) throw written === 0 ? error : inDoubt(error);
        stepsPerWrite = Math.ceil(part.length / 2);
      }
    }
  }

  /** Once it resolves, each earlier write is either there to be read or will never be. */
  async settle(): Promise<void> {
    try {
      await this.writeWhole([]);
    } catch (error) {
      if (!hasFault(error, 'conflict')) throw error;
      const { value, node } = await readNode(this.session, CONTROLLER_EPOCH);
      if (value.epoch !== this.epoch) throw error;
      // A write in doubt has landed. All others were on condition of the same version, so none of them can.
      this.version = node.version;
    }
  }

  private async writeWhole(operations: readonly StoreOperation[]): Promise<void> {
    const mark = nodeWith(CONTROLLER_EPOCH, { epoch: this.epoch, write_id: `${this.id}-${++this.writesMade}` });
    const fenced: StoreOperation[] = [{ type: 'set', version: this.version, ...mark }, ...operations];
    try {
      await this.session.write(fenced);
    } catch (error) {
      if (!hasFault(error, 'failed')) throw error;
      await this.sendAgain(fenced, mark.data).catch((later: unknown) => {
        throw inDoubt(later);
      });
    }
    this.version++;
  }

  private async sendAgain(fenced: readonly StoreOperation[], mark: string): Promise<void> {
    for (let send = 2; ; send++) {
      try {
        await this.session.write(fenced);
        return;
      } catch (error) {
        if (hasFault(error, 'conflict') && (await this.session.read(CONTROLLER_EPOCH))?.data === mark) return;
        if (!hasFault(error, 'failed') || send === MAX_SENDS) throw error;
      }
    }
  }
}
