import type { ImageSource } from '../../metadata/cluster-image';
import type { Host } from '../../ports/host';
import { ErrorCode } from '../../protocol/error-codes';
import { BROKER_RIGHTS_ADVICE } from '../../protocol/internal/broker-rights';
import type { Api, RequestInputOf, ResponseOf } from '../../protocol/schema/api';
import { type RpcClient, RpcFailure } from '../../rpc/rpc-client';
import { endpointOf } from './registrar';
import { brokerClient } from './calls/remote-controller';

const REPEAT_AFTER_MS = 60_000;

export interface PeersParts {
  readonly brokerId: number;
  /** Of the inter-broker listener. */
  readonly listenerName: string;
  readonly cluster: ImageSource;
}

/** A connection to each other broker, made on demand. Replies come in order, so each kind of work has its own `Peers`. */
export class Peers {
  private readonly clients = new Map<number, { readonly brokerEpoch: number; readonly client: RpcClient }>();
  private isClosed = false;
  private denialToldMs = -Infinity;

  constructor(
    private readonly parts: PeersParts,
    private readonly host: Pick<Host, 'network' | 'clock' | 'logger'>,
  ) {}

  async request<A extends Api>(
    brokerId: number,
    api: A,
    version: number,
    request: RequestInputOf<A>,
    timeoutMs: number,
  ): Promise<ResponseOf<A> | RpcFailure> {
    const client = this.clientFor(brokerId);
    if (typeof client === 'string') return new RpcFailure(client, false);
    const reply = await client.request(api, version, request, timeoutMs);
    if ('errorCode' in reply && reply.errorCode === ErrorCode.CLUSTER_AUTHORIZATION_FAILED)
      this.tellOfDenial(brokerId, api);
    return reply;
  }

  /** Fails the requests to brokers that have left or registered anew, which might else wait out their timeout. */
  dropDeparted(): void {
    const { brokers } = this.parts.cluster.image;
    for (const [brokerId, { brokerEpoch, client }] of this.clients) {
      if (brokers.get(brokerId)?.epoch === brokerEpoch) continue;
      this.clients.delete(brokerId);
      client.close();
    }
  }

  /** Fails the requests in flight, and all later ones. */
  close(): void {
    this.isClosed = true;
    for (const { client } of this.clients.values()) client.close();
    this.clients.clear();
  }

  private tellOfDenial(brokerId: number, api: Api): void {
    const nowMs = this.host.clock.monotonicMs();
    if (nowMs - this.denialToldMs < REPEAT_AFTER_MS) return;
    this.denialToldMs = nowMs;
    const fields = { brokerId, request: api.name, advice: BROKER_RIGHTS_ADVICE };
    this.host.logger.warn("Another broker doesn't authorize this one", fields);
  }

  /** Or why there is none. */
  private clientFor(brokerId: number): RpcClient | string {
    if (this.isClosed) return 'this broker is stopping';
    this.dropDeparted();
    const known = this.clients.get(brokerId);
    if (known !== undefined) return known.client;
    const { cluster, listenerName } = this.parts;
    const broker = cluster.image.brokers.get(brokerId);
    if (broker === undefined) return `broker ${brokerId} is not registered`;
    const address = endpointOf(broker, listenerName);
    if (address === undefined) return `broker ${brokerId} has no listener named ${listenerName}`;
    const client = brokerClient(this.parts.brokerId, address, this.host);
    this.clients.set(brokerId, { brokerEpoch: broker.epoch, client });
    return client;
  }
}
