/// <reference lib="esnext.disposable" preserve="true" />
import type { Settings } from '../../entry/broker-options';
import type { Logger } from '../../ports/logger';
import type { ApiName, ErrorName, Fault, FaultOptions } from './faults';
import type {
  ReadOptions,
  RecordToSend,
  RecordWaitOptions,
  SentRecord,
  TestRecord,
  TopicToCreate,
  WaitOptions,
} from './records';
import type { ClusterSecurityOptions, TestAcl, TestClientOptions, TestMechanism } from './security';

export interface ClusterOptions extends ClusterSecurityOptions {
  /** From 1 to 16, with ids from 1. By default 1, or as many as the folder has. */
  readonly brokers?: number | undefined;
  /** Created before the start resolves, unless the folder has them already. */
  readonly topics?: readonly (string | TopicToCreate)[] | undefined;
  /** Written in order to the topics that this start creates, which include any that `topics` leaves out. */
  readonly records?: readonly RecordToSend[] | undefined;
  /** For every broker. The cluster chooses ids, listeners and data folders itself. */
  readonly settings?: Settings | undefined;
  /** Keeps the data here, for a later start to find. By default it is in memory. */
  readonly folder?: string | undefined;
  /** Runs the brokers in a worker thread, out of reach of fake timers and blocking calls. */
  readonly worker?: boolean | undefined;
  /** The `timeoutMs` of the waits that give none. 4,000 by default, which ends before Jest and Vitest give up on a test. */
  readonly waitTimeoutMs?: number | undefined;
  /** `console` fits. By default nothing is logged. */
  readonly logger?: Logger | undefined;
}

export interface Partition {
  readonly topic: string;
  readonly partition: number;
}

/** What a coordinator looks after. */
export type Coordinated = { readonly groupId: string } | { readonly transactionalId: string };

export interface StableGroup {
  readonly members: readonly {
    readonly memberId: string;
    readonly clientId: string;
    readonly assignment: readonly Partition[];
  }[];
}

export interface TestCluster extends AsyncDisposable {
  /** The `host:port` of each broker, in the order of their ids. They stay the same until `close`. */
  readonly bootstrapServers: string[];
  /** How to connect as this user: by default the first, and with PLAIN. */
  clientOptions(user?: string, mechanism?: TestMechanism): TestClientOptions;
  /** Replaces all ACLs. Resolves once every running broker goes by the new ones. */
  setAcls(acls: readonly TestAcl[]): Promise<void>;

  /** Writes the records in order, and creates the topics that don't exist. */
  send(records: readonly RecordToSend[]): Promise<SentRecord[]>;
  /** All that the topic holds now, by partition and then by offset. */
  read<Key = string, Value = string>(
    topic: string,
    options?: ReadOptions<Key, Value>,
  ): Promise<TestRecord<Key, Value>[]>;
  /** Reads from the topic's start, which needn't exist yet, and resolves to the first `count` records that match. */
  waitForRecords<Key = string, Value = string>(
    topic: string,
    options?: RecordWaitOptions<Key, Value>,
  ): Promise<TestRecord<Key, Value>[]>;
  /** Until the group has members, or exactly `members` of them, and isn't rebalancing. */
  waitForStableGroup(
    groupId: string,
    options?: WaitOptions & { readonly members?: number | undefined },
  ): Promise<StableGroup>;
  /** Until the group has committed past every record of `topics`: by default, those that it reads or has offsets in. */
  waitForZeroLag(
    groupId: string,
    options?: WaitOptions & { readonly topics?: readonly string[] | undefined },
  ): Promise<void>;
  /** A broker's id. */
  leaderOf(partition: Partition): Promise<number>;
  coordinatorOf(coordinated: Coordinated): Promise<number>;

  /** As SIGTERM does: it hands its leaderships over, and syncs its logs. */
  stopBroker(brokerId: number): Promise<void>;
  /** As SIGKILL does, except that the others notice at once. */
  crashBroker(brokerId: number): Promise<void>;
  /** Stops it if it runs, and starts it with its data and its port. Resolves once its replicas are in sync. */
  restartBroker(brokerId: number): Promise<void>;
  /** Cuts it off from clients, brokers and metadata. It runs on, and its connections go silent. */
  isolateBroker(brokerId: number): Promise<void>;
  /** Ends an isolation. Resolves once its replicas are in sync. */
  reconnectBroker(brokerId: number): Promise<void>;
  /** To the broker `to`, or by default to any other. Resolves to its id, once it serves. */
  moveLeader(move: Partition & { readonly to?: number | undefined }): Promise<number>;
  moveCoordinator(move: Coordinated & { readonly to?: number | undefined }): Promise<number>;

  /** Answers the next requests with the error, and doesn't apply them. */
  failRequests(api: ApiName, error: ErrorName, options?: FaultOptions): Promise<Fault>;
  /** Holds the next requests back, and then applies them. With `Infinity`, until the fault is removed. */
  delayRequests(api: ApiName, delayMs: number, options?: FaultOptions): Promise<Fault>;
  /** Applies the next requests, and closes the connection in the place of each reply. */
  dropReplies(api: ApiName, options?: FaultOptions): Promise<Fault>;

  /** Makes the brokers' time jump ahead. Resolves once the records, sessions and transactions that expire by it have. */
  advanceClock(ms: number): Promise<void>;
  /** Compacts every replica of a compacted topic now, up to its last record. */
  compact(topic: string): Promise<void>;

  /** Stops the brokers, and ends the calls under way. It may be called more than once. */
  close(): Promise<void>;
}
