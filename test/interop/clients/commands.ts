export const CODECS = ['none', 'gzip', 'snappy', 'lz4', 'zstd'] as const;
export type Codec = (typeof CODECS)[number];

export interface Message {
  readonly key: string | null;
  readonly value: string | null;
  readonly headers: readonly (readonly [key: string, value: string | null])[];
}

export interface Membership {
  readonly group: string;
  readonly topic: string;
  /** For the broker to match. The consumer subscribes to it, rather than to `topic`. */
  readonly pattern?: string;
  /** The first three belong to the classic protocol, and the last is the consumer protocol. Left out: the client's default. */
  readonly rebalancing?: 'eager' | 'round-robin' | 'cooperative' | 'by the broker';
  /** One of the broker's. */
  readonly assignor?: 'uniform' | 'range';
  readonly instanceId?: string;
  /** Its timeouts are seconds, and it commits five times a second. */
  readonly isImpatient?: true;
}

export const EARLIEST = -2;
export const LATEST = -1;

/** What a test can ask of a client. Commands on offsets are about partition 0. */
interface Commands {
  /** In the library's own names, `bootstrap.servers` among them. Live consumers and streams keep those that they had. */
  connectWith(args: { settings: Readonly<Record<string, string>> }): unknown;
  /** Makes a connection, and fails as soon as that is refused. */
  logIn(args: object): unknown;
  /**
   * Gives the offsets. One producer for each codec and `idempotent` lives as long as the client.
   * Left out, they are the client's defaults.
   */
  produce(args: {
    topic: string;
    partition: number;
    messages: readonly Message[];
    codec?: Codec;
    idempotent?: true;
  }): number[];
  /**
   * Starts an idempotent `acks=all` producer that has short timeouts and retries for ever. Each round it sends one
   * record to every partition, keyed `<name> <round>`, and waits for no reply. Each record's fate is a `Delivery`.
   */
  startStream(args: { topic: string; partitions: number; name: string; value: string; intervalMs: number }): unknown;
  /** Waits for every delivery, and gives the number of rounds. */
  stopStream(args: object): number;
  /** Starts a consumer, at the earliest offset unless its group has committed one. It commits as the client does. */
  subscribe(args: Membership & { consumer: number }): unknown;
  closeConsumer(args: { consumer: number }): unknown;
  /** Makes the live producers and consumers look the topic up afresh. */
  forgetTopic(args: { topic: string }): unknown;

  listBrokers(args: object): string[];
  listTopics(args: object): string[];
  countPartitions(args: { topic: string }): number;
  offsetAt(args: { topic: string; timestamp: number }): number;

  createTopic(args: { topic: string; partitions: number; configs: Record<string, string> }): unknown;
  growTopic(args: { topic: string; partitions: number }): unknown;
  deleteTopic(args: { topic: string }): unknown;
  deleteRecords(args: { topic: string; offset: number }): unknown;
  getTopicConfig(args: { topic: string; name: string }): string;
  setTopicConfig(args: { topic: string; name: string; value: string }): unknown;
  getBrokerConfig(args: { name: string }): string;
  listGroups(args: object): string[];
  /** `assignments` has each member's partitions. */
  describeGroup(args: { group: string }): { state: string; assignments: number[][] };
  getGroupOffset(args: { group: string; topic: string }): number;
  setGroupOffset(args: { group: string; topic: string; offset: number }): unknown;
  deleteGroup(args: { group: string }): unknown;
}

export type Command = keyof Commands;
export type ArgsOf<C extends Command> = Parameters<Commands[C]>[0];
export type ResultOf<C extends Command> = ReturnType<Commands[C]>;
export type Handlers = { [C in Command]?: (args: ArgsOf<C>) => Promise<ResultOf<C>> };

export interface Received extends Message {
  readonly partition: number;
  readonly offset: number;
}

export type ConsumerEvent = { readonly consumer: number } & (
  | { readonly event: 'record'; readonly record: Received }
  | { readonly event: 'assigned' | 'revoked'; readonly partitions: readonly number[] }
  | { readonly event: 'committed'; readonly offset: number }
  | { readonly event: 'error'; readonly error: string }
);

export interface Delivery {
  readonly event: 'delivery';
  readonly key: string;
  readonly partition: number;
  /** Negative when the client knows only that the record was written. */
  readonly offset: number;
  readonly error?: string;
}

type DriverEvent = ConsumerEvent | Delivery;

/** One client library, running. A failed command rejects with an error whose `code` is Kafka's, where it has one. */
export interface Driver {
  call<C extends Command>(command: C, args: ArgsOf<C>): Promise<ResultOf<C>>;
  /** The end of the library's own log. */
  log(): string;
  close(): Promise<unknown>;
}

/** `bootstrapServers` is a comma list. */
export type OpenDriver = (bootstrapServers: string, emit: (event: DriverEvent) => void) => Promise<Driver>;

export function callOn(handlers: Handlers): Driver['call'] {
  return (command, args) => {
    const handler = handlers[command];
    if (handler === undefined) throw new Error(`This client has no ${command}.`);
    return handler(args);
  };
}
