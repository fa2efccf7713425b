import { required } from '../base/assert';
import type { ClusterImage } from '../metadata/cluster-image';
import { applyDelta, type ImageDelta } from '../metadata/image-delta';
import { readImage, readLiveBrokers, readPresence, type StoredImage } from '../metadata/image-reader';
import { ELECTED_REGISTRATIONS, nodeWith, PRODUCER_IDS, readNode } from '../metadata/store-layout';
import { deltaWrites } from '../metadata/store-writes';
import type { MetadataSession, StoreOperation } from '../ports/metadata-store';
import { electionsOnArrival, membershipChanges } from './leader-election';
import type { ClusterState } from './plan';
import { Term } from './term';
import { TopicCensus } from './topic-census';

/**
 * Keeps the image equal to the store: a change is written, and only then applied and published.
 * One call at a time. A call that rejects with a StoreError has published nothing.
 */
export class ClusterKeeper {
  private term: Term | undefined;
  private loaded: ClusterState | undefined;
  /** By broker id, the registration for which leaders were last elected. */
  private electedEpochs: Record<string, number> = {};
  private storedEpochs = this.electedEpochs;

  constructor(
    private readonly session: MetadataSession,
    private readonly foldsCase: boolean,
    private readonly publish: (image: ClusterImage) => void,
  ) {}

  get state(): ClusterState {
    return required(this.loaded, "the controller's state");
  }

  /** Begins the term if that is still to do, and elects leaders for the brokers that have registered. */
  async followBrokers(stored?: StoredImage): Promise<void> {
    if (this.term === undefined) {
      const term = await Term.begin(this.session);
      // Only now can no earlier controller change what we read.
      await this.load(stored?.quietEpoch === term.previousEpoch ? stored.image : undefined);
      this.term = term;
    }
    const { image } = this.state;
    const live = await readLiveBrokers(this.session);
    const arrived = [...live.values()].filter(({ id, epoch }) => this.electedEpochs[id] !== epoch);
    const elections = electionsOnArrival(image, live, new Set(arrived.map(({ id }) => id)));
    const epochs = Object.fromEntries([...live.values()].map(({ id, epoch }) => [id, epoch]));
    await this.commit([...membershipChanges(image.brokers, live), ...elections], [], epochs);
  }

  /** For a start at which nothing can be written: the stored leaders carry on. */
  async publishAsStored(): Promise<void> {
    await this.load();
    this.publish(this.state.image);
  }

  async commit(
    delta: ImageDelta,
    otherWrites: readonly StoreOperation[] = [],
    epochs = this.electedEpochs,
  ): Promise<void> {
    const { image, census } = this.state;
    const writes = [...deltaWrites(image, delta), ...otherWrites];
    if (writes.length > 0) {
      // It matters only once a broker leads something, so it rides on the next write and costs no sync of its own.
      if (epochs !== this.storedEpochs) writes.push({ type: 'set', ...nodeWith(ELECTED_REGISTRATIONS, { epochs }) });
      await required(this.term, 'a term').write(writes);
      this.storedEpochs = epochs;
    }
    this.electedEpochs = epochs;
    census.update(image, delta);
    this.loaded = { image: applyDelta(image, delta), census };
    this.publish(this.loaded.image);
  }

  /** Returns the first. */
  async reserveProducerIds(count: number): Promise<number> {
    const { value, node } = await readNode(this.session, PRODUCER_IDS);
    const next = nodeWith(PRODUCER_IDS, { next_id: value.next_id + count });
    await this.commit([], [{ type: 'set', version: node.version, ...next }]);
    return value.next_id;
  }

  private async load(unchanged?: ClusterImage): Promise<void> {
    const image = unchanged ? { ...unchanged, ...(await readPresence(this.session)) } : await readImage(this.session);
    this.electedEpochs = (await readNode(this.session, ELECTED_REGISTRATIONS)).value.epochs;
    this.storedEpochs = this.electedEpochs;
    this.loaded = { image, census: new TopicCensus(image, this.foldsCase) };
  }
}
