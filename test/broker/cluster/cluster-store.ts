import {
  StoreError,
  type MetadataSession,
  type MetadataStore,
  type StoreOperation,
} from '../../../src/ports/metadata-store';

type WriteFault = { path: string; lands: boolean; times: number };

/** One broker's way to a store, with the faults that ZooKeeper can show it. */
export class UnreliableStore implements MetadataStore {
  /** While set, no session opens. */
  isAway = false;
  openAttempts = 0;
  watchCount = 0;
  readonly writes: (readonly StoreOperation[])[] = [];
  /** As the store sees them, the latest last. */
  private readonly sessions: MetadataSession[] = [];
  private endForBroker: (() => void) | undefined;
  private readonly faults: WriteFault[] = [];

  constructor(public store: MetadataStore) {}

  /** The next writes that touch the path get no answer. */
  loseWrites(path: string, { lands, times = 1 }: { lands: boolean; times?: number }) {
    this.faults.push({ path, lands, times });
  }

  /** The broker gives its session up. The store doesn't know, and keeps its nodes. */
  loseSession() {
    this.endForBroker?.();
  }

  /** The store ends the sessions opened so far, all or all but the latest. */
  async expire({ sparingLatest = false } = {}) {
    await Promise.all(this.sessions.slice(0, sparingLatest ? -1 : undefined).map((session) => session.close()));
  }

  async openSession(): Promise<MetadataSession> {
    this.openAttempts++;
    if (this.isAway) throw new StoreError('closed', 'No server answered');
    const session = await this.store.openSession();
    this.sessions.push(session);
    let isLost = false;
    const lost = new Promise<void>((resolve) => {
      this.endForBroker = () => {
        isLost = true;
        resolve();
      };
    });
    const unlessLost = <T>(action: () => Promise<T>) =>
      isLost ? Promise.reject(new StoreError('closed', 'The session has ended')) : action();
    return {
      ended: Promise.race([session.ended, lost]),
      read: (path) => unlessLost(() => session.read(path)),
      children: (path) => unlessLost(() => session.children(path)),
      watch: (path, onChange) => {
        this.watchCount++;
        return unlessLost(() => session.watch(path, () => isLost || onChange()));
      },
      write: (operations) => unlessLost(() => this.write(session, operations)),
      close: () => (isLost ? Promise.resolve() : session.close()),
    };
  }

  close() {
    return this.expire();
  }

  private async write(session: MetadataSession, operations: readonly StoreOperation[]) {
    this.writes.push(operations);
    const fault = this.faults.find(({ path, times }) => times > 0 && operations.some((each) => each.path === path));
    if (fault === undefined) return session.write(operations);
    fault.times--;
    if (fault.lands) await session.write(operations).catch(() => undefined);
    throw new StoreError('failed', 'The connection was lost');
  }
}
