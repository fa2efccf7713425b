import type { PartitionOffset } from '../api/common';
import type { Consumer, Progress } from '../api/consumer';
import type { RecordSender, Transaction } from '../api/producer';
import { checkArray, invalidArgument } from '../arguments';
import { ClientError } from '../client-error';
import { checkOffset, outsider, PENDING_COMMIT, type CommitSource, type PendingCommit } from '../cluster/group-offsets';
import { deferred, ignore } from '../thenable';
import type { TransactionSession } from './transaction-session';

/** What a transaction needs of its producer. */
export interface Pipeline<Key, Value> extends RecordSender<Key, Value> {
  drain(): Promise<void>;
  /** Fails all that is unsettled. */
  discard(error: Error): void;
}

/** The handle that `work` gets. It notes every failure, even one that `work` catches or never awaits. */
export class TransactionScope<Key, Value> {
  /** The first. The transaction can't commit after it, so later calls get it too. */
  private failure: Error | undefined;
  private hasReturned = false;
  private openCalls = 0;
  private readonly settled = deferred();
  private offsetsSent: Promise<unknown> = Promise.resolve();
  private readonly commits: PendingCommit[] = [];

  readonly transaction: Transaction<Key, Value> = {
    send: (record) => this.track(() => this.pipeline.send(record)),
    sendBatch: (records) => this.track(() => this.pipeline.sendBatch(records)),
    sendOffsets: (source: Consumer<unknown, unknown> | string, progress?: Progress | readonly PartitionOffset[]) =>
      this.track(async () => {
        const commit = pendingCommitOf(source, progress);
        this.commits.push(commit);
        // In turn, so that a retry can't put older offsets over newer ones.
        await (this.offsetsSent = this.offsetsSent.then(() => this.session.sendOffsets(commit)));
      }),
  };

  constructor(
    private readonly pipeline: Pipeline<Key, Value>,
    private readonly session: TransactionSession,
  ) {}

  /** Resolves when all that was sent has succeeded, and rejects at the first failure. */
  async finish(): Promise<void> {
    this.hasReturned = true;
    if (this.failure === undefined && this.openCalls > 0) {
      void this.pipeline.drain();
      await this.settled.promise;
    }
    if (this.failure !== undefined) throw this.failure;
  }

  noteCommitted(): void {
    for (const commit of this.commits) commit.onCommitted?.();
  }

  abort(error: ClientError): void {
    this.noteFailure(error);
    this.pipeline.discard(error);
  }

  private track<Result>(start: () => Promise<Result>): Promise<Result> {
    if (this.failure !== undefined) {
      const refused = Promise.reject(this.failure);
      // `transaction` itself reports it.
      refused.catch(ignore);
      return refused;
    }
    if (this.hasReturned) {
      const message = 'The transaction has ended. Await its work before you return.';
      return Promise.reject(new ClientError('INVALID_STATE', message));
    }
    this.openCalls++;
    const outcome = start();
    outcome.then(this.noteSuccess, this.noteFailure);
    return outcome;
  }

  private readonly noteSuccess = (): void => {
    if (--this.openCalls === 0 && this.hasReturned) this.settled.resolve();
  };

  private readonly noteFailure = (error: unknown): void => {
    this.failure ??= error as Error;
    this.settled.resolve();
  };
}

function pendingCommitOf(source: unknown, progress: unknown): PendingCommit {
  const caller = 'sendOffsets';
  if (typeof source === 'string') {
    const offsets = checkArray(caller, 'offsets', progress as PartitionOffset[]).map((each) =>
      checkOffset(caller, each),
    );
    return { groupId: source, offsets, asMember: (commit) => commit(outsider(source)) };
  }
  const consumer: Partial<CommitSource> = source ?? {};
  const commit = consumer[PENDING_COMMIT]?.(progress as Progress | undefined);
  if (commit === undefined) throw invalidArgument(caller, 'its first argument must be a consumer or a group id.');
  return commit;
}
