import type { Clock } from '../../ports/clock';
import type { Logger } from '../../ports/logger';
import { apiVersionsApi } from '../../protocol/apis/api-versions';
import { saslAuthenticateApi } from '../../protocol/apis/sasl-authenticate';
import { saslHandshakeApi } from '../../protocol/apis/sasl-handshake';
import { ErrorCode } from '../../protocol/error-codes';
import { ANONYMOUS, type Authentication, type LoginChannel } from '../authentication';
import type { Exchange } from '../route';
import type { ServerConversation, ServerMechanism, Verdict } from './server-mechanism';

/** Of one message of a login. It has room for a JWT that lists hundreds of groups. */
const MAX_TOKEN_BYTES = 64 * 1024;

/** Kafka gives no reason either. A new connection may use any mechanism. */
const OTHER_MECHANISM: Verdict = { kind: 'undecided', cause: 'it tried to renew its session by another mechanism' };

export interface LoginCounts {
  succeeded: number;
  failed: number;
  renewed: number;
  renewalsFailed: number;
  /** Connections that were closed for a request in an expired session. */
  expired: number;
}

export interface OfferedMechanism {
  readonly start: ServerMechanism;
  /** Infinity for none. */
  readonly maxSessionMs: number;
}

/** What the connections of one listener share. */
export interface LoginRules {
  readonly mechanisms: ReadonlyMap<string, OfferedMechanism>;
  readonly failureDelayMs: number;
  readonly counts: LoginCounts;
  readonly clock: Clock;
  readonly logger: Pick<Logger, 'warn'>;
}

interface Attempt {
  readonly mechanism: string;
  readonly maxSessionMs: number;
  readonly converse: ServerConversation;
  readonly hasBareTokens: boolean;
  isThinking: boolean;
  doom?: string | undefined;
}

/** How the answer to a token travels. */
interface TokenReply {
  send(token: Buffer, sessionLifetimeMs: number): void;
  refuse(message: string): void;
  skip(): void;
}

/** One connection's way from its handshake to a session, and on to the next. */
export class ServerLogin implements Authentication {
  principal = ANONYMOUS;
  isAuthenticated = false;
  private sessionMechanism = '';
  private expiresAtMs = Infinity;
  private attempt: Attempt | undefined;
  private isOver = false;
  /** Ends the pause before a refusal. */
  private hurry: (() => void) | undefined;

  constructor(
    private readonly channel: LoginChannel,
    private readonly rules: LoginRules,
  ) {}

  refusalOf(apiKey: number): string | undefined {
    const isInSession = this.isAuthenticated && this.attempt === undefined && !this.isOver;
    if (isInSession && (this.expiresAtMs === Infinity || this.rules.clock.monotonicMs() < this.expiresAtMs)) return;
    if (this.isOver) return 'its login has failed';
    if (apiKey === saslHandshakeApi.key) return undefined;
    if (isInSession) {
      this.rules.counts.expired++;
      return `the session of ${this.principal} has expired`;
    }
    if (apiKey === (this.attempt === undefined ? apiVersionsApi.key : saslAuthenticateApi.key)) return undefined;
    this.countFailure();
    return `it sent a request of API ${apiKey} before it had logged in, and this listener needs SASL`;
  }

  /** A session with no end can't be renewed. */
  get takesHandshake(): boolean {
    return !this.isAuthenticated || this.expiresAtMs < Infinity;
  }

  get takesToken(): boolean {
    return this.attempt !== undefined;
  }

  handshake(mechanism: string, exchange: Exchange<typeof saslHandshakeApi>): void {
    const mechanisms = [...this.rules.mechanisms.keys()];
    const offered = this.rules.mechanisms.get(mechanism);
    if (this.attempt !== undefined) {
      this.refuse('it sent a second handshake', () => exchange.reply({ errorCode: ErrorCode.ILLEGAL_SASL_STATE }));
    } else if (offered === undefined) {
      const cause = `it asked for a mechanism other than ${mechanisms.join(', ')}`;
      this.refuse(cause, () => exchange.reply({ errorCode: ErrorCode.UNSUPPORTED_SASL_MECHANISM, mechanisms }));
    } else {
      const isSwitch = this.isAuthenticated && mechanism !== this.sessionMechanism;
      this.attempt = {
        mechanism,
        maxSessionMs: offered.maxSessionMs,
        converse: isSwitch ? () => OTHER_MECHANISM : offered.start(),
        hasBareTokens: exchange.apiVersion === 0,
        isThinking: false,
      };
      exchange.reply({ mechanisms });
    }
  }

  authenticate(token: Buffer, exchange: Exchange<typeof saslAuthenticateApi>): void {
    this.take(token, {
      send: (authBytes, sessionLifetimeMs) => exchange.reply({ errorMessage: '', authBytes, sessionLifetimeMs }),
      refuse: (errorMessage) => exchange.reply({ errorCode: ErrorCode.SASL_AUTHENTICATION_FAILED, errorMessage }),
      skip: () => exchange.skipReply(),
    });
  }

