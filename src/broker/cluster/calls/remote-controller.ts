import type { BrokerIdentity } from '../../../metadata/replica-control';
import type { Host } from '../../../ports/host';
import type { Address } from '../../../ports/network';
import { ErrorCode } from '../../../protocol/error-codes';
import { INTERNAL_VERSION } from '../../../protocol/internal/internal-api';
import type { Fields, InputOf } from '../../../protocol/schema/fields';
import { RpcClient, RpcFailure } from '../../../rpc/rpc-client';
import type { ControllerCall, Lane } from './controller-call';
import type { FollowedImage } from '../feed/followed-image';
import { ImagePoller } from '../feed/image-poller';
import { refusalCause, type Attempt, type SeatHolder } from '../seat-holder';

/** Under the 30 s after which clients give up, so that they hear of an unknown outcome. */
export const CALL_TIMEOUT_MS = 25_000;
/** Many times the snapshot of the largest cluster. */
const MAX_RESPONSE_BYTES = 256 * 1024 * 1024;

export function brokerClient(brokerId: number, address: Address, host: Pick<Host, 'network' | 'clock'>): RpcClient {
  return new RpcClient(
    address,
    { clientId: `millrace-broker-${brokerId}`, maxResponseBytes: MAX_RESPONSE_BYTES },
    host,
  );
}

interface RemoteParts {
  readonly brokerId: number;
  readonly holder: BrokerIdentity;
  readonly address: Address;
  readonly feedKey: string;
  readonly followed: FollowedImage;
}

/** The connections to another broker, for as long as it holds the seat. */
export class RemoteController implements SeatHolder {
  readonly holder: BrokerIdentity;
  private readonly clusterId: string;
  private readonly lanes: Readonly<Record<Lane, RpcClient>>;
  private readonly poller: ImagePoller;

  constructor(
    { brokerId, holder, address, feedKey, followed }: RemoteParts,
    host: Pick<Host, 'network' | 'clock' | 'logger'>,
  ) {
    const { clock, logger } = host;
    const client = (): RpcClient => brokerClient(brokerId, address, host);
    this.holder = holder;
    this.clusterId = followed.image.clusterId;
    this.lanes = { admin: client(), replicas: client(), chores: client() };
    this.poller = new ImagePoller({
      brokerId,
      controllerId: holder.id,
      feedKey,
      followed,
      client: client(),
      clock,
      logger,
    });
  }

  get isReachable(): boolean {
    return this.poller.isFollowing;
  }

  async attempt<In extends Fields, Out extends Fields, Input extends InputOf<In>, Output>(
    call: ControllerCall<In, Out, Input, Output>,
    input: Input,
  ): Promise<Attempt<Output>> {
    const request = { caller: { clusterId: this.clusterId }, input };
    const response = await this.lanes[call.lane].request(call.api, INTERNAL_VERSION, request, CALL_TIMEOUT_MS);
    if (response instanceof RpcFailure) {
      return { fate: response.wasSent ? 'unknown' : 'unstarted', cause: response.reason };
    }
    if (response.errorCode !== ErrorCode.NONE) return { fate: 'unstarted', cause: refusalCause(response.errorCode) };
    const output = call.decodeOutput(response.output, input);
    if (output === null) return { fate: 'unknown', cause: "its answer doesn't fit the question" };
    return { fate: 'answered', output, position: response.position };
  }

  /** Ends the poll and the calls in flight at once. */
  close(): void {
    this.poller.close();
    for (const client of Object.values(this.lanes)) client.close();
  }
}
