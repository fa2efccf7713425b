import { DiskError, type Disk } from './disk';

export const TEMPORARY_SUFFIX = '.tmp';

export function parentFolder(path: string): string {
  return path.slice(0, Math.max(1, path.lastIndexOf('/')));
}

/** Undefined when there is no such file. */
export async function readWholeFile(disk: Disk, path: string, maxBytes: number): Promise<Buffer | undefined> {
  const size = disk.stat(path)?.size;
  if (size === undefined) return undefined;
  if (size > maxBytes) throw new DiskError('failed', `${path} has ${size} bytes, over its limit of ${maxBytes}`);
  const file = disk.open(path, 'existing');
  try {
    const content = Buffer.allocUnsafeSlow(size);
    const length = file.isCached(0, size) ? file.readSync(content, 0, size, 0) : await file.read(content, 0, size, 0);
    return content.subarray(0, length);
  } finally {
    file.close();
  }
}

/** After a power cut the file holds its old content or the new, whole. One call at a time per path. */
export async function replaceFileDurably(disk: Disk, path: string, content: Uint8Array): Promise<void> {
  const temporaryPath = path + TEMPORARY_SUFFIX;
  const file = disk.open(temporaryPath, 'create');
  try {
    file.truncate(0);
    file.writeSync(content, 0, content.length, 0);
    await file.sync();
  } finally {
    file.close();
  }
  disk.rename(temporaryPath, path);
  await disk.syncFolder(parentFolder(path));
}
