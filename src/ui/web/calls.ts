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
  let response: Response;
  let json: unknown;
  try {
    response = await fetch(path, { method, body, signal, headers: { 'Content-Type': 'application/json' } });
    json = await response.json();
  } catch {
    signal?.throwIfAborted();
    throw new CallFailure('UNREACHABLE', "The console's server doesn't answer. Check that it still runs.");
  }
  if (response.ok) return json as Answer;
  const { code, message } = json as FailureJson;
  if (code === 'LOGIN_NEEDED') dispatchEvent(new Event(LOGIN_LOST));
  throw new CallFailure(code, message);
}

export function asFailure(error: unknown): CallFailure {
  if (error instanceof CallFailure) return error;
  return new CallFailure('IN_PAGE', error instanceof Error ? error.message : String(error));
}
