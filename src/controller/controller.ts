import type { Uuid } from '../base/uuid';
import type { AclBinding } from '../metadata/access-image';
import type { AclFilter } from '../metadata/acl-filter';
import type { AclCodes } from '../protocol/acl-codes';
import type { ClusterImage } from '../metadata/cluster-image';
import type { ImageDelta } from '../metadata/image-delta';
import type { StoredImage } from '../metadata/image-reader';
import type { BrokerIdentity, IsrOutcome, IsrProposal, ReplicaReport } from '../metadata/replica-control';
import { yieldTurn, type Timer } from '../ports/clock';
import type { Host } from '../ports/host';
import type { MetadataSession } from '../ports/metadata-store';
import { AccessEdits, itemLimitRefusal } from './access/access-edits';
import { createAcl, deleteAcls } from './access/acl-changes';
import { alterCredentials } from './access/credential-changes';
import { alterQuotas } from './access/quota-changes';
import { BrokerRequests } from './broker-requests';
import { ClusterKeeper, type KeeperOptions } from './cluster-keeper';
import { planConfigChange } from './config-change';
import {
  isRefusal,
  type ConfigChange,
  type ConfigResource,
  type ConfigRules,
  type ControllerApi,
  type CreatedTopic,
  type CredentialChange,
  type DeletedTopic,
  type ElectionResult,
  type ElectionType,
  type NewTopic,
  type PartitionName,
  type QuotaChange,
  type Reassignment,
  type Refusal,
  type TopicGrowth,
  type TopicReference,
} from './controller-api';
import type { ClusterState, Plan } from './plan';
import { planReassignments } from './partitions/reassignment';
import { planElections, planRebalance } from './partitions/requested-elections';
import { creationLimitRefusal, planTopicCreation } from './topics/topic-creation';
import { planTopicDeletion } from './topics/topic-deletion';
import { planTopicGrowth } from './topics/topic-growth';
import { WorkQueue } from './work-queue';

/** A request that names more is carried out in several operations, and other work runs between them. */
export const TOPICS_PER_WRITE = 250;
export const PRODUCER_ID_BLOCK_SIZE = 1000;

export interface ControllerOptions extends KeeperOptions {
  readonly configRules: ConfigRules;
  /** In the whole cluster. By default, as many as the store can hold. */
  readonly maxPartitions?: number;
  /** Anyone can read the store, so it is given no credential. */
  readonly isStorePublic?: boolean;
  /** Undefined leaves preferred elections to the operator. */
  readonly rebalance: { readonly intervalMs: number; readonly imbalancePercentage: number } | undefined;
  /** It can't go on, and the caller is to close it and give up the seat. Called once at most, and not if `start` rejects. */
  readonly onDeposed: () => void;
}

type ControllerHost = Pick<Host, 'clock' | 'logger' | 'random'>;

function forEachItem<T>(items: readonly unknown[], outcome: T[] | Refusal): (T | Refusal)[] {
  return isRefusal(outcome) ? items.map(() => outcome) : outcome;
}

/** The only writer of topics, leaders, settings and access rules, for one term. */
export class Controller implements ControllerApi {
  private readonly keeper: ClusterKeeper;
  private readonly work: WorkQueue;
  private readonly brokerRequests: BrokerRequests;
  private rebalanceTimer: Timer | undefined;

  constructor(
    session: MetadataSession,
    private readonly options: ControllerOptions,
    private readonly host: ControllerHost,
  ) {
    const onImage = (image: ClusterImage, delta: ImageDelta | undefined): void => this.publish(image, delta);
    this.keeper = new ClusterKeeper(session, { ...options, onImage }, host);
    this.work = new WorkQueue(this.keeper, options.onDeposed, host);
    this.brokerRequests = new BrokerRequests(this.keeper, this.work);
  }

  /**
   * For a broker that has registered and taken the seat. Resolves after the first image; calls made meanwhile wait
   * their turn. Rejects with a StoreError if the seat is lost or the store has failed, and with a MillraceError if the
   * metadata can't be understood. `stored` spares it reading the cluster again, unless that may have changed.
   */
  start(stored?: StoredImage): Promise<void> {
    return this.work.start(stored);
  }

  /** From `start` on, the caller tells of each change among the registrations. A watch of ours would outlive us. */
  brokersChanged(): void {
    this.work.brokersChanged();
  }

  /** How many writes of controllers the store had taken when the latest image was made. */
  get writeCount(): number {
    return this.keeper.writeCount;
  }

  async createTopics(topics: readonly NewTopic[], validateOnly: boolean): Promise<(CreatedTopic | Refusal)[]> {
    const { options, host } = this;
    const tooMany = creationLimitRefusal(topics);
    if (tooMany !== undefined) return forEachItem(topics, tooMany);
    const plan = (state: ClusterState, slice = topics): Plan<(CreatedTopic | Refusal)[]> =>
      planTopicCreation(state, slice, options.configRules, host.random, options.maxPartitions);
    // With nothing stored, a slice couldn't see the names and the totals of those before it.
    return validateOnly ? forEachItem(topics, await this.decide(plan, true)) : this.decideInSlices(topics, plan);
  }

