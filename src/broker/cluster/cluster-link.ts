import { assert } from '../../base/assert';
import { MillraceError } from '../../base/millrace-error';
import { randomUuid } from '../../base/uuid';
import type { ControllerApi } from '../../controller/controller-api';
import type { ClusterImage, ImageSource } from '../../metadata/cluster-image';
import type { JournalHost } from '../../metadata/embedded/journal';
import { readStoredImage, type StoredImage } from '../../metadata/image-reader';
import type { Registration } from '../../metadata/store-writes';
import { DiskError } from '../../ports/disk';
import type { Host } from '../../ports/host';
import { StoreError, type MetadataSession, type MetadataStore } from '../../ports/metadata-store';
import type { Route } from '../../rpc/route';
import { confirmCluster, identifyCluster } from './cluster-identity';
import { ControllerRouter } from './calls/controller-router';
import { feedKeyOf, NO_FEED_KEY, opensFeed } from './feed/feed-key';
import { FollowedImage, type ImageListener } from './feed/followed-image';
import { blankImage } from './feed/image-patch';
import { internalRoutes } from './internal-routes';
import { Membership } from './membership';
import type { ControllerRules } from './office';
import { openOwnStore, refuseOwnStore, type FolderFacts } from './own-store';

export interface LinkOptions extends FolderFacts {
  readonly brokerId: number;
  readonly interBrokerListenerName: string;
  readonly sessionTimeoutMs: number;
  /** Its owner closes it. Undefined for a lone broker, whose store is in a data folder. */
  readonly sharedStore: MetadataStore | undefined;
}

export interface Joining {
  readonly broker: Omit<Registration, 'id' | 'incarnationId'>;
  /** For when this broker is the controller. */
  readonly rules: Omit<ControllerRules, 'brokerId' | 'foldsCase' | 'isStorePublic'>;
  /** Gets each image in force, before the operation that made it resolves. */
  readonly onImage: ImageListener;
}

interface OpenedStore {
  readonly store: MetadataStore;
  readonly session: MetadataSession;
  readonly image: ClusterImage;
  readonly feedKey: string;
  readonly stored?: StoredImage;
}

type LinkHost = JournalHost & Pick<Host, 'clock' | 'crypto' | 'logger' | 'network' | 'random'>;

function explained(error: MillraceError | StoreError | DiskError): MillraceError {
  if (error instanceof MillraceError) return error;
  return new MillraceError('METADATA_UNUSABLE', `Can't use the metadata: ${error.message}`, { cause: error });
}

async function openShared(store: MetadataStore, options: LinkOptions, host: LinkHost): Promise<OpenedStore> {
  refuseOwnStore(options.folders, host);
  const session = await store.openSession();
  try {
    const image = blankImage(await identifyCluster(session, options.knownClusterId, host.random));
    const feedKey = store.isPublic === true ? NO_FEED_KEY : await feedKeyOf(session, host.crypto);
    return { store, session, image, feedKey };
  } catch (error) {
    await session.close();
    throw error;
  }
}

async function openOwn(options: LinkOptions, host: LinkHost): Promise<OpenedStore> {
  const store = await openOwnStore(options, host);
  try {
    const session = await store.openSession();
    const stored = await readStoredImage(session);
    await confirmCluster(session, options.knownClusterId ?? stored.image.clusterId);
    return { store, session, image: stored.image, feedKey: NO_FEED_KEY, stored };
  } catch (error) {
    await store.close();
    throw error;
  }
}

/** A broker's tie to its cluster: its view of the metadata, and its way to the controller. */
export class ClusterLink implements ImageSource {
  readonly controller: ControllerApi;
  /** Resolves if the broker may no longer act for its cluster. It has then left it. */
  readonly failure: Promise<MillraceError>;
  private onFailed!: (error: MillraceError) => void;
  private readonly incarnationId: string;
  private readonly followed: FollowedImage;
  private readonly router: ControllerRouter;
  private membership: Membership | undefined;
  private leaving: Promise<unknown> | undefined;

