import { partitionOfKey } from '../../../src/coordinator/runtime/partition-of-key';
import { OFFSETS_TOPIC, TRANSACTIONS_TOPIC } from '../../../src/protocol/internal-topics';
import { findCoordinatorApi } from '../../../src/protocol/apis/find-coordinator';
import type { Api, RequestInputOf } from '../../../src/protocol/schema/api';
import type { Client } from './client';

const KINDS = {
  group: { keyType: 0, topic: OFFSETS_TOPIC },
  transaction: { keyType: 1, topic: TRANSACTIONS_TOPIC },
};
type Kind = keyof typeof KINDS;

/** Once a broker answers again, an older request to it arrives within a retransmission and a straggler's delay. */
const STRAY_REQUEST_MS = 600;

/** One attempt. */
export async function findCoordinator(client: Client, kind: Kind, key: string) {
  const reply = await client.askAnyBroker(findCoordinatorApi, 3, { key, keyType: KINDS[kind].keyType });
  return client.isSuccess(reply?.errorCode, 'FindCoordinator') ? reply!.nodeId : undefined;
}

/** The way to the coordinator of one key. It stays with a broker until `lose`, deposed or not. */
export class CoordinatorLink {
  brokerId: number | undefined;
  /** When the last request was sent. */
  sentAtMs = 0;
  /** Whether the store had that broker as the coordinator from the last request until its reply. No client knows this. */
  wasInOffice = false;
  private readonly strayUntilMs = new Map<number | undefined, number>();

  constructor(
    private readonly client: Client,
    private readonly kind: Kind,
    private readonly key: string,
  ) {}

  /** Whether a request that got no reply might still reach this broker after the last one did. */
  get mayBeOvertaken() {
    return this.sentAtMs < (this.strayUntilMs.get(this.brokerId) ?? 0);
  }

  /** The partition of the internal topic that holds the key, once a coordinator has been found. */
  get partition() {
    const partitions = this.client.history.partitionsOf(KINDS[this.kind].topic);
    return partitions[partitionOfKey(this.key, partitions.length)]!;
  }

  async find() {
    while ((this.brokerId ??= await findCoordinator(this.client, this.kind, this.key)) === undefined) {
      await this.client.backOff();
    }
    return this.brokerId;
  }

  /** Undefined when no reply came. */
  async ask<A extends Api>(api: A, version: number, request: RequestInputOf<A>, heldMs = 0) {
    const { timeline } = this.client.world;
    const brokerId = await this.find();
    const { leader, leaderEpoch } = this.partition.state;
    this.sentAtMs = timeline.nowMs;
    const reply = await this.client.ask(brokerId, api, version, request, heldMs);
    this.wasInOffice = leader === brokerId && leaderEpoch === this.partition.state.leaderEpoch;
    if (reply === undefined) this.strayUntilMs.set(brokerId, Infinity);
    else if (this.strayUntilMs.get(brokerId) === Infinity) {
      this.strayUntilMs.set(brokerId, timeline.nowMs + STRAY_REQUEST_MS);
    }
    return reply;
  }

  lose() {
    this.brokerId = undefined;
    return this.client.backOff();
  }
}
