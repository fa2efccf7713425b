import type { Uuid } from '../base/uuid';
import type { ClusterImage } from '../metadata/cluster-image';
import type { Host } from '../ports/host';
import type { LogStore } from '../storage/log-store';
import { asDiskError } from '../storage/storage-errors';

const RETRY_CONFIRM_MS = 1000;

export interface RemovalParts extends Pick<Host, 'clock' | 'logger'> {
  readonly brokerId: number;
  readonly logs: Pick<LogStore, 'logs' | 'remove'>;
  /** Tells the controller that the topic's logs are gone. False when that must be said again. */
  confirm(topicId: Uuid): Promise<boolean>;
}

/** Removes the logs of deleted topics, and only those: a log that the metadata merely doesn't mention is kept. */
export class LogRemoval {
  private readonly started = new Set<Uuid>();
  private closed = false;

  constructor(private readonly parts: RemovalParts) {}

  follow({ deletions }: ClusterImage): void {
    for (const id of this.started) if (!deletions.has(id)) this.started.delete(id);
    for (const { id, name, pendingBrokers } of deletions.values()) {
      if (this.started.has(id) || !pendingBrokers.includes(this.parts.brokerId)) continue;
      this.started.add(id);
      void this.remove(id, name);
    }
  }

  warnOfUnknownLogs({ topicsById, deletions }: ClusterImage): void {
    for (const { topic, topicId, partition, folder } of this.parts.logs.logs()) {
      if (deletions.has(topicId) || topicsById.get(topicId)?.partitions[partition] !== undefined) continue;
      this.parts.logger.warn("The metadata doesn't know this log. It is kept, but not served", {
        topic,
        partition,
        folder,
      });
    }
  }

  close(): void {
    this.closed = true;
  }

  private async remove(topicId: Uuid, topic: string): Promise<void> {
    const { logs, logger } = this.parts;
    const doomed = logs.logs().filter((log) => log.topicId === topicId);
    try {
      await Promise.all(doomed.map((log) => logs.remove(log)));
    } catch (error) {
      const cause = asDiskError(error).message;
      logger.error("Could not remove a deleted topic's logs; the next start tries again", { topic, cause });
      return;
    }
    await this.confirm(topicId);
  }

  private async confirm(topicId: Uuid): Promise<void> {
    if (this.closed || (await this.parts.confirm(topicId))) return;
    this.parts.clock.after(RETRY_CONFIRM_MS, () => void this.confirm(topicId));
  }
}
