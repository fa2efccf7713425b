import type { ClientHost } from '../../ports/host';
import type { PartitionOffset, TopicPartition, WaitOptions } from '../api/common';
import type { ConsumerOptions, Progress } from '../api/consumer';
import { PENDING_COMMIT, type CommitSource, type PendingCommit } from '../cluster/group-offsets';
import { readConsumerSettings, type ConsumerSettings } from '../settings/consumer-settings';
import type { GivenSetting } from '../settings/read-settings';
import { ignore } from '../thenable';
import { UserCalls } from '../user-calls';
import { ConsumerCore } from './consumer-core';
import { OTHER_OPTIONS, planOf } from './consumer-options';
import type { Cursor } from './cursor';
import type { OwnAssignor } from './group/own-assignor';
import { claimsOf } from './progress';

export interface ReaderParts {
  /** For the errors of wrong options. */
  readonly caller: string;
  readonly assignor?: OwnAssignor;
  /** A cursor may have a record or a new position, or the group may have settled. */
  readonly onChange: () => void;
  /** After this it must be closed. */
  readonly onFailure: (error: unknown) => void;
}

/** Not public. A consumer whose owner takes records from each partition's cursor itself, and so can merge them by time. */
export class DirectReader implements CommitSource {
  readonly settings: ConsumerSettings;
  private readonly core: ConsumerCore;

  constructor(options: ConsumerOptions, inherited: readonly GivenSetting[], host: ClientHost, parts: ReaderParts) {
    const { caller, assignor, onChange, onFailure: fail } = parts;
    const { settings } = readConsumerSettings({ caller, inherited, options, otherNames: OTHER_OPTIONS });
    const plan = planOf(options, settings);
    const userCalls = new UserCalls(host.random);
    this.settings = settings;
    // Its owner's callbacks wait for commits, which have deadlines of their own and must outlast an outage.
    this.core = new ConsumerCore(
      { ...plan, settings, host, userCalls, assignor, onCommit: ignore, fail, callbackTimeoutMs: Infinity },
      plan.partitions,
    );
    this.core.conditions.onCheck = onChange;
  }

  get cursors(): Cursor[] {
    return this.core.cursors.owned();
  }

  get isSettled(): boolean {
    return this.core.isSettled;
  }

  /** Why it makes no progress. */
  get trouble(): Error | undefined {
    return this.core.trouble;
  }

  start(): void {
    this.core.start();
  }

  /** It waits out an open transaction's offsets. */
  committed(partitions: readonly TopicPartition[], wait: WaitOptions): Promise<PartitionOffset[]> {
    const { cluster, commits } = this.core;
    return cluster.waits.retry('read the committed offsets', wait, () => commits.fetch(partitions));
  }

  async commit(offsets: readonly PartitionOffset[]): Promise<void> {
    await this.core.commits.commit(claimsOf('commit', { offsets }, this.core.cursors, true), {});
  }

  [PENDING_COMMIT](progress: Progress = { offsets: [] }): PendingCommit {
    return this.core.commits.pending(claimsOf('sendOffsets', progress, this.core.cursors, true));
  }

  /** Leaves the group, and commits nothing. Never rejects. */
  async close(wait: WaitOptions): Promise<void> {
    this.core.ownership.freeze();
    await this.core.shutDown(wait, () => wait);
  }
}
