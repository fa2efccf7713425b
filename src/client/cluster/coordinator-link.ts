import { quoted } from '../../base/settings/quoted';
import { findCoordinatorApi } from '../../protocol/apis/find-coordinator';
import { ErrorCode } from '../../protocol/error-codes';
import type { Address } from '../../ports/network';
import type { Api, ResponseOf } from '../../protocol/schema/api';
import { ClientError, hasCode, throwIfError } from '../client-error';
import type { BrokerLink, RequestOptions, RequestSource } from './broker-link';
import type { Cluster } from './cluster';

export const KEY_TYPES = { group: 0, transaction: 1 };
const FIRST_BATCHED_VERSION = 4;

export type CoordinatorKind = keyof typeof KEY_TYPES;

/** One try. */
async function findCoordinator(
  cluster: Cluster,
  kind: CoordinatorKind,
  key: string,
): Promise<Address & { nodeId: number }> {
  const keyType = KEY_TYPES[kind];
  const reply = await cluster.links.askAny((link) =>
    link.request(findCoordinatorApi, (version) =>
      version >= FIRST_BATCHED_VERSION ? { keyType, coordinatorKeys: [key] } : { keyType, key },
    ),
  );
  const { errorCode, errorMessage, nodeId, host, port } = reply.coordinators[0] ?? reply;
  if (errorCode !== ErrorCode.NONE) cluster.links.tryAnother();
  throwIfError(errorCode, `find the coordinator of ${kind} ${quoted(key)}`, { explanation: errorMessage });
  return { nodeId, host, port };
}

/** A connection of its own to the coordinator of one group or transactional id, wherever that moves. */
export class CoordinatorLink {
  private link: BrokerLink | undefined;
  private isStale = true;
  private isClosed = false;
  private finding: Promise<BrokerLink> | undefined;

  constructor(
    private readonly cluster: Cluster,
    private readonly kind: CoordinatorKind,
    private readonly key: string,
    /** One owner's links to this coordinator. A frozen broker answers nothing, so the first to find its successor tells the rest. */
    private readonly siblings = new Set<CoordinatorLink>(),
  ) {
    siblings.add(this);
  }

  /** One try. */
  async open(): Promise<BrokerLink> {
    this.checkOpen();
    // A connection may have been lost because its broker froze, and connecting there again would wait out the timeout.
    const link = !this.isStale && this.link?.isReady ? this.link : await this.find();
    await link.open().catch(this.noteFailure);
    return link;
  }

  /** One try. Pass the reply's error codes to `check`. */
  async request<A extends Api>(api: A, source: RequestSource<A>, options?: RequestOptions<A>): Promise<ResponseOf<A>> {
    return (await this.open()).request(api, source, options).catch(this.noteFailure);
  }

  /** Throws for an error. If that says that the coordinator has moved, the next request looks for it. */
  check(errorCode: number, doing: string, details?: Parameters<typeof throwIfError>[2]): void {
    if (errorCode === ErrorCode.NOT_COORDINATOR || errorCode === ErrorCode.COORDINATOR_NOT_AVAILABLE) this.doubt();
    throwIfError(errorCode, doing, details);
  }

  /** One try. If the coordinator has moved, the requests in flight fail. */
  async lookAgain(): Promise<void> {
    await this.find();
  }

  /** Fails the requests in flight. */
  drop(reason: string): void {
    this.link?.drop(reason);
  }

  /** For good: no request is sent after it, not even one that was waiting for the connection. */
  close(): void {
    this.isClosed = true;
    this.siblings.delete(this);
    this.discard();
  }

  private checkOpen(): void {
    if (this.isClosed) throw new ClientError('CLOSED', 'The connection to the coordinator is closed.');
  }

  private discard(): void {
    if (this.link !== undefined) this.cluster.links.discard(this.link);
    this.link = undefined;
  }

  private leaveUnlessAt({ host, port }: Address): void {
    if (this.link?.address.host === host && this.link.address.port === port) return;
    this.drop('the coordinator has moved');
    this.discard();
  }

  private doubt(): void {
    this.isStale = true;
    this.cluster.links.tryAnother();
  }

  private readonly noteFailure = (error: unknown): never => {
    if (hasCode(error, 'NETWORK_EXCEPTION')) this.doubt();
    throw error;
  };

  private find(): Promise<BrokerLink> {
    return (this.finding ??= findCoordinator(this.cluster, this.kind, this.key)
      .then((address) => {
        this.checkOpen();
        for (const sibling of this.siblings) sibling.leaveUnlessAt(address);
        this.isStale = false;
        return (this.link ??= this.cluster.links.dedicate(address));
      })
      .finally(() => (this.finding = undefined)));
  }
}