  deleteTopics(topics: readonly TopicReference[]): Promise<(DeletedTopic | Refusal)[]> {
    return this.decideInSlices(topics, ({ image }, slice) => planTopicDeletion(image, slice));
  }

  async createPartitions(growths: readonly TopicGrowth[], validateOnly: boolean): Promise<(Refusal | undefined)[]> {
    const { maxPartitions } = this.options;
    return forEachItem(
      growths,
      await this.decide((state) => planTopicGrowth(state, growths, maxPartitions), validateOnly),
    );
  }

  alterConfigs(resource: ConfigResource, change: ConfigChange, validateOnly: boolean): Promise<Refusal | undefined> {
    const { configRules } = this.options;
    return this.decide((state) => planConfigChange(state, resource, change, configRules), validateOnly);
  }

  electLeaders(type: ElectionType, partitions: readonly PartitionName[] | null): Promise<ElectionResult[] | Refusal> {
    return this.decide((state) => planElections(state, type, partitions));
  }

  reassignPartitions(
    reassignments: readonly Reassignment[],
    mayChangeReplicationFactor: boolean,
  ): Promise<(Refusal | undefined)[] | Refusal> {
    return this.decide((state) => planReassignments(state, reassignments, mayChangeReplicationFactor));
  }

  createAcls(acls: readonly AclCodes[]): Promise<(Refusal | undefined)[]> {
    return this.editAccess(acls, (edits) => acls.map((acl) => createAcl(edits, acl)));
  }

  deleteAcls(filters: readonly AclFilter[]): Promise<({ deleted: readonly AclBinding[] } | Refusal)[]> {
    return this.editAccess(filters, (edits) => deleteAcls(edits, filters));
  }

  alterCredentials(changes: readonly CredentialChange[]): Promise<(Refusal | undefined)[]> {
    return this.editAccess(changes, (edits) => alterCredentials(edits, changes, this.options.isStorePublic === true));
  }

  alterQuotas(changes: readonly QuotaChange[], validateOnly: boolean): Promise<(Refusal | undefined)[]> {
    return this.editAccess(changes, (edits) => alterQuotas(edits, changes), validateOnly);
  }

  allocateProducerIds(): Promise<{ firstId: number; count: number } | Refusal> {
    const count = PRODUCER_ID_BLOCK_SIZE;
    return this.work.submit(async () => ({ firstId: await this.keeper.reserveProducerIds(count), count }));
  }

  alterIsrs(leader: BrokerIdentity, proposals: readonly IsrProposal[]): Promise<IsrOutcome[]> {
    return this.brokerRequests.alterIsrs(leader, proposals);
  }

  reportReplicas(broker: BrokerIdentity, reports: readonly ReplicaReport[]): Promise<void> {
    return this.brokerRequests.reportReplicas(broker, reports);
  }

  prepareStop(broker: BrokerIdentity): Promise<Refusal | undefined> {
    return this.brokerRequests.prepareStop(broker);
  }

  confirmDeletion(brokerId: number, topicId: Uuid): Promise<Refusal | undefined> {
    return this.brokerRequests.confirmDeletion(brokerId, topicId);
  }

  /** Waits for the write under way, and refuses what is queued. The session is the caller's to close. */
  close(): Promise<void> {
    this.rebalanceTimer?.cancel();
    return this.work.close();
  }

  private publish(image: ClusterImage, delta: ImageDelta | undefined): void {
    if (this.work.isClosed) return;
    // A lone broker has nothing to balance, and stays idle.
    if (image.brokers.size > 1 && this.rebalanceTimer === undefined) this.planRebalancing();
    this.options.onImage(image, delta);
  }

  private planRebalancing(): void {
    const { rebalance } = this.options;
    if (rebalance === undefined || this.work.isClosed) return;
    this.rebalanceTimer = this.host.clock.after(rebalance.intervalMs, () => {
      const done = this.decide((state) => planRebalance(state, rebalance.imbalancePercentage));
      void done.then(() => this.planRebalancing());
    });
  }

  private decide<T>(plan: (state: ClusterState) => Plan<T>, validateOnly = false): Promise<T | Refusal> {
    return this.work.submit(async () => {
      const planned = plan(this.keeper.state);
      return validateOnly ? planned.outcome : this.keeper.commit(planned);
    });
  }

  private async editAccess<T>(
    items: readonly unknown[],
    edit: (edits: AccessEdits) => T[],
    validateOnly = false,
  ): Promise<(T | Refusal)[]> {
    const plan = (state: ClusterState): Plan<T[]> => {
      const edits = new AccessEdits(state, this.host.random);
      return { outcome: edit(edits), delta: edits.delta };
    };
    return forEachItem(items, itemLimitRefusal(items.length) ?? (await this.decide(plan, validateOnly)));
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
}
