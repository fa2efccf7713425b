import { assert } from '../base/assert';
import type { Socket } from '../ports/network';
import type { Api, Codec, ResponseInputOf } from '../protocol/schema/api';
import type { Authentication } from './authentication';
import type { DecodedRequest } from './request-decoder';
import type { Exchange } from './route';
import type { Meter, Throttled } from './rpc-limits';

export interface ExchangeOwner {
  readonly authentication: Authentication;
  readonly socket: Pick<Socket, 'remoteHost' | 'localHost'>;
  readonly listenerName: string;
  /** The exchange has moved to another stage. */
  advanced(exchange: ServerExchange): void;
  hangUp(reason: string): void;
  mute(durationMs: number): void;
}

export class ServerExchange implements Exchange, Throttled {
  readonly codec: Codec;
  readonly correlationId: number;
  readonly clientId: string;
  stage: 'running' | 'overlapping' | 'finished' = 'running';
  /** Undefined, once finished, for a request that gets no reply. */
  response: ResponseInputOf<Api> | undefined;
  onAbandoned: (() => void) | undefined;
  meter: Meter | undefined;
  private readonly objectBytes: number;
  private readonly overlaps: boolean;
  private pinnedBytes = 0;
  private waitingBytes = 0;

  constructor(
    private readonly owner: ExchangeOwner,
    decoded: DecodedRequest,
    readonly requestBytes: number,
    readonly startedMs: number,
  ) {
    this.codec = decoded.codec;
    this.correlationId = decoded.correlationId;
    this.clientId = decoded.clientId;
    this.objectBytes = decoded.objectBytes;
    this.overlaps = decoded.route.overlaps === true;
  }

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
    return this.owner.socket.remoteHost;
  }

  get listenerName(): string {
    return this.owner.listenerName;
  }

  get localHost(): string {
    return this.owner.socket.localHost;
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

  mute(durationMs: number): void {
    this.owner.mute(durationMs);
  }

  /**
   * Brings the totals up to date with its stage. A route that overlaps runs only while the broker works on it, and
   * then lets go of its bytes. Any other may keep all of its request while it waits.
   */
  chargeTo(totals: { pinnedBytes: number; waitingBytes: number }): void {
    const { stage, objectBytes } = this;
    const bytes = stage === 'running' ? this.requestBytes + objectBytes : stage === 'overlapping' ? objectBytes : 0;
    const pinnedBytes = stage === 'running' && this.overlaps ? bytes : 0;
    totals.pinnedBytes += pinnedBytes - this.pinnedBytes;
    totals.waitingBytes += bytes - pinnedBytes - this.waitingBytes;
    this.pinnedBytes = pinnedBytes;
    this.waitingBytes = bytes - pinnedBytes;
  }

  private moveTo(stage: 'overlapping' | 'finished'): void {
    assert(this.stage !== 'finished', 'a request is answered once');
    this.stage = stage;
    this.owner.advanced(this);
  }
}
