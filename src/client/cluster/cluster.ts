import type { Backoff } from '../../base/backoff';
import { BufferPool } from '../../base/buffer-pool';
import type { Timer } from '../../ports/clock';
import type { ClientHost } from '../../ports/host';
import { metadataApi, type MetadataResponse } from '../../protocol/apis/metadata';
import { ErrorCode } from '../../protocol/error-codes';
import type { TopicPartition } from '../api/common';
import { ClientError } from '../client-error';
import type { ConnectionSettings } from '../settings/connection-settings';
import { deferred, type Deferred } from '../thenable';
import { SILENCE_MS } from './broker-link';
import { Links } from './links';
import { topicViewOf, type PartitionView, type TopicView } from './topic-view';
import { Waits } from './waits';

const MAX_IDLE_POOL_BYTES = 16 * 1024 * 1024;
/** This many refreshes in quick succession suggest that the broker asked is behind. */
const REFRESHES_PER_BROKER = 3;

/** What one producer, consumer or admin knows of the cluster, and its way to the brokers. */
export class Cluster {
  readonly waits: Waits;
  readonly links: Links;
  /** Those that are watched, as of the last refresh that asked for them. */
  topics: ReadonlyMap<string, TopicView> = new Map();
  controllerId = -1;
  /** Why the last refresh failed. */
  failure: ClientError | undefined;
  /** After each refresh, failed or not. */
  onRefresh: () => void = () => undefined;
  private readonly watchCounts = new Map<string, number>();
  private watchesAll = false;
  private upcoming: Deferred | undefined;
  private isRefreshing = false;
  private hasNewTopics = false;
  private timer: Timer | undefined;
  private readonly backoff: Backoff;
  private lastEndMs = -Infinity;
  private pauseMs = 0;
  private streak = 0;

  constructor(
    owner: string,
    readonly settings: ConnectionSettings,
    readonly host: ClientHost,
    private readonly createsTopics = false,
    /** These need settings of their own, which a broker's automatic creation wouldn't give them. */
    private readonly neverCreated: ReadonlySet<string> = new Set(),
  ) {
    this.waits = new Waits(owner, settings, host.clock);
    const pool = new BufferPool(MAX_IDLE_POOL_BYTES);
    this.links = new Links({ host, settings, waits: this.waits, pool, onSilence: () => this.lookForLeavers() });
    this.backoff = this.waits.backoff();
  }

  partitionOf({ topic, partition }: TopicPartition): PartitionView | undefined {
    return this.topics.get(topic)?.partitions[partition];
  }

  /** Later refreshes ask for these topics, until the result is called. */
  watch(names: Iterable<string>): () => void {
    const watched = new Set(names);
    this.links.holdProcess();
    for (const name of watched) {
      this.hasNewTopics ||= !this.watchCounts.has(name);
      this.watchCounts.set(name, (this.watchCounts.get(name) ?? 0) + 1);
    }
    if (this.hasNewTopics && this.upcoming !== undefined) this.schedule();
    return () => {
      for (const name of watched) {
        const count = (this.watchCounts.get(name) ?? 0) - 1;
        if (count > 0) this.watchCounts.set(name, count);
        else this.watchCounts.delete(name);
      }
      watched.clear();
    };
  }

  watchAll(): void {
    this.watchesAll = true;
  }

  /** Resolves when a refresh that began after the call has ended, or at the close. It never rejects: see `failure`. */
  refresh(): Promise<void> {
    if (this.waits.isClosed) return Promise.resolve();
    if (this.upcoming === undefined) {
      this.upcoming = deferred();
      // It begins on a timer, which by itself would let the process end.
      this.links.holdProcess();
      this.schedule();
    }
    return this.upcoming.promise;
  }

  close(): void {
    this.waits.close();
    this.links.close();
    this.timer?.cancel();
    this.upcoming?.resolve();
  }

