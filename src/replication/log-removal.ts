import type { Uuid } from '../base/uuid';
import type { ClusterImage } from '../metadata/cluster-image';
import { asDiskError } from '../ports/disk';
import type { Host } from '../ports/host';
import type { Log } from '../storage/log';
import type { LogStore } from '../storage/log-store';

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
    let logsByTopicId: Map<Uuid, Log[]> | undefined;
    for (const { id, name, pendingBrokers } of deletions.values()) {
      if (this.started.has(id) || !pendingBrokers.includes(this.parts.brokerId)) continue;
      this.started.add(id);
      logsByTopicId ??= groupByTopicId(this.parts.logs.logs());
      void this.remove(id, name, logsByTopicId.get(id) ?? []);
    }
  }

  close(): void {
    this.closed = true;
  }

  private async remove(topicId: Uuid, topic: string, doomed: readonly Log[]): Promise<void> {
    const { logs, logger } = this.parts;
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

function groupByTopicId(logs: readonly Log[]): Map<Uuid, Log[]> {
  const groups = new Map<Uuid, Log[]>();
  for (const log of logs) {
    const group = groups.get(log.topicId);
    if (group === undefined) groups.set(log.topicId, [log]);
    else group.push(log);
  }
  return groups;
}
