import { assert } from '../base/assert';
import type { Api, Codec, ResponseInputOf } from '../protocol/schema/api';
import type { Authentication } from './authentication';
import type { Exchange } from './route';

export interface ExchangeOwner {
  readonly authentication: Authentication;
  readonly clientHost: string;
  readonly listenerName: string;
  readonly localHost: string;
  /** The exchange has moved to another stage. */
  advanced(exchange: ServerExchange): void;
  hangUp(reason: string): void;
}

export class ServerExchange implements Exchange {
  stage: 'running' | 'overlapping' | 'finished' = 'running';
  /** Undefined, once finished, for a request that gets no reply. */
  response: ResponseInputOf<Api> | undefined;
  onAbandoned: (() => void) | undefined;

  constructor(
    private readonly owner: ExchangeOwner,
    readonly codec: Codec,
    readonly correlationId: number,
    readonly clientId: string,
    readonly requestBytes: number,
    readonly startedMs: number,
  ) {}

  get apiVersion(): number {
    return this.codec.version;
  }

  get authentication(): Authentication {
    return this.owner.authentication;
  }

  get principal(): string {
    return this.owner.authentication.principal;
  }

  get clientHost(): string {
    return this.owner.clientHost;
  }

  get listenerName(): string {
    return this.owner.listenerName;
  }

  get localHost(): string {
    return this.owner.localHost;
  }

  reply(response: ResponseInputOf<Api>): void {
    this.response = response;
    this.moveTo('finished');
  }

  skipReply(): void {
    this.moveTo('finished');
  }

  hangUp(reason: string): void {
    this.owner.hangUp(reason);
    this.moveTo('finished');
  }

  overlap(): void {
    this.moveTo('overlapping');
  }

  private moveTo(stage: 'overlapping' | 'finished'): void {
    assert(this.stage !== 'finished', 'a request is answered once');
    this.stage = stage;
    this.owner.advanced(this);
  }
}
