import type { ClientHost } from '../../ports/host';
import type { ConsumerRecord, PartitionOffset, TopicPartition, WaitOptions } from '../api/common';
import type {
  AssignedPartition,
  Consumer,
  ConsumerBatch,
  ConsumerHealth,
  ConsumerOptions,
  HandlerContext,
  Progress,
  RunOptions,
  StartingPoint,
} from '../api/consumer';
import type { Producer } from '../api/producer';
import {
  checkArray,
  checkFunction,
  checkNames,
  checkPartition,
  checkWait,
  checkWhole,
  invalidArgument,
} from '../arguments';
import { ClientError } from '../client-error';
import type { Closing } from '../closing';
import { PENDING_COMMIT, type CommitSource, type PendingCommit } from '../cluster/group-offsets';
import { comparePartitions, missingFrom } from '../partitions';
import { KafkaProducer } from '../producer/producer';
import { CONNECTION_SETTINGS } from '../settings/connection-settings';
import { readConsumerSettings, type ConsumerSettings } from '../settings/consumer-settings';
import { asSettingErrors, type GivenSetting } from '../settings/read-settings';
import { ignore } from '../thenable';
import { UserCalls } from '../user-calls';
import type { Claim } from './commit-queue';
import { ConsumerCore } from './consumer-core';
import { ConsumerLife } from './consumer-life';
import { CALLER, checkAssigned, OTHER_OPTIONS, planOf, type Plan } from './consumer-options';
import type { Cursor } from './cursor';
import { checkStartingPoint, seek } from './cursors';
import { Dealer } from './handing/dealer';
import { decoderOf } from './handing/decoding';
import { Failures } from './handing/failures';
import { Interceptors } from './handing/interceptors';
import type { Job } from './handing/runner';
import { healthOf } from './health';
import { claimsOf, claimsSoFar, finisherOf } from './progress';

const DEFAULT_POLL_TIMEOUT_MS = 1000;
/** Whatever could be fetched can be dead-lettered, if the topic takes it. */
const DEAD_LETTER_OPTIONS = { maxRequestSize: 2 ** 30, bufferMemory: 2 ** 30 };

function batchOf<Key, Value>(records: ConsumerRecord<Key, Value>[]): ConsumerBatch<Key, Value> {
  const { topic, partition } = records[0] as ConsumerRecord<Key, Value>;
  return { topic, partition, records };
}

/** The consumer as its user sees it. This checks arguments and passes them on. */
export class KafkaConsumer<Key, Value> implements Consumer<Key, Value>, CommitSource {
  readonly closing: Closing;
  private readonly settings: ConsumerSettings;
  private readonly core: ConsumerCore;
  private readonly life: ConsumerLife<Key, Value>;
  private readonly plan: Plan;

  constructor(options: ConsumerOptions<Key, Value>, inherited: readonly GivenSetting[], host: ClientHost) {
    const { settings, given } = readConsumerSettings({ caller: CALLER, inherited, options, otherNames: OTHER_OPTIONS });
    const { plan, decode, interceptors } = asSettingErrors(() => ({
      plan: planOf(options, settings),
      decode: decoderOf(CALLER, options),
      interceptors: new Interceptors(CALLER, options.interceptors ?? [], host.logger),
    }));
    const userCalls = new UserCalls(host.random);
    const fail = (error: unknown): void => this.life.fail(error);
    const onCommit = (offsets: readonly PartitionOffset[]): void => interceptors.onCommit(offsets);
    this.settings = settings;
    this.plan = plan;
    this.core = new ConsumerCore({ ...plan, settings, host, userCalls, onCommit, fail }, plan.partitions);

    let deadLetters: Producer | undefined;
    const connection = given.filter(({ name, security }) => name in CONNECTION_SETTINGS || security !== undefined);
    const deadLetterProducer = (): Producer =>
      (deadLetters ??= new KafkaProducer(DEAD_LETTER_OPTIONS, connection, host));
    const { cursors } = this.core;
    const failures = new Failures(plan.policy, { settings, host, cursors, deadLetterProducer, fail });
    const handing = {
      settings,
      host,
      cursors,
      failures,
      userCalls,
      dealer: new Dealer(decode, interceptors, failures),
    };
    this.life = new ConsumerLife(this.core, handing, async (wait) => deadLetters?.close(wait));
    this.closing = this.life.closing;
  }

