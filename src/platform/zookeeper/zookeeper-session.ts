import { StoreError, type MetadataSession, type StoredNode, type StoreOperation } from '../../ports/metadata-store';
import type { Ensemble } from '../../base/zookeeper-address';
import type { Answer, Request } from './connection';
import { transactionOf } from './library';
import { isValidPath, underChroot } from './paths';
import { MAX_REQUEST_BYTES, writeRequestBytes } from './request-size';
import { SessionLink, type LinkOptions } from './session-link';

const CONFLICTS = ['NO_NODE', 'NODE_EXISTS', 'BAD_VERSION', 'NOT_EMPTY', 'NO_CHILDREN_FOR_EPHEMERALS', 'BAD_ARGUMENTS'];

function errorOf(name: string, action: string): StoreError {
  if (name === 'NO_AUTH') {
    return new StoreError('refused', `ZooKeeper's ACLs don't allow ${action}. Check the user name and password.`);
  }
  return new StoreError(CONFLICTS.includes(name) ? 'conflict' : 'failed', `ZooKeeper answered ${name} to ${action}`);
}

/** Undefined for a missing node. */
function valueOf<T>(answer: Answer<T>, path: string): T | undefined {
  if (answer.error === undefined) return answer.value;
  if (answer.error === 'NO_NODE') return undefined;
  throw errorOf(answer.error, `a read of ${JSON.stringify(path)}`);
}

interface Watch {
  readonly path: string;
  /** One function for the watch's life, so that the library doesn't register it twice. */
  readonly onEvent: () => void;
}

export class ZooKeeperSession implements MetadataSession {
  readonly ended: Promise<void>;
  private readonly link: SessionLink;
  private readonly watches = new Set<Watch>();

  constructor(
    private readonly ensemble: Ensemble,
    private readonly options: LinkOptions,
  ) {
    // Watches go with their connection, and anything may have changed since.
    this.link = new SessionLink(ensemble.servers, options, () => this.watches.forEach(({ onEvent }) => onEvent()));
    this.ended = this.link.ended;
  }

  /** Waits for the first connection, and creates the chroot if it is missing. */
  async open(): Promise<void> {
    if (await this.read('/')) return;
    let path = '';
    let failure: unknown;
    for (const name of this.ensemble.chroot.slice(1).split('/')) {
      path += `/${name}`;
      // A node may be there already, or be another broker's to create, so only the result counts.
      await this.commit([{ type: 'create', path, data: '' }]).catch((error: unknown) => {
        if (failure === undefined || (error as StoreError).fault !== 'conflict') failure = error;
      });
    }
    if (await this.read('/')) return;
    const reason = failure instanceof Error ? failure.message : 'It was deleted at once.';
    throw new StoreError('refused', `Can't create the chroot ${JSON.stringify(path)}. ${reason}`, { cause: failure });
  }

  read(path: string): Promise<StoredNode | undefined> {
    return this.query<StoredNode | undefined>(path, (fullPath) => (client, done) => {
      client.getData(fullPath, (error, data: Buffer | undefined, stat) => {
        if (error) {
          done(error, undefined);
          return;
        }
        const createdSequence = Number(stat.czxid.readBigInt64BE());
        done(null, { data: data?.toString() ?? '', version: stat.version, createdSequence });
      });
    });
  }

  async children(path: string): Promise<string[]> {
    const names = await this.query<string[]>(path, (fullPath) => (client, done) => client.getChildren(fullPath, done));
    const holdsServersOwnNode = underChroot(this.ensemble.chroot, path) === '/';
    return (names ?? []).filter((name) => !(holdsServersOwnNode && name === 'zookeeper'));
  }

  async write(operations: readonly StoreOperation[]): Promise<void> {
    this.link.assertOpen();
    const invalid = operations.find(({ type, path }) => !isValidPath(path) || (type === 'delete' && path === '/'));
    if (invalid) throw new StoreError('conflict', `Can't ${invalid.type} the path ${JSON.stringify(invalid.path)}`);
    const { chroot } = this.ensemble;
    await this.commit(operations.map((operation) => ({ ...operation, path: underChroot(chroot, operation.path) })));
  }

  async watch(path: string, onChange: () => void): Promise<void> {
    const notify = (): void => {
      if (this.link.isOpen) onChange();
    };
    // ZooKeeper's watches fire once. Setting them again before the call leaves no gap after the caller's next read,
    // and if that fails, the read fails in the same way.
    const watch: Watch = { path, onEvent: () => void this.arm(watch).then(notify, notify) };
    // Listed first, since a connection can be lost between the two halves of `arm`.
    this.watches.add(watch);
    try {
      await this.arm(watch);
    } catch (error) {
      this.watches.delete(watch);
      throw error;
    }
  }

  close(): Promise<void> {
    return this.link.close();
  }

  private async arm({ path, onEvent }: Watch): Promise<void> {
    await Promise.all([
      this.query(path, (fullPath) => (client, done) => client.exists(fullPath, onEvent, done)),
      this.query(path, (fullPath) => (client, done) => client.getChildren(fullPath, onEvent, done)),
    ]);
  }

  private async query<T>(path: string, requestFor: (fullPath: string) => Request<T>): Promise<T | undefined> {
    this.link.assertOpen();
    if (!isValidPath(path)) return undefined;
    const fullPath = underChroot(this.ensemble.chroot, path);
    return valueOf(await this.link.askUntilAnswered(requestFor(fullPath)), fullPath);
  }

  /** Takes the server's paths. */
  private async commit(operations: readonly StoreOperation[]): Promise<void> {
    const { credentials } = this.options;
    const bytes = writeRequestBytes(operations, credentials);
    if (bytes > MAX_REQUEST_BYTES) {
      const message = `A write of ${bytes} bytes is over ZooKeeper's limit of ${MAX_REQUEST_BYTES}. Write less at a time.`;
      throw new StoreError('refused', message);
    }
    const answer = await this.link.askOnce((client, done) => {
      transactionOf(client, operations, credentials !== undefined).commit(done);
    });
    if (!answer) {
      const message = 'The connection to ZooKeeper was lost during a write, whose outcome is unknown. Read it back.';
      throw new StoreError('failed', message);
    }
    if (answer.error !== undefined) throw errorOf(answer.error, 'this write');
  }
}
