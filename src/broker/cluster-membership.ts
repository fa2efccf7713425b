import { assert } from '../base/assert';
import { MillraceError } from '../base/millrace-error';
import { randomUuid } from '../base/uuid';
import { Controller, NOT_THE_CONTROLLER } from '../controller/controller';
import type { ConfigRules, ControllerApi } from '../controller/controller-api';
import type { ClusterImage, ImageSource } from '../metadata/cluster-image';
import { EmbeddedStore } from '../metadata/embedded/embedded-store';
import { journalPath, type JournalHost, type JournalOptions } from '../metadata/embedded/journal';
import { readStoredImage } from '../metadata/image-reader';
import { newClusterNodes } from '../metadata/store-layout';
import type { Registration } from '../metadata/store-writes';
import { DiskError } from '../ports/disk';
import type { Host } from '../ports/host';
import { StoreError, type MetadataSession, type MetadataStore } from '../ports/metadata-store';

export interface ClusterOptions {
  /** The data folders, already locked. */
  readonly folders: readonly string[];
  /** What the data folders say that they belong to; undefined when none has been used. */
  readonly knownClusterId: string | undefined;
  /** Frees the reserve of the given data folder, if it still has one. */
  readonly onDiskFull: (folder: string) => unknown;
  readonly configRules: ConfigRules;
}

type ClusterHost = JournalHost & Pick<Host, 'random'>;

const metadataFolder = (dataFolder: string): string => `${dataFolder}/metadata`;

/** Refuses every call until there is a controller, so that handlers can be wired before the broker joins. */
function routeTo(current: () => ControllerApi | undefined): ControllerApi {
  const refuse = Promise.resolve(NOT_THE_CONTROLLER);
  const refuseEach = (items: readonly unknown[]): Promise<(typeof NOT_THE_CONTROLLER)[]> =>
    Promise.resolve(items.map(() => NOT_THE_CONTROLLER));
  return {
    createTopics: (topics, validateOnly) => current()?.createTopics(topics, validateOnly) ?? refuseEach(topics),
    deleteTopics: (topics) => current()?.deleteTopics(topics) ?? refuseEach(topics),
    createPartitions: (growths, validateOnly) =>
      current()?.createPartitions(growths, validateOnly) ?? refuseEach(growths),
    alterConfigs: (resource, change, validateOnly) => current()?.alterConfigs(resource, change, validateOnly) ?? refuse,
    confirmDeletion: (brokerId, topicId) => current()?.confirmDeletion(brokerId, topicId) ?? refuse,
    allocateProducerIds: () => current()?.allocateProducerIds() ?? refuse,
  };
}

function asStartError(error: unknown): unknown {
  if (!(error instanceof StoreError || error instanceof DiskError)) return error;
  return new MillraceError('METADATA_UNUSABLE', `Can't use the metadata: ${error.message}`, { cause: error });
}

/** A broker's tie to its cluster: its view of the metadata, and its way to the controller. */
class ClusterMembership implements ImageSource {
  readonly controller = routeTo(() => this.elected);
  private elected: Controller | undefined;

  constructor(
    private readonly store: MetadataStore,
    private readonly session: MetadataSession,
    private currentImage: ClusterImage,
    private readonly quietEpoch: number | undefined,
    private readonly rules: { readonly configRules: ConfigRules; readonly foldsCase: boolean },
    private readonly host: ClusterHost,
  ) {}

  get clusterId(): string {
    return this.currentImage.clusterId;
  }

  /** Until `join`, the image as stored: it has no live broker, and its leaders are those of the last run. */
  get image(): ClusterImage {
    return this.currentImage;
  }

  /**
   * Resolves once the image shows this broker leading its partitions. `onImage` gets every new image, when `image` is
   * already that one and before the operation that made it resolves.
   */
  async join(broker: Registration, onImage: (image: ClusterImage, previous: ClusterImage) => void): Promise<void> {
    assert(this.elected === undefined, 'a broker joins once');
    const publish = (image: ClusterImage): void => {
      const previous = this.currentImage;
      this.currentImage = image;
      onImage(image, previous);
    };
    this.elected = new Controller(this.session, { ...this.rules, broker, onImage: publish }, this.host);
    try {
      await this.elected.start({ image: this.currentImage, quietEpoch: this.quietEpoch });
    } catch (error) {
      throw asStartError(error);
    }
  }

  async close(): Promise<void> {
    await this.elected?.close();
    await this.store.close();
  }
}

function openStore(options: ClusterOptions, host: ClusterHost): Promise<EmbeddedStore> {
  const { folders, knownClusterId } = options;
  const journalIn = (folder: string): JournalOptions => ({
    folder: metadataFolder(folder),
    onDiskFull: () => options.onDiskFull(folder),
  });
  const [holder, secondHolder] = folders.filter((folder) => host.disk.stat(journalPath(metadataFolder(folder))));
  if (holder !== undefined && secondHolder !== undefined) {
    throw new MillraceError(
      'METADATA_UNUSABLE',
      `Both ${metadataFolder(holder)} and ${metadataFolder(secondHolder)} hold metadata, and a broker has one store. Move away the one that doesn't belong.`,
    );
  }
  if (holder !== undefined) return EmbeddedStore.open(journalIn(holder), host);
  if (knownClusterId !== undefined) {
    throw new MillraceError(
      'METADATA_UNUSABLE',
      `The data belongs to cluster ${knownClusterId}, but its ${journalPath('metadata')} is in none of ${folders.join(', ')}. Add the folder that has it to log.dirs, or restore it from a backup.`,
    );
  }
  const [firstFolder] = folders;
  assert(firstFolder !== undefined, 'a broker has a data folder');
  return EmbeddedStore.create(newClusterNodes(randomUuid(host.random)), journalIn(firstFolder), host);
}

/** Finds the metadata, or makes a new cluster's. It never takes missing metadata for an empty cluster. */
export async function openCluster(options: ClusterOptions, host: ClusterHost): Promise<ClusterMembership> {
  const { folders, knownClusterId, configRules } = options;
  let store: MetadataStore | undefined;
  try {
    store = await openStore(options, host);
    const session = await store.openSession();
    const { image, quietEpoch } = await readStoredImage(session);
    if (knownClusterId !== undefined && image.clusterId !== knownClusterId) {
      throw new MillraceError(
        'CLUSTER_MISMATCH',
        `The data in ${folders.join(', ')} belongs to cluster ${knownClusterId}, but the metadata there is that of cluster ${image.clusterId}. Restore the right metadata folder.`,
      );
    }
    // Each locked folder has a `.lock`, which answers to capitals only where the file system ignores case.
    const foldsCase = folders.some((folder) => host.disk.stat(`${folder}/.LOCK`) !== undefined);
    return new ClusterMembership(store, session, image, quietEpoch, { configRules, foldsCase }, host);
  } catch (error) {
    await store?.close();
    throw asStartError(error);
  }
}
