import { MAX_ITEMS_PER_CALL } from '../../client/admin/admin-arguments';
import { failuresOf, outcomesOf, successesOf } from '../../client/admin/outcomes';
import type { Admin, Outcome } from '../../client/api/admin';
import type { ClusterDescription } from '../../client/api/admin-cluster';
import type { PartitionDescription, TopicDescription } from '../../client/api/admin-topics';
import { ClientError } from '../../client/client-error';
import { nameOf } from '../../client/partitions';
import type { Cluster } from '../server/handler';
import { BrokerRoster } from './broker-roster';
import { Chores } from './chores';
import type { ClusterSnapshot, WatchedTopic } from './cluster-snapshot';
import { endsWithin } from './ends-within';
import { Rates } from './rates';
import { SlowFacts } from './slow-facts';
import { sumOfKnown } from './sum-of-known';

/** The client turns to another broker each second, so this gets past three that are frozen. */
const ANY_BROKER_MS = 4000;
/** For all topics: by the cluster's size in the sample before, or a long time if that isn't known. */
const METADATA_MS = { perPartition: 1, unknownSize: 20_000 };
const OFFSETS_MS = { least: 1200, perPartition: 0.3 };
const PROBE_MS = 3000;

type Offsets = ReadonlyMap<string, number | null>;

/** Takes one sample after another, with connections of its own, so that no page's call waits behind one. */
export class ClusterReader {
  readonly slowFacts: SlowFacts;
  roster = new BrokerRoster();
  private readonly closing = new AbortController();
  private readonly admin: Admin;
  /** A broker answers a connection in order, and offsets mustn't wait for sizes. */
  private readonly slowAdmin: Admin;
  private readonly chores: Chores;
  private readonly rates: Rates;
  private clusterId: string | null = null;
  private metadataTimeoutMs = METADATA_MS.unknownSize;

  constructor(
    { client, logger }: Cluster,
    shortestSpanMs: number,
    private readonly leastWaitMs = OFFSETS_MS.least,
  ) {
    this.admin = client.admin();
    this.slowAdmin = client.admin();
    this.chores = new Chores(logger, this.closing.signal);
    this.slowFacts = new SlowFacts(this.slowAdmin, this.chores);
    this.rates = new Rates(shortestSpanMs);
  }

  /** Rejects with a `ClientError` if no broker tells what the cluster has. */
  async read(): Promise<{ readonly snapshot: ClusterSnapshot; readonly wasPrompt: boolean }> {
    const cluster = await this.admin.describeCluster({ timeoutMs: ANY_BROKER_MS });
    const topics = await this.readTopics();
    const partitions = topics.flatMap((topic) => topic.partitions);
    this.metadataTimeoutMs = ANY_BROKER_MS + METADATA_MS.perPartition * partitions.length;
    if (cluster.clusterId !== this.clusterId) this.roster = new BrokerRoster();
    this.clusterId = cluster.clusterId;
    const { roster, slowFacts } = this;
    const [takenAtMs, monotonicMs] = [Date.now(), performance.now()];
    roster.update(cluster.brokers, new Set(partitions.flatMap(({ replicas }) => replicas)), monotonicMs);

    const liveIds = cluster.brokers.map(({ id }) => id);
    const led = partitions.filter(({ leader }) => leader !== null && roster.isWorthAsking(leader));
    const timeoutMs = Math.ceil(this.leastWaitMs + OFFSETS_MS.perPartition * led.length);
    const learning = slowFacts.update(topics, liveIds, (id) => roster.isWorthAsking(id));
    const [ends, starts, hasLearned] = await Promise.all([
      this.readOffsets(led, 'latest', timeoutMs),
      this.readOffsets(led, 'earliest', timeoutMs),
      endsWithin(timeoutMs, learning),
    ]);
    this.checkOn(liveIds, led, ends.late);

    this.rates.keepOnly(topics);
    const snapshot = {
      takenAtMs,
      outage: null,
      clusterId: cluster.clusterId,
      controllerId: controllerOf(cluster),
      brokers: roster.brokers().map((broker) => ({ ...broker, logDirs: slowFacts.logDirsOf(broker.id) })),
      topics: new Map(topics.map((each) => [each.topic, this.watched(each, starts.found, ends.found, monotonicMs)])),
      reassignments: slowFacts.reassignments,
      gaps: slowFacts.gaps,
    };
    return { snapshot, wasPrompt: hasLearned && ends.late.size === 0 && starts.late.size === 0 };
  }

