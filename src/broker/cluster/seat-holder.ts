import { ErrorCode } from '../../protocol/error-codes';
import { BROKER_RIGHTS_ADVICE } from '../../protocol/internal/broker-rights';
import { WRONG_FEED_KEY } from '../../protocol/internal/fetch-image';
import type { Fields, InputOf } from '../../protocol/schema/fields';
import type { ControllerCall } from './calls/controller-call';
import type { FeedPosition } from './feed/feed-position';

export type Attempt<Output> =
  /** The image at `position` shows what the call did. */
  | { readonly fate: 'answered'; readonly output: Output; readonly position: FeedPosition }
  /** `unstarted` is certain. After `unknown` the call may have taken effect, or may yet. */
  | { readonly fate: 'unstarted' | 'unknown'; readonly cause: string };

/** The way to whoever is the controller: this broker, or another. */
export interface SeatHolder {
  /** False until it has answered, and once it has failed to. */
  readonly isReachable: boolean;
  attempt<In extends Fields, Out extends Fields, Input extends InputOf<In>, Output>(
    call: ControllerCall<In, Out, Input, Output>,
    input: Input,
  ): Promise<Attempt<Output>>;
}

/** In words, the error with which a broker turned an internal request away. */
export function refusalCause(errorCode: number): string {
  if (errorCode === ErrorCode.NOT_CONTROLLER) return "the broker that was asked isn't the controller now";
  if (errorCode === ErrorCode.INCONSISTENT_CLUSTER_ID)
    return "a broker of another cluster has the controller's address";
  if (errorCode === ErrorCode.CLUSTER_AUTHORIZATION_FAILED)
    return `it doesn't authorize this broker. ${BROKER_RIGHTS_ADVICE}`;
  if (errorCode === WRONG_FEED_KEY)
    return 'it has another /feed_key than this broker. Give both the same ZooKeeper login, and restart the controller and this broker';
  return `the controller answered with error ${errorCode}`;
}
