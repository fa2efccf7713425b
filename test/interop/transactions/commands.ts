export interface Outgoing {
  readonly partition: number;
  readonly key: string;
  readonly value: string | null;
}

export interface Incoming extends Outgoing {
  readonly offset: number;
}

export interface Source {
  readonly group: string;
  readonly topic: string;
  readonly maxRecords: number;
  readonly protocol: 'classic' | 'consumer';
}

export interface SessionPlan {
  readonly transactionalId: string;
  readonly timeoutMs: number;
  /** With it the session also consumes: `read_committed`, in a group, from the earliest offset. */
  readonly source?: Source;
  /** Gives up on a silent broker within seconds. */
  readonly isImpatient?: true;
}

export interface ReaderPlan {
  readonly topic: string;
  readonly partitions: number;
  readonly isolation: 'read_committed' | 'read_uncommitted';
  readonly isImpatient?: true;
}

/** What a test can ask of one transactional producer. */
interface SessionCommands {
  /** Gets the producer's id and epoch, which fences earlier sessions of the same transactional id. */
  init(args: object): unknown;
  /** Polls the source briefly. Records that it gives belong to the next transaction, and must see it end. */
  take(args: object): Incoming[];
  begin(args: object): unknown;
  /** Waits until all are acknowledged. */
  send(args: { topic: string; records: readonly Outgoing[] }): unknown;
  /** Adds the offsets after the taken records to the transaction. */
  sendOffsets(args: object): unknown;
  /** False if the client aborted instead. After a failure the outcome is unknown. */
  commit(args: object): boolean;
  /** The taken records will come again. */
  abort(args: object): unknown;
  /** Leaves the group, but doesn't end an open transaction. */
  close(args: object): unknown;
}

export type SessionCommand = keyof SessionCommands;
export type ArgsOf<C extends SessionCommand> = Parameters<SessionCommands[C]>[0];
export type ResultOf<C extends SessionCommand> = ReturnType<SessionCommands[C]>;

export interface Session {
  call<C extends SessionCommand>(command: C, args?: ArgsOf<C>): Promise<ResultOf<C>>;
}

/** One client library, running. */
export interface TransactionalClient {
  open(plan: SessionPlan): Promise<Session>;
  /** Starts to read the topic from its beginning. The result grows as records come. */
  watch(plan: ReaderPlan): Promise<readonly Incoming[]>;
  /** The end of the library's own log. */
  log(): string;
  close(): Promise<unknown>;
}
