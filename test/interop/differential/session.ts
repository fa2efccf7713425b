import { setTimeout as delay } from 'node:timers/promises';
import { inspect } from 'node:util';
import type { Api, RequestInputOf, ResponseOf } from '../../../src/protocol/schema/api';
import { ConnectionClosedError, WireClient } from '../../support/wire-client';
import { Normaliser } from './normaliser';

const PATIENCE_MS = 30_000;
export const CLOSED = { connection: 'closed' };

/** What one broker answered at one step of a script. */
export interface Observation {
  readonly step: string;
  readonly seen: unknown;
}

interface SendOptions {
  /** By default, the version under test for the script's own API, and the latest for any other. */
  readonly version?: number;
  /** The client id. Each has a connection of its own. */
  readonly client?: string;
}

interface CheckOptions<A extends Api> extends SendOptions {
  /** Narrows a reply that also covers what other scripts made. */
  readonly view?: (reply: ResponseOf<A>) => unknown;
  /** For a reply whose order means something to clients. */
  readonly keepsOrder?: boolean;
}

/** One run of one script against one broker. A script can't tell which broker that is. */
export class Session {
  readonly observations: Observation[] = [];
  /** As `key:version`, the requests whose replies are compared. */
  readonly covered = new Set<string>();
  readonly normaliser: Normaliser;
  private readonly connections = new Map<string, Promise<WireClient>>();

  constructor(
    private readonly port: number,
    private readonly scope: string,
    private readonly api: Api,
    readonly version: number,
  ) {
    this.normaliser = new Normaliser(port, scope);
  }

  /** A name for a topic or a group that no other run uses. */
  name(shortName: string): string {
    return this.scope + shortName;
  }

  owns(name: string | null): boolean {
    return name?.startsWith(this.scope) ?? false;
  }

  /** Sends a request that only prepares the ground: its reply isn't compared. */
  async send<A extends Api>(api: A, request: RequestInputOf<A>, options: SendOptions = {}): Promise<ResponseOf<A>> {
    const { client = 'tester' } = options;
    const connection = await this.connection(client);
    let timer;
    const silence = new Promise<never>((_, reject) => {
      const fail = () => reject(new Error(`No reply to ${api.name} ${inspect(request, { depth: 6 })}`));
      timer = setTimeout(fail, PATIENCE_MS);
    });
    try {
      return await Promise.race([connection.send(api, this.versionOf(api, options), request), silence]);
    } catch (error) {
      this.connections.delete(client);
      await connection.close();
      throw error;
    } finally {
      clearTimeout(timer);
    }
  }

  /** Sends a request whose reply is compared, and returns that reply. */
  async ask<A extends Api>(step: string, api: A, request: RequestInputOf<A>, options: CheckOptions<A> = {}) {
    this.covered.add(`${api.key}:${this.versionOf(api, options)}`);
    const reply = await this.send(api, request, options);
    this.note(step, options.view ? options.view(reply) : reply, options.keepsOrder);
    return reply;
  }

  /** Like `ask`, but a closed connection is one more answer to compare. */
  async check<A extends Api>(step: string, api: A, request: RequestInputOf<A>, options: CheckOptions<A> = {}) {
    try {
      await this.ask(step, api, request, options);
    } catch (error) {
      if (!(error instanceof ConnectionClosedError)) throw error;
      this.note(step, CLOSED);
    }
  }

  /** Repeats a request until its reply shows that something which happens in the background has happened. */
  async until<A extends Api>(
    api: A,
    request: RequestInputOf<A>,
    holds: (reply: ResponseOf<A>) => boolean,
  ): Promise<ResponseOf<A>> {
    const deadlineMs = Date.now() + PATIENCE_MS;
    while (true) {
      const reply = await this.send(api, request, { client: 'watcher', version: api.maxVersion });
      if (holds(reply)) return reply;
      if (Date.now() > deadlineMs) throw new Error(`Waited for ${holds}. Last reply: ${inspect(reply, { depth: 6 })}`);
      await delay(5);
    }
  }

  note(step: string, seen: unknown, keepsOrder = false) {
    if (this.observations.some((other) => other.step === step)) throw new Error(`Two steps are named "${step}"`);
    this.observations.push({ step, seen: this.normaliser.normalise(seen, keepsOrder) });
  }

  connection(client: string): Promise<WireClient> {
    const connection = this.connections.get(client) ?? WireClient.connect(this.port, client);
    this.connections.set(client, connection);
    return connection;
  }

  async close() {
    for (const connection of this.connections.values()) await (await connection).close();
  }

  private versionOf(api: Api, options: SendOptions) {
    return options.version ?? (api === this.api ? this.version : api.maxVersion);
  }
}
