import { promises, rmSync } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import {
  MAX_STORED_KEY_BYTES,
  StateFolderError,
  type ByteString,
  type Entry,
  type KeyValueFile,
  type Write,
} from '../../ports/key-value-store';
import type { Logger } from '../../ports/logger';
import { attempt, unusable } from './folder-errors';
import { openDatabase, type Database } from './lmdb-database';
import { checkSeal, currentBoot, syncAndSeal, writeSeal, type Seal } from './seal';

/** Each write may dirty a page, and LMDB keeps the memory of its largest transaction until the file is closed. */
const MAX_STEP_WRITES = 512;
const MAX_STEP_BYTES = 1024 * 1024;

/** An LMDB file, and the seal that holds its checkpoint. */
export class StoreFile implements KeyValueFile {
  private database: Database | undefined;
  private seal: Seal | undefined;
  private fault: StateFolderError | undefined;
  private lastChange: Promise<unknown> = Promise.resolve();
  private readonly dataPath: string;
  private readonly sealPath: string;

  constructor(
    /** Without an extension. */
    path: string,
    private readonly logger: Logger,
    private readonly onClose: () => void,
  ) {
    this.dataPath = `${path}.mdb`;
    this.sealPath = `${path}.checkpoint`;
  }

  get checkpoint(): string | undefined {
    return this.seal?.checkpoint;
  }

  open(): Promise<void> {
    return this.inTurn('open', async () => {
      const { seal, damage } = await checkSeal(this.sealPath, this.dataPath);
      if (damage !== undefined) {
        this.logger.warn('A store will be rebuilt from its topic', { path: this.dataPath, reason: damage });
      }
      this.seal = seal;
      if (seal === undefined) await this.startAfresh();
      else this.database = openDatabase(this.dataPath);
    });
  }

  get(key: ByteString): ByteString | undefined {
    const database = this.opened();
    try {
      return database.get(key);
    } catch (error) {
      throw this.condemn('read', error);
    }
  }

  scan(from: ByteString, to: ByteString, limit: number, isReverse: boolean): Entry[] {
    const database = this.opened();
    const entries: Entry[] = [];
    if (from >= to || limit < 1) return entries;
    // A bound that LMDB can't take is cut, which may start the scan one key early.
    const start = (isReverse ? to : from).slice(0, MAX_STORED_KEY_BYTES) || '\0';
    try {
      for (const { key, value } of database.getRange({ start, end: undefined as never, reverse: isReverse })) {
        if (isReverse ? key < from : key >= to) break;
        if (key >= from && key < to && entries.push([key, value]) >= limit) break;
      }
    } catch (error) {
      throw this.condemn('read', error);
    }
    return entries;
  }

  write(writes: readonly Write[], checkpoint: string): Promise<void> {
    return this.inTurn('write', async () => {
      const database = this.opened();
      const { seal, fault } = this;
      if (fault !== undefined) throw fault;
      if (writes.length === 0 && checkpoint === seal?.checkpoint) return;
      if (writes.length > 0 && seal) await writeSeal(this.sealPath, { ...seal, writingInBoot: currentBoot() });
      let next: Seal;
      try {
        for (let index = 0; index < writes.length;) {
          index = database.transactionSync(() => writeStep(database, writes, index));
          await nextTurn();
        }
        next = await syncAndSeal(this.dataPath, checkpoint);
      } catch (error) {
        throw this.condemn('write', error);
      }
      await writeSeal(this.sealPath, next);
      this.seal = next;
    });
  }

  clear(): Promise<void> {
    return this.inTurn('clear', async () => {
      await this.opened().close();
      this.database = undefined;
      await this.startAfresh();
    });
  }

  close(): Promise<void> {
    return this.inTurn('close', async () => {
      const { database } = this;
      this.database = undefined;
      await database?.close();
      this.onClose();
    });
  }

  private async startAfresh(): Promise<void> {
    this.seal = this.fault = undefined;
    await writeSeal(this.sealPath, null);
    await promises.rm(this.dataPath, { force: true });
    this.database = openDatabase(this.dataPath);
  }

  private inTurn(operation: string, change: () => Promise<void>): Promise<void> {
    const done = this.lastChange.then(() => attempt(operation, this.dataPath, change));
    this.lastChange = done.catch(() => undefined);
    return done;
  }

  private opened(): Database {
    if (this.database === undefined) throw new StateFolderError('unusable', `${this.dataPath} is closed.`);
    return this.database;
  }

  /** After a fault nothing vouches for the file, so the next start rebuilds it. */
  private condemn(operation: string, cause: unknown): StateFolderError {
    this.fault = unusable(operation, this.dataPath, cause);
    try {
      rmSync(this.sealPath, { force: true });
    } catch {
      // The first fault is the one to report.
    }
    return this.fault;
  }
}

/** Gives the index at which the next step starts. */
function writeStep(database: Database, writes: readonly Write[], start: number): number {
  let [index, bytes] = [start, 0];
  for (const [key, value] of writes.slice(start, start + MAX_STEP_WRITES)) {
    if (value === null) database.removeSync(key);
    else database.putSync(key, value);
    index++;
    bytes += key.length + (value?.length ?? 0);
    if (bytes >= MAX_STEP_BYTES) break;
  }
  return index;
}
