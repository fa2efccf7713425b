import { asDiskError, type DiskError } from '../ports/disk';
import { SYNC_FAILED_FILE } from './file-names';
import type { LogContext } from './log-context';
import { LogDamageError, SyncFailedError } from './storage-errors';

/** Tells the operator why a log is going offline, and the next start if it must distrust the page cache. */
export function reportOffline(
  { topic, partition }: { topic: string; partition: number },
  error: DiskError,
  { folder, host }: LogContext,
): void {
  if (error instanceof LogDamageError) {
    const fields = { topic, partition, file: error.file, position: error.position, cause: error.reason };
    host.logger.error(
      'A log is damaged, and is offline. If it has no other replica, stop the broker and run `millrace repair-log`',
      fields,
    );
  } else {
    const fields = { topic, partition, cause: error.message };
    host.logger.error('A log is offline after a disk error. Mend the disk and restart the broker', fields);
  }
  try {
    if (error instanceof SyncFailedError) folder.create(SYNC_FAILED_FILE).close();
  } catch (cause) {
    host.logger.warn("Can't note the failed sync: reboot before the next start", {
      cause: asDiskError(cause).message,
    });
  }
}
