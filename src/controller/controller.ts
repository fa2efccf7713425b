import type { Uuid } from '../base/uuid';
import type { ClusterImage } from '../metadata/cluster-image';
import type { StoredImage } from '../metadata/image-reader';
import { SerialQueue } from '../metadata/serial-queue';
import { BROKERS } from '../metadata/store-layout';
import { registrationWrite, type Registration } from '../metadata/store-writes';
import { yieldTurn, type Timer } from '../ports/clock';
import type { Host } from '../ports/host';
import { StoreError, type MetadataSession } from '../ports/metadata-store';
import { ErrorCode } from '../protocol/error-codes';
import { ClusterKeeper } from './cluster-keeper';
import { planConfigChange } from './config-change';
import {
  isRefusal,
  refusal,
  type ConfigChange,
  type ConfigResource,
  type ConfigRules,
  type ControllerApi,
  type CreatedTopic,
  type DeletedTopic,
  type NewTopic,
  type Refusal,
  type TopicGrowth,
  type TopicReference,
} from './controller-api';
import type { ClusterState, Plan } from './plan';
import { takeSeat } from './term';
import { creationLimitRefusal, planTopicCreation } from './topic-creation';
import { confirmedDeletions, planTopicDeletion } from './topic-deletion';
import { planTopicGrowth } from './topic-growth';

export const MAX_QUEUED_OPERATIONS = 1000;
/** A request that names more is carried out in several writes, and other work runs between them. */
export const TOPICS_PER_WRITE = 250;
export const PRODUCER_ID_BLOCK_SIZE = 1000;
export const CATCH_UP_RETRY_MS = 5000;

export const NOT_THE_CONTROLLER: Refusal = {
  errorCode: ErrorCode.NOT_CONTROLLER,
  errorMessage: "This broker isn't the controller now.",
};

export interface ControllerOptions {
  readonly broker: Registration;
  readonly configRules: ConfigRules;
  /** Topic names that differ only by case collide. */
  readonly foldsCase: boolean;
  /** Gets each new image, before the operation that made it resolves. */
  readonly onImage: (image: ClusterImage) => void;
}

type ControllerHost = Pick<Host, 'clock' | 'logger' | 'random'>;

function storeRefusal(error: unknown): Refusal {
  if (!(error instanceof StoreError)) throw error;
  switch (error.fault) {
    case 'full':
      return refusal(ErrorCode.KAFKA_STORAGE_ERROR, 'There is no room to store the change. Nothing was changed.');
    case 'refused':
      return refusal(ErrorCode.KAFKA_STORAGE_ERROR, 'The metadata store refused the change. Nothing was changed.');
    case 'failed':
      return refusal(ErrorCode.KAFKA_STORAGE_ERROR, "The disk failed while storing a change: see the broker's log.");
    // The controller is the only writer, so a conflict means that another has taken its place.
    case 'conflict':
    case 'closed':
      return NOT_THE_CONTROLLER;
  }
}

function forEachItem<T>(items: readonly unknown[], outcome: T[] | Refusal): (T | Refusal)[] {
  return isRefusal(outcome) ? items.map(() => outcome) : outcome;
}

/** The only writer of topics, leaders and settings. It runs one operation at a time, each deciding on the last one's image. */
export class Controller implements ControllerApi {
  private readonly queue = new SerialQueue();
  private readonly keeper: ClusterKeeper;
  /** The brokers have changed, or the term isn't begun. No other operation may run before that is dealt with. */
  private isBehind = true;
  private retryTimer: Timer | undefined;
  private confirmations: { byTopic: Map<Uuid, Set<number>>; stored: Promise<Refusal | undefined> } | undefined;
  private published: ClusterImage | undefined;
  private isClosed = false;

  constructor(
    private readonly session: MetadataSession,
    private readonly options: ControllerOptions,
    private readonly host: ControllerHost,
  ) {
    this.keeper = new ClusterKeeper(session, options.foldsCase, (image) => {
      if (image === this.published || this.isClosed) return;
      this.published = image;
      options.onImage(image);
    });
  }

  /**
   * Registers its broker, runs for the seat, and resolves after the first image; calls made meanwhile wait their turn.
   * Rejects with a StoreError if another holds the seat, or the store has failed.
   * `stored` spares it reading the cluster again, unless that may have changed.
   */
  start(stored?: StoredImage): Promise<void> {
    const { session, options } = this;
    return this.queue.run(async () => {
      try {
        await session.write([registrationWrite(options.broker)]);
        await takeSeat(session, options.broker.id);
        await session.watch(BROKERS, () => this.onBrokersChanged());
        await this.takeOffice(stored);
      } catch (error) {
        this.isClosed = true;
        throw error;
      }
    });
  }

  async createTopics(topics: readonly NewTopic[], validateOnly: boolean): Promise<(CreatedTopic | Refusal)[]> {
    const { options, host } = this;
    const tooMany = creationLimitRefusal(topics);
    if (tooMany !== undefined) return forEachItem(topics, tooMany);
    const plan = (state: ClusterState, slice = topics): Plan<(CreatedTopic | Refusal)[]> =>
      planTopicCreation(state, slice, options.configRules, host.random);
    // With nothing stored, a slice couldn't see the names and the totals of those before it.
    return validateOnly ? forEachItem(topics, await this.decide(plan, true)) : this.decideInSlices(topics, plan);
  }

