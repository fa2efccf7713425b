import { MillraceError } from '../base/millrace-error';
import { randomUuid } from '../base/uuid';
import { EmbeddedStore } from '../metadata/embedded/embedded-store';
import { journalPath } from '../metadata/embedded/journal';
import { readImage } from '../metadata/image-reader';
import { newClusterNodes } from '../metadata/store-layout';
import type { Host } from '../ports/host';
import type { MetadataStore } from '../ports/metadata-store';
import { explainDiskError } from '../storage/data-folders';
import { Reserve } from '../storage/reserve';
import { brokerFolderName, MAX_BROKERS_IN_PROCESS } from './one-process-cluster';

/** Not `metadata`, where a lone broker that was pointed at this folder would take it for its own. */
const METADATA_FOLDER = 'cluster-metadata';

/** The folder of a one-process cluster: locked, with the shared metadata open. */
export interface ClusterFolder {
  readonly store: MetadataStore;
  /** Going by the brokers' folders. 0 for a new cluster. */
  readonly lastBrokerCount: number;
  close(): Promise<void>;
}

/** Makes a new cluster's if it is missing or empty. Rejects with a MillraceError, and then holds no lock. */
export async function openClusterFolder(path: string, host: Host): Promise<ClusterFolder> {
  const { disk } = host;
  const reserve = new Reserve(path, host);
  let release = (): void => undefined;
  try {
    disk.makeFolder(path);
    if (disk.stat(`${path}/meta.properties`) !== undefined) {
      throw new MillraceError(
        'DATA_FOLDER_UNUSABLE',
        `${path} is a single broker's data folder. Give the cluster another.`,
      );
    }
    const lock = reserve.spendOn(() => disk.tryLock(path));
    if (lock === undefined) {
      throw new MillraceError(
        'DATA_FOLDER_LOCKED',
        `${path} is locked by another cluster. Stop that one, or use another folder.`,
      );
    }
    release = () => {
      reserve.close();
      lock.release();
    };
    reserve.keep();
    const lastBrokerCount = highestBrokerIn(path, host);
    const store = await openStore(reserve, lastBrokerCount > 0, host);
    return { store, lastBrokerCount, close: () => store.close().finally(release) };
  } catch (error) {
    release();
    throw explainDiskError(error);
  }
}

/** Brokers may be added at any start. One may be left out only if no partition would miss it. */
export async function refuseStrandedReplicas(store: MetadataStore, brokerCount: number): Promise<void> {
  const session = await store.openSession();
  const { topics } = await readImage(session).finally(() => session.close());
  let highest = { brokerId: 0, partition: '' };
  for (const { name, partitions } of topics.values()) {
    for (const [index, { replicas }] of partitions.entries()) {
      const brokerId = Math.max(...replicas);
      if (brokerId > highest.brokerId) highest = { brokerId, partition: `${name}-${index}` };
    }
  }
  if (highest.brokerId <= brokerCount) return;
  throw new MillraceError(
    'INVALID_SETTING',
    `Broker ${highest.brokerId} holds ${highest.partition}, so this cluster needs ${highest.brokerId} brokers, not ${brokerCount}. Start them all and move the partitions away first, or use another folder.`,
  );
}

function highestBrokerIn(path: string, { disk }: Host): number {
  const names = new Set(disk.list(path).map(({ name }) => name));
  let brokerId = MAX_BROKERS_IN_PROCESS;
  while (brokerId > 0 && !names.has(brokerFolderName(brokerId))) brokerId--;
  return brokerId;
}

function openStore(reserve: Reserve, hasBrokers: boolean, host: Host): Promise<EmbeddedStore> {
  const options = { folder: `${reserve.folder}/${METADATA_FOLDER}`, onDiskFull: () => reserve.release() };
  const journal = journalPath(options.folder);
  if (host.disk.stat(journal) !== undefined) return EmbeddedStore.open(options, host);
  if (hasBrokers) {
    throw new MillraceError(
      'METADATA_UNUSABLE',
      `${reserve.folder} holds the data of brokers, but ${journal} is missing. Restore it from a backup, or use another folder.`,
    );
  }
  return EmbeddedStore.create(newClusterNodes(randomUuid(host.random)), options, host);
}
