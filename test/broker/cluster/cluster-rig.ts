import { onTestFinished } from 'vitest';
import type { ClusterLink, LinkOptions } from '../../../src/broker/cluster/cluster-link';
import { brokerClient } from '../../../src/broker/cluster/calls/remote-controller';
import type { ClusterImage } from '../../../src/metadata/cluster-image';
import { EmbeddedStore } from '../../../src/metadata/embedded/embedded-store';
import { RpcServer } from '../../../src/rpc/rpc-server';
import { FakeClock } from '../../support/fake-clock';
import {
  diskWithFolders,
  fakeHost,
  newTopic,
  openTestCluster,
  PLAIN_RULES,
  registration,
} from '../../support/test-cluster';
import { MemoryNetwork } from './cluster-network';
import { UnreliableStore } from './cluster-store';

const STEP_MS = 20;
const PATIENCE_MS = 120_000;

interface MemberOptions extends Partial<LinkOptions> {
  readonly hostName?: string;
  readonly store?: UnreliableStore;
}

/** The links of several brokers, without their logs: on one store, a network in memory and a fake clock. */
export class LinkRig {
  readonly clock = new FakeClock();
  readonly store = new EmbeddedStore();
  readonly network = new MemoryNetwork();
  private seed = 0;

  /** Brokers 1 to 3, with broker 1 as the controller. */
  static async ofThree() {
    const rig = new LinkRig();
    const members = [await rig.join(1), await rig.join(2), await rig.join(3)] as const;
    await rig.until(() => members.every(({ link }) => link.image.brokers.size === 3));
    return { rig, members, one: members[0], two: members[1], three: members[2] };
  }

  /** Lets time pass until the condition holds, and returns how much did. */
  async until(holds: () => unknown): Promise<number> {
    const startMs = this.clock.monotonicMs();
    await this.clock.advance(0);
    while (!(await holds())) {
      if (this.clock.monotonicMs() - startMs > PATIENCE_MS) throw new Error(`It never came true: ${String(holds)}`);
      await this.clock.advance(STEP_MS);
    }
    return this.clock.monotonicMs() - startMs;
  }

  /** Lets time pass until the work is done. */
  async finish<T>(work: Promise<T>): Promise<T> {
    await this.timeOf(work);
    return work;
  }

  timeOf(work: Promise<unknown>): Promise<number> {
    const progress = progressOf(work);
    return this.until(() => progress.isDone);
  }

  async join(id: number, options: MemberOptions = {}): Promise<Member> {
    const member = await this.begin(id, options);
    await this.finish(member.joined);
    return member;
  }

  /** Opens the cluster and starts to join it. */
  async begin(
    id: number,
    { hostName = `broker-${id}`, store = new UnreliableStore(this.store), ...options }: MemberOptions = {},
  ) {
    const host = {
      ...fakeHost(diskWithFolders('/data'), ++this.seed),
      clock: this.clock,
      network: this.network.seenFrom(hostName),
    };
    const link: ClusterLink = await openTestCluster(host, { brokerId: id, sharedStore: store, ...options });
    const server = new RpcServer(link.routes(), { maxRequestBytes: 100 * 1024 * 1024, maxIdleMs: Infinity }, host);
    const stopListening = this.network.listen(hostName, (socket) => server.accept(socket, 'PLAINTEXT'));
    const images: ClusterImage[] = [];
    const joined = link
      .join({ broker: registration(id, hostName), rules: PLAIN_RULES, onImage: (image) => images.push(image) })
      .then(() => server.serve());
    joined.catch(() => undefined);
    const stop = () => {
      stopListening();
      server.close();
      return link.close();
    };
    onTestFinished(stop);
    /** Its nodes stay until `store.expire()`. */
    const kill = () => {
      store.loseSession();
      return stop();
    };
    return { id, hostName, link, controller: link.controller, store, images, joined, logger: host.logger, stop, kill };
  }

  /** Holds all that the two send each other. */
  cut(left: Member, right: Member) {
    this.network.mute(left.hostName, right.hostName);
    this.network.mute(right.hostName, left.hostName);
  }

  heal(left: Member, right: Member) {
    this.network.unmute(left.hostName, right.hostName);
    this.network.unmute(right.hostName, left.hostName);
  }

  /** For sending internal requests by hand. */
  clientOf({ hostName }: Member) {
    return brokerClient(99, { host: hostName, port: 1 }, { clock: this.clock, network: this.network.seenFrom('test') });
  }
}

export type Member = Awaited<ReturnType<LinkRig['begin']>>;

export function progressOf(work: Promise<unknown>) {
  const progress = { isDone: false };
  const done = () => (progress.isDone = true);
  work.then(done, done);
  return progress;
}

/** Each knows every one's present registration. */
export const isWhole = (members: readonly Member[]) =>
  members.every(({ link }) =>
    members.every((other) => link.image.brokers.get(other.id)?.epoch === other.link.brokerEpoch),
  );

export const warningsOf = ({ logger }: Pick<Member, 'logger'>) =>
  logger.entries.filter(({ level }) => level === 'warn').map(({ message }) => message);

export const assigned = (name: string, ...assignment: number[][]) =>
  newTopic(name, -1, {
    replicationFactor: -1,
    assignments: assignment.map((brokerIds, partitionIndex) => ({ partitionIndex, brokerIds })),
  });

/** Three brokers, and the topic `a`, which broker 2 leads. */
export async function withTopic() {
  const cluster = await LinkRig.ofThree();
  await cluster.rig.finish(cluster.one.controller.createTopics([assigned('a', [2, 3, 1])], false));
  return cluster;
}
