import type { PartitionOffset } from '../api/common';
import type { Consumer, Progress } from '../api/consumer';
import type { RecordSender, Transaction } from '../api/producer';
import { checkArray, checkFunction, invalidArgument } from '../arguments';
import { ClientError, hasCode } from '../client-error';
import type { Cluster } from '../cluster/cluster';
import { checkOffset, outsider, PENDING_COMMIT, type CommitSource, type PendingCommit } from '../cluster/group-offsets';
import type { ProducerSettings } from '../settings/producer-settings';
import { deferred, ignore } from '../thenable';
import type { UserCalls } from '../user-calls';
import type { TransactionSession } from './transaction-session';

/** A broker that times a transaction out fences its producer for good, so we abort a little before it would. */
const TIMEOUT_MARGIN = { share: 0.2, longestMs: 2000 };

/** What a transaction needs of its producer. */
export interface Pipeline<Key, Value> extends RecordSender<Key, Value> {
  drain(): Promise<void>;
  /** Fails all that is unsettled, and forgets the sequences. */
  discard(error: Error): void;
}

/** Runs the user's transactions one after another, and ends each whatever happens in it. */
export class Transactions<Key, Value> {
  /** Resolves when the last one asked for has ended. */
  idle: Promise<void> = Promise.resolve();

  constructor(
    private readonly settings: ProducerSettings,
    private readonly cluster: Cluster,
    private readonly session: TransactionSession,
    private readonly pipeline: Pipeline<Key, Value>,
    private readonly userCalls: UserCalls,
  ) {}

  async run<Result>(work: (transaction: Transaction<Key, Value>) => Result | PromiseLike<Result>): Promise<Result> {
    checkFunction('transaction', 'its argument', work);
    const earlier = this.idle;
    const ended = deferred();
    this.idle = earlier.then(() => ended.promise);
    try {
      const wait = { timeoutMs: this.settings.maxBlockMs };
      await this.cluster.waits.within('begin a transaction, as the one before it went on,', wait, () => earlier);
      await this.session.begin();
      return await this.runBegun(work);
    } finally {
      ended.resolve();
    }
  }

  private async runBegun<Result>(
    work: (transaction: Transaction<Key, Value>) => Result | PromiseLike<Result>,
  ): Promise<Result> {
    const { session, pipeline, settings } = this;
    const scope = new Scope(pipeline, session);
    const marginMs = Math.min(settings.transactionTimeoutMs * TIMEOUT_MARGIN.share, TIMEOUT_MARGIN.longestMs);
    const wait = { timeoutMs: Math.ceil(settings.transactionTimeoutMs - marginMs) };
    try {
      const result = await this.cluster.waits.within(
        'finish the transaction (see transaction.timeout.ms)',
        wait,
        async () => {
          const returned = await this.userCalls.run(() => work(scope.transaction));
          await scope.finish();
          return returned;
        },
      );
      await session.commit();
      return result;
    } catch (error) {
      scope.end(new ClientError('TRANSACTION_ABORTED', 'The transaction was aborted.', { cause: error }));
      session.close();
      if (hasCode(error, 'COMMIT_UNKNOWN')) throw error;
      // If this fails for a passing reason, the next transaction tries again.
      const failure = await session.recover().then(ignore, (cause: unknown) => cause);
      throw hasCode(failure, 'PRODUCER_FENCED') && error instanceof ClientError ? failure : error;
    }
  }
}

/** The handle that `work` gets. It notes every failure, even one that `work` catches or never awaits. */
class Scope<Key, Value> {
  private refusal: ClientError | undefined;
  private readonly failure = deferred<never>();
  private hasFailed = false;
  private offsetsSent: Promise<unknown> = Promise.resolve();

  readonly transaction: Transaction<Key, Value> = {
    send: (record) => this.track(() => this.pipeline.send(record)),
    sendBatch: (records) => this.track(() => this.pipeline.sendBatch(records)),
    sendOffsets: (source: Consumer<unknown, unknown> | string, progress?: Progress | readonly PartitionOffset[]) =>
      this.track(async () => {
        const commit = pendingCommitOf(source, progress);
        // In turn, so that a retry can't put older offsets over newer ones.
        await (this.offsetsSent = this.offsetsSent.then(() => this.session.sendOffsets(commit)));
      }),
  };

  constructor(
    private readonly pipeline: Pipeline<Key, Value>,
    private readonly session: TransactionSession,
  ) {
    this.failure.promise.catch(ignore);
  }

  /** Resolves when all that was sent has succeeded, and rejects at the first failure. */
  async finish(): Promise<void> {
    // After an abort the pipeline may be serving the next transaction.
    if (this.refusal !== undefined) throw this.refusal;
    this.refusal = new ClientError('INVALID_STATE', 'The transaction has ended. Await its work before you return.');
    await Promise.race([this.failure.promise, Promise.all([this.pipeline.drain(), this.offsetsSent])]);
    if (this.hasFailed) await this.failure.promise;
  }

  end(error: ClientError): void {
    this.refusal = error;
    this.pipeline.discard(error);
  }

  private track<Result>(start: () => Promise<Result>): Promise<Result> {
    if (this.refusal !== undefined) {
      const refused = Promise.reject(this.refusal);
      // The abort is reported by `transaction` itself.
      if (this.refusal.code === 'TRANSACTION_ABORTED') refused.catch(ignore);
      return refused;
    }
    const outcome = start();
    outcome.catch(this.noteFailure);
    return outcome;
  }

  private readonly noteFailure = (error: unknown): void => {
    this.hasFailed = true;
    this.failure.reject(error);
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
