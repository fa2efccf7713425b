import { MillraceError } from '../base/millrace-error';
import { LOGIN_NEEDED } from '../metadata/access-layout';
import { EmbeddedStore } from '../metadata/embedded/embedded-store';
import {
  Journal,
  journalPath,
  metadataFolder,
  migratedJournalPath,
  readMigratedJournal,
} from '../metadata/embedded/journal';
import type { NodeTree } from '../metadata/embedded/node-tree';
import { readStoredImage } from '../metadata/image-reader';
import { nodesToCopy, StoreCopy, type ClusterNodes } from '../metadata/store-copy';
import type { Host } from '../ports/host';
import { StoreError, type MetadataSession, type MetadataStore } from '../ports/metadata-store';
import { DataFolders, explainDiskError } from '../storage/data-folders';
import type { BrokerSettings } from './settings/broker-settings';

type MigrationHost = Pick<Host, 'clock' | 'crc32c' | 'disk' | 'logger' | 'random'>;

export interface MigrationReport {
  /** An earlier run had finished, and this one changed nothing. */
  readonly wasDone: boolean;
  readonly clusterId: string;
  readonly topicCount: number;
  readonly partitionCount: number;
  readonly backupPath: string;
}

interface JournalPlace {
  readonly folder: string;
  /** It has its backup's name, so no broker can start on it. */
  readonly isRetired: boolean;
}

/**
 * Moves a stopped broker's embedded metadata into an empty store. It copies, retires the journal, and only then lets
 * brokers see the copy, so that at no moment can both be used. If it is interrupted, run it again.
 * Rejects with a MillraceError. The caller closes the store.
 */
export async function migrateMetadata(
  { logDirs, brokerId }: Pick<BrokerSettings, 'logDirs' | 'brokerId'>,
  target: MetadataStore,
  host: MigrationHost,
): Promise<MigrationReport> {
  let folders: DataFolders | undefined;
  let session: MetadataSession | undefined;
  try {
    // Before the lock too, which would make a folder of a mistyped path.
    findJournal(logDirs, host);
    folders = await DataFolders.open(logDirs, brokerId, host);
    const place = findJournal(folders.paths, host);
    const { source, hasSecrets, ...counts } = await readSource(await readTree(place, folders, host), host);
    if (hasSecrets && target.isPublic === true) {
      throw new MillraceError('INVALID_SETTING', `This broker has SCRAM users. ${LOGIN_NEEDED}`);
    }
    await folders.claim(source.clusterId);
    session = await target.openSession();
    const copy = await StoreCopy.into(session, source);
    await moveInto(copy, place, host);
    const backupPath = migratedJournalPath(place.folder);
    return { wasDone: copy.isPublished, clusterId: source.clusterId, ...counts, backupPath };
  } catch (error) {
    if (!(error instanceof StoreError)) throw explainDiskError(error);
    const message = `The migration didn't finish, and it is safe to run it again: ${error.message}`;
    throw new MillraceError('METADATA_UNUSABLE', message, { cause: error });
  } finally {
    await session?.close();
    folders?.close();
  }
}

async function moveInto(copy: StoreCopy, { folder, isRetired }: JournalPlace, { disk }: MigrationHost): Promise<void> {
  if (copy.isPublished) {
    if (isRetired) return;
    throw new MillraceError(
      'METADATA_UNUSABLE',
      `The chroot already holds this cluster, so ${journalPath(folder)} is out of date. Move it away, and start the broker with zookeeper.connect.`,
    );
  }
  if (!isRetired) {
    await copy.copy();
    disk.rename(journalPath(folder), migratedJournalPath(folder));
  } else if (!copy.isComplete) {
    throw new MillraceError(
      'METADATA_UNUSABLE',
      `The metadata in ${folder} was already copied, but not to this chroot. Name the chroot of the earlier run.`,
    );
  }
  await disk.syncFolder(folder);
  await copy.publish();
}

function findJournal(dataFolders: readonly string[], { disk }: MigrationHost): JournalPlace {
  const holders = (pathIn: (folder: string) => string): string[] =>
    [...new Set(dataFolders)].map(metadataFolder).filter((folder) => disk.stat(pathIn(folder)));
  const inUse = holders(journalPath);
  const [folder, second] = inUse.length > 0 ? inUse : holders(migratedJournalPath);
  if (folder === undefined) {
    const message = `None of ${dataFolders.join(', ')} holds a single broker's metadata. Give the settings that the broker runs with, or --override log.dirs.`;
    throw new MillraceError('METADATA_UNUSABLE', message);
  }
  if (second !== undefined) {
    const message = `Both ${folder} and ${second} hold metadata. Move away the one that doesn't belong.`;
    throw new MillraceError('METADATA_UNUSABLE', message);
  }
  return { folder, isRetired: inUse.length === 0 };
}

async function readTree(
  { folder, isRetired }: JournalPlace,
  folders: DataFolders,
  host: MigrationHost,
): Promise<NodeTree> {
  if (isRetired) return readMigratedJournal(folder, host);
  // As a start does, this syncs what a killed broker left in the page cache.
  const { journal, tree } = await Journal.open({ folder, onDiskFull: () => folders.releaseReserve(folder) }, host);
  journal.close();
  return tree;
}

/** Reading the image refuses metadata that no broker could start on. */
async function readSource(
  tree: NodeTree,
  { crc32c }: MigrationHost,
): Promise<{ source: ClusterNodes; hasSecrets: boolean; topicCount: number; partitionCount: number }> {
  const session = await new EmbeddedStore(tree).openSession();
  const { image } = await readStoredImage(session);
  const topics = [...image.topics.values()];
  return {
    source: await nodesToCopy(tree, session, crc32c),
    hasSecrets: image.access.scramCredentials.size > 0,
    topicCount: topics.length,
    partitionCount: topics.reduce((sum, { partitions }) => sum + partitions.length, 0),
  };
}
