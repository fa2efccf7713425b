import type { Logger } from '../ports/logger';
import type { Log } from '../storage/log';
import type { LogDamageError } from '../storage/storage-errors';

/**
 * Old records are sent without being read, so a leader hears of damage in them only from a reader that can't get past
 * it. That reader may be at fault itself, so the leader believes nothing but its own disk.
 */
export class DamageWatch {
  private isChecking = false;
  /** Damage that we live with, for want of a replica to hand over to. */
  private tolerated: { readonly offset: number; readonly damage: LogDamageError } | undefined;

  constructor(
    private readonly log: Log,
    private readonly leadership: { readonly hasStandIn: boolean },
    private readonly logger: Logger,
  ) {}

  /** Ignored while another check is under way: a reader that is stuck comes back. */
  suspect(offset: number): void {
    if (this.isChecking) return;
    this.isChecking = true;
    void this.log.findDamageAround(offset).then((damage) => {
      this.isChecking = false;
      if (damage !== undefined) this.found(offset, damage);
      else if (offset === this.tolerated?.offset) this.tolerated = undefined;
    });
  }

  review(): void {
    if (this.tolerated !== undefined && this.tolerated.offset < this.log.logStartOffset) this.tolerated = undefined;
    if (this.tolerated !== undefined && this.leadership.hasStandIn) this.suspect(this.tolerated.offset);
  }

  /** Going offline with nobody to take over would turn one bad batch into an outage of the whole partition. */
  private found(offset: number, damage: LogDamageError): void {
    if (this.leadership.hasStandIn) {
      this.log.fail(damage);
      return;
    }
    const isNews = damage.message !== this.tolerated?.damage.message;
    this.tolerated = { offset, damage };
    if (!isNews) return;
    const { topic, partition } = this.log;
    this.logger.error(
      'A log is damaged, and goes on serving because no other replica can take over. Nobody can read or copy past the damage. ' +
        'Start a replica that has these records, or else stop this broker and run `millrace repair-log`',
      { topic, partition, offset, file: damage.file, position: damage.position, cause: damage.reason },
    );
  }
}
