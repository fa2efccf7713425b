import { expect, vi } from 'vitest';
import { AccessCensus } from '../../src/controller/access/access-census';
import { Controller, type ControllerOptions } from '../../src/controller/controller';
import type { ConfigResource } from '../../src/controller/controller-api';
import { NO_SURVEY } from '../../src/controller/partitions/log-end-surveys';
import type { ClusterState } from '../../src/controller/plan';
import { takeSeat } from '../../src/controller/term';
import { TopicCensus } from '../../src/controller/topics/topic-census';
import { aclKey, quotaKey, type AccessImage } from '../../src/metadata/access-image';
import type { ClusterImage } from '../../src/metadata/cluster-image';
import { EmbeddedStore } from '../../src/metadata/embedded/embedded-store';
import type { ImageDelta } from '../../src/metadata/image-delta';
import { readRegistration, type StoredImage } from '../../src/metadata/image-reader';
import type { IsrProposal, ReplicaReport } from '../../src/metadata/replica-control';
import { brokerPath, BROKERS, newClusterNodes } from '../../src/metadata/store-layout';
import { registrationWrite, type Registration } from '../../src/metadata/store-writes';
import type { MetadataSession, MetadataStore } from '../../src/ports/metadata-store';
import { ErrorCode } from '../../src/protocol/error-codes';
import { FakeClock, settle } from '../support/fake-clock';
import { remove } from '../support/metadata-store-contract';
import { nextSeed } from '../support/next-seed';
import { recordingLogger } from '../support/recording-logger';
import { seededRandom } from '../support/seeded-random';
import { newTopic, registration, PLAIN_RULES } from '../support/test-cluster';

export const MIN_2 = { 'min.insync.replicas': 2 };

export const codes = (outcomes: (object | null | undefined)[]) =>
  outcomes.map((outcome) => (outcome as { errorCode?: number } | undefined)?.errorCode ?? ErrorCode.NONE);

export const assigned = (name: string, ...replicas: number[][]) =>
  newTopic(name, -1, {
    replicationFactor: -1,
    assignments: replicas.map((brokerIds, partitionIndex) => ({ partitionIndex, brokerIds })),
  });

/** For comparing images, whatever kind of map each has. */
export const plain = ({ access, ...rest }: ClusterImage) => [
  ...Object.entries(rest).map(([key, value]) => [key, typeof value === 'object' ? new Map(value) : value]),
  ['access', plainAccess(access)],
];

export const plainAccess = ({ acls, scramCredentials, quotas, entries }: AccessImage) => ({
  acls: acls.toSorted((left, right) => (aclKey(left) < aclKey(right) ? -1 : 1)),
  scramCredentials: new Map(scramCredentials),
  quotas: quotas.toSorted((left, right) => (quotaKey(left.entity) < quotaKey(right.entity) ? -1 : 1)),
  entries: new Map(entries),
});

function policyOf(image: ClusterImage, topic: string) {
  const valueOf = (name: string) =>
    image.topics.get(topic)!.configs.get(name) ?? image.brokerConfigs.get('')?.get(name);
  return {
    minInsyncReplicas: Number(valueOf('min.insync.replicas') ?? 1),
    uncleanLeaderElection: valueOf('unclean.leader.election.enable') === 'true',
  };
}

export const stateOf = (image: ClusterImage): ClusterState => ({
  image,
  census: new TopicCensus(image, false),
  accessCensus: new AccessCensus(image.access),
  roster: new Map(),
  surveys: { of: () => NO_SURVEY },
  policyOf,
});

export const registering = (id: number, rest: Partial<Registration> = {}) =>
  registrationWrite({ ...registration(id), incarnationId: 'process', ...rest });

/** A controller that watches the brokers once it is started. Each has a seed of its own, or two would make the same topic ids. */
export function controllerOn(session: MetadataSession, id: number, options: Partial<ControllerOptions> = {}) {
  const images: ClusterImage[] = [];
  const deltas: (ImageDelta | undefined)[] = [];
  const onImage = (image: ClusterImage, delta: ImageDelta | undefined) => void (images.push(image), deltas.push(delta));
  const onDeposed = vi.fn();
  const host = { clock: new FakeClock(), logger: recordingLogger(), random: seededRandom(nextSeed() + 1) };
  const { configRules } = PLAIN_RULES;
  const defaults = { brokerId: id, configRules, foldsCase: false, policyOf, rebalance: undefined, onImage, onDeposed };
  const controller = new Controller(session, { ...defaults, ...options }, host);
  const start = controller.start.bind(controller);
  controller.start = async (stored) =>
    void (await Promise.all([session.watch(BROKERS, () => controller.brokersChanged()), start(stored)]));
  return { controller, session, images, deltas, onDeposed, image: () => images.at(-1)!, ...host };
}

export async function seatedSession(store: MetadataStore, id: number) {
  const session = await store.openSession();
  if ((await readRegistration(session, id)) === undefined) await session.write([registering(id)]);
  await takeSeat(session, (await readRegistration(session, id))!.broker);
  return session;
}

export async function startController(
  store: MetadataStore,
  id: number,
  stored?: StoredImage,
  options: Partial<ControllerOptions> = {},
) {
  const started = controllerOn(await seatedSession(store, id), id, options);
  await started.controller.start(stored);
  return started;
}

