import { BufferPool } from '../../src/base/buffer-pool';
import { JobLimiter } from '../../src/base/job-limiter';
import { ALLOW_ALL } from '../../src/broker/authorization/authorizer';
import { FetchReplyBuilder } from '../../src/broker/fetch/fetch-reply';
import { FetchSessions } from '../../src/broker/fetch/fetch-sessions';
import { WriteGatherer } from '../../src/broker/produce/write-gatherer';
import type { BrokerImage, PartitionImage } from '../../src/metadata/cluster-image';
import type { BrokerIdentity, IsrOutcome, IsrProposal } from '../../src/metadata/replica-control';
import { ErrorCode } from '../../src/protocol/error-codes';
import { BatchValidator } from '../../src/protocol/records/batch-validator';
import { IsrKeeper } from '../../src/replication/isr-keeper';
import { Leader } from '../../src/replication/leader';
import { RefusedBatches } from '../../src/replication/refused-batches';
import { Throttle } from '../../src/replication/throttle';
import { makeBatch } from '../support/batches';
import { topicPolicy } from '../support/broker-settings';
import { settle } from '../support/fake-clock';
import { openStore, ORDERS, range } from '../support/storage-rig';

export const LAG_MS = 10_000;
/** Lag is noticed at the first check after its time is up. */
export const CHECK_MS = 1000;
export const epochOf = (brokerId: number) => 100 + brokerId;

export interface LeaderRigOptions {
  partitions?: number;
  state?: Partial<PartitionImage>;
  topicSettings?: Record<string, string | number | boolean>;
  throttleRate?: number;
  sessionSlots?: number;
}

interface IsrCall {
  readonly leader: BrokerIdentity;
  readonly proposals: readonly IsrProposal[];
  answer(outcome: IsrOutcome): Promise<void>;
}

function brokerImage(id: number): BrokerImage {
  const endpoints = ['INTERNAL', 'PUBLIC'].map((listenerName) => ({ listenerName, host: listenerName, port: id }));
  return { id, epoch: epochOf(id), endpoints, rack: null, continuityId: 'unbroken', isStopping: false };
}

/** Broker 1 of 4, which leads `orders` on real logs. The test plays its followers and its controller. */
export async function leaderRig(options: LeaderRigOptions = {}) {
  const host = await openStore();
  const { clock, logger } = host;
  const policy = topicPolicy(options.topicSettings);
  const indexes = range(0, options.partitions ?? 1);
  const states: PartitionImage[] = indexes.map(() => ({
    ...{ replicas: [1, 2, 3], isr: [1, 2, 3], eligible: [], lastEligible: [], offline: [], adding: [], removing: [] },
    ...{ leader: 1, leaderEpoch: 0, partitionEpoch: 0 },
    ...options.state,
  }));
  const topicImage = { name: ORDERS.topic, id: ORDERS.topicId, partitions: states, configs: new Map() };
  const brokers = new Map([1, 2, 3, 4].map((id) => [id, brokerImage(id)]));
  const image = {
    ...{ clusterId: 'cluster', controllerId: 1, controllerEpoch: 1, deletions: new Map() },
    ...{ brokerConfigs: new Map(), groupConfigs: new Map() },
    brokers,
    topics: new Map([[topicImage.name, topicImage]]),
    topicsById: new Map([[topicImage.id, topicImage]]),
  };
  const cluster = { image };

  const calls: IsrCall[] = [];
  const control = {
    reportReplicas: () => Promise.resolve(),
    alterIsrs: (leader: BrokerIdentity, proposals: readonly IsrProposal[]) =>
      new Promise<IsrOutcome[]>((resolve) => {
        calls.push({ leader, proposals, answer: (outcome) => (resolve(proposals.map(() => outcome)), settle()) });
      }),
  };
  const throttle = { rate: options.throttleRate ?? Infinity };
  const leaderThrottle = new Throttle(() => throttle.rate, clock);
  const keeper = new IsrKeeper({
    ...{ brokerId: 1, brokerEpoch: () => epochOf(1), lagTimeMaxMs: LAG_MS },
    ...{ cluster, control, leaderThrottle, clock, logger },
  });
  const logs = indexes.map((partition) => host.store.create({ ...ORDERS, partition }, policy));
  const open = indexes.map((index) => new Leader(logs[index]!, states[index]!, policy, keeper));
  const lookUps: number[] = [];
  const hosted = {
    ...{ name: topicImage.name, id: topicImage.id, image: topicImage, policy },
    followedLog: () => undefined,
    leader(partition: number) {
      lookUps.push(partition);
      const leader = open[partition];
      if (leader === undefined) return ErrorCode.UNKNOWN_TOPIC_OR_PARTITION;
      return leader.closedWith === ErrorCode.NONE ? leader : leader.closedWith;
    },
  };
  const leaders = {
    byName: (name: string) => (name === hosted.name ? hosted : undefined),
    byId: (id: string) => (id === hosted.id ? hosted : undefined),
  };

  /** A new image, with the next partition epoch. */
  function change(changes: Partial<PartitionImage>, partition = 0) {
    const old = states[partition]!;
    const state = (states[partition] = { ...old, partitionEpoch: old.partitionEpoch + 1, ...changes });
    if (state.leaderEpoch === old.leaderEpoch) return open[partition]!.update(state, policy);
    open[partition]!.close(ErrorCode.NOT_LEADER_OR_FOLLOWER);
    if (state.leader === 1) open[partition] = new Leader(logs[partition]!, state, policy, keeper);
  }

  return {
    ...host,
    brokers,
    calls,
    throttle,
    keeper,
    logs,
    log: logs[0]!,
    /** The partitions that handlers have asked for. */
    lookUps,
    change,
    parts: {
      ...{ leaders, cluster, clock, fetchMaxBytes: 2 ** 30 },
      settings: { broker: { interBrokerListenerName: 'INTERNAL' } },
      validator: new BatchValidator(host),
      refusedBatches: new RefusedBatches(clock),
      gatherer: new WriteGatherer(clock),
      recordCopies: new BufferPool(2 ** 20),
      sessions: new FetchSessions(options.sessionSlots ?? 10, host),
      replies: new FetchReplyBuilder(),
      authorizer: ALLOW_ALL,
      timeSearches: new JobLimiter(1),
    },
    leader: (partition = 0) => open[partition]!,
    /** One batch for each value. */
    append(values: string[], partition = 0) {
      for (const value of values) open[partition]!.append(makeBatch([value]));
    },
    /** A fetch that has passed every check. */
    fetched(id: number, logEndOffset: number, { partition = 0, brokerEpoch = epochOf(id), logStartOffset = 0 } = {}) {
      const leader = open[partition]!;
      const contact = { silentSinceMs: Infinity };
      leader.followerFetched(leader.follower(id)!, { brokerEpoch, logStartOffset, logEndOffset, contact });
    },
    changeBroker(id: number, changes: Partial<BrokerImage>) {
      brokers.set(id, { ...brokers.get(id)!, ...changes });
    },
    /** The ISRs that have been proposed so far. */
    async proposed() {
      await settle();
      return calls.flatMap(({ proposals }) => proposals.map(({ isr }) => isr));
    },
    /** Time passes, and no timer fires. */
    pause(durationMs: number) {
      const before = clock.monotonicMs.bind(clock);
      clock.monotonicMs = () => before() + durationMs;
    },
  };
}

export type LeaderRig = Awaited<ReturnType<typeof leaderRig>>;
