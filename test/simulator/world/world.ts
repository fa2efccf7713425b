import type { Plan } from '../plan';
import type { Chance } from './chance';
import { Links } from './links';
import { Machine } from './machine';
import { SimulatedNetwork } from './network';
import { Process } from './process';
import { StoreServer } from './store-server';
import { Timeline } from './timeline';
import { Trace } from './trace';
import { Verdict } from './verdict';

/** Everything outside the brokers and the clients. */
export class World {
  readonly timeline = new Timeline();
  readonly trace = new Trace(this.timeline);
  readonly verdict = new Verdict();
  readonly store: StoreServer;
  readonly links: Links;
  readonly network: SimulatedNetwork;
  readonly machines: readonly Machine[];
  /** Clients are spread over two hosts, so that a cut can part some of them from a broker and leave the others. */
  readonly clientHosts = ['clients-a', 'clients-b'].map((name) => new Process(name, this.timeline));
  /** The most by which any broker's wall clock has been off so far. */
  largestSkewMs = 0;

  constructor(
    readonly plan: Plan,
    chance: Chance,
  ) {
    this.store = new StoreServer(this.timeline, plan.maxStoreRequestBytes);
    this.links = new Links(this.timeline, chance.fork(), plan.latency);
    this.network = new SimulatedNetwork(this.links, chance.fork());
    this.machines = Array.from({ length: plan.brokerCount }, (_, index) => new Machine(index + 1, this, chance.fork()));
    this.network.sent.listen((_socket, bytes) => this.trace.noteSent(bytes));
    this.store.expired.listen((hostName) => this.trace.note('store', `the session of ${hostName} has expired`));
  }

  machine(brokerId: number) {
    return this.machines[brokerId - 1]!;
  }
}
