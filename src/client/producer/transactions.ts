import type { Transaction } from '../api/producer';
import { checkFunction } from '../arguments';
import { ClientError, hasCode } from '../client-error';
import type { Cluster } from '../cluster/cluster';
import type { ProducerSettings } from '../settings/producer-settings';
import { deferred, ignore } from '../thenable';
import type { UserCalls } from '../user-calls';
import { TransactionScope, type Pipeline } from './transaction-scope';
import type { TransactionSession } from './transaction-session';

/** A broker that times a transaction out may fence its producer for good, so we abort a little before it would. */
const TIMEOUT_MARGIN = { share: 0.2, longestMs: 2000 };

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
    if (this.userCalls.isInside) {
      throw new ClientError('INVALID_STATE', "Transactions don't nest. Pass the outer one's handle to the inner work.");
    }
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
    const scope = new TransactionScope(pipeline, session);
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
      scope.noteCommitted();
      return result;
    } catch (error) {
      scope.abort(new ClientError('TRANSACTION_ABORTED', 'The transaction was aborted.', { cause: error }));
      session.close();
      if (hasCode(error, 'COMMIT_UNKNOWN')) throw error;
      // If this fails for a passing reason, the next transaction tries again.
      const failure = await session.recover().then(ignore, (cause: unknown) => cause);
      if (failure === undefined && hasCode(error, 'PRODUCER_FENCED', 'INVALID_PRODUCER_EPOCH')) {
        const message = 'The broker aborted the transaction (see transaction.timeout.ms). The next one may succeed.';
        throw new ClientError('TRANSACTION_ABORTED', message, { cause: error, retriable: true });
      }
      throw hasCode(failure, 'PRODUCER_FENCED') && error instanceof ClientError ? failure : error;
    }
  }
}
