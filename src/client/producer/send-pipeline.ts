import type { ProducerOptions, ProducerRecord, RecordMetadata } from '../api/producer';
import { checkArray } from '../arguments';
import { traceChannel, type Traces } from '../channels';
import type { Cluster } from '../cluster/cluster';
import type { ProducerSettings } from '../settings/producer-settings';
import { Accumulator } from './accumulator';
import { Delivery } from './delivery';
import { Intake } from './intake';
import { Interceptors } from './interceptors';
import { ManyReceipt, OpenCalls, SingleReceipt, type Receipt } from './receipts';
import { Sender } from './sender';
import { checkRecord, serialize, type Serializers } from './serializing';
import type { Session, SessionEvents } from './session';
import type { Pipeline } from './transaction-scope';

/** A record's way from the call to the wire: interceptors, serializers, partitioner, accumulator, sender. */
export class SendPipeline<Key, Value, Kind extends Session = Session> implements Pipeline<Key, Value> {
  readonly session: Kind;
  private readonly accumulator: Accumulator;
  private readonly intake: Intake;
  private readonly sender: Sender;
  private readonly calls = new OpenCalls();
  private readonly serializers: Serializers;
  private readonly interceptors: Interceptors<Key, Value> | undefined;
  private readonly traces: Traces<'millrace:send'>;

  constructor(
    private readonly settings: ProducerSettings,
    { key, value, interceptors = [], partitioner = 'sticky' }: ProducerOptions<Key, Value>,
    private readonly cluster: Cluster,
    newSession: (events: SessionEvents) => Kind,
  ) {
    const { host } = cluster;
    const wake = (): void => this.sender.wake();
    this.serializers = { key, value };
    this.interceptors = interceptors.length > 0 ? new Interceptors([...interceptors], host.logger) : undefined;
    this.traces = traceChannel(host.diagnostics, 'millrace:send');
    this.session = newSession({ ready: wake, refused: (error) => this.accumulator.failAll(error) });
    this.accumulator = new Accumulator(settings, host, {
      batchReady: wake,
      memoryFreed: () => {
        this.intake.admitSoon();
        wake();
      },
      expired: (queue, batch) => delivery.expiryError(queue, batch),
    });
    const delivery: Delivery = new Delivery(settings, cluster, this.accumulator, this.session);
    const partitioning = { partitioner, stickyBytes: settings.batchSize, random: host.random };
    this.intake = new Intake(settings, cluster, this.accumulator, partitioning, wake);
    this.sender = new Sender(
      settings,
      cluster,
      this.accumulator,
      this.session,
      delivery,
      () => this.intake.isShortOfMemory,
    );
    cluster.onRefresh = () => {
      this.intake.metadataChanged();
      delivery.metadataChanged();
      wake();
    };
  }

  send(record: ProducerRecord<Key, Value>): Promise<RecordMetadata> {
    if (!this.traces.hasSubscribers) return this.sendOne(record);
    return this.traced([record], ([traced = record]) => this.sendOne(traced));
  }

  async sendBatch(records: readonly ProducerRecord<Key, Value>[]): Promise<RecordMetadata[]> {
    checkArray('sendBatch', 'its argument', records);
    return this.traces.hasSubscribers
      ? this.traced(records, (traced) => this.sendMany(traced))
      : this.sendMany(records);
  }

  /** Resolves when all that was sent so far has settled. */
  async drain(): Promise<void> {
    this.sender.flushCount++;
    this.sender.wake();
    await this.calls.allSoFar();
    this.sender.flushCount--;
  }

  discard(error: Error): void {
    this.intake.failAll(error);
    this.accumulator.failAll(error);
  }

  private traced<Result>(
    records: readonly ProducerRecord<Key, Value>[],
    send: (traced: readonly ProducerRecord<Key, Value>[]) => Promise<Result>,
  ): Promise<Result> {
    const context = { clientId: this.settings.clientId, records };
    return this.traces.tracePromise(() => send(context.records), context);
  }

  private sendOne(record: ProducerRecord<Key, Value>): Promise<RecordMetadata> {
    return new Promise((resolve, reject) => {
      this.submit(record, new SingleReceipt(resolve, reject, this.calls.open()), 0, this.cluster.host.clock.nowMs());
    });
  }

  private sendMany(records: readonly ProducerRecord<Key, Value>[]): Promise<RecordMetadata[]> {
    const count = records.length;
    if (count === 0) return Promise.resolve([]);
    return new Promise((resolve, reject) => {
      const receipt = new ManyReceipt(count, { resolve, reject }, this.calls.open());
      const nowMs = this.cluster.host.clock.nowMs();
      for (let index = 0; index < count; index++)
        this.submit(records[index] as ProducerRecord<Key, Value>, receipt, index, nowMs);
    });
  }

  private submit(given: ProducerRecord<Key, Value>, callReceipt: Receipt, index: number, nowMs: number): void {
    let record = given;
    let receipt = callReceipt;
    try {
      if (this.interceptors !== undefined) {
        record = this.interceptors.onSend(given);
        receipt = this.interceptors.observing(record, callReceipt);
      }
      checkRecord(record);
      this.intake.add(record.topic, record.partition, serialize(record, this.serializers, nowMs), receipt, index);
    } catch (error) {
      receipt.fail(error as Error, index);
    }
  }
}