/** Broker 1 is the controller. */
export async function clusterOf(brokerCount: number, options: Partial<ControllerOptions> = {}) {
  const store = new EmbeddedStore();
  const outsider = await store.openSession();
  await outsider.write(newClusterNodes('cluster'));
  const started = await startController(store, 1, undefined, options);
  for (let id = 2; id <= brokerCount; id++) await outsider.write([registering(id)]);
  await settle();
  const partitionsOf = (name: string) => started.image().topics.get(name)!.partitions;
  return { ...started, store, outsider, partitionsOf };
}

const CONTROLLER_ID = 100;

/**
 * Brokers 1 to 5, which exist only as their registrations, and a controller on another broker. Calls that name no
 * partition are about the first of the topic `a`.
 */
export class Stage {
  office!: ReturnType<typeof controllerOn>;
  private readonly continuities = new Map<number, number>();

  private constructor(
    readonly store: EmbeddedStore,
    readonly outsider: MetadataSession,
    private readonly options: Partial<ControllerOptions>,
  ) {}

  static async with(
    assignment: number[][],
    configs: Record<string, string | number | boolean> = {},
    options: Partial<ControllerOptions> = {},
  ) {
    const store = new EmbeddedStore();
    const stage = new Stage(store, await store.openSession(), options);
    await stage.outsider.write(newClusterNodes('cluster'));
    await stage.start(1, 2, 3, 4, 5);
    await stage.newController();
    const entries = Object.entries(configs).map(([name, value]) => ({ name, value: `${value}` }));
    const topic = { ...assigned('a', ...assignment), configs: entries };
    expect(codes(await stage.controller.createTopics([topic], false))).toEqual([ErrorCode.NONE]);
    return stage;
  }

  get controller() {
    return this.office.controller;
  }

  get image() {
    return this.office.image();
  }

  get topic() {
    return this.image.topics.get('a')!;
  }

  get partition() {
    return this.topic.partitions[0]!;
  }

  get warnings() {
    return this.office.logger.entries.filter(({ level }) => level === 'warn').map(({ message }) => message);
  }

  identity(id: number) {
    return { id, epoch: this.image.brokers.get(id)!.epoch };
  }

  /** `prepare` may tamper with its session before it starts. */
  async newController(prepare?: (session: MetadataSession) => void) {
    const session = await seatedSession(this.store, CONTROLLER_ID);
    prepare?.(session);
    this.office = controllerOn(session, CONTROLLER_ID, this.options);
    await this.controller.start();
  }

  async loseController() {
    await this.controller.close();
    await this.office.session.close();
  }

  async failOver() {
    await this.loseController();
    await this.newController();
  }

  /** Those that are registered are replaced, so the controller never sees them absent. */
  async start(...ids: number[]) {
    const live = (await this.outsider.children('/brokers/ids')).map(Number);
    await this.outsider.write([
      ...ids.filter((id) => live.includes(id)).map((id) => remove(brokerPath(id))),
      ...ids.map((id) => registering(id, { continuityId: `${this.continuities.get(id) ?? 0}` })),
    ]);
    await settle();
  }

  /** Their next registrations say that they may have lost records. */
  breakContinuity(...ids: number[]) {
    for (const id of ids) this.continuities.set(id, (this.continuities.get(id) ?? 0) + 1);
  }

  startAfterCrash(...ids: number[]) {
    this.breakContinuity(...ids);
    return this.start(...ids);
  }

  async kill(...ids: number[]) {
    await this.outsider.write(ids.map((id) => remove(brokerPath(id))));
    await settle();
  }

  proposal(isr: number[], partition = 0): IsrProposal {
    const { leaderEpoch, partitionEpoch, isr: before } = this.topic.partitions[partition]!;
    const joiners = isr
      .filter((id) => !before.includes(id) && this.image.brokers.has(id))
      .map((id) => this.identity(id));
    return { topicId: this.topic.id, partition, leaderEpoch, partitionEpoch, isr, joiners };
  }

  async propose(isr: number[], overrides: Partial<IsrProposal> = {}) {
    const proposal = { ...this.proposal(isr, overrides.partition), ...overrides };
    const { leader } = this.topic.partitions[proposal.partition]!;
    return (await this.controller.alterIsrs(this.identity(leader), [proposal]))[0];
  }

  /** Null says that the log is offline. */
  report(id: number, end: [lastBatchEpoch: number, offset: number] | null, overrides: Partial<ReplicaReport> = {}) {
    const logEnd = end && { lastBatchEpoch: end[0], offset: end[1] };
    const report = { topicId: this.topic.id, partition: 0, leaderEpoch: this.partition.leaderEpoch, logEnd };
    return this.controller.reportReplicas(this.identity(id), [{ ...report, ...overrides }]);
  }

  set(name: string, value: string | number | boolean, resource: ConfigResource = { type: 'topic', name: 'a' }) {
    const edits = [{ operation: 'set', name, value: `${value}` } as const];
    return this.controller.alterConfigs(resource, { replacesAll: false, edits }, false);
  }

  /** Gives the error code. */
  async reassign(replicas: number[] | null, mayChangeReplicationFactor = true) {
    const reassignments = [{ topic: 'a', partition: 0, replicas }];
    return codes([await this.controller.reassignPartitions(reassignments, mayChangeReplicationFactor)].flat())[0];
  }
}
