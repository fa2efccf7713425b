import { parseConnectString, type Ensemble } from '../../base/zookeeper-address';
import { StoreError, type MetadataSession, type MetadataStore } from '../../ports/metadata-store';
import type { Credentials } from './library';
import { ZooKeeperSession } from './zookeeper-session';

export interface ZooKeeperOptions {
  /** Like `zk1:2181,zk2:2181/millrace`. */
  readonly connectString: string;
  /** The servers may grant another. It is also how long a session looks for a server before it ends. */
  readonly sessionTimeoutMs: number;
  /** How long a new session looks for its first server. By default, the session timeout. */
  readonly connectionTimeoutMs?: number;
  /** For digest authentication. The nodes that are created can then be read and changed by this user alone. */
  readonly credentials?: Credentials | undefined;
}

/** The store for brokers in separate processes. Each session has a connection of its own. */
export class ZooKeeperStore implements MetadataStore {
  readonly isPublic: boolean;
  private readonly ensemble: Ensemble;
  private readonly sessions = new Set<ZooKeeperSession>();
  private isClosed = false;

  constructor(private readonly options: ZooKeeperOptions) {
    const ensemble = parseConnectString(options.connectString);
    if ('problem' in ensemble) throw new StoreError('refused', `ZooKeeper's address ${ensemble.problem}`);
    this.ensemble = ensemble;
    this.isPublic = options.credentials === undefined;
  }

  async openSession(): Promise<MetadataSession> {
    if (this.isClosed) throw new StoreError('closed', 'The store is closed');
    const session = new ZooKeeperSession(this.ensemble, this.options);
    this.sessions.add(session);
    void session.ended.then(() => this.sessions.delete(session));
    try {
      await session.open();
      return session;
    } catch (error) {
      await session.close();
      throw error;
    }
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.all([...this.sessions].map((session) => session.close()));
  }
}
