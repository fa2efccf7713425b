import { BufferPool } from '../base/buffer-pool';
import type { Host } from '../ports/host';
import type { Address, Network } from '../ports/network';
import type { Api, RequestInputOf, ResponseOf } from '../protocol/schema/api';
import { ClientConnection, RpcFailure, type ClientParts, type Outcome } from './client-connection';
import type { ClientMechanism } from './sasl/client-mechanism';

export { RpcFailure };

const MAX_IDLE_POOL_BYTES = 32 * 1024 * 1024;

/** The login travels with the network, so that no part of a broker can connect to another without it. */
export interface PeerNetwork extends Network {
  readonly login?: ClientMechanism;
}

interface RpcClientOptions {
  readonly clientId: string;
  readonly maxResponseBytes: number;
}

/**
 * Calls one server over one connection, which is made on demand and again after a failure. A server answers in order,
 * so a long poll needs a client of its own.
 */
export class RpcClient {
  private readonly parts: ClientParts;
  private connection: ClientConnection | undefined;
  private isClosed = false;

  constructor(
    private readonly address: Address,
    options: RpcClientOptions,
    { network, clock }: Pick<Host, 'clock'> & { readonly network: PeerNetwork },
  ) {
    this.parts = { ...options, network, clock, login: network.login, pool: new BufferPool(MAX_IDLE_POOL_BYTES) };
  }

  /**
   * Calls back once, and never before it returns. The response's `records` are views that hold only until `done`
   * returns. A timeout drops the connection, and so fails the calls behind it too.
   */
  call<A extends Api>(
    api: A,
    version: number,
    request: RequestInputOf<A>,
    timeoutMs: number,
    done: (outcome: ResponseOf<A> | RpcFailure) => void,
  ): void {
    this.send(api, version, request, timeoutMs, false, done);
  }

  /** As `call`, but the response owns its bytes. */
  request<A extends Api>(
    api: A,
    version: number,
    request: RequestInputOf<A>,
    timeoutMs: number,
  ): Promise<ResponseOf<A> | RpcFailure> {
    return new Promise((resolve) => {
      this.send(api, version, request, timeoutMs, true, resolve);
    });
  }

  /** Fails the calls in flight before it returns, and all later ones. */
  close(): void {
    this.isClosed = true;
    this.connection?.fail('the client was closed');
  }

  private send(
    api: Api,
    version: number,
    request: RequestInputOf<Api>,
    timeoutMs: number,
    ownsBytes: boolean,
    done: (outcome: Outcome) => void,
  ): void {
    if (this.isClosed) {
      this.parts.clock.nextTurn(() => done(new RpcFailure('the client was closed', false)));
      return;
    }
    if (this.connection?.isOpen !== true) this.connection = new ClientConnection(this.address, this.parts);
    this.connection.send(api.codec(version), request, timeoutMs, ownsBytes, done);
  }
}
