export interface StoredNode {
  readonly data: string;
  /** 0 when created; each `set` adds one. */
  readonly version: number;
  /** The place of the write that created it among all the store's writes: greater for a node created later. */
  readonly createdSequence: number;
}

/** Paths are absolute, with no trailing slash. Without a `version`, any version will do. */
export type StoreOperation =
  /** The parent must exist and not be ephemeral. An ephemeral node goes when its session ends. */
  | { readonly type: 'create'; readonly path: string; readonly data: string; readonly ephemeral?: boolean }
  | { readonly type: 'set'; readonly path: string; readonly data: string; readonly version?: number }
  /** The node must have no children. */
  | { readonly type: 'delete'; readonly path: string; readonly version?: number }
  | { readonly type: 'check'; readonly path: string; readonly version: number };

export type StoreFault =
  /** An operation's condition didn't hold. Nothing was written. */
  | 'conflict'
  /** There is no room. Nothing was written, and a later write may work. */
  | 'full'
  /** The request is too large or not permitted. Nothing was written, and repeating it won't help. */
  | 'refused'
  /** The write may or may not turn out to have happened. */
  | 'failed'
  /** The session has ended. Nothing was written. */
  | 'closed';

/** The only error that a session rejects with. */
export class StoreError extends Error {
  override readonly name = 'StoreError';

  constructor(
    readonly fault: StoreFault,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

export function hasFault(error: unknown, ...faults: StoreFault[]): error is StoreError {
  return error instanceof StoreError && faults.includes(error.fault);
}

export interface MetadataSession {
  /** Resolves once the session is over, whether it was closed or has expired. It never rejects. */
  readonly ended: Promise<void>;
  /** Undefined when there is no such node. */
  read(path: string): Promise<StoredNode | undefined>;
  /** Names in no set order; none for a missing node. */
  children(path: string): Promise<string[]>;
  /** All or nothing, each operation seeing those before it. Durable before it resolves or any session can read it. */
  write(operations: readonly StoreOperation[]): Promise<void>;
  /**
   * Until the session ends, calls back after the node is created, set or deleted, or gains or loses a child.
   * One call may stand for several changes, or for none, so read again.
   * No change after the promise resolves is missed.
   */
  watch(path: string, onChange: () => void): Promise<void>;
  /** Ends the session, and with it its watches and ephemeral nodes. Harmless to repeat. */
  close(): Promise<void>;
}

/** A tree of versioned nodes with ZooKeeper's rules. All sessions see its writes in one order. */
export interface MetadataStore {
  /** Whoever can reach it can read and change its nodes, so it is no place for a secret. */
  readonly isPublic?: boolean;
  /** The session sees every write that was done before this call. */
  openSession(): Promise<MetadataSession>;
  /** Waits for the writes under way, and ends every session. */
  close(): Promise<void>;
}