  private constructor(
    private readonly opened: OpenedStore,
    private readonly options: LinkOptions,
    private readonly host: LinkHost,
  ) {
    this.incarnationId = randomUuid(host.random);
    this.followed = new FollowedImage(options.brokerId, opened.image, host.clock);
    this.router = new ControllerRouter(this.followed, host.clock);
    this.controller = this.router.api;
    this.failure = new Promise((resolve) => (this.onFailed = resolve));
  }

  /** Finds the cluster that the data belongs to, or makes a new one. Rejects with a MillraceError. */
  static async open(options: LinkOptions, host: LinkHost): Promise<ClusterLink> {
    const { sharedStore } = options;
    try {
      const opened = await (sharedStore ? openShared(sharedStore, options, host) : openOwn(options, host));
      return new ClusterLink(opened, options, host);
    } catch (error) {
      throw error instanceof StoreError || error instanceof DiskError ? explained(error) : error;
    }
  }

  get clusterId(): string {
    return this.image.clusterId;
  }

  /** Until `join` resolves, a lone broker's is the image as stored, and any other broker's is blank. */
  get image(): ClusterImage {
    return this.followed.image;
  }

  get brokerEpoch(): number {
    return this.followed.brokerEpoch;
  }

  get hasJoined(): boolean {
    return this.followed.hasJoined;
  }

  /** False when a call would only wait for an election, or for a controller that doesn't answer. */
  get hasController(): boolean {
    return this.router.hasController;
  }

  get hasSession(): boolean {
    return this.membership?.hasSession === true;
  }

  /** What other brokers ask of this one. A lone broker serves none of it. */
  routes(): Route[] {
    const { sharedStore, interBrokerListenerName: listenerName } = this.options;
    if (sharedStore === undefined) return [];
    const { clusterId, incarnationId } = this;
    return internalRoutes({
      clusterId,
      listenerName,
      incarnationId,
      opensFeed: (shown) => opensFeed(shown, this.opened.feedKey, this.host.crypto),
      office: () => this.membership?.office,
    });
  }

  /** Resolves after the first image that shows this process, or rejects with a MillraceError. */
  join({ broker, rules, onImage }: Joining): Promise<void> {
    assert(this.membership === undefined, 'a broker joins once');
    const { opened, options, host, followed, router } = this;
    const { brokerId, folders } = options;
    // Each locked folder has a `.lock`, which answers to capitals only where the file system ignores case.
    const foldsCase = folders.some((folder) => host.disk.stat(`${folder}/.LOCK`) !== undefined);
    const membership = new Membership(
      {
        store: opened.store,
        stored: opened.stored,
        feedKey: opened.feedKey,
        isStoreShared: options.sharedStore !== undefined,
        clusterId: this.clusterId,
        registration: { ...broker, id: brokerId, incarnationId: this.incarnationId },
        listenerName: options.interBrokerListenerName,
        sessionTimeoutMs: options.sessionTimeoutMs,
        rules: { ...rules, brokerId, foldsCase, isStorePublic: opened.store.isPublic },
        followed,
        router,
        onFailed: (error) => {
          void this.leave();
          this.onFailed(explained(error));
        },
      },
      host,
    );
    this.membership = membership;
    return new Promise((resolve, reject) => {
      void this.failure.then(reject);
      followed.listen((image, previous) => {
        onImage(image, previous);
        resolve();
      });
      router.open();
      membership.start(opened.session);
    });
  }

  /** Gives up the registration and the seat, and ends every call. The image stays as it is. */
  async leave(): Promise<void> {
    this.followed.close();
    this.router.close();
    await (this.leaving ??= (this.membership ?? this.opened.session).close());
  }

  async close(): Promise<void> {
    await this.leave();
    if (this.options.sharedStore === undefined) await this.opened.store.close();
  }
}
