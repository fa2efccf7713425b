import type { FailureJson } from '../api/call';
import type { AnswerOf, AskOf, CallName } from '../api/calls';

export class CallFailure extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

/** Dispatched on the window when the server no longer knows this browser's login. */
export const LOGIN_LOST = 'login-lost';

/** A frozen server or a dead tunnel keeps a request open, and a page would go on showing old figures as if they were live. */
const MAX_WAIT_MS = 45_000;

/** One that has a `signal` only looks, so it is given up when it takes too long. A change is waited for. */
export function call<Name extends CallName>(
  name: Name,
  ask: AskOf<Name>,
  signal?: AbortSignal,
): Promise<AnswerOf<Name>> {
  return request('POST', `/api/calls/${name}`, ask, signal);
}

export async function request<Answer>(
  method: string,
  path: string,
  ask?: unknown,
  signal?: AbortSignal,
): Promise<Answer> {
  const body = ask === undefined ? null : JSON.stringify(ask);
  const ending = signal && AbortSignal.any([signal, AbortSignal.timeout(MAX_WAIT_MS)]);
  let response: Response;
  let json: unknown;
  try {
    response = await fetch(path, { method, body, signal: ending, headers: { 'Content-Type': 'application/json' } });
    json = await response.json();
  } catch {
    signal?.throwIfAborted();
    throw new CallFailure('UNREACHABLE', "The console's server doesn't answer. Check that it still runs.");
  }
  if (response.ok) return json as Answer;
  // A proxy may answer in its own way.
  const { code = 'UNREACHABLE', message = `The reply has the status ${response.status}.` } = (json ??
    {}) as Partial<FailureJson>;
  if (code === 'LOGIN_NEEDED') dispatchEvent(new Event(LOGIN_LOST));
  throw new CallFailure(code, message);
}

export function asFailure(error: unknown): CallFailure {
  if (error instanceof CallFailure) return error;
  return new CallFailure('IN_PAGE', error instanceof Error ? error.message : String(error));
}
