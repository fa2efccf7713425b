import { messageOf } from '../../base/millrace-error';
import type { Clock } from '../../ports/clock';
import type { Address } from '../../ports/network';
import { saslAuthenticateApi } from '../../protocol/apis/sasl-authenticate';
import { saslHandshakeApi } from '../../protocol/apis/sasl-handshake';
import { ErrorCode, errorNameOf } from '../../protocol/error-codes';
import type { Api, RequestInputOf, ResponseOf } from '../../protocol/schema/api';
import { LoginRefusedError, type ClientMechanism } from './client-mechanism';

/** Of both APIs. Brokers have had it since Kafka 2.2, so a login needn't ask for their versions first. */
export const LOGIN_VERSION = 1;
const MAX_ROUNDS = 32;

export interface LoginFault {
  /** Only the last may pass by itself: a provider or a mechanism threw. */
  readonly code:
    'SASL_AUTHENTICATION_FAILED' | 'UNSUPPORTED_SASL_MECHANISM' | 'ILLEGAL_SASL_STATE' | 'CREDENTIALS_UNAVAILABLE';
  readonly reason: string;
  readonly cause?: unknown;
}

interface Session {
  /** No later than the server started it, on the monotonic clock. */
  readonly startMs: number;
  /** Infinity for one that never expires. */
  readonly lifetimeMs: number;
}

export interface LoginLine {
  readonly server: Address;
  readonly clock: Clock;
  /** Undefined once the connection has failed. */
  ask<A extends Api>(api: A, request: RequestInputOf<A>): Promise<ResponseOf<A> | undefined>;
}

/** Undefined if the connection failed meanwhile. It never rejects. */
export async function logIn(mechanism: ClientMechanism, line: LoginLine): Promise<Session | LoginFault | undefined> {
  const handshake = await line.ask(saslHandshakeApi, { mechanism: mechanism.name });
  if (handshake === undefined) return undefined;
  if (handshake.errorCode === ErrorCode.UNSUPPORTED_SASL_MECHANISM) {
    const reason = `the listener doesn't take ${mechanism.name}, only ${handshake.mechanisms.join(', ')}`;
    return { code: 'UNSUPPORTED_SASL_MECHANISM', reason };
  }
  if (handshake.errorCode !== ErrorCode.NONE) {
    return { code: 'ILLEGAL_SASL_STATE', reason: "the listener doesn't expect a SASL login" };
  }
  try {
    return await exchangeTokens(mechanism, line);
  } catch (cause) {
    if (cause instanceof LoginRefusedError) return { code: 'SASL_AUTHENTICATION_FAILED', reason: cause.message };
    const reason = `the ${mechanism.name} login got no credentials: ${messageOf(cause)}`;
    return { code: 'CREDENTIALS_UNAVAILABLE', reason, cause };
  }
}

async function exchangeTokens(mechanism: ClientMechanism, line: LoginLine): Promise<Session | LoginFault | undefined> {
  const conversation = mechanism.start(line.server);
  let challenge: Buffer = Buffer.alloc(0);
  let session: Session | undefined;
  for (let round = 0; round <= MAX_ROUNDS; round++) {
    const authBytes = await conversation.step(challenge);
    if (authBytes === undefined && session !== undefined) return session;
    if (!Buffer.isBuffer(authBytes)) throw new LoginRefusedError(`a step of ${mechanism.name} returned no Buffer`);
    const startMs = line.clock.monotonicMs();
    const reply = await line.ask(saslAuthenticateApi, { authBytes });
    if (reply === undefined) return undefined;
    if (reply.errorCode !== ErrorCode.NONE) {
      const reason = reply.errorMessage ?? `the login ended in ${errorNameOf(reply.errorCode) ?? reply.errorCode}`;
      const isOutOfTurn = reply.errorCode === ErrorCode.ILLEGAL_SASL_STATE;
      return { code: isOutOfTurn ? 'ILLEGAL_SASL_STATE' : 'SASL_AUTHENTICATION_FAILED', reason };
    }
    challenge = reply.authBytes;
    session = { startMs, lifetimeMs: reply.sessionLifetimeMs > 0 ? reply.sessionLifetimeMs : Infinity };
  }
  throw new LoginRefusedError(`${mechanism.name} didn't finish in ${MAX_ROUNDS} rounds`);
}
