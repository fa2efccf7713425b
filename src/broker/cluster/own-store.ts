import { required } from '../../base/assert';
import { MillraceError } from '../../base/millrace-error';
import { randomUuid } from '../../base/uuid';
import { EmbeddedStore } from '../../metadata/embedded/embedded-store';
import { journalPath, metadataFolder, type JournalHost, type JournalOptions } from '../../metadata/embedded/journal';
import { newClusterNodes } from '../../metadata/store-layout';
import type { Host } from '../../ports/host';

export interface FolderFacts {
  /** The data folders, already locked. */
  readonly folders: readonly string[];
  /** What the data folders say that they belong to; undefined when none has been used. */
  readonly knownClusterId: string | undefined;
  /** Frees the reserve of the given data folder, if it still has one. */
  readonly onDiskFull: (folder: string) => unknown;
}

function journalHolders(folders: readonly string[], { disk }: Pick<Host, 'disk'>): string[] {
  return folders.filter((folder) => disk.stat(journalPath(metadataFolder(folder))));
}

/** A lone broker's store, or a new cluster's. It never takes missing metadata for an empty cluster. */
export function openOwnStore(facts: FolderFacts, host: JournalHost & Pick<Host, 'random'>): Promise<EmbeddedStore> {
  const { folders, knownClusterId } = facts;
  const journalIn = (folder: string): JournalOptions => ({
    folder: metadataFolder(folder),
    onDiskFull: () => facts.onDiskFull(folder),
  });
  const [holder, secondHolder] = journalHolders(folders, host);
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
      `The data belongs to cluster ${knownClusterId}, but its ${journalPath('metadata')} is in none of ${folders.join(', ')}. Set zookeeper.connect if the cluster is on ZooKeeper. Otherwise add the folder that has it to log.dirs, or restore it from a backup.`,
    );
  }
  const firstFolder = required(folders[0], 'a data folder');
  return EmbeddedStore.create(newClusterNodes(randomUuid(host.random)), journalIn(firstFolder), host);
}

/** With two stores for one cluster, a later start on the stale one would hand out epochs and producer ids again. */
export function refuseOwnStore(folders: readonly string[], host: Pick<Host, 'disk'>): void {
  const [holder] = journalHolders(folders, host);
  if (holder === undefined) return;
  throw new MillraceError(
    'METADATA_UNUSABLE',
    `${metadataFolder(holder)} holds the metadata of a single broker. Move it to ZooKeeper with "millrace migrate-metadata", or start without zookeeper.connect.`,
  );
}