  /** The cluster gives a silent broker up long before a request to it times out. One that is only slow isn't pestered. */
  private lookForLeavers(): void {
    if (!this.isRefreshing && this.host.clock.monotonicMs() - this.lastEndMs >= SILENCE_MS / 2) void this.refresh();
  }

  /** Callers ask again for as long as they are unhappy, so the pauses between refreshes are kept here. */
  private schedule(): void {
    if (this.isRefreshing || this.waits.isClosed) return;
    const { clock } = this.host;
    this.timer?.cancel();
    if (this.upcoming === undefined) {
      const ageMs = Math.max(this.settings.metadataMaxAgeMs, this.settings.retryBackoffMs, 1);
      const isWatching = this.watchesAll || this.watchCounts.size > 0;
      if (isWatching) this.timer = clock.after(ageMs, () => void this.refresh());
      return;
    }
    const mayHurry = this.hasNewTopics && this.failure === undefined;
    this.timer = clock.after(mayHurry ? 0 : this.lastEndMs + this.pauseMs - clock.monotonicMs(), () => void this.run());
  }

  private async run(): Promise<void> {
    const { upcoming, host, settings } = this;
    const isRepeat = !this.hasNewTopics && host.clock.monotonicMs() - this.lastEndMs < 2 * settings.retryBackoffMaxMs;
    this.streak = isRepeat ? this.streak + 1 : 0;
    if (this.streak % REFRESHES_PER_BROKER === REFRESHES_PER_BROKER - 1) this.links.tryAnother();
    this.upcoming = undefined;
    this.isRefreshing = true;
    this.hasNewTopics = false;
    try {
      this.apply(await this.ask());
      this.failure = undefined;
      this.backoff.reset();
    } catch (error) {
      if (!(error instanceof ClientError)) throw error;
      this.failure = error;
    }
    this.pauseMs = this.backoff.nextMs();
    this.lastEndMs = host.clock.monotonicMs();
    this.isRefreshing = false;
    this.schedule();
    if (!this.waits.isClosed) this.onRefresh();
    upcoming?.resolve();
  }

  private ask(): Promise<MetadataResponse> {
    if (this.watchesAll) return this.askFor(null, false);
    const names = [...this.watchCounts.keys()];
    const isMixed = this.createsTopics && names.some((name) => this.neverCreated.has(name));
    return isMixed ? this.askCreatingSome(names) : this.askFor(names, this.createsTopics);
  }

  /** A request allows the creation of all its topics or of none. */
  private async askCreatingSome(names: readonly string[]): Promise<MetadataResponse> {
    const reply = await this.askFor(names, false);
    const wanted = reply.topics.flatMap(({ name, errorCode }) =>
      errorCode === ErrorCode.UNKNOWN_TOPIC_OR_PARTITION && name !== null && !this.neverCreated.has(name) ? name : [],
    );
    if (wanted.length === 0) return reply;
    const { topics } = await this.askFor(wanted, true);
    return { ...reply, topics: [...reply.topics.filter(({ name }) => !wanted.includes(name ?? '')), ...topics] };
  }

  private askFor(names: readonly string[] | null, allowAutoTopicCreation: boolean): Promise<MetadataResponse> {
    const topics = names && names.map((name) => ({ name }));
    return this.links.askAny(async (link) => {
      const reply = await link.request(metadataApi, { topics, allowAutoTopicCreation });
      if (reply.errorCode === ErrorCode.NONE && reply.brokers.length > 0) return reply;
      throw new ClientError('NETWORK_EXCEPTION', `The broker at ${link.name} knows of no cluster yet.`, {
        retriable: true,
      });
    });
  }

  private apply({ brokers, controllerId, topics }: MetadataResponse): void {
    this.controllerId = controllerId;
    this.links.update(new Map(brokers.map(({ nodeId, host, port }) => [nodeId, { host, port }])));
    const views = new Map<string, TopicView>();
    for (const topic of topics) {
      if (topic.name !== null) views.set(topic.name, topicViewOf(topic.name, topic, this.topics.get(topic.name)));
    }
    this.topics = views;
  }
}
