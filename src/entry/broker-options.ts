/// <reference lib="esnext.disposable" preserve="true" />
import type { Logger } from '../ports/logger';

/** Broker settings by Kafka's dotted names, such as `{ 'num.partitions': 3 }`. Undefined leaves one unset. */
export type Settings = Readonly<Record<string, string | number | bigint | boolean | readonly string[] | undefined>>;

export interface BrokerOptions {
  /** The path of a Kafka `server.properties`. */
  readonly propertiesFile?: string | undefined;
  /** These win over the file's. */
  readonly settings?: Settings | undefined;
  /** `console` fits. By default, warnings and errors go to stderr. */
  readonly logger?: Logger | undefined;
}

export interface RunningBroker extends AsyncDisposable {
  readonly id: number;
  readonly clusterId: string;
  /** The `host:port` at which a client on this machine reaches the first listener. */
  readonly bootstrapServers: string[];
  /** As bound, so port 0 has become a real one. The host of a listener on every interface is empty. */
  readonly listeners: readonly { readonly name: string; readonly host: string; readonly port: number }[];
  /** Resolves if the broker has stopped itself, because another took its id or ZooKeeper no longer holds its cluster. */
  readonly failure: Promise<Error>;
  /**
   * Hands its leaderships to other brokers, closes the connections, syncs the logs and unlocks the data folders.
   * It may be called more than once.
   */
  close(): Promise<void>;
}
