import { constants, promises, readFileSync } from 'node:fs';
import { hostname, uptime } from 'node:os';
import { crc32c } from '../checksum';
import { PAGE_BYTES } from './lmdb-database';
import { hasSoundPages } from './page-check';

/** LMDB's two meta pages. Each commit changes one. */
const HEAD_BYTES = 2 * PAGE_BYTES;

/** Vouches for a data file. LMDB trusts what it maps, and a file that is cut short or foreign would crash the process. */
export interface Seal {
  readonly checkpoint: string;
  readonly fileBytes: number;
  readonly headChecksum: number;
  /** Set while the file has commits that aren't synced. They outlast a killed process, but not the system. */
  readonly writingInBoot?: string;
}

export function currentBoot(): string {
  try {
    return readFileSync('/proc/sys/kernel/random/boot_id', 'latin1').trim();
  } catch {
    // Rounding can only make one boot look like two, which costs a restore.
    return `${hostname()} ${Math.round((Date.now() / 1000 - uptime()) / 10)}`;
  }
}

async function withFile<Result>(
  path: string,
  flags: string | number,
  use: (file: promises.FileHandle) => Promise<Result>,
): Promise<Result> {
  const file = await promises.open(path, flags);
  return use(file).finally(() => file.close());
}

async function unlessMissing<Result>(reading: Promise<Result>): Promise<Result | undefined> {
  try {
    return await reading;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw error;
  }
}

async function headOf(file: promises.FileHandle): Promise<{ head: Buffer; fileBytes: number }> {
  const { buffer } = await file.read(Buffer.alloc(HEAD_BYTES), 0, HEAD_BYTES, 0);
  return { head: buffer, fileBytes: (await file.stat()).size };
}

function checksumOf(json: string): string {
  return crc32c(Buffer.from(json)).toString(16).padStart(8, '0');
}

/** Syncs the data file, and gives the seal of what it holds. */
export function syncAndSeal(dataPath: string, checkpoint: string): Promise<Seal> {
  return withFile(dataPath, 'r+', async (file) => {
    await file.datasync();
    const { head, fileBytes } = await headOf(file);
    return { checkpoint, fileBytes, headChecksum: crc32c(head) };
  });
}

/** One line, in place: a kill can't tear a single write, and the checksum shows what a power cut tore. Null voids it. */
export function writeSeal(path: string, seal: Seal | null): Promise<void> {
  const json = JSON.stringify(seal);
  return withFile(path, constants.O_WRONLY | constants.O_CREAT, async (file) => {
    await file.writeFile(`${checksumOf(json)} ${json}\n`);
    await file.datasync();
  });
}

/** Neither field is set for a store that has had no checkpoint. */
export async function checkSeal(path: string, dataPath: string): Promise<{ seal?: Seal; damage?: string }> {
  const text = await unlessMissing(promises.readFile(path, 'utf8'));
  if (text === undefined) return {};
  const [, checksum, json = ''] = /^(\w{8}) ([^\n]*)\n/.exec(text) ?? [];
  if (checksum !== checksumOf(json)) return { damage: 'its checkpoint is damaged' };
  const seal = JSON.parse(json) as Seal | null;
  if (seal === null) return {};
  const found = await unlessMissing(withFile(dataPath, 'r', headOf));
  if (found === undefined) return { damage: 'its data file is missing' };
  if (found.fileBytes < seal.fileBytes) return { damage: 'its data file is cut short' };
  if (seal.writingInBoot !== undefined && seal.writingInBoot !== currentBoot()) {
    return { damage: 'the system went down during a write' };
  }
  if (seal.writingInBoot === undefined && crc32c(found.head) !== seal.headChecksum) {
    return { damage: "its data file doesn't match its checkpoint" };
  }
  const isSound = await withFile(dataPath, 'r', (file) => hasSoundPages(file, found.fileBytes));
  return isSound ? { seal } : { damage: 'its data file has a damaged page' };
}
