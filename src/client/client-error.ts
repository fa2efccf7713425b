import { ErrorCode, errorNameOf, isRetriable, type ErrorName } from '../protocol/error-codes';

/** A broker's refusal goes by Kafka's name for it. The others arise in the client. */
export type ClientErrorCode =
  | Exclude<ErrorName, 'NONE'>
  | 'INVALID_SETTING'
  | 'INVALID_ARGUMENT'
  | 'INVALID_STATE'
  | 'CLOSED'
  | 'ABORTED'
  | 'TIMED_OUT'
  | 'BUFFER_FULL'
  | 'RECORD_TOO_LARGE'
  | 'SERIALIZATION_FAILED'
  | 'DESERIALIZATION_FAILED'
  | 'HANDLER_FAILED'
  | 'PROCESSING_TIMED_OUT'
  | 'NO_OFFSET'
  | 'LOG_TRUNCATED'
  | 'NOT_ASSIGNED'
  | 'TRANSACTION_ABORTED'
  | 'COMMIT_UNKNOWN'
  | 'SSL_AUTHENTICATION_FAILED'
  | 'CREDENTIALS_UNAVAILABLE';

export interface ClientErrorDetails {
  readonly cause?: unknown;
  readonly retriable?: boolean | undefined;
  readonly topic?: string | undefined;
  readonly partition?: number | undefined;
  readonly offset?: number | undefined;
}

export class ClientError extends Error {
  override readonly name: string = 'ClientError';
  readonly code: ClientErrorCode;
  /** Whether the same request may succeed later. The client has already retried for as long as its settings allow. */
  readonly retriable: boolean;
  /** What it is about, where that is known. */
  declare readonly topic?: string;
  declare readonly partition?: number;
  declare readonly offset?: number;

  constructor(code: ClientErrorCode, message: string, details: ClientErrorDetails = {}) {
    const { cause, retriable = false, topic, partition, offset } = details;
    super(message, cause === undefined ? undefined : { cause });
    this.code = code;
    this.retriable = retriable;
    if (topic !== undefined) this.topic = topic;
    if (partition !== undefined) this.partition = partition;
    if (offset !== undefined) this.offset = offset;
  }
}

// Each of the package's exports is bundled with a copy of this class, and `instanceof` must hold for them all.
const BRAND = Symbol.for('millrace.ClientError');
Object.defineProperty(ClientError.prototype, BRAND, { value: true });
Object.defineProperty(ClientError, Symbol.hasInstance, {
  value(this: unknown, candidate: unknown): boolean {
    if (this !== ClientError) return Function.prototype[Symbol.hasInstance].call(this, candidate);
    return typeof candidate === 'object' && candidate !== null && BRAND in candidate;
  },
});

const ADVICE: Partial<Record<ErrorName, string>> = {
  UNKNOWN_TOPIC_OR_PARTITION: 'Check the name, or create the topic.',
  NOT_ENOUGH_REPLICAS: 'Fewer replicas are in sync than min.insync.replicas asks for.',
  OFFSET_OUT_OF_RANGE: 'The partition has no such offset.',
  INVALID_SESSION_TIMEOUT: "Keep session.timeout.ms within the broker's group.min/max.session.timeout.ms.",
  INVALID_TRANSACTION_TIMEOUT: "Keep transaction.timeout.ms within the broker's transaction.max.timeout.ms.",
  INCONSISTENT_GROUP_PROTOCOL: "Add the assignor of the group's other members to partition.assignment.strategy.",
  FENCED_INSTANCE_ID: 'Another consumer has the same group.instance.id.',
  UNRELEASED_INSTANCE_ID: 'Another consumer has the same group.instance.id.',
  PRODUCER_FENCED: 'Another producer has taken over this transactional.id. Close this one.',
  NON_EMPTY_GROUP: "Stop the group's consumers first.",
};

/** A broker says no more than that it refuses, so this follows its words. */
const MISSING_RIGHTS: Partial<Record<ErrorName, string>> = {
  TOPIC_AUTHORIZATION_FAILED: 'The ACLs must allow it on the topic: Write to send, Read to fetch or commit.',
  GROUP_AUTHORIZATION_FAILED: 'The ACLs must allow it on the group: Read to join or commit.',
  TRANSACTIONAL_ID_AUTHORIZATION_FAILED: 'The ACLs must allow it on the transactional id: Write to use it.',
  CLUSTER_AUTHORIZATION_FAILED: 'The ACLs must allow it on the cluster. A producer needs only Write on a topic.',
};

/** `doing` completes "Couldn't …". `explanation` is the broker's own. */
export function brokerError(
  errorCode: number,
  doing: string,
  details: ClientErrorDetails & { readonly explanation?: string | null } = {},
): ClientError {
  const name = errorNameOf(errorCode);
  const reasons = [details.explanation || (name && ADVICE[name]), name && MISSING_RIGHTS[name]];
  const message = [`Couldn't ${doing}: ${name ?? `error ${errorCode}`}.`, ...reasons].filter(Boolean).join(' ');
  const code = name === undefined || name === 'NONE' ? 'UNKNOWN_SERVER_ERROR' : name;
  return new ClientError(code, message, { retriable: isRetriable(errorCode), ...details });
}

export function throwIfError(errorCode: number, doing: string, details?: Parameters<typeof brokerError>[2]): void {
  if (errorCode !== ErrorCode.NONE) throw brokerError(errorCode, doing, details);
}

export function hasCode<Code extends ClientErrorCode>(
  error: unknown,
  ...codes: Code[]
): error is ClientError & { code: Code } {
  return error instanceof ClientError && codes.includes(error.code as Code);
}

export function mayRetry(error: unknown): error is ClientError & { retriable: true } {
  return error instanceof ClientError && error.retriable;
}

/** The connection was refused for who we are, or for who the broker is. The request never reached it. */
export function isAuthenticationFailure(error: unknown): boolean {
  return hasCode(
    error,
    'SSL_AUTHENTICATION_FAILED',
    'SASL_AUTHENTICATION_FAILED',
    'UNSUPPORTED_SASL_MECHANISM',
    'ILLEGAL_SASL_STATE',
  );
}

export function closedError(what: string): ClientError {
  return new ClientError('CLOSED', `The ${what} is closed.`);
}
