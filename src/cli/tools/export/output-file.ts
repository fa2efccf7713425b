import { randomBytes } from 'node:crypto';
import { open, realpath, rename, rm, stat, type FileHandle } from 'node:fs/promises';
import { messageOf } from '../../../base/millrace-error';
import { quoted } from '../../../base/settings/quoted';

const CAUSES: Readonly<Partial<Record<string, string>>> = {
  ENOENT: "its folder doesn't exist",
  EISDIR: 'it is a folder',
  EACCES: 'permission is denied',
  ENOSPC: 'the disk is full',
};

export type Write = (text: string) => Promise<unknown>;

/** The file gets its name only once `fill` has succeeded, so a failure leaves an earlier one as it was. */
export async function writeWhole<Result>(
  path: string,
  fill: (write: Write, isDraft: boolean) => Promise<Result>,
  beforeDraft: () => void,
): Promise<Result> {
  const refuse = (cause: unknown): never => {
    const reason = CAUSES[(cause as NodeJS.ErrnoException).code ?? ''] ?? messageOf(cause);
    throw new Error(`Can't write ${quoted(path)}: ${reason}.`, { cause });
  };
  const fillFile = (file: FileHandle, isDraft: boolean): Promise<Result> =>
    fill((text) => file.appendFile(text).catch(refuse), isDraft);
  const existing = await stat(path).catch(() => undefined);
  // A device or a pipe must not be replaced.
  if (existing?.isFile() === false) {
    const device = await open(path, 'w').catch(refuse);
    return fillFile(device, false).finally(() => device.close());
  }
  beforeDraft();
  const target = existing ? await realpath(path) : path;
  const draft = `${target}.${randomBytes(4).toString('hex')}.partial`;
  const file = await open(draft, 'wx', existing?.mode).catch(refuse);
  try {
    const result = await fillFile(file, true);
    await file.sync().catch(refuse);
    await file.close();
    await rename(draft, target).catch(refuse);
    return result;
  } catch (error) {
    await file.close();
    await rm(draft, { force: true });
    throw error;
  }
}
