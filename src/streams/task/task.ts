import { required } from '../../base/assert';
import type { ConsumerRecord } from '../../client/api/common';
import type { Logger } from '../../ports/logger';
import type { ProcessingOptions } from '../api/processing';
import { deserialize, fromByteString, isTime } from '../state/byte-strings';
import type { KeyedStore } from '../state/keyed-store';
import { TimedStore } from '../state/timed-store';
import { StreamsError } from '../streams-error';
import { topicName, type GraphNode, type ProcessorNode, type SourceNode } from '../topology/graph';
import type { SubTopology } from '../topology/topology';
import { Failures } from './failures';
import { newItem, type AsyncWork, type Item, type Operator, type OperatorContext } from './operator';
import { Punctuations } from './punctuations';
import { sinkOperator, type SinkParts } from './sink';

export interface TaskParts extends SinkParts {
  readonly subTopology: SubTopology;
  readonly partition: number;
  /** Its own, restored, and the global ones. */
  readonly stores: ReadonlyMap<string, KeyedStore>;
  readonly options: ProcessingOptions;
  readonly mayCache: boolean;
  /** As of the last commit, or −1. */
  readonly streamTimeMs: number;
  readonly wallClockMs: () => number;
  readonly isCaughtUp: () => boolean;
  readonly logger: Logger;
}

/** A record that is ready to be processed. Its item has the event time. */
export interface Input {
  readonly record: ConsumerRecord;
  readonly item: Item;
}

type Receiver = (item: Item) => void;

/**
 * One sub-topology on one partition. It does no I/O: its owner feeds it, commits what it sends, and calls `work`
 * while it isn't ready. After any of its methods has thrown, it can only be closed.
 */
export class Task {
  readonly id: string;
  streamTimeMs: number;
  droppedCount = 0;
  /** A processor has asked for it. The owner resets this. */
  wantsCommit = false;
  readonly failures: Failures;
  private readonly sources = new Map<string, { readonly node: SourceNode; readonly forward: Receiver }>();
  private readonly operators = new Map<string, Operator>();
  private readonly punctuations = { 'stream-time': new Punctuations(), 'wall-clock-time': new Punctuations() };
  private readonly continuations = new Set<() => boolean>();
  private readonly asyncWork: AsyncWork[] = [];
  private readonly asyncWorkByStep = new Map<string, AsyncWork>();
  private input: ConsumerRecord | null = null;
  private inputNumber = 0;
  private isClosed = false;

  constructor(private readonly parts: TaskParts) {
    const { subTopology, applicationId } = parts;
    this.id = `${subTopology.id}_${parts.partition}`;
    this.streamTimeMs = parts.streamTimeMs;
    this.failures = new Failures(parts.options, this.id, parts.send, parts.logger);
    // Children first, so that each step is wired straight to those after it.
    for (const node of subTopology.nodes.toReversed()) {
      if (node.kind === 'source') {
        const source = { node, forward: this.contextOf(node).forward };
        for (const topic of node.topics) this.sources.set(topicName(topic, applicationId), source);
      } else {
        this.operators.set(node.name, node.kind === 'sink' ? sinkOperator(node, parts) : this.start(node));
      }
    }
  }

  /** For another input. */
  get isReady(): boolean {
    return this.continuations.size === 0 && !this.asyncWork.some(({ isFull }) => isFull);
  }

  /** It isn't ready, and `work` can go on without waiting. */
  get hasBacklog(): boolean {
    return this.continuations.size > 0 && !this.asyncWork.some(({ isFull }) => isFull);
  }

  get hasAsyncSteps(): boolean {
    return this.asyncWork.length > 0;
  }

  get hasCallsRunning(): boolean {
    return this.asyncWork.some(({ isIdle }) => !isIdle);
  }

  get nextPunctuationMs(): number {
    return this.punctuations['wall-clock-time'].nextDueMs;
  }

  /** Undefined if the record is faulty, and the policy passes over it. */
  decode(record: ConsumerRecord): Input | undefined {
    const { topic } = record;
    const { node } = required(this.sources.get(topic), 'a source');
    try {
      const key = deserialize(node.key, record.key, topic);
      const value = deserialize(node.value, record.value, topic);
      const timestamp = node.timestampExtractor ? node.timestampExtractor({ ...record, key, value }) : record.timestamp;
      if (isTime(timestamp)) return { record, item: newItem(key, value, timestamp, record.headers) };
      const got = typeof timestamp === 'number' ? timestamp : typeof timestamp;
      throw new RangeError(`its timestamp must be a whole number of 0 or more, got ${got}`);
    } catch (error) {
      this.failures.inDeserializing(error, node.name, record);
      return undefined;
    }
  }

  process({ record, item }: Input): void {
    if (item.timestamp > this.streamTimeMs) this.streamTimeMs = item.timestamp;
    this.input = record;
    this.inputNumber++;
    required(this.sources.get(record.topic), 'a source').forward(item);
    this.input = null;
    this.punctuations['stream-time'].fireDue(this.streamTimeMs);
    this.checkAlive();
  }

  punctuate(): void {
    this.punctuations['wall-clock-time'].fireDue(this.parts.wallClockMs());
    this.checkAlive();
  }

