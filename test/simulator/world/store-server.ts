import { NodeTree, type NodeEffect } from '../../../src/metadata/embedded/node-tree';
import { writeRequestBytes } from '../../../src/platform/zookeeper/request-size';
import { StoreError, type StoredNode, type StoreOperation } from '../../../src/ports/metadata-store';
import { parentFolder as parentOf } from '../../../src/ports/whole-files';
import { Signal } from './signal';
import type { Timeline } from './timeline';

export const STORE_HOST = 'store';
/** Sessions are checked this often, so one outlives its timeout by up to this much. */
const EXPIRY_TICK_MS = 250;

export interface ServerSession {
  readonly id: number;
  readonly hostName: string;
  readonly timeoutMs: number;
  lastHeardMs: number;
  /** A write that was held up may land late, but never after a later write of its session. */
  lastWriteNumber: number;
  readonly watches: Map<string, () => void>;
}

/** The server side of a store with ZooKeeper's rules. */
export class StoreServer {
  /** After each change, with the host that made it. */
  readonly changed = new Signal<[hostName: string, effects: readonly NodeEffect[]]>();
  readonly expired = new Signal<[hostName: string]>();
  private readonly tree = new NodeTree();
  private readonly sessions = new Set<ServerSession>();
  private readonly ephemeralPaths = new Set<string>();
  private nextSessionId = 1;
  private freezes = 0;

  constructor(
    private readonly timeline: Timeline,
    private readonly maxRequestBytes: number,
  ) {
    timeline.after(EXPIRY_TICK_MS, this.expireSilentSessions);
  }

  read(path: string): StoredNode | undefined {
    const node = this.tree.get(path);
    return node && { data: node.data, version: node.version, createdSequence: node.createdSequence };
  }

  children(path: string) {
    return this.tree.children(path);
  }

  openSession(hostName: string, timeoutMs: number) {
    const [id, lastHeardMs] = [this.nextSessionId++, this.timeline.nowMs];
    const session: ServerSession = { id, hostName, timeoutMs, lastHeardMs, lastWriteNumber: 0, watches: new Map() };
    this.sessions.add(session);
    return session;
  }

  /** False when the session is over. */
  hearFrom(session: ServerSession) {
    session.lastHeardMs = this.timeline.nowMs;
    return this.sessions.has(session);
  }

  write(session: ServerSession, writeNumber: number, operations: readonly StoreOperation[]) {
    if (writeNumber < session.lastWriteNumber) throw new StoreError('failed', 'The session has moved');
    session.lastWriteNumber = writeNumber;
    if (writeRequestBytes(operations) > this.maxRequestBytes) throw new StoreError('refused', 'The write is too large');
    this.apply(session.hostName, this.tree.stage(operations, session.id));
  }

  /** As an operator would, with ZooKeeper's shell. */
  deleteNode(path: string) {
    if (this.tree.get(path)) this.apply('operator', this.tree.stage([{ type: 'delete', path }], 0));
  }

  endSession(session: ServerSession) {
    if (!this.sessions.delete(session)) return;
    const owned = [...this.ephemeralPaths].filter((path) => this.tree.get(path)?.owner === session.id);
    const deletions = owned.map((path) => ({ type: 'delete', path }) as const);
    if (deletions.length > 0) this.apply(STORE_HOST, this.tree.stage(deletions, session.id));
  }

  /** The host isn't told. It finds out when it next gets an answer. */
  expireSessionsOf(hostName: string) {
    for (const session of this.sessions) if (session.hostName === hostName) this.expire(session);
  }

  /** Stops the expiry of sessions. After the returned function, each has its whole timeout again. */
  freeze() {
    this.freezes++;
    return () => {
      this.freezes--;
      for (const session of this.sessions) this.hearFrom(session);
    };
  }

  private apply(hostName: string, effects: readonly NodeEffect[]) {
    this.tree.apply(effects);
    const changedPaths = new Set<string>();
    for (const { path, node, kind } of effects) {
      if (node.owner !== undefined) this.ephemeralPaths.add(path);
      changedPaths.add(path);
      if (kind !== 'set') changedPaths.add(parentOf(path));
    }
    for (const { watches } of this.sessions) {
      for (const [path, notify] of watches) if (changedPaths.has(path)) notify();
    }
    this.changed.emit(hostName, effects);
  }

  private expire(session: ServerSession) {
    this.expired.emit(session.hostName);
    this.endSession(session);
  }

  private readonly expireSilentSessions = () => {
    this.timeline.after(EXPIRY_TICK_MS, this.expireSilentSessions);
    if (this.freezes > 0) return;
    for (const session of this.sessions) {
      if (this.timeline.nowMs - session.lastHeardMs > session.timeoutMs) this.expire(session);
    }
  };
}
