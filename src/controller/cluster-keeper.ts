import { required } from '../base/assert';
import type { Uuid } from '../base/uuid';
import type { AccessImage } from '../metadata/access-image';
import { missingBranchSteps } from '../metadata/access-layout';
import { NO_LEADER, NOBODY, type ClusterImage } from '../metadata/cluster-image';
import { applyDelta, type ImageChange, type ImageDelta } from '../metadata/image-delta';
import { readRegisteredBrokers, readStoredImage, type StoredImage } from '../metadata/image-reader';
import { CONTROLLER_EPOCH, nodeWith, PRODUCER_IDS, readNode, ROSTER } from '../metadata/store-layout';
import { deltaSteps, tidyingSteps, type Leftovers, type WriteStep } from '../metadata/store-writes';
import { yieldTurn } from '../ports/clock';
import type { Host } from '../ports/host';
import { hasFault, StoreError, type MetadataSession } from '../ports/metadata-store';
import { AccessCensus } from './access/access-census';
import { planInitialCredentials, type InitialCredential } from './access/initial-credentials';
import { LogEndSurveys } from './partitions/log-end-surveys';
import { PartitionEdits } from './partitions/partition-edits';
import type { ClusterState, Plan } from './plan';
import { brokerChanges, membershipOf, rosterWith, type Membership, type Roster } from './roster';
import { Term } from './term';
import { TopicCensus } from './topics/topic-census';

const REVIEWS_PER_TURN = 5000;

export interface KeeperOptions extends Pick<ClusterState, 'policyOf'> {
  readonly brokerId: number;
  /** Topic names that differ only by case collide. */
  readonly foldsCase: boolean;
  /** What this broker last heard of, which spares reading most of it. */
  readonly knownAccess?: () => AccessImage;
  readonly initialCredentials?: readonly InitialCredential[];
  /**
   * Gets each new image, before the operation that made it resolves. The delta leads to it from the one before;
   * there is none when the image was read from the store.
   */
  readonly onImage: (image: ClusterImage, delta: ImageDelta | undefined) => void;
}

/** Takes the leader from each replicated partition whose leader is gone, or has restarted and needs a new epoch. */
function withoutStaleLeaders(image: ClusterImage, { brokers, arrived }: Membership): ImageDelta {
  return [...image.topics.values()].map(({ id, partitions }): ImageChange => {
    const stale = [...partitions.entries()].filter(
      ([, { leader, replicas }]) => replicas.length > 1 && (arrived.has(leader) || !brokers.has(leader)),
    );
    return {
      type: 'partitions-changed',
      topicId: id,
      partitions: stale.map(([index, partition]) => [index, { ...partition, leader: NO_LEADER, isr: NOBODY }]),
    };
  });
}

/**
 * Keeps the image equal to the store: a change is written, and only then applied and published. One call at a time.
 * Unless it is up to date, the next call must be `followBrokers`.
 */
export class ClusterKeeper {
  readonly surveys: LogEndSurveys;
  /** The epochs of the registrations that have asked to stop, by broker id. */
  readonly stopRequests = new Map<number, number>();
  private term: Term | undefined;
  private loaded: ClusterState | undefined;
  private storedRoster: Roster | undefined;
  private leftovers: readonly Leftovers[] = [];
  private awaitsInitialCredentials: boolean;
  private published: ClusterImage | undefined;
  /** The topics whose partitions may be out of line with the brokers or the settings. */
  private unreviewed: Set<Uuid> | 'all' = 'all';

  constructor(
    private readonly session: MetadataSession,
    private readonly options: KeeperOptions,
    private readonly host: Pick<Host, 'clock' | 'logger' | 'random'>,
  ) {
    this.awaitsInitialCredentials = (options.initialCredentials?.length ?? 0) > 0;
    this.surveys = new LogEndSurveys(host.clock);
  }

  get state(): ClusterState {
    return required(this.loaded, "the controller's state");
  }

  /** Of the store's writes by controllers, as far as this one knows. */
  get writeCount(): number {
    return this.term?.writeCount ?? 0;
  }

  /** But for brokers that have come or gone. */
  get isUpToDate(): boolean {
    const isReviewed = this.unreviewed !== 'all' && this.unreviewed.size === 0;
    return this.loaded !== undefined && isReviewed && this.leftovers.length === 0;
  }

  /** Begins the term if that is still to do, and brings every partition into line with the registered brokers. */
  async followBrokers(stored?: StoredImage): Promise<void> {
    if (this.term === undefined) {
      const term = await Term.begin(this.session, this.options.brokerId);
      this.term = term;
      this.loaded = undefined;
      // Only now can no earlier controller change what we read.
      await this.load(stored?.writeCount === term.earlierWrites ? stored : undefined, term.epoch);
    } else if (this.loaded === undefined) {
      await this.term.settle();
      await this.load(undefined, this.term.epoch);
    }
    if (this.awaitsInitialCredentials) await this.storeInitialCredentials();
    await this.review(await this.readMembership());
    await this.write(this.leftovers.flatMap(tidyingSteps));
    this.leftovers = [];
  }

  /**
   * For when nothing can be written. Brokers learn of each other, and a sole replica goes on at its old epoch, since
   * it has no follower to mislead.
   */
  async publishUnwritten(): Promise<void> {
    if (this.loaded === undefined) await this.load();
    const membership = await this.readMembership();
    const { image } = this.state;
    if (this.published && brokerChanges(this.published.brokers, membership.brokers).length === 0) return;
    this.published = applyDelta({ ...image, brokers: membership.brokers }, withoutStaleLeaders(image, membership));
    this.options.onImage(this.published, undefined);
  }