  /** Forwards the results of async calls, and does a bounded piece of the backlog. */
  work(): void {
    for (const each of this.asyncWork) each.deliver();
    if (this.hasBacklog) for (const step of [...this.continuations]) if (!step()) this.continuations.delete(step);
    this.checkAlive();
  }

  /** Resolves when an async call has ended, and `work` should be called. There must be one running. */
  callProgress(): Promise<void> {
    return Promise.race(this.asyncWork.filter(({ isIdle }) => !isIdle).map((each) => each.progress()));
  }

  /** Forwards what the caches hold. That may start async calls. */
  flush(): void {
    for (const { name } of this.parts.subTopology.nodes) this.operators.get(name)?.flush?.();
    this.checkAlive();
  }

  /** Afterwards all that it has processed is sent, and once `logChanges` is through it may be committed. Process nothing meanwhile. */
  async settle(): Promise<void> {
    this.flush();
    while (this.hasCallsRunning) {
      await this.finishCalls();
      this.flush();
    }
  }

  /** Never throws. */
  close(): void {
    this.isClosed = true;
    for (const [name, operator] of this.operators) {
      try {
        operator.close?.();
      } catch (error) {
        this.parts.logger.warn("A processor's close threw", { taskId: this.id, step: name, error: String(error) });
      }
    }
  }

  /** Sends up to `limit` keys of each store. True if more are left. */
  logChanges(limit = Infinity): boolean {
    const { subTopology, stores, partition, send } = this.parts;
    let hasMore = false;
    for (const { name } of subTopology.stores) {
      const store = required(stores.get(name), 'a store');
      const { topic } = store.bytes;
      if (store instanceof TimedStore) store.saveTime();
      for (const [key, value] of store.bytes.takeUnlogged(limit)) {
        send({ topic, partition, key: fromByteString(key), value: value === null ? null : fromByteString(value) });
      }
      hasMore ||= store.bytes.unloggedBytes > 0;
    }
    return hasMore;
  }

  private async finishCalls(): Promise<void> {
    while (this.hasCallsRunning) {
      await this.callProgress();
      if (this.isClosed) throw new StreamsError('INVALID_STATE', `Task ${this.id} ended before its async calls did.`);
      for (const each of this.asyncWork) each.deliver();
    }
  }

  private start(node: ProcessorNode): Operator {
    try {
      return node.create(this.contextOf(node));
    } catch (error) {
      // Nobody will have the task, to close the processors that did start.
      this.close();
      return this.failures.inStarting(error, node.name);
    }
  }

  private checkAlive(): void {
    if (this.failures.fatal !== undefined) throw this.failures.fatal;
  }

  /** A failure is its own step's, so skipping it leaves the other branches alone. */
  private receiverOf(child: string, parentIndex: number): Receiver {
    const operator = required(this.operators.get(child), 'a step');
    return (item) => {
      try {
        operator.process(item, parentIndex);
      } catch (error) {
        this.failures.inProcessing(error, child, this.input);
      }
    };
  }

  private contextOf({ name }: GraphNode): OperatorContext {
    const { parts } = this;
    const children: Receiver[] = [];
    const sideOutputs = new Map<string, Receiver>();
    for (const node of parts.subTopology.nodes) {
      if (node.kind === 'source') continue;
      node.parents.forEach((parent, index) => {
        if (parent !== name) return;
        if (node.kind === 'processor' && node.isSideOutput)
          sideOutputs.set(node.name, this.receiverOf(node.name, index));
        else children.push(this.receiverOf(node.name, index));
      });
    }
    const toAll: Receiver = (item) => {
      for (const child of children) child(item);
    };
    const guarded: OperatorContext['guarded'] = (input, work, inputNumber = this.inputNumber) => {
      const { input: inputBefore, inputNumber: numberBefore } = this;
      this.input = input;
      this.inputNumber = inputNumber;
      try {
        work();
      } catch (error) {
        this.failures.inProcessing(error, name, input);
      }
      this.input = inputBefore;
      this.inputNumber = numberBefore;
    };
    return {
      name,
      applicationId: parts.applicationId,
      taskId: this.id,
      mayCache: parts.mayCache,
      forward: (children.length === 1 ? children[0] : undefined) ?? toAll,
      forwardTo: (child, item) => required(sideOutputs.get(child), 'a side output')(item),
      store: (store) => required(parts.stores.get(store), 'a store'),
      countDrop: () => {
        this.droppedCount++;
      },
      guarded,
      continueWith: (step) => void this.continuations.add(step),
      addAsyncWork: (work) => {
        this.asyncWork.unshift(work);
        this.asyncWorkByStep.set(name, work);
      },
      asyncWorkOf: (step) => required(this.asyncWorkByStep.get(step), 'an async step'),
      schedule: (intervalMs, type, punctuate) => {
        const firstDueMs = type === 'stream-time' ? 0 : parts.wallClockMs() + intervalMs;
        return this.punctuations[type].add(firstDueMs, intervalMs, (time) => guarded(null, () => punctuate(time)));
      },
      input: () => this.input,
      inputNumber: () => this.inputNumber,
      streamTimeMs: () => this.streamTimeMs,
      wallClockMs: parts.wallClockMs,
      isCaughtUp: () => parts.isCaughtUp() && !this.hasCallsRunning,
      requestCommit: () => void (this.wantsCommit = true),
    };
  }
}
