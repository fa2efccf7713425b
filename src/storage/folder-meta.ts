import { MillraceError } from '../base/millrace-error';
import { MAX_PROPERTIES_BYTES, parseProperties } from '../base/properties';
import type { Disk } from '../ports/disk';
import { readWholeFile, replaceFileDurably } from '../ports/whole-files';
import { parsePartitionFolderName } from './file-names';

/** Covers every file in a data folder. A release that changes one in a way that an older can't read raises it. */
const FORMAT_VERSION = 1;

const META_FILE = 'meta.properties';
const FORMAT_KEY = 'millrace.format.version';

interface FolderMeta {
  readonly clusterId: string;
  readonly brokerId: number;
}

export function writeFolderMeta(disk: Disk, folder: string, { clusterId, brokerId }: FolderMeta): Promise<void> {
  const content = `${FORMAT_KEY}=${FORMAT_VERSION}\ncluster.id=${clusterId}\nbroker.id=${brokerId}\n`;
  return replaceFileDurably(disk, `${folder}/${META_FILE}`, Buffer.from(content));
}

/** Undefined for a new folder. Throws a MillraceError for one that this release must not touch. */
export async function readFolderMeta(disk: Disk, folder: string): Promise<FolderMeta | undefined> {
  const path = `${folder}/${META_FILE}`;
  const content = await readWholeFile(disk, path, MAX_PROPERTIES_BYTES);
  if (content === undefined) {
    const log = disk.list(folder).find((entry) => entry.isFolder && parsePartitionFolderName(entry.name));
    if (log === undefined) return undefined;
    throw new MillraceError(
      'DATA_FOLDER_UNUSABLE',
      `${folder} holds ${log.name}, which looks like a partition, but no ${META_FILE} to say whose it is. ` +
        `Restore that file, or set log.dirs to an empty folder.`,
    );
  }

  // A file that was lost with the power can be all zeros, which isn't text.
  const properties = content.includes(0) ? [] : parseProperties(content, path);
  const values = new Map(properties.map(({ name, value }) => [name, value.trim()]));
  if (!values.has(FORMAT_KEY) && values.has('version')) {
    const message = `${folder} is a data folder of Apache Kafka's, which Millrace can't take over. Set log.dirs to another.`;
    throw new MillraceError('DATA_FOLDER_UNUSABLE', message);
  }
  const version = wholeNumber(values.get(FORMAT_KEY)) ?? 0;
  if (version > FORMAT_VERSION) {
    const message = `${folder} is in format ${version}, and this Millrace reads up to ${FORMAT_VERSION}. Upgrade Millrace.`;
    throw new MillraceError('NEWER_FORMAT', message);
  }
  const clusterId = values.get('cluster.id');
  const brokerId = wholeNumber(values.get('broker.id'));
  if (version === 0 || !clusterId || brokerId === undefined) {
    const message = `${path} is damaged: it needs ${FORMAT_KEY}, cluster.id and broker.id. Restore it.`;
    throw new MillraceError('DATA_FOLDER_UNUSABLE', message);
  }
  return { clusterId, brokerId };
}

function wholeNumber(text = ''): number | undefined {
  return /^\d+$/.test(text) ? Number(text) : undefined;
}
