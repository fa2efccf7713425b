import type { Uuid } from '../base/uuid';
import type { ImageSource } from '../metadata/cluster-image';
import { ErrorCode } from '../protocol/error-codes';
import type { RequestContext } from '../rpc/request-context';
import { advertisedEndpoint } from './advertised-endpoint';

export interface LeaderHint {
  readonly leaderId: number;
  readonly leaderEpoch: number;
}

interface NodeEndpoint {
  readonly nodeId: number;
  readonly host: string;
  readonly port: number;
  readonly rack: string | null;
}

/** Tells a client that came to the wrong broker where the leader is, which spares it a Metadata request (KIP-951). */
export class LeaderHints {
  /** Of the leaders that were named. */
  readonly endpoints: NodeEndpoint[] = [];

  constructor(
    private readonly cluster: ImageSource,
    private readonly context: RequestContext,
  ) {}

  /** A request gives either the topic's name or its id. Undefined for other errors, and when there is no leader. */
  after(errorCode: ErrorCode, name: string, topicId: Uuid, partition: number): LeaderHint | undefined {
    if (errorCode !== ErrorCode.NOT_LEADER_OR_FOLLOWER && errorCode !== ErrorCode.FENCED_LEADER_EPOCH) return undefined;
    const { image } = this.cluster;
    const state = (name === '' ? image.topicsById.get(topicId) : image.topics.get(name))?.partitions[partition];
    const broker = state && image.brokers.get(state.leader);
    const address = advertisedEndpoint(broker, this.context);
    if (state === undefined || broker === undefined || address === undefined) return undefined;
    const isListed = this.endpoints.some(({ nodeId }) => nodeId === broker.id);
    if (!isListed) this.endpoints.push({ nodeId: broker.id, ...address, rack: broker.rack });
    return { leaderId: broker.id, leaderEpoch: state.leaderEpoch };
  }
}