  deleteTopics(topics: readonly TopicReference[]): Promise<(DeletedTopic | Refusal)[]> {
    return this.decideInSlices(topics, ({ image }, slice) => planTopicDeletion(image, slice));
  }

  async createPartitions(growths: readonly TopicGrowth[], validateOnly: boolean): Promise<(Refusal | undefined)[]> {
    return forEachItem(growths, await this.decide((state) => planTopicGrowth(state, growths), validateOnly));
  }

  alterConfigs(resource: ConfigResource, change: ConfigChange, validateOnly: boolean): Promise<Refusal | undefined> {
    const { configRules } = this.options;
    return this.decide((state) => planConfigChange(state, resource, change, configRules), validateOnly);
  }

  /** One request can delete thousands of topics, so waiting confirmations share one place in the queue and one write. */
  confirmDeletion(brokerId: number, topicId: Uuid): Promise<Refusal | undefined> {
    if (this.confirmations === undefined) {
      const byTopic = new Map<Uuid, Set<number>>();
      const stored = this.queue.run(() => {
        this.confirmations = undefined;
        return this.attempt(async () => {
          await this.keeper.commit(confirmedDeletions(this.keeper.state.image, byTopic));
          return undefined;
        });
      });
      this.confirmations = { byTopic, stored };
    }
    const { byTopic, stored } = this.confirmations;
    byTopic.set(topicId, (byTopic.get(topicId) ?? new Set<number>()).add(brokerId));
    return stored;
  }

  allocateProducerIds(): Promise<{ firstId: number; count: number } | Refusal> {
    const count = PRODUCER_ID_BLOCK_SIZE;
    return this.submit(async () => ({ firstId: await this.keeper.reserveProducerIds(count), count }));
  }

  /** Waits for the write under way, and refuses what is queued. The session is the caller's to close. */
  async close(): Promise<void> {
    this.isClosed = true;
    await this.queue.drained();
    this.retryTimer?.cancel();
  }

  private decide<T>(plan: (state: ClusterState) => Plan<T>, validateOnly = false): Promise<T | Refusal> {
    return this.submit(async () => {
      const { outcome, delta } = plan(this.keeper.state);
      if (!validateOnly) await this.keeper.commit(delta);
      return outcome;
    });
  }

  private async decideInSlices<Item, T>(
    items: readonly Item[],
    plan: (state: ClusterState, slice: readonly Item[]) => Plan<T[]>,
  ): Promise<(T | Refusal)[]> {
    const outcomes: (T | Refusal)[] = [];
    for (let start = 0; start < items.length; start += TOPICS_PER_WRITE) {
      if (start > 0) await yieldTurn(this.host.clock);
      const slice = items.slice(start, start + TOPICS_PER_WRITE);
      outcomes.push(...forEachItem(slice, await this.decide((state) => plan(state, slice))));
    }
    return outcomes;
  }

  private submit<T>(operation: () => Promise<T>): Promise<T | Refusal> {
    if (this.queue.length < MAX_QUEUED_OPERATIONS) return this.queue.run(() => this.attempt(operation));
    return Promise.resolve(
      refusal(ErrorCode.REQUEST_TIMED_OUT, `${MAX_QUEUED_OPERATIONS} changes are waiting already. Try again later.`),
    );
  }

  private async attempt<T>(operation: () => Promise<T>): Promise<T | Refusal> {
    if (this.isClosed) return NOT_THE_CONTROLLER;
    try {
      await this.catchUp();
      return await operation();
    } catch (error) {
      return storeRefusal(error);
    }
  }

  /** A full disk mustn't stop the start: it takes a running broker to serve reads and to let retention make room. */
  private async takeOffice(stored: StoredImage | undefined): Promise<void> {
    try {
      await this.catchUp(stored);
    } catch (error) {
      if (!(error instanceof StoreError) || error.fault !== 'full') throw error;
      this.host.logger.warn('No room to write metadata: leaders keep their epochs until there is', {
        cause: error.message,
      });
      await this.keeper.publishAsStored();
    }
  }

  private onBrokersChanged(): void {
    if (this.isBehind) return;
    this.isBehind = true;
    this.queueCatchUp();
  }

  private queueCatchUp(): void {
    void this.queue.run(() => this.attempt(() => Promise.resolve()));
  }

  private async catchUp(stored?: StoredImage): Promise<void> {
    if (!this.isBehind) return;
    this.isBehind = false;
    this.retryTimer?.cancel();
    try {
      await this.keeper.followBrokers(stored);
    } catch (error) {
      this.isBehind = true;
      if (error instanceof StoreError && error.fault === 'full') {
        this.retryTimer = this.host.clock.after(CATCH_UP_RETRY_MS, () => this.queueCatchUp());
      }
      throw error;
    }
  }
}
