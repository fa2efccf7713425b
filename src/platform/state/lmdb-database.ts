import { rmSync } from 'node:fs';
import type * as Lmdb from 'lmdb';
import { StateFolderError, type ByteString } from '../../ports/key-value-store';
import { loadPackage } from '../load-package';

export type Database = Lmdb.RootDatabase<ByteString, ByteString>;

/** It sets the longest key, so it is the same on every system. */
export const PAGE_BYTES = 4096;

/** The library's reused buffers have a `length` of their own, which is shorter than their memory. */
function latin1Of(bytes: Uint8Array, start: number, end: number): ByteString {
  return (Buffer.prototype as Buffer).toString.call(bytes, 'latin1', start, end);
}

const keyEncoder = {
  writeKey(key: ByteString, target: Uint8Array, start: number): number {
    for (let index = 0; index < key.length; index++) target[start + index] = key.charCodeAt(index);
    return start + key.length;
  },
  readKey: latin1Of,
};

const encoder = {
  encode: (value: ByteString): Buffer => Buffer.from(value, 'latin1'),
  decode: (bytes: Uint8Array): ByteString => latin1Of(bytes, 0, bytes.length),
};

function loadLibrary(): typeof Lmdb {
  try {
    return loadPackage('lmdb') as typeof Lmdb;
  } catch (cause) {
    const problem = `lmdb has no binary for ${process.platform}-${process.arch} here.`;
    const advice = 'Install again on this machine, without --omit=optional, or keep the stores in memory.';
    throw new StateFolderError('unusable', `${problem} ${advice}`, { cause });
  }
}

/** Its commits aren't synced. The caller must hold the folder's lock. */
export function openDatabase(path: string): Database {
  // LMDB's table of readers holds nothing that should outlast a process.
  rmSync(`${path}-lock`, { force: true });
  const options = { path, noSubdir: true, noSync: true, pageSize: PAGE_BYTES, keyEncoder, encoder };
  return loadLibrary().open<ByteString, ByteString>(options);
}