  takeBareFrame(buffer: Buffer, start: number, end: number): boolean {
    if (this.attempt?.hasBareTokens !== true) return false;
    if (this.isOver) return true;
    // This framing has no way to say why: a refusal is a closed connection.
    const silence = (): void => undefined;
    if (this.attempt.isThinking) this.refuse('it sent more before its token was answered', silence);
    else {
      const send = (token: Buffer): void => this.channel.sendBareFrame(token);
      this.take(Buffer.from(buffer.subarray(start, end)), { send, refuse: silence, skip: silence });
    }
    return true;
  }

  close(): void {
    const doom = this.isOver ? undefined : this.attempt?.doom;
    // A session goes on: what the client sent before it left is still carried out.
    if (doom !== undefined) this.noteFailure(doom);
    this.hurry?.();
  }

  private take(token: Buffer, reply: TokenReply): void {
    const { attempt } = this;
    if (attempt === undefined) {
      reply.skip();
      return;
    }
    const verdict: Verdict | Promise<Verdict> =
      token.length > MAX_TOKEN_BYTES
        ? { kind: 'refused', cause: `a token has ${token.length} bytes, and the limit is ${MAX_TOKEN_BYTES}` }
        : attempt.converse(token);
    if (!(verdict instanceof Promise)) {
      this.answer(attempt, verdict, reply);
      return;
    }
    attempt.isThinking = true;
    void verdict.then((settled) => {
      attempt.isThinking = false;
      if (this.isOver) reply.skip();
      else this.answer(attempt, settled, reply);
    });
  }

  private answer(attempt: Attempt, verdict: Verdict, reply: TokenReply): void {
    switch (verdict.kind) {
      case 'challenge':
        attempt.doom = verdict.doom;
        if (verdict.doom === undefined) reply.send(verdict.token, 0);
        // It gives the refusal away, and so waits as one does.
        else this.afterPause(() => reply.send(verdict.token, 0));
        return;
      case 'undecided': {
        this.refuse(verdict.cause, () => reply.skip());
        return;
      }
      case 'refused': {
        const during = this.isAuthenticated ? 're-authentication' : 'authentication';
        const {
          message = `Authentication failed during ${during} due to invalid credentials with SASL mechanism ${attempt.mechanism}`,
        } = verdict;
        this.refuse(verdict.cause, () => reply.refuse(message));
        return;
      }
      case 'accepted': {
        this.admit(attempt, verdict, reply);
        return;
      }
    }
  }

  private admit(attempt: Attempt, verdict: Verdict & { kind: 'accepted' }, reply: TokenReply): void {
    const { counts, clock } = this.rules;
    const principal = `User:${verdict.user}`;
    if (this.isAuthenticated && principal !== this.principal) {
      const [before, after] = [this.principal.replace(':', '.'), principal.replace(':', '.')];
      const message = `Cannot change principals during re-authentication from ${before}: ${after}`;
      this.refuse(message, () => reply.refuse(message));
      return;
    }
    if (this.isAuthenticated) counts.renewed++;
    else counts.succeeded++;
    const lifetimeMs = Math.ceil(Math.min(attempt.maxSessionMs, Math.max(1, verdict.lifetimeMs ?? Infinity)));
    // An int64 that is too large for a number can only stand for no limit.
    const hasEnd = Number.isSafeInteger(lifetimeMs);
    this.principal = principal;
    this.isAuthenticated = true;
    this.sessionMechanism = attempt.mechanism;
    this.expiresAtMs = hasEnd ? clock.monotonicMs() + lifetimeMs : Infinity;
    this.attempt = undefined;
    reply.send(verdict.token, hasEnd ? lifetimeMs : 0);
  }

  private refuse(cause: string, tell: () => void): void {
    this.noteFailure(cause);
    this.afterPause(() => {
      tell();
      this.channel.drop();
    });
  }

  /** The pause slows down guessing, and clients that try again at once. */
  private afterPause(action: () => void): void {
    const { clock, failureDelayMs } = this.rules;
    const timer = clock.after(failureDelayMs, () => this.hurry?.());
    this.hurry = () => {
      this.hurry = undefined;
      timer.cancel();
      action();
    };
  }

  private noteFailure(cause: string): void {
    const { listenerName: listener, socket } = this.channel;
    this.countFailure();
    const client = `${socket.remoteHost}:${socket.remotePort}`;
    this.rules.logger.warn('A login failed', { listener, client, mechanism: this.attempt?.mechanism, cause });
  }

  private countFailure(): void {
    this.isOver = true;
    if (this.isAuthenticated) this.rules.counts.renewalsFailed++;
    else this.rules.counts.failed++;
  }
}
