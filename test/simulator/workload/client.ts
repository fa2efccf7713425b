import { metadataApi } from '../../../src/protocol/apis/metadata';
import { ErrorCode, errorNameOf, isRetriable } from '../../../src/protocol/error-codes';
import type { Api, RequestInputOf } from '../../../src/protocol/schema/api';
import { RpcClient, RpcFailure } from '../../../src/rpc/rpc-client';
import type { ClusterHistory } from '../checks/cluster-history';
import type { PartitionHistory } from '../checks/partition-history';
import type { Chance } from '../world/chance';
import type { Process } from '../world/process';
import type { World } from '../world/world';

/** How long a broker may take over a request. The client waits a little longer. */
export const REQUEST_TIMEOUT_MS = 1000;
const REPLY_TIMEOUT_MS = 1300;
const MAX_RESPONSE_BYTES = 1024 * 1024;

export interface Leadership {
  readonly brokerId: number;
  readonly epoch: number;
}

/** The connections of one actor. It learns about the cluster only over the wire. */
export class Client {
  private readonly process: Process;
  private readonly connections: RpcClient[];
  private readonly leaderships = new Map<PartitionHistory, Leadership>();
  private readonly newestLeaderEpochs = new Map<PartitionHistory, number>();

  constructor(
    readonly name: string,
    readonly world: World,
    readonly history: ClusterHistory,
    readonly chance: Chance,
    private readonly isToldToFinish: () => boolean,
  ) {
    this.process = chance.pick(world.clientHosts);
    const host = { clock: this.process, network: world.network.portFor(this.process) };
    const options = { clientId: 'simulated', maxResponseBytes: MAX_RESPONSE_BYTES };
    this.connections = world.machines.map(({ address }) => new RpcClient(address, options, host));
  }

  /** True from some time after the healing: the actor is to succeed once more, and then end. */
  get isFinishing() {
    return this.isToldToFinish();
  }

  /** Runs work of the same actor that has connections of its own. */
  async spawn<Result>(name: string, work: (client: Client) => Promise<Result>) {
    const client = new Client(name, this.world, this.history, this.chance.fork(), this.isToldToFinish);
    const result = await work(client);
    client.close();
    return result;
  }

  get nowMs() {
    return this.process.nowMs();
  }

  /** Undefined when no reply came. `heldMs` is how long the broker may hold this request, beyond the usual. */
  async ask<A extends Api>(brokerId: number, api: A, version: number, request: RequestInputOf<A>, heldMs = 0) {
    const outcome = await this.connections[brokerId - 1]!.request(api, version, request, REPLY_TIMEOUT_MS + heldMs);
    return outcome instanceof RpcFailure ? undefined : outcome;
  }

  askAnyBroker<A extends Api>(api: A, version: number, request: RequestInputOf<A>) {
    return this.ask(this.chance.pick(this.world.machines).id, api, version, request);
  }

  /**
   * It stays with a leader until `loseLeader`, deposed or not, and like Kafka's clients it never goes back to an older
   * epoch. Undefined once the topic is deleted.
   */
  async leaderOf(partition: PartitionHistory) {
    while (!partition.isDeleted) {
      const leadership = this.leaderships.get(partition) ?? (await this.lookUpLeader(partition));
      if (leadership) {
        this.leaderships.set(partition, leadership);
        return leadership;
      }
      await this.backOff();
    }
    return undefined;
  }

  loseLeader(partition: PartitionHistory) {
    this.leaderships.delete(partition);
    return this.backOff();
  }

  backOff() {
    return this.rest(30, 600);
  }

  rest(leastMs: number, mostMs: number) {
    return this.world.timeline.sleep(this.chance.spread(leastMs, mostMs));
  }

  /** Any error but these and the retriable ones would be fatal to a real client, and so fails the simulation. */
  isSuccess(errorCode: number | undefined, request: string, expected: readonly number[] = []) {
    if (errorCode === ErrorCode.NONE) return true;
    const outcome = errorCode === undefined ? 'no reply' : (errorNameOf(errorCode) ?? errorCode);
    this.note(`${request}: ${outcome}`);
    if (errorCode === undefined || expected.includes(errorCode)) return false;
    if (!isRetriable(errorCode) || errorCode === ErrorCode.CORRUPT_MESSAGE) {
      this.world.verdict.fail('no unexpected error', `${this.name} got ${outcome} for ${request}`);
    }
    return false;
  }

  note(what: string) {
    this.world.trace.note('client', `${this.name}: ${what}`);
  }

  count(kind: string) {
    this.world.trace.count(kind);
  }

  close() {
    for (const connection of this.connections) connection.close();
  }

  private async lookUpLeader(partition: PartitionHistory) {
    const topics = [{ name: partition.topic }];
    const reply = await this.askAnyBroker(metadataApi, 12, { topics, allowAutoTopicCreation: false });
    const topic = reply?.topics.find(({ topicId }) => topicId === partition.topicId);
    const found = topic?.partitions.find(({ partitionIndex }) => partitionIndex === partition.index);
    if (found === undefined || found.leaderId < 0) return undefined;
    partition.sawLeader(found.leaderId, found.leaderEpoch, 'a Metadata reply');
    if (found.leaderEpoch < (this.newestLeaderEpochs.get(partition) ?? 0)) return undefined;
    this.newestLeaderEpochs.set(partition, found.leaderEpoch);
    return { brokerId: found.leaderId, epoch: found.leaderEpoch };
  }
}
