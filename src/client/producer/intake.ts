import { Queue } from '../../base/queue';
import type { Clock } from '../../ports/clock';
import { ErrorCode, isRetriable } from '../../protocol/error-codes';
import { SizedRecord } from '../../protocol/records/batch-writer';
import { checkTopic } from '../arguments';
import { brokerError, ClientError } from '../client-error';
import { leaderlessError } from '../cluster/ask-leaders';
import type { Cluster } from '../cluster/cluster';
import type { TopicView } from '../cluster/topic-view';
import { timedOutError } from '../cluster/waits';
import {
  BATCH_OVERHEAD_BYTES,
  RECORD_OVERHEAD_BYTES,
  WAITING_OVERHEAD_BYTES,
  type ProducerSettings,
} from '../settings/producer-settings';
import type { Accumulator } from './accumulator';
import { PartitionChooser, type Partitioning } from './partition-chooser';
import { PartitionQueue } from './partition-queue';
import type { Receipt } from './receipts';
import { detached, detachedBytesOf } from './serializing';
import { TopicIntake, type Obstacle, type Send } from './topic-intake';

/** A partition that was just added takes a moment to show. Later sends to the topic wait behind it, so not for long. */
const NEW_PARTITION_GRACE_MS = 1000;

function isRefused(view: TopicView | undefined): boolean {
  return view !== undefined && view.errorCode !== ErrorCode.NONE && !isRetriable(view.errorCode);
}

/** Takes each record to its partition's batch. One that lacks metadata or memory waits, and so do those behind it. */
export class Intake {
  /** Then no batch should linger, and no new send may take what a waiting one needs. */
  isShortOfMemory = false;
  private readonly topics = new Map<string, TopicIntake>();
  private readonly blocked = new Set<TopicIntake>();
  private waitingBytes = 0;
  /** Shared, since a flood would otherwise keep a stack trace for each send. */
  private overflow: ClientError | undefined;
  private isAdmissionDue = false;
  private readonly clock: Clock;

  constructor(
    private readonly settings: ProducerSettings,
    private readonly cluster: Cluster,
    private readonly accumulator: Accumulator,
    private readonly partitioning: Partitioning,
    private readonly onShortage: () => void,
  ) {
    this.clock = cluster.host.clock;
  }

  /** It either throws or, sooner or later, settles the receipt. */
  add(
    name: string,
    partition: number | undefined,
    record: SizedRecord | Promise<SizedRecord>,
    receipt: Receipt,
    index: number,
  ): void {
    const isReady = !(record instanceof Promise);
    const send: Send = {
      record: isReady ? record : undefined,
      partition,
      receipt,
      index,
      sentAtMs: undefined,
      waitingBytes: 0,
    };
    if (!isReady) this.whenSerialized(send, record);
    const topic = this.topics.get(name) ?? this.newTopic(name);
    topic.wasUsed = true;
    if (isReady) this.checkSize(name, record);
    if (topic.waiting.length === 0) {
      const obstacle = this.isShortOfMemory ? 'memory' : this.place(topic, send);
      if (obstacle === undefined) return;
      this.noteObstacle(topic, obstacle);
    }
    this.enqueue(topic, send);
  }

  metadataChanged(): void {
    const nowMs = this.clock.monotonicMs();
    for (const topic of this.topics.values()) {
      topic.view = topic.stopWatching && this.cluster.topics.get(topic.name);
      if (topic.wasUsed || topic.isBusy) topic.lastUsedMs = nowMs;
      else if (nowMs - topic.lastUsedMs >= this.settings.metadataMaxIdleMs) this.setAside(topic);
      topic.wasUsed = false;
    }
    const { failure } = this.cluster;
    if (failure?.retriable === false) this.failAll(failure, ({ obstacle }) => obstacle === 'metadata');
    this.admit();
    // A refusal may not last, so the next send asks again.
    for (const topic of this.topics.values()) if (isRefused(topic.view)) topic.view = undefined;
  }

