import type { SettingEntry } from '../base/settings/setting-table';
import type { ClientHost } from '../ports/host';
import { KafkaAdmin } from './admin/admin';
import type { Admin } from './api/admin';
import type { Client } from './api/client';
import type { ConnectionOptions, ConsumerRecord, WaitOptions } from './api/common';
import type { Consumer, ConsumerOptions } from './api/consumer';
import type { Producer, ProducerOptions } from './api/producer';
import type { FetchOptions, FetchResult, ReadOptions } from './api/reading';
import type { SecurityOptions } from './api/security';
import { checkWait } from './arguments';
import { closedError } from './client-error';
import { DEFAULT_CLOSE_TIMEOUT_MS, type Closing } from './closing';
import { KafkaConsumer } from './consumer/consumer';
import { KafkaProducer } from './producer/producer';
import { BoundedRead } from './reading/bounded-read';
import { StatelessFetches } from './reading/stateless-fetches';
import { withSecurity } from './security/security';
import { CONNECTION_SETTINGS } from './settings/connection-settings';
import { CONSUMER_SETTINGS, FETCH_SETTINGS } from './settings/consumer-settings';
import { settingsOfFile } from './settings/file-settings';
import { PRODUCER_SETTINGS } from './settings/producer-settings';
import { readSettings, type GivenSetting } from './settings/read-settings';
import { SECURITY_SETTINGS } from './settings/security-settings';

export const CLIENT_CALLER = 'new Client';

/** Hands its settings down to what it makes, and closes all of that. Each has its own connections. */
export class ClientCore implements Client {
  protected readonly given: readonly GivenSetting[];
  /** Consumers close first, since their handlers may still use the others. */
  private readonly consumers = new Set<Closing>();
  private readonly others = new Set<Closing>();
  private fetches: StatelessFetches | undefined;
  private closed: Promise<void> | undefined;
  private isSpent = false;
  /** Ends a request for a token. */
  private readonly ending = new AbortController();

  constructor(
    options: unknown,
    fromFile: readonly SettingEntry[],
    protected readonly host: ClientHost,
  ) {
    const inherited = settingsOfFile(fromFile, host.logger);
    const read = readSettings(
      { ...CONNECTION_SETTINGS, ...SECURITY_SETTINGS },
      {
        caller: CLIENT_CALLER,
        inherited,
        options,
        otherNames: ['propertiesFile', 'logger', 'ssl', 'sasl'],
        elsewhere: {
          'client.producer': PRODUCER_SETTINGS,
          'client.consumer': { ...FETCH_SETTINGS, ...CONSUMER_SETTINGS },
        },
      },
    );
    this.given = withSecurity(CLIENT_CALLER, read, options as SecurityOptions, host, this.ending.signal);
  }

  producer<Key, Value>(options: ProducerOptions<Key, Value> = {}): Producer<Key, Value> {
    return this.keep(this.others, new KafkaProducer(options, this.given, this.host));
  }

  consumer<Key, Value>(options: ConsumerOptions<Key, Value>): Consumer<Key, Value> {
    if (this.closed !== undefined) throw closedError('client');
    return this.keep(this.consumers, new KafkaConsumer(options, this.given, this.host));
  }

  admin(options: ConnectionOptions = {}): Admin {
    return this.keep(this.others, new KafkaAdmin(options, this.given, this.host));
  }

  read<Key, Value>(options: ReadOptions<Key, Value>): AsyncIterableIterator<ConsumerRecord<Key, Value>> {
    return this.whileKept(new BoundedRead(options, this.given, this.host));
  }

  async fetch<Key, Value>(options: FetchOptions<Key, Value>): Promise<FetchResult<Key, Value>> {
    if (this.fetches === undefined) {
      const sources = { caller: 'client.fetch', inherited: this.given, options: {}, otherNames: [] };
      const { values } = readSettings({ ...CONNECTION_SETTINGS, ...FETCH_SETTINGS }, sources);
      this.fetches = this.keep(this.others, new StatelessFetches(values, this.host));
    }
    return this.fetches.fetch(options);
  }

  async close(options: WaitOptions = {}): Promise<void> {
    const wait = checkWait('close', options);
    const isFromWithin = [...this.consumers, ...this.others].some((each) => each.isAskedFromWithin);
    if (this.closed === undefined) this.closed = this.closeAll(wait);
    // A later call may be in more of a hurry than the first.
    else if ((wait.timeoutMs ?? wait.signal) !== undefined) void this.closeAll(wait);
    if (!isFromWithin) await this.closed;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  private async closeAll({ timeoutMs = DEFAULT_CLOSE_TIMEOUT_MS, signal }: WaitOptions): Promise<void> {
    const { clock } = this.host;
    const endMs = clock.monotonicMs() + timeoutMs;
    const closeEach = (parts: Set<Closing>): Promise<unknown> => {
      const wait = { timeoutMs: Math.max(0, endMs - clock.monotonicMs()), signal };
      return Promise.all(Array.from(parts, (part) => part.close(wait).then(() => part.done)));
    };
    if (this.consumers.size > 0) await closeEach(this.consumers);
    this.isSpent = true;
    await closeEach(this.others);
    this.ending.abort();
  }

  /** A read that is never iterated opens nothing, so it is kept only from its first step. */
  private async *whileKept<Key, Value>(
    read: BoundedRead<Key, Value>,
  ): AsyncGenerator<ConsumerRecord<Key, Value>, void> {
    yield* this.keep(this.others, read).records();
  }

  private keep<Part extends { readonly closing: Closing }>(parts: Set<Closing>, part: Part): Part {
    if (this.isSpent) throw closedError('client');
    parts.add(part.closing);
    void part.closing.done.then(() => parts.delete(part.closing));
    return part;
  }
}