  async run(
    handler: (record: ConsumerRecord<Key, Value>, context: HandlerContext) => unknown,
    options: RunOptions = {},
  ): Promise<void> {
    checkFunction('run', 'the handler', handler);
    await this.runJob('run', options, 1, (records, context) =>
      handler(records[0] as ConsumerRecord<Key, Value>, context),
    );
  }

  async runBatches(
    handler: (batch: ConsumerBatch<Key, Value>, context: HandlerContext) => unknown,
    options: RunOptions = {},
  ): Promise<void> {
    checkFunction('runBatches', 'the handler', handler);
    await this.runJob('runBatches', options, this.settings.maxPollRecords, (records, context) =>
      handler(batchOf(records), context),
    );
  }

  [Symbol.asyncIterator](): AsyncIterableIterator<ConsumerRecord<Key, Value>> {
    return this.records();
  }

  records(options: WaitOptions = {}): AsyncIterableIterator<ConsumerRecord<Key, Value>> {
    return this.loop('records', options, 1, (records) => records[0] as ConsumerRecord<Key, Value>);
  }

  batches(options: WaitOptions = {}): AsyncIterableIterator<ConsumerBatch<Key, Value>> {
    return this.loop('batches', options, this.settings.maxPollRecords, batchOf);
  }

  async poll(options: WaitOptions = {}): Promise<ConsumerRecord<Key, Value>[]> {
    const { timeoutMs = DEFAULT_POLL_TIMEOUT_MS, signal } = checkWait('poll', options);
    const { life, closing } = this;
    const wasClosed = closing.hasBegun;
    const records = await life
      .pulling()
      .pull({ maxCount: this.settings.maxPollRecords, isMixed: true, timeoutMs, signal });
    if (records.length === 0 && closing.hasBegun) await life.ended();
    if (wasClosed) life.checkAlive();
    return records;
  }

  async ready(options: WaitOptions = {}): Promise<void> {
    const wait = checkWait('ready', options);
    this.life.start();
    await this.until('join and find the positions', wait, () => this.core.isReady);
  }

  async commit(progress?: Progress, options: WaitOptions = {}): Promise<void> {
    const wait = checkWait('commit', options);
    const claims = progress === undefined ? this.claimsSoFar() : this.claimsOf('commit', progress);
    const finishCovered = this.finisherOf(claims);
    await this.core.commits.commit(claims, wait);
    finishCovered();
  }

  [PENDING_COMMIT](progress: Progress | undefined): PendingCommit {
    // We can't know which records a transaction holds the results of, and a wrong guess repeats or loses some.
    if (progress === undefined)
      throw invalidArgument('sendOffsets', 'give it the records or the batch that it covers.');
    const claims = this.claimsOf('sendOffsets', progress);
    return { ...this.core.commits.pending(claims), onCommitted: this.finisherOf(claims) };
  }

  async committed(partitions?: readonly TopicPartition[], options: WaitOptions = {}): Promise<PartitionOffset[]> {
    const { commits, cluster } = this.core;
    const wanted = checkArray('committed', 'partitions', partitions ?? this.assignment()).map((each) =>
      checkPartition('committed', each),
    );
    const offsets = await cluster.waits.retry('read the committed offsets', checkWait('committed', options), () =>
      commits.fetch(wanted),
    );
    return offsets.sort(comparePartitions);
  }

  seek(partition: TopicPartition, to: StartingPoint): void {
    seek(this.cursorOf('seek', partition), checkStartingPoint('seek', 'the place', to));
  }

  async position(partition: TopicPartition, options: WaitOptions = {}): Promise<number> {
    const wait = checkWait('position', options);
    const cursor = this.cursorOf('position', partition);
    if (cursor.handedOut === undefined) {
      this.life.start();
      cursor.isPositionWanted = true;
      this.core.cursors.events.needsFetch();
      const isKnown = (): boolean => this.cursorOf('position', partition).handedOut !== undefined;
      await this.until('find the position', wait, isKnown);
    }
    return this.cursorOf('position', partition).handedOut?.offset ?? this.position(partition, options);
  }

