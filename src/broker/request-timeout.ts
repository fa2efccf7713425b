import { refusal, type Refusal } from '../controller/controller-api';
import type { Clock } from '../ports/clock';
import { ErrorCode } from '../protocol/error-codes';

const TIMED_OUT = refusal(
  ErrorCode.REQUEST_TIMED_OUT,
  "The controller did not answer within the request's timeout. The change may still be made.",
);

/**
 * Gives up on a call to the controller when the client would. Older clients send no timeout, or 0, and then the call's
 * own limit applies.
 */
export async function withinTimeout<T>(call: Promise<T>, timeoutMs: number, clock: Clock): Promise<T | Refusal> {
  if (timeoutMs <= 0) return call;
  return new Promise((resolve, reject) => {
    const timer = clock.after(timeoutMs, () => resolve(TIMED_OUT));
    void call.then(resolve, reject).finally(() => timer.cancel());
  });
}

/** One item's outcome, where the call may have been refused as a whole. */
export function outcomeAt<T>(outcomes: T[] | Refusal, index: number): T | Refusal | undefined {
  return Array.isArray(outcomes) ? outcomes[index] : outcomes;
}