  async commit<T>(plan: Plan<T>, otherSteps: readonly WriteStep[] = [], roster = this.state.roster): Promise<T> {
    const { delta } = plan;
    const { image: before, census, accessCensus } = this.state;
    const image = applyDelta(before, delta);
    const branches = image.access === before.access ? [] : await missingBranchSteps(this.session, delta);
    const steps = [...branches, ...deltaSteps(before, delta), ...otherSteps];
    // A lone broker's entry matters only once it leads something, so it waits for a write and costs no sync of its own.
    if (roster !== this.storedRoster && (steps.length > 0 || image.brokers.size > 1)) {
      // Last, so that if the change is cut short, the next controller sees the same brokers as new and reviews again.
      steps.push([{ type: 'set', ...nodeWith(ROSTER, { brokers: Object.fromEntries(roster) }) }]);
    }
    await this.write(steps);
    if (steps.length > 0) this.storedRoster = roster;
    census.update(before, delta);
    accessCensus.update(before.access, delta);
    this.surveys.update(delta);
    this.noteSettings(delta);
    this.loaded = { ...this.state, image, roster };
    plan.events?.logTo(this.host.logger);
    if (image !== this.published) {
      const follows = before === this.published;
      this.published = image;
      this.options.onImage(image, follows ? delta : undefined);
    }
    return plan.outcome;
  }

  /** Returns the first. */
  async reserveProducerIds(count: number): Promise<number> {
    const { value, node } = await readNode(this.session, PRODUCER_IDS);
    const next = nodeWith(PRODUCER_IDS, { next_id: value.next_id + count });
    return this.commit({ outcome: value.next_id, delta: [] }, [[{ type: 'set', version: node.version, ...next }]]);
  }

  /** It publishes nothing: no broker may act on an image before the review. */
  private async storeInitialCredentials(): Promise<void> {
    const { state, session, options, host } = this;
    const { delta, steps } = await planInitialCredentials(state, options.initialCredentials ?? [], session, host);
    await this.write(steps);
    state.accessCensus.update(state.image.access, delta);
    this.loaded = { ...state, image: applyDelta(state.image, delta) };
    this.awaitsInitialCredentials = false;
    if (delta.length > 0) host.logger.info('Stored initial SCRAM credentials', { count: delta.length });
  }

  private async review(membership: Membership): Promise<void> {
    const { image, roster } = this.state;
    const changes = brokerChanges(image.brokers, membership.brokers);
    if (changes.length > 0) this.unreviewed = 'all';
    const topics =
      this.unreviewed === 'all'
        ? image.topics.values()
        : [...this.unreviewed].flatMap((id) => image.topicsById.get(id) ?? []);
    if (image.brokers.size > 1 || membership.brokers.size > 1) this.logBrokerChanges(changes, membership, roster);
    const edits = new PartitionEdits(this.state, membership);
    let reviewCount = 0;
    for (const located of edits.partitionsOf(topics)) {
      edits.put(located);
      if (++reviewCount % REVIEWS_PER_TURN === 0) await yieldTurn(this.host.clock);
    }
    const review = edits.plan(undefined);
    await this.commit({ ...review, delta: [...changes, ...review.delta] }, [], rosterWith(roster, membership));
    this.unreviewed = new Set();
  }

  private noteSettings(delta: ImageDelta): void {
    for (const change of delta) {
      if (change.type === 'broker-configs') this.unreviewed = 'all';
      if (change.type === 'topic-configs' && this.unreviewed !== 'all') this.unreviewed.add(change.topicId);
    }
  }

  private async write(steps: readonly WriteStep[]): Promise<void> {
    try {
      await required(this.term, 'a term').write(steps);
    } catch (error) {
      if (hasFault(error, 'failed')) this.loaded = undefined;
      throw error;
    }
  }

  private async readMembership(): Promise<Membership> {
    return membershipOf(this.state.roster, await readRegisteredBrokers(this.session), this.stopRequests);
  }

  private async load(unchanged?: StoredImage, controllerEpoch?: number): Promise<void> {
    const { brokerId, foldsCase, policyOf } = this.options;
    const stored = unchanged ?? (await readStoredImage(this.session, this.options.knownAccess?.()));
    const { brokers } = (await readNode(this.session, ROSTER)).value;
    const roster = new Map(Object.entries(brokers).map(([id, entry]) => [Number(id), entry]));
    const image = {
      ...stored.image,
      controllerId: brokerId,
      controllerEpoch: controllerEpoch ?? stored.image.controllerEpoch,
    };
    // A successor's roster beside the partitions from before it would pass for reviewed, with no write to fence us.
    if ((await readNode(this.session, CONTROLLER_EPOCH)).value.epoch !== image.controllerEpoch) {
      throw new StoreError('conflict', 'Another controller began while the metadata was being read');
    }
    const [census, accessCensus] = [new TopicCensus(image, foldsCase), new AccessCensus(image.access)];
    this.loaded = { image, census, accessCensus, roster, surveys: this.surveys, policyOf };
    this.storedRoster = roster;
    this.leftovers = stored.leftovers;
    this.unreviewed = 'all';
  }

  private logBrokerChanges(changes: ImageDelta, { lossy }: Membership, rosterBefore: Roster): void {
    const { logger } = this.host;
    for (const change of changes) {
      if (change.type === 'broker-gone') logger.info('A broker has gone', { brokerId: change.brokerId });
      if (change.type !== 'broker-registered') continue;
      const { id: brokerId, epoch, isStopping } = change.broker;
      if (isStopping) logger.info('A broker is stopping', { brokerId });
      else if (!rosterBefore.has(brokerId)) logger.info('A new broker has registered', { brokerId, epoch });
      else logger.info('A broker has registered', { brokerId, epoch, mayHaveLostRecords: lossy.has(brokerId) });
    }
  }
}