  pause(partitions?: readonly TopicPartition[]): void {
    this.setPaused('pause', partitions, true);
  }

  resume(partitions?: readonly TopicPartition[]): void {
    this.setPaused('resume', partitions, false);
  }

  assignment(): TopicPartition[] {
    return this.core.ownership.partitions;
  }

  async assign(partitions: readonly AssignedPartition[]): Promise<void> {
    const { core, life, plan } = this;
    const checked = checkAssigned('assign', partitions, plan.policy);
    if (plan.subscription !== undefined)
      throw new ClientError('INVALID_STATE', 'assign is for a consumer that has partitions, and not topics.');
    life.start();
    // The caller may hold records of a partition that goes, and would wait for itself.
    life.letGoOf(missingFrom(checked, core.cursors.owned()));
    const assigned = core.assign(checked);
    if (!this.closing.isAskedFromWithin)
      await core.cluster.waits.within('assign', { timeoutMs: Infinity }, () => assigned);
  }

  health(): ConsumerHealth {
    return healthOf(this.core, this.life);
  }

  close(options?: WaitOptions): Promise<void> {
    return this.closing.close(options);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  private async runJob(
    caller: string,
    options: RunOptions,
    maxCount: number,
    handle: Job<Key, Value>['handle'],
  ): Promise<void> {
    checkNames(caller, options, ['concurrency', 'signal']);
    const { signal } = checkWait(caller, { signal: options.signal });
    const concurrency = checkWhole(caller, 'concurrency', options.concurrency ?? Infinity, 1, Infinity);
    const close = (): void => void this.close();
    const running = this.life.run({ concurrency, maxCount, handle });
    if (signal?.aborted) close();
    signal?.addEventListener('abort', close);
    await running.finally(() => signal?.removeEventListener('abort', close));
  }

  private loop<Item>(
    caller: string,
    options: WaitOptions,
    maxCount: number,
    itemOf: (records: ConsumerRecord<Key, Value>[]) => Item,
  ): AsyncIterableIterator<Item> {
    checkNames(caller, options, ['signal']);
    return this.life.loop(
      { maxCount, isMixed: false, timeoutMs: Infinity, signal: checkWait(caller, options).signal },
      itemOf,
    );
  }

  private until(doing: string, wait: WaitOptions, holds: () => boolean): Promise<void> {
    const check = (): boolean => {
      this.life.checkAlive();
      return holds();
    };
    return this.core.conditions.until(doing, wait, check, () => this.core.trouble);
  }

  private cursorOf(caller: string, partition: TopicPartition): Cursor {
    if (this.core.cluster.waits.isClosed) this.life.checkAlive();
    return this.core.cursors.require(checkPartition(caller, partition));
  }

  private claimsOf(caller: string, progress: Progress): Claim[] {
    if (this.core.cluster.waits.isClosed) this.life.checkAlive();
    return claimsOf(caller, progress, this.core.cursors, this.core.joinsGroup);
  }

  private claimsSoFar(): Claim[] {
    if (this.core.cluster.waits.isClosed) this.life.checkAlive();
    const { inHand } = this.life;
    // A callback runs beside the loop, and can't speak for the records that the loop is working on.
    return claimsSoFar(this.core.cursors, inHand.length > 0 && this.closing.isAskedFromWithin ? [] : inHand);
  }

  private finisherOf(claims: readonly Claim[]): () => void {
    return this.life.isPulled ? finisherOf(claims) : ignore;
  }

  private setPaused(caller: string, partitions: readonly TopicPartition[] | undefined, isPaused: boolean): void {
    const { cursors, ownership } = this.core;
    const chosen =
      partitions === undefined
        ? undefined
        : checkArray(caller, 'partitions', partitions).map((each) => this.cursorOf(caller, each));
    if (chosen === undefined) ownership.pauseAll(isPaused);
    for (const cursor of chosen ?? cursors.owned()) {
      cursor.isPaused = isPaused;
      cursors.offer(cursor);
    }
    cursors.events.needsFetch();
  }
}
