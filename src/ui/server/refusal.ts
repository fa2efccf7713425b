import { messageOf } from '../../base/millrace-error';
import { ClientError } from '../../client/client-error';
import type { FailureJson } from '../api/call';

const STATUSES = {
  INVALID_REQUEST: 400,
  LOGIN_NEEDED: 401,
  FORBIDDEN: 403,
  READ_ONLY: 403,
  NOT_FOUND: 404,
  CONFLICT: 409,
  TOO_LARGE: 413,
  TOO_MANY_REQUESTS: 429,
} as const;

type Status = (typeof STATUSES)[keyof typeof STATUSES] | 500 | 502;

/** The console's own no. The message is shown as it is, so it names the cause and says what to do. */
export class Refusal extends Error {
  override readonly name = 'Refusal';

  constructor(
    readonly code: keyof typeof STATUSES,
    message: string,
  ) {
    super(message);
  }
}

export function failureOf(error: unknown): { readonly status: Status; readonly body: FailureJson } {
  if (error instanceof Refusal) {
    return { status: STATUSES[error.code], body: { code: error.code, message: error.message } };
  }
  if (error instanceof ClientError) {
    // The client starts a wrong argument's message with its method's name, which means nothing on a page.
    const message = error.message.replace(/^(?:client\.)?[a-z][a-zA-Z]*: /, '');
    return { status: error.retriable || error.code === 'TIMED_OUT' ? 502 : 400, body: { code: error.code, message } };
  }
  return { status: 500, body: { code: 'INTERNAL', message: messageOf(error) } };
}
