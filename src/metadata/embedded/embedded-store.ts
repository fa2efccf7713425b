import {
  StoreError,
  type MetadataSession,
  type MetadataStore,
  type StoredNode,
  type StoreOperation,
} from '../../ports/metadata-store';
import { parentFolder as parentOf } from '../../ports/whole-files';
import { SerialQueue } from '../serial-queue';
import { Journal, type JournalHost, type JournalOptions } from './journal';
import { NodeTree, type NodeEffect } from './node-tree';

interface Session {
  readonly id: number;
  readonly watches: { readonly path: string; readonly onChange: () => void }[];
  readonly onEnded: () => void;
  isOpen: boolean;
}

function treeOf(seed: readonly StoreOperation[]): NodeTree {
  const tree = new NodeTree();
  tree.apply(tree.stage(seed, 0));
  return tree;
}

/** The store for brokers that share one process. Ephemeral nodes never reach the disk, as no session outlives it. */
export class EmbeddedStore implements MetadataStore {
  private readonly sessions = new Set<Session>();
  private readonly ephemeralOwners = new Map<string, number>();
  /** Each session has one writer, which waits for its answer, so the sessions bound this. */
  private readonly writes = new SerialQueue();
  private nextSessionId = 1;
  private isClosed = false;

  /** With no arguments, an empty store in memory. */
  constructor(
    private readonly tree = new NodeTree(),
    private readonly journal?: Journal,
  ) {}

  /** Makes a store on disk that holds `seed` from its first moment. */
  static async create(
    seed: readonly StoreOperation[],
    options: JournalOptions,
    host: JournalHost,
  ): Promise<EmbeddedStore> {
    const tree = treeOf(seed);
    return new EmbeddedStore(tree, await Journal.create(tree, options, host));
  }

  static async open(options: JournalOptions, host: JournalHost): Promise<EmbeddedStore> {
    const { journal, tree } = await Journal.open(options, host);
    return new EmbeddedStore(tree, journal);
  }

  openSession(): Promise<MetadataSession> {
    let onEnded!: () => void;
    const ended = new Promise<void>((resolve) => (onEnded = resolve));
    const session: Session = { id: this.nextSessionId++, watches: [], onEnded, isOpen: !this.isClosed };
    const whileOpen = <T>(action: () => T | Promise<T>): Promise<T> =>
      session.isOpen ? Promise.resolve(action()) : Promise.reject(new StoreError('closed', 'The session has ended'));
    return whileOpen<MetadataSession>(() => {
      this.sessions.add(session);
      return {
        ended,
        read: (path) => whileOpen(() => this.read(path)),
        children: (path) => whileOpen(() => this.tree.children(path)),
        write: (operations) => whileOpen(() => this.writes.run(() => this.write(operations, session))),
        watch: (path, onChange) => whileOpen(() => void session.watches.push({ path, onChange })),
        close: () => this.endSession(session),
      };
    });
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.all([...this.sessions].map((session) => this.endSession(session)));
    // A last write may have queued a compaction behind the sessions' ends.
    await this.writes.run(() => this.journal?.close());
  }

  private read(path: string): StoredNode | undefined {
    const node = this.tree.get(path);
    return node && { data: node.data, version: node.version, createdSequence: node.createdSequence };
  }

  private async write(operations: readonly StoreOperation[], session: Session): Promise<void> {
    const { journal, tree } = this;
    const effects = tree.stage(operations, session.id);
    const durable = effects.filter(({ node }) => node.owner === undefined);
    if (journal !== undefined && durable.length > 0) await journal.append(tree.sequence + 1, durable);
    tree.apply(effects);
    for (const { path, node, kind } of effects) {
      if (kind === 'deleted') this.ephemeralOwners.delete(path);
      else if (node.owner !== undefined) this.ephemeralOwners.set(path, node.owner);
    }
    if (journal?.wantsCompaction === true) {
      void this.writes.run(() => (journal.wantsCompaction ? journal.compact(tree) : undefined));
    }
    this.notify(effects);
  }

  private notify(effects: readonly NodeEffect[]): void {
    const touched = new Set<string>();
    for (const { path, kind } of effects) {
      touched.add(path);
      if (kind !== 'set') touched.add(parentOf(path));
    }
    for (const session of this.sessions) {
      for (const { path, onChange } of session.watches) if (touched.has(path)) onChange();
    }
  }

  private endSession(session: Session): Promise<void> {
    session.isOpen = false;
    session.onEnded();
    if (!this.sessions.delete(session)) return this.writes.drained();
    return this.writes.run(() => {
      const owned = [...this.ephemeralOwners].filter(([, owner]) => owner === session.id);
      return this.write(
        owned.map(([path]) => ({ type: 'delete', path })),
        session,
      );
    });
  }
}
