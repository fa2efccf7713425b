import { offsetFileName, offsetsOfFiles, SEGMENT_FILE_KINDS } from '../file-names';
import type { PartitionFolder } from '../partition-folder';
import type { Swap } from './progress';

/** The first step after the checkpoint that names the swap. It can be repeated while the `.swap` file is there. */
export async function discardReplaced(folder: PartitionFolder, { from, to }: Swap): Promise<void> {
  const names = folder.list();
  for (const kind of SEGMENT_FILE_KINDS) {
    // The first two indexes are the cleaned segment's by now.
    const first = kind === 'index' || kind === 'timeindex' ? from + 1 : from;
    for (const offset of offsetsOfFiles(names, kind)) {
      if (offset >= first && offset < to) folder.discard(offsetFileName(offset, kind));
    }
  }
  // Once the `.swap` file is gone, nothing says that these are needless.
  await folder.sync();
}

/** The second. The `.swap` file must be closed. */
export function nameCleanedFile(folder: PartitionFolder, { number, from }: Swap): void {
  folder.rename(offsetFileName(number, 'swap'), offsetFileName(from, 'log'));
}

/** For a log that isn't open. */
export async function finishSwap(folder: PartitionFolder, swap: Swap): Promise<void> {
  // A killed broker may not have synced the checkpoint's name.
  await folder.sync();
  await discardReplaced(folder, swap);
  nameCleanedFile(folder, swap);
  await folder.sync();
}
