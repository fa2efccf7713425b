import { continuedId } from '../base/continuity-id';
import { randomUuid } from '../base/uuid';
import { asDiskError } from '../ports/disk';
import { readWholeFile, replaceFileDurably } from '../ports/whole-files';
import type { Log } from './log';
import type { StorageHost } from './log-context';

// A clean stop leaves the same line in every data folder: the continuity id, and what the broker held.
// The next run continues that one only if it finds all of that again.

const CLEAN_STOP_FILE = 'clean-stop';
const MAX_MARKER_BYTES = 1024;

type ContinuityHost = Pick<StorageHost, 'disk' | 'random' | 'crc32c' | 'logger'>;
type HeldLog = Pick<Log, 'topicId' | 'partition' | 'logEndOffset' | 'isOffline'>;

/** Only once every log is synced. A failure costs the next start its continuity, and no more. */
export async function markCleanStop(
  folders: readonly string[],
  continuityId: string,
  logs: readonly HeldLog[],
  host: ContinuityHost,
): Promise<void> {
  const marker = Buffer.from(`${continuityId} ${inventoryOf(folders, logs, host)}`);
  await Promise.all(
    folders.map((folder) =>
      replaceFileDurably(host.disk, `${folder}/${CLEAN_STOP_FILE}`, marker).catch((error: unknown) => {
        host.logger.warn("Can't note the clean stop: it will count as a crash", { cause: asDiskError(error).message });
      }),
    ),
  );
}

/** Durably. Returns what the marker said, or the empty string when there was none. */
export async function removeCleanStop(folder: string, { disk }: Pick<StorageHost, 'disk'>): Promise<string> {
  const path = `${folder}/${CLEAN_STOP_FILE}`;
  const size = disk.stat(path)?.size;
  if (size === undefined) return '';
  const content = size > MAX_MARKER_BYTES ? undefined : await readWholeFile(disk, path, MAX_MARKER_BYTES);
  await disk.remove(path);
  await disk.syncFolder(folder);
  return content?.toString('latin1') ?? '';
}

/** `markers` has one for each folder. The id continues the last run's when no record can have been lost since. */
export function continuityIdFrom(markers: readonly string[], logs: readonly HeldLog[], host: ContinuityHost): string {
  const [previousId, inventory] = markers[0]?.split(' ') ?? [];
  const isUnbroken =
    new Set(markers).size === 1 && inventory === inventoryOf(markers, logs, host) && !logs.some((log) => log.isOffline);
  const runId = randomUuid(host.random);
  return isUnbroken && previousId ? continuedId(previousId, runId) : runId;
}

/** A log that never had a record is left out: nothing has synced its folder, and nothing is lost with it. */
function inventoryOf(folders: readonly unknown[], logs: readonly HeldLog[], { crc32c }: ContinuityHost): string {
  const ends = logs
    .filter((log) => log.logEndOffset > 0)
    .map(({ topicId, partition, logEndOffset }) => `${topicId}:${partition}:${logEndOffset}`);
  return `${folders.length}/${ends.length}/${crc32c(Buffer.from(ends.sort().join()))}`;
}