  /** Not at once, since the accumulator may be halfway through settling a batch. */
  admitSoon(): void {
    if (this.blocked.size === 0 || this.isAdmissionDue) return;
    this.isAdmissionDue = true;
    queueMicrotask(() => this.admit());
  }

  failAll(error: Error, isAffected: (topic: TopicIntake) => boolean = () => true): void {
    for (const topic of [...this.blocked].filter(isAffected)) {
      while (topic.waiting.length > 0) this.dequeue(topic, error);
      this.rearm(topic);
    }
    this.isShortOfMemory = false;
  }

  private newTopic(name: string): TopicIntake {
    const topic = new TopicIntake(checkTopic('send', name), new PartitionChooser(this.partitioning));
    this.topics.set(name, topic);
    return topic;
  }

  /** The sequences must stay: a broker would take a second sequence 0 for a repeat of the first. */
  private setAside(topic: TopicIntake): void {
    topic.stopWatching?.();
    topic.stopWatching = topic.view = undefined;
    if (topic.queues.length === 0) this.topics.delete(topic.name);
  }

  private checkSize(topic: string, { loneBatchBytes }: SizedRecord): void {
    const { maxRequestSize, bufferMemory } = this.settings;
    const memoryBytes = loneBatchBytes + BATCH_OVERHEAD_BYTES + RECORD_OVERHEAD_BYTES;
    if (loneBatchBytes <= maxRequestSize && memoryBytes <= bufferMemory) return;
    const problem =
      loneBatchBytes > maxRequestSize
        ? `${loneBatchBytes} bytes, and max.request.size is ${maxRequestSize}`
        : `${memoryBytes} bytes of memory, and buffer.memory is ${bufferMemory}`;
    throw new ClientError('RECORD_TOO_LARGE', `The record takes ${problem}.`, { topic });
  }

  private whenSerialized(send: Send, pending: Promise<SizedRecord>): void {
    const resume = (record: SizedRecord | Error): void => {
      // It has failed meanwhile.
      if (send.waitingBytes === 0) return;
      send.record = record instanceof SizedRecord ? this.hold(send, record) : record;
      this.admitSoon();
    };
    pending.then(resume, resume);
  }

  /** Charges a send for what it keeps while it waits. One that waits alone may be of any size. */
  private hold(send: Send, record: SizedRecord | undefined): SizedRecord | ClientError | undefined {
    const othersBytes = this.waitingBytes - send.waitingBytes;
    const bytes = WAITING_OVERHEAD_BYTES + (record ? detachedBytesOf(record) : 0);
    if (othersBytes > 0 && othersBytes + bytes > this.settings.maxWaitingBytes) {
      const message = `The sends that are waiting fill max.waiting.bytes, which is ${this.settings.maxWaitingBytes}. Await some before you send more.`;
      return (this.overflow ??= new ClientError('BUFFER_FULL', message, { retriable: true }));
    }
    this.waitingBytes = othersBytes + (send.waitingBytes = bytes);
    return record && detached(record);
  }

  /** Throws if the record can never be sent. */
  private place(topic: TopicIntake, send: Send): Obstacle | undefined {
    const { view, name } = topic;
    const { record, sentAtMs } = send;
    if (record instanceof Error) throw record;
    if (view === undefined || view.partitions.length === 0) {
      if (view === undefined || !isRefused(view)) return 'metadata';
      throw brokerError(view.errorCode, `send to ${name}`, { topic: name });
    }
    if (record === undefined) return 'serializer';
    if (sentAtMs !== undefined) this.checkSize(name, record);
    const partition = (send.partition ??= topic.chooser.choose(record, view));
    if (partition >= view.partitions.length) {
      if (sentAtMs === undefined || this.clock.monotonicMs() - sentAtMs < NEW_PARTITION_GRACE_MS) return 'metadata';
      const message = `Couldn't send to partition ${partition} of ${name}: it has only 0 to ${view.partitions.length - 1}.`;
      throw new ClientError('UNKNOWN_TOPIC_OR_PARTITION', message, { topic: name, partition });
    }
    const queue = (topic.queues[partition] ??= new PartitionQueue(name, partition));
    return this.accumulator.append(queue, record, send.receipt, send.index, sentAtMs) ? undefined : 'memory';
  }