  /** Ends a sample that is under way. */
  async close(): Promise<void> {
    this.closing.abort();
    await Promise.all([this.admin, this.slowAdmin].map((admin) => admin.close({ timeoutMs: 0 })));
  }

  private async readTopics(): Promise<TopicDescription[]> {
    const wait = { timeoutMs: this.metadataTimeoutMs };
    this.metadataTimeoutMs = METADATA_MS.unknownSize;
    const names = (await this.admin.listTopics({ includeInternal: true, ...wait })).map(({ topic }) => topic);
    const outcomes = await inCalls(names, (some) => this.admin.describeTopics(some, wait));
    // Any other failure is of a topic that was deleted, or hidden by an ACL, since it was listed.
    const unanswered = failuresOf(outcomes).find(({ error }) => error.retriable);
    if (unanswered !== undefined) throw unanswered.error;
    return successesOf(outcomes);
  }

  private async readOffsets(
    partitions: readonly PartitionDescription[],
    at: 'earliest' | 'latest',
    timeoutMs: number,
  ): Promise<{ found: Offsets; late: ReadonlySet<string> }> {
    const asked = partitions.map(({ topic, partition }) => ({ topic, partition }));
    const outcomes = await inCalls(asked, (some) => this.admin.listOffsets(some, at, { timeoutMs }));
    return {
      found: new Map(successesOf(outcomes).map((found) => [nameOf(found), found.offset])),
      late: new Set(failuresOf(outcomes).flatMap(({ item, error }) => (error.retriable ? item : []))),
    };
  }

  /** A broker that gave no offset is asked on the side. Until it answers, samples don't wait for it. */
  private checkOn(liveIds: readonly number[], asked: readonly PartitionDescription[], late: ReadonlySet<string>): void {
    const { roster } = this;
    const leaders = new Set(asked.map(({ leader }) => leader));
    const heard = new Set(asked.filter((each) => !late.has(nameOf(each))).map(({ leader }) => leader));
    for (const id of liveIds.filter((each) => !heard.has(each))) {
      if (leaders.has(id)) roster.note(id, 'doubtful');
      void this.chores.start(`probe of ${id}`, async () => roster.note(id, (await this.answers(id)) ? 'yes' : 'no'));
    }
  }

  /** The cheapest question that can be put to one broker. A denial is an answer too. */
  private async answers(id: number): Promise<boolean> {
    try {
      await this.admin.describeLogDirs({ brokerIds: [id], partitions: [], timeoutMs: PROBE_MS });
      return true;
    } catch (error) {
      if (!(error instanceof ClientError)) throw error;
      return error.code === 'CLUSTER_AUTHORIZATION_FAILED' || error.code === 'UNSUPPORTED_VERSION';
    }
  }

  private watched(topic: TopicDescription, starts: Offsets, ends: Offsets, atMs: number): WatchedTopic {
    const endOffsets = topic.partitions.map((each) => ends.get(nameOf(each)) ?? null);
    const rates = this.rates.advance(topic, endOffsets, atMs);
    const partitions = topic.partitions.map((each, index) => {
      const replicaSizesBytes = each.replicas.map((id) => this.slowFacts.sizeOf(id, each));
      const knownSizes = replicaSizesBytes.filter((size) => size !== null);
      return {
        ...each,
        startOffset: starts.get(nameOf(each)) ?? null,
        endOffset: endOffsets[index] ?? null,
        offsetsPerSecond: rates[index] ?? null,
        replicaSizesBytes,
        sizeBytes: knownSizes.length === 0 ? null : Math.max(...knownSizes),
      };
    });
    return {
      ...topic,
      partitions,
      minIsr: this.slowFacts.minIsrOf(topic),
      sizeBytes: sumOfKnown(partitions.map(({ sizeBytes }) => sizeBytes)),
      offsetsPerSecond: sumOfKnown(rates),
    };
  }
}

/** Only KRaft has `metadata.version`. Its controllers are hidden from clients, who are given a broker at random. */
export function controllerOf({ controllerId, features }: ClusterDescription): number | null {
  return Object.hasOwn(features, 'metadata.version') ? null : controllerId;
}

async function inCalls<Item, Value>(
  items: readonly Item[],
  call: (some: readonly Item[]) => Promise<Value[]>,
): Promise<Outcome<Value>[]> {
  const calls = Array.from({ length: Math.ceil(items.length / MAX_ITEMS_PER_CALL) }, (_, index) =>
    outcomesOf(call(items.slice(index * MAX_ITEMS_PER_CALL, (index + 1) * MAX_ITEMS_PER_CALL))),
  );
  return (await Promise.all(calls)).flat();
}
