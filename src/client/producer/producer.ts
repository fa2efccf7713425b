import type { ClientHost } from '../../ports/host';
import type { WaitOptions } from '../api/common';
import type { Producer, ProducerOptions, ProducerRecord, RecordMetadata, Transaction } from '../api/producer';
import { checkArray, checkChoice, checkMethods, checkWait } from '../arguments';
import { ClientError, closedError } from '../client-error';
import { Closing } from '../closing';
import { Cluster } from '../cluster/cluster';
import { readProducerSettings } from '../settings/producer-settings';
import { asSettingErrors, type GivenSetting } from '../settings/read-settings';
import { ignore } from '../thenable';
import { UserCalls } from '../user-calls';
import { SPREADS } from './partition-chooser';
import { SendPipeline } from './send-pipeline';
import { IdempotentSession, PLAIN_SESSION } from './session';
import { TransactionSession } from './transaction-session';
import { Transactions } from './transactions';

const CALLER = 'client.producer';

function checkOptions(options: ProducerOptions<never, never>): void {
  const { key, value, partitioner = 'sticky', interceptors = [], createsTopics = true } = options;
  checkChoice(CALLER, 'createsTopics', createsTopics, [true, false]);
  if (key !== undefined) checkMethods(CALLER, 'key', key, ['serialize']);
  if (value !== undefined) checkMethods(CALLER, 'value', value, ['serialize']);
  if (typeof partitioner !== 'function')
    checkChoice(CALLER, 'partitioner, unless it is a function,', partitioner, SPREADS);
  for (const interceptor of checkArray(CALLER, 'interceptors', interceptors)) {
    checkMethods(CALLER, 'an interceptor', interceptor, ['onSend', 'onAcknowledgement']);
  }
}

export class KafkaProducer<Key, Value> implements Producer<Key, Value> {
  readonly closing: Closing;
  private readonly cluster: Cluster;
  private readonly pipeline: SendPipeline<Key, Value>;
  private readonly transactions: Transactions<Key, Value> | undefined;

  constructor(
    options: ProducerOptions<Key, Value>,
    inherited: readonly GivenSetting[],
    host: ClientHost,
    neverCreated?: ReadonlySet<string>,
  ) {
    const otherNames = ['key', 'value', 'partitioner', 'interceptors', 'createsTopics'];
    const settings = readProducerSettings({ caller: CALLER, inherited, options, otherNames });
    asSettingErrors(() => checkOptions(options as ProducerOptions<never, never>));
    const cluster = (this.cluster = new Cluster(
      'producer',
      settings,
      host,
      options.createsTopics ?? true,
      neverCreated,
    ));
    const userCalls = new UserCalls(host.random);
    const { transactionalId, enableIdempotence } = settings;
    if (transactionalId === null) {
      this.pipeline = new SendPipeline(settings, options, cluster, (events) =>
        enableIdempotence ? new IdempotentSession(cluster, events) : PLAIN_SESSION,
      );
    } else {
      const pipeline = new SendPipeline(
        settings,
        options,
        cluster,
        (events) => new TransactionSession(transactionalId, settings, cluster, events),
      );
      this.pipeline = pipeline;
      this.transactions = new Transactions(settings, cluster, pipeline.session, pipeline, userCalls);
    }
    this.closing = new Closing(
      userCalls,
      (wait) => this.shutDown(wait),
      ({ timeoutMs = Infinity, signal }) => void this.shutDown({ timeoutMs, signal }),
    );
  }

  send(record: ProducerRecord<Key, Value>): Promise<RecordMetadata> {
    return this.refusal() ?? this.pipeline.send(record);
  }

  sendBatch(records: readonly ProducerRecord<Key, Value>[]): Promise<RecordMetadata[]> {
    return this.refusal() ?? this.pipeline.sendBatch(records);
  }

  async flush(options: WaitOptions = {}): Promise<void> {
    const { timeoutMs = Infinity, signal } = checkWait('flush', options);
    if (this.cluster.waits.isClosed) return;
    await this.cluster.waits.within('flush', { timeoutMs, signal }, () => this.pipeline.drain());
  }

  async transaction<Result>(
    work: (transaction: Transaction<Key, Value>) => Result | PromiseLike<Result>,
  ): Promise<Result> {
    if (this.closing.hasBegun) throw closedError('producer');
    if (this.transactions !== undefined) return this.transactions.run(work);
    throw new ClientError('INVALID_STATE', 'For transactions, give the producer a transactionalId.');
  }

  close(options?: WaitOptions): Promise<void> {
    return this.closing.close(options);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  private refusal(): Promise<never> | undefined {
    if (this.closing.hasBegun) return Promise.reject(closedError('producer'));
    if (this.transactions === undefined) return undefined;
    const message =
      'A producer with a transactionalId sends only in a transaction: producer.transaction((tx) => tx.send(…)).';
    return Promise.reject(new ClientError('INVALID_STATE', message));
  }

  /** Each call to `close` runs it, so the earliest deadline holds. */
  private async shutDown(wait: WaitOptions): Promise<void> {
    const finish = (): Promise<void> => this.transactions?.idle ?? this.pipeline.drain();
    await this.cluster.waits.within('close', wait, finish).catch(ignore);
    const message = 'The producer was closed before the record was acknowledged. It may have been stored.';
    this.pipeline.discard(new ClientError('CLOSED', message));
    this.cluster.close();
  }
}
