import {
  CHECKPOINT_FILE,
  endOfGapFile,
  EPOCHS_FILE,
  FLUSH_MARK_FILE,
  offsetFileName,
  offsetsOfFiles,
  SEGMENT_FILE_KINDS,
} from './file-names';
import type { PartitionFolder } from './partition-folder';

/**
 * Empties a log's folder, but for a new first segment. The empty `.restart` file must be there: while it is,
 * a start does this again, so the steps need no order. All the log's files must be closed.
 */
export async function finishRestart(folder: PartitionFolder, offset: number): Promise<void> {
  await folder.syncNewNames();
  const names = folder.list();
  const needless = [
    ...[...SEGMENT_FILE_KINDS, 'snapshot' as const, 'start' as const].flatMap((kind) =>
      offsetsOfFiles(names, kind).map((each) => offsetFileName(each, kind)),
    ),
    ...[...names].filter((name) => endOfGapFile(name) !== undefined),
    ...[CHECKPOINT_FILE, EPOCHS_FILE, FLUSH_MARK_FILE].filter((name) => names.has(name)),
  ];
  for (const name of needless) folder.discard(name);
  // Or a power cut could remove a new file along with the old one of its name.
  await folder.sync();
  for (const kind of ['log', 'index', 'timeindex'] as const) folder.create(offsetFileName(offset, kind)).close();
  await folder.sync();
  await folder.markStartOffset(offset, offsetFileName(offset, 'restart'));
}
