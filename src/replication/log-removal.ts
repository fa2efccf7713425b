import { groupBy } from '../base/group-by';
import type { Uuid } from '../base/uuid';
import type { ClusterImage, TopicDeletion } from '../metadata/cluster-image';
import { asDiskError } from '../ports/disk';
import type { Host } from '../ports/host';
import type { LogFields } from '../ports/logger';
import type { Log } from '../storage/log';
import type { LogStore } from '../storage/log-store';

const RETRY_CONFIRM_MS = 1000;

interface RemovalParts extends Pick<Host, 'clock' | 'logger'> {
  readonly brokerId: number;
  readonly logs: Pick<LogStore, 'logs' | 'remove' | 'setAside'>;
  /** Tells the controller that the topic's logs are gone. False when that must be said again. */
  confirm(topicId: Uuid): Promise<boolean>;
}

/** Removes a log only on the metadata's word: one that it merely doesn't mention is kept. */
export class LogRemoval {
  private readonly started = new Set<Uuid>();
  private deletions: ClusterImage['deletions'] | undefined;
  private closed = false;

  constructor(private readonly parts: RemovalParts) {}

  /** A deleted topic's logs go even if nobody waits for us, as when its replica here had been moved away. */
  follow({ deletions }: ClusterImage): void {
    if (deletions === this.deletions) return;
    this.deletions = deletions;
    for (const id of this.started) if (!deletions.has(id)) this.started.delete(id);
    let logsByTopicId: Map<Uuid, Log[]> | undefined;
    for (const deletion of deletions.values()) {
      if (this.started.has(deletion.id)) continue;
      this.started.add(deletion.id);
      logsByTopicId ??= groupBy(this.parts.logs.logs(), ({ topicId }) => topicId);
      void this.removeDeleted(deletion, logsByTopicId.get(deletion.id) ?? []);
    }
  }

  /**
   * For a log whose partition an image shows on other brokers. That image may be old, and the replica assigned here again
   * since. But dropping a replica begins a new leader epoch, in which we haven't fetched, so we can't be in sync.
   */
  async removeMoved(log: Log): Promise<boolean> {
    const { logs, logger } = this.parts;
    const isGone = await this.succeeds(logs.remove(log), log);
    if (isGone) logger.info('Removed a replica that was moved to another broker', placeOf(log));
    return isGone;
  }

  async setAsideDamaged(log: Log): Promise<boolean> {
    const { logs, logger } = this.parts;
    const isGone = await this.succeeds(logs.setAside(log), log);
    if (isGone) logger.warn('A damaged replica starts empty, and is copied from its leader', placeOf(log));
    return isGone;
  }

  close(): void {
    this.closed = true;
  }

  private async succeeds(removal: Promise<void>, log: Log): Promise<boolean> {
    try {
      await removal;
      return true;
    } catch (error) {
      const fields = { ...placeOf(log), cause: asDiskError(error).message };
      this.parts.logger.error("Could not take a replica's folder away; the next start tries again", fields);
      return false;
    }
  }

  private async removeDeleted({ id, name, pendingBrokers }: TopicDeletion, doomed: readonly Log[]): Promise<void> {
    const { brokerId, logs, logger } = this.parts;
    try {
      await Promise.all(doomed.map((log) => logs.remove(log)));
    } catch (error) {
      const cause = asDiskError(error).message;
      logger.error("Could not remove a deleted topic's logs; the next start tries again", { topic: name, cause });
      return;
    }
    if (pendingBrokers.includes(brokerId)) await this.confirm(id);
  }

  private async confirm(topicId: Uuid): Promise<void> {
    if (this.closed || (await this.parts.confirm(topicId))) return;
    this.parts.clock.after(RETRY_CONFIRM_MS, () => void this.confirm(topicId));
  }
}

function placeOf({ topic, partition }: Log): LogFields {
  return { topic, partition };
}
