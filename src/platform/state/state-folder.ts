import { mkdirSync, promises, readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { assert } from '../../base/assert';
import type { FolderLock } from '../../ports/disk';
import { StateFolderError, type KeyValueFile, type StateFolder } from '../../ports/key-value-store';
import type { Logger } from '../../ports/logger';
import { tryLockFolder } from '../disk/folder-lock';
import { loadSystemCalls } from '../system-calls';
import { attempt, unusable } from './folder-errors';
import { StoreFile } from './store-file';

const FORMAT_VERSION = 1;
/** The version is in the name of an empty file, which no crash can leave half written. */
const FORMAT_NAME = /^\.format-(\d+)$/;

/** Creates the folder if it is missing, and locks it. */
export function openStateFolder(path: string, logger: Logger): Promise<StateFolder> {
  const folder = resolve(path);
  return attempt('open the state folder', folder, async () => {
    await promises.mkdir(folder, { recursive: true });
    const lock = tryLockFolder(folder, loadSystemCalls());
    if (lock === undefined) {
      const advice = 'Stop that one, or give each instance a stateDir of its own.';
      throw new StateFolderError('locked', `Another instance is using the state folder ${folder}. ${advice}`);
    }
    try {
      await claimFormat(folder);
    } catch (error) {
      lock.release();
      throw error;
    }
    return new LockedFolder(folder, lock, logger);
  });
}

async function claimFormat(folder: string): Promise<void> {
  const names = await promises.readdir(folder);
  const version = names.reduce((newest, name) => Math.max(newest, Number(FORMAT_NAME.exec(name)?.[1] ?? 0)), 0);
  if (version > FORMAT_VERSION) {
    const problem = `The state folder ${folder} has format ${version}, and this Millrace reads up to ${FORMAT_VERSION}.`;
    throw new StateFolderError('newer-format', `${problem} Upgrade, or delete the folder to have it rebuilt.`);
  }
  if (version < FORMAT_VERSION) await promises.writeFile(join(folder, `.format-${FORMAT_VERSION}`), '');
}

class LockedFolder implements StateFolder {
  /** By path. */
  private readonly files = new Map<string, StoreFile>();
  private closing: Promise<void> | undefined;

  constructor(
    private readonly path: string,
    private readonly lock: FolderLock,
    private readonly logger: Logger,
  ) {}

  taskIds(): string[] {
    try {
      const entries = readdirSync(this.path, { withFileTypes: true });
      return entries.filter((entry) => entry.isDirectory() && this.hasStores(entry.name)).map(({ name }) => name);
    } catch (error) {
      throw unusable('list', this.path, error);
    }
  }

  async open(taskId: string, store: string): Promise<KeyValueFile> {
    this.checkOpen();
    const taskPath = join(this.path, taskId);
    const path = `${taskPath}/${store}`;
    assert(!this.files.has(path), 'a store is opened once');
    try {
      mkdirSync(taskPath, { recursive: true });
    } catch (error) {
      throw unusable('create', taskPath, error);
    }
    const file: StoreFile = new StoreFile(path, this.logger, () => {
      if (this.files.get(path) === file) this.files.delete(path);
    });
    this.files.set(path, file);
    try {
      await file.open();
    } catch (error) {
      await file.close();
      throw error;
    }
    return file;
  }

  async remove(taskId: string): Promise<void> {
    this.checkOpen();
    const path = join(this.path, taskId);
    assert(![...this.files.keys()].some((each) => each.startsWith(`${path}/`)), "a removed task's files are closed");
    await attempt('remove', path, () => promises.rm(path, { recursive: true, force: true }));
  }

  close(): Promise<void> {
    return (this.closing ??= this.closeFiles().finally(() => this.lock.release()));
  }

  private async closeFiles(): Promise<void> {
    const closes = Array.from(this.files.values(), (file) => file.close());
    await Promise.allSettled(closes);
    await Promise.all(closes);
  }

  /** A folder that someone else put here is no task's, and so is never removed. */
  private hasStores(name: string): boolean {
    try {
      return readdirSync(join(this.path, name)).some((file) => /\.(mdb|checkpoint)$/.test(file));
    } catch {
      // Such as a volume's lost+found.
      return false;
    }
  }

  private checkOpen(): void {
    if (this.closing) throw new StateFolderError('unusable', `The state folder ${this.path} is closed.`);
  }
}
