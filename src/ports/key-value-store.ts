/** Bytes, one to a character (Latin-1). Unlike Buffers they are map keys, compare with `<`, and pin no larger block. */
export type ByteString = string;

export type Entry = readonly [key: ByteString, value: ByteString];
/** Null deletes the key. */
export type Write = readonly [key: ByteString, value: ByteString | null];

export const MAX_STORED_KEY_BYTES = 1978;

/** A sorted map on disk. Keys have 1 to `MAX_STORED_KEY_BYTES` bytes. */
export interface KeyValueFile {
  /** What the last whole `write` gave. */
  readonly checkpoint: string | undefined;
  get(key: ByteString): ByteString | undefined;
  /** The first `limit` of the keys with `from <= key < to`, or the last ones, from the end. The bounds may be of any length. */
  scan(from: ByteString, to: ByteString, limit: number, isReverse: boolean): Entry[];
  /** The writes are in order of key. A crash may leave some of them with the old checkpoint, never the new one without them all. */
  write(writes: readonly Write[], checkpoint: string): Promise<void>;
  /** Removes every key, and the checkpoint. */
  clear(): Promise<void>;
  close(): Promise<void>;
}

/** One instance's files, by task and store. Both names are safe as file names. A fault is a `StateFolderError`. */
export interface StateFolder {
  /** Those that have files. */
  taskIds(): string[];
  /** Creates it if it is missing. One that is damaged is emptied, since its changelog has it all. */
  open(taskId: string, store: string): Promise<KeyValueFile>;
  /** Its files must be closed. */
  remove(taskId: string): Promise<void>;
  /** Closes the files that are still open, and unlocks the folder. */
  close(): Promise<void>;
}

/** The message names the folder and the cause, and says what to do. */
export class StateFolderError extends Error {
  override readonly name = 'StateFolderError';

  constructor(
    readonly fault: 'locked' | 'newer-format' | 'unusable',
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}
