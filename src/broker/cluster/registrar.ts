import { MillraceError } from '../../base/millrace-error';
import type { BrokerImage, Endpoint } from '../../metadata/cluster-image';
import { readRegistration } from '../../metadata/image-reader';
import { brokerPath } from '../../metadata/store-layout';
import { registrationWrite, type Registration } from '../../metadata/store-writes';
import type { Host } from '../../ports/host';
import type { MetadataSession, StoreOperation } from '../../ports/metadata-store';
import { identifyBrokerApi } from '../../protocol/internal/identify-broker';
import { INTERNAL_VERSION } from '../../protocol/internal/internal-api';
import { RpcFailure, type RpcClient } from '../../rpc/rpc-client';
import { hostAndPort } from '../../ports/network';
import { brokerClient } from './calls/remote-controller';

/** A server may grant a longer session than was asked for, and renews every session when it restarts. */
export const MIN_EXPIRY_WAIT_MS = 30_000;
const SESSION_TIMEOUTS_TO_WAIT = 3;

export interface RegistrarOptions {
  readonly clusterId: string;
  readonly registration: Registration;
  readonly listenerName: string;
  readonly sessionTimeoutMs: number;
  /** A claim that had to wait can now be settled. */
  readonly onNews: () => void;
}

/** Another process's registration under our id, found at the start. */
interface Predecessor {
  readonly incarnationId: string;
  readonly probe: RpcClient | undefined;
  readonly deadlineMs: number;
  isAlive: boolean;
}

export function endpointOf(broker: Pick<BrokerImage, 'endpoints'>, listenerName: string): Endpoint | undefined {
  return broker.endpoints.find((endpoint) => endpoint.listenerName === listenerName);
}

/** Keeps this process registered under its id, and no other process with it. */
export class Registrar {
  private session: MetadataSession | undefined;
  /** Of a node of ours that was there when the session began. It would vanish with the session that made it. */
  private leftoverEpoch: number | undefined;
  private hasRegistered = false;
  private predecessor: Predecessor | undefined;

  constructor(
    private readonly options: RegistrarOptions,
    private readonly host: Pick<Host, 'clock' | 'logger' | 'network'>,
  ) {}

  /**
   * The broker epoch, or how long to wait before the next claim unless the node changes. It reads before it writes,
   * so calling again settles a write whose outcome was unknown. Throws a MillraceError when the id is another's.
   */
  async claim(session: MetadataSession): Promise<{ epoch: number } | { waitMs: number }> {
    const { registration } = this.options;
    while (true) {
      const found = await readRegistration(session, registration.id);
      const isOurs = found?.incarnationId === registration.incarnationId;
      if (session !== this.session) {
        this.session = session;
        this.leftoverEpoch = found?.broker.epoch;
        this.forgetPredecessor();
      }
      if (found !== undefined && !isOurs) return { waitMs: this.waitOut(found.broker, found.incarnationId) };
      if (found !== undefined && found.broker.epoch !== this.leftoverEpoch) {
        this.hasRegistered = true;
        this.forgetPredecessor();
        return { epoch: found.broker.epoch };
      }
      // Replaced in one write, a broker that only lost its session is never seen to be gone.
      const removal: StoreOperation[] = found ? [{ type: 'delete', path: brokerPath(registration.id) }] : [];
      await session.write([...removal, registrationWrite(registration)]);
    }
  }

  close(): void {
    this.forgetPredecessor();
  }

  private waitOut(other: BrokerImage, incarnationId: string): number {
    const endpoint = endpointOf(other, this.options.listenerName) ?? other.endpoints[0];
    const address = endpoint ? hostAndPort(endpoint.host, endpoint.port) : 'an unknown address';
    const inUse = (problem: string): MillraceError =>
      new MillraceError('BROKER_ID_IN_USE', `${problem} Give each broker a broker.id of its own.`);
    if (this.hasRegistered) throw inUse(`While this broker was cut off, one at ${address} took its id, ${other.id}.`);
    if (this.predecessor?.incarnationId !== incarnationId) {
      this.forgetPredecessor();
      this.predecessor = this.observe(incarnationId, endpoint);
      this.host.logger.info('Waiting for an earlier registration of this broker id to expire', { address });
    }
    if (this.predecessor.isAlive) throw inUse(`A broker with the id ${other.id} is already running, at ${address}.`);
    const leftMs = this.predecessor.deadlineMs - this.host.clock.monotonicMs();
    if (leftMs <= 0) throw inUse(`The id ${other.id} is registered to a broker at ${address}, whose session goes on.`);
    return leftMs;
  }

  /** A crashed process must be waited out, but one that answers needn't be. */
  private observe(incarnationId: string, endpoint: Endpoint | undefined): Predecessor {
    const { clusterId, registration, sessionTimeoutMs, onNews } = this.options;
    const waitMs = Math.max(MIN_EXPIRY_WAIT_MS, SESSION_TIMEOUTS_TO_WAIT * sessionTimeoutMs);
    const probe = endpoint && brokerClient(registration.id, endpoint, this.host);
    const predecessor = { incarnationId, probe, deadlineMs: this.host.clock.monotonicMs() + waitMs, isAlive: false };
    probe?.call(identifyBrokerApi, INTERNAL_VERSION, { caller: { clusterId } }, waitMs, (answer) => {
      predecessor.isAlive = !(answer instanceof RpcFailure) && answer.incarnationId === incarnationId;
      if (predecessor.isAlive) onNews();
    });
    return predecessor;
  }

  private forgetPredecessor(): void {
    this.predecessor?.probe?.close();
    this.predecessor = undefined;
  }
}
