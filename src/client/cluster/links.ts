import type { Timer } from '../../ports/clock';
import { hostAndPort, type Address } from '../../ports/network';
import { hasCode } from '../client-error';
import { deferred } from '../thenable';
import { BrokerLink, type LinkParts } from './broker-link';

/** Produce and Fetch can wait long at the broker, so all else takes another connection. */
export type Lane = 'data' | 'control';

/** A question that any broker can answer goes to a second one too, if the first takes this long. */
const SECOND_OPINION_MS = 1000;

function namesOf(addresses: Iterable<Address>): Set<string> {
  return new Set(Array.from(addresses, ({ host, port }) => hostAndPort(host, port)));
}

/** The connections of one producer, consumer or admin. */
export class Links {
  /** By id, as the last metadata listed them. */
  brokers: ReadonlyMap<number, Address> = new Map();
  private readonly shared: Record<Lane, Map<string, BrokerLink>> = { data: new Map(), control: new Map() };
  private readonly dedicated = new Set<BrokerLink>();
  private favourite: BrokerLink | undefined;
  private isClosed = false;
  private releaseProcess: (() => void) | undefined;

  constructor(private readonly parts: LinkParts) {}

  /** Undefined for a broker that the last metadata didn't list. */
  to(brokerId: number, lane: Lane): BrokerLink | undefined {
    const address = this.brokers.get(brokerId);
    return address && this.sharedLink(address, lane);
  }

  /** One that nobody else uses, until `discard`. */
  dedicate(address: Address): BrokerLink {
    const link = this.newLink(address);
    this.dedicated.add(link);
    return link;
  }

  discard(link: BrokerLink): void {
    this.dedicated.delete(link);
    link.close();
  }

  /**
   * For a question that is safe to ask twice. Goes through the known brokers, then the bootstrap list, and fails once
   * each has failed. While it waits for a silent one, those that failed are asked again: they may be back.
   */
  askAny<Answer>(ask: (link: BrokerLink) => Promise<Answer>): Promise<Answer> {
    const { clock } = this.parts.host;
    const unasked = this.candidates();
    const hopeful = new Set(unasked);
    const failed: BrokerLink[] = [];
    const { promise, resolve, reject } = deferred<Answer>();
    let timer: Timer | undefined;
    const askNext = (): void => {
      timer?.cancel();
      timer = clock.after(SECOND_OPINION_MS, askNext);
      const chosen = unasked.length > 0 ? unasked.splice(0, 1) : failed.splice(0);
      for (const link of chosen) {
        ask(link).then(
          (answer) => {
            if (hopeful.size > 0) this.favourite = link;
            finish();
            resolve(answer);
          },
          (error: unknown) => {
            hopeful.delete(link);
            if (hasCode(error, 'NETWORK_EXCEPTION') && hopeful.size > 0) {
              failed.push(link);
              if (unasked.length > 0) askNext();
            } else {
              finish();
              reject(error);
            }
          },
        );
      }
    };
    const finish = (): void => {
      timer?.cancel();
      hopeful.clear();
    };
    askNext();
    return promise;
  }

  /** A broker that is cut off from its cluster goes on answering, with what it last knew. */
  tryAnother(): void {
    this.favourite = undefined;
  }

  /** Requests to a broker that has left fail now, so that they can go to its successor. */
  update(brokers: ReadonlyMap<number, Address>): void {
    const [before, now] = [namesOf(this.brokers.values()), namesOf(brokers.values())];
    this.brokers = brokers;
    for (const link of this.all()) {
      if (before.has(link.name) && !now.has(link.name)) link.drop('the broker has left the cluster');
    }
    const bootstrap = namesOf(this.parts.settings.bootstrapServers);
    for (const links of Object.values(this.shared)) {
      for (const [name, link] of links) {
        if (now.has(name) || bootstrap.has(name)) continue;
        links.delete(name);
        link.close();
        if (link === this.favourite) this.favourite = undefined;
      }
    }
  }

  /** From the first use until the close. */
  holdProcess(): void {
    if (!this.isClosed) this.releaseProcess ??= this.parts.host.holdProcess();
  }

  close(): void {
    this.isClosed = true;
    for (const link of this.all()) link.close();
    this.releaseProcess?.();
  }

  private all(): BrokerLink[] {
    return [...this.shared.data.values(), ...this.shared.control.values(), ...this.dedicated];
  }

  private candidates(): BrokerLink[] {
    const fromAnywhere = (addresses: readonly Address[]): BrokerLink[] => {
      const start = this.parts.host.random.below(Math.max(1, addresses.length));
      return [...addresses.slice(start), ...addresses.slice(0, start)].map((each) => this.sharedLink(each, 'control'));
    };
    const others = [...fromAnywhere([...this.brokers.values()]), ...fromAnywhere(this.parts.settings.bootstrapServers)];
    return [...new Set(this.favourite?.isReady ? [this.favourite, ...others] : others)];
  }

  private sharedLink(address: Address, lane: Lane): BrokerLink {
    const name = hostAndPort(address.host, address.port);
    let link = this.shared[lane].get(name);
    if (link === undefined) this.shared[lane].set(name, (link = this.newLink(address)));
    return link;
  }

  private newLink({ host, port }: Address): BrokerLink {
    const link = new BrokerLink({ host, port }, this.parts);
    if (this.isClosed) link.close();
    this.holdProcess();
    return link;
  }
}