  private noteObstacle(topic: TopicIntake, obstacle: Obstacle): void {
    topic.obstacle = obstacle;
    if (obstacle === 'metadata') {
      topic.stopWatching ??= this.cluster.watch([topic.name]);
      void this.cluster.refresh();
    } else if (obstacle === 'memory') {
      this.isShortOfMemory = true;
      this.onShortage();
    }
  }

  private enqueue(topic: TopicIntake, send: Send): void {
    send.record = this.hold(send, send.record as SizedRecord | undefined);
    if (send.record instanceof ClientError) throw send.record;
    send.sentAtMs = this.clock.monotonicMs();
    topic.waiting.push(send);
    if (topic.waiting.length === 1) this.rearm(topic);
  }

  private dequeue(topic: TopicIntake, error?: Error): void {
    const send = topic.waiting.shift();
    if (send === undefined) return;
    this.waitingBytes -= send.waitingBytes;
    send.waitingBytes = 0;
    if (error !== undefined) send.receipt.fail(error, send.index);
  }

  private admit(): void {
    this.isAdmissionDue = this.isShortOfMemory = false;
    for (const topic of [...this.blocked]) {
      const obstacle = this.admitFrom(topic);
      if (obstacle === undefined) continue;
      this.noteObstacle(topic, obstacle);
      // It keeps its place at the front until its first record fits, however large that is.
      if (obstacle === 'memory') return;
    }
  }

  private admitFrom(topic: TopicIntake): Obstacle | undefined {
    const first = topic.waiting.first();
    let obstacle: Obstacle | undefined;
    for (let send = first; send !== undefined && obstacle === undefined; send = topic.waiting.first()) {
      try {
        obstacle = this.place(topic, send);
        if (obstacle === undefined) this.dequeue(topic);
      } catch (error) {
        this.dequeue(topic, error as Error);
      }
    }
    if (topic.waiting.first() !== first) this.rearm(topic);
    return obstacle;
  }

  /** For a new first record. The topic goes to the back of the line. */
  private rearm(topic: TopicIntake): void {
    topic.timer?.cancel();
    this.blocked.delete(topic);
    const sentAtMs = topic.waiting.first()?.sentAtMs;
    if (sentAtMs === undefined) {
      // A queue never shrinks.
      topic.waiting = new Queue();
      return;
    }
    this.blocked.add(topic);
    topic.timer = this.clock.after(sentAtMs + this.patienceMs - this.clock.monotonicMs(), () => this.expire(topic));
  }

  private get patienceMs(): number {
    return Math.min(this.settings.maxBlockMs, this.settings.deliveryTimeoutMs);
  }

  private expire(topic: TopicIntake): void {
    const error = this.expiryError(topic);
    const latestMs = this.clock.monotonicMs() - this.patienceMs;
    do this.dequeue(topic, error);
    while ((topic.waiting.first()?.sentAtMs ?? Infinity) <= latestMs);
    this.rearm(topic);
    this.admit();
  }

  private expiryError({ name: topic, obstacle, view }: TopicIntake): ClientError {
    const { patienceMs, cluster } = this;
    if (obstacle === 'serializer') return timedOutError('serialize a record', patienceMs, undefined);
    // While it waited behind another topic for memory, its metadata may have come.
    if (obstacle === 'metadata' && !(this.isShortOfMemory && view?.partitions.length)) {
      const hasAnswer = cluster.failure !== undefined || cluster.topics.has(topic);
      const cause = hasAnswer ? leaderlessError(cluster, { topic, partition: 0 }, 'find the topic') : undefined;
      return timedOutError(`find the partitions of ${topic}`, patienceMs, cause);
    }
    const message = `No room came free in buffer.memory within ${patienceMs} ms: the brokers don't take records as fast as they are sent.`;
    return new ClientError('BUFFER_FULL', message, { topic, retriable: true, cause: cluster.failure });
  }
}
