import { refusal, type ControllerApi, type Refusal } from '../../../controller/controller-api';
import { ErrorCode } from '../../../protocol/error-codes';
import type { CallApi } from '../../../protocol/internal/call-api';
import type { DecodedOf, Fields, InputOf } from '../../../protocol/schema/fields';

/** Each has a connection of its own, because replies come in order and an ISR change mustn't wait for a new topic. */
export type Lane = 'admin' | 'replicas' | 'chores';

/** One operation of the controller, and how it crosses the wire. `Input` is encoded as it is. */
export interface ControllerCall<In extends Fields, Out extends Fields, Input extends InputOf<In>, Output> {
  readonly api: CallApi<In, Out>;
  readonly lane: Lane;
  /** It may be sent again after an attempt whose outcome is unknown. */
  isRepeatable(input: Input): boolean;
  /** The answer waits a little for the other brokers to see the change. */
  readonly spreads: boolean;
  run(controller: ControllerApi, input: Input): Promise<Output>;
  /** The output when the controller couldn't be asked, or didn't answer. */
  refuse(refused: Refusal, input: Input): Output;
  /** Undefined for values that no broker sends. */
  decodeInput(wire: DecodedOf<In>): Input | undefined;
  encodeOutput(output: Output): InputOf<Out>;
  /** Null for an answer that doesn't fit the question. */
  decodeOutput(wire: DecodedOf<Out>, input: Input): Output | null;
}

/** Names the call's input and output, and leaves the wire's types to be inferred. */
export function callOf<In extends Fields, Out extends Fields>(api: CallApi<In, Out>) {
  return <Input extends InputOf<In>, Output>(
    rest: Omit<ControllerCall<In, Out, Input, Output>, 'api'>,
  ): ControllerCall<In, Out, Input, Output> => ({ api, ...rest });
}

interface Verdict {
  readonly errorCode: number;
  readonly errorMessage: string | null;
}

export function refusalOf({ errorCode, errorMessage }: Verdict): Refusal | undefined {
  return errorCode === ErrorCode.NONE ? undefined : refusal(errorCode as ErrorCode, errorMessage ?? '');
}

/** The refusal in a result, or else its other fields. */
export function outcomeOf<Result extends Verdict>(result: Result): Omit<Result, keyof Verdict> | Refusal {
  const { errorCode, errorMessage, ...rest } = result;
  return refusalOf({ errorCode, errorMessage }) ?? rest;
}

export function onePer<T>(items: readonly unknown[], answers: T[]): T[] | null {
  return answers.length === items.length ? answers : null;
}

export function isOneOf<Name extends string>(names: readonly Name[], text: string): text is Name {
  return (names as readonly string[]).includes(text);
}
