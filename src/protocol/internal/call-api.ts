import type { Api } from '../schema/api';
import {
  array,
  explanation,
  int16,
  struct,
  type DecodedOf,
  type Field,
  type Fields,
  type InputOf,
} from '../schema/fields';
import { caller, defineInternalApi, feedPosition } from './internal-api';

export type Body<F extends Fields> = Field<DecodedOf<F>, InputOf<F>>;

/**
 * One of the controller's operations, asked for by another broker. An `errorCode` says that it wasn't started.
 * `position` is that of an image which shows what it did.
 */
export type CallApi<Input extends Fields, Output extends Fields> = Api<
  { caller: typeof caller; input: Body<Input> },
  { errorCode: Field<number, number>; position: typeof feedPosition; output: Body<Output> }
>;

export function defineCall<Input extends Fields, Output extends Fields>(
  number: number,
  name: string,
  input: Input,
  output: Output,
): CallApi<Input, Output> {
  const response = { errorCode: int16(), position: feedPosition, output: struct(output) };
  return defineInternalApi(number, name, { caller, input: struct(input) }, response);
}

export const verdict = { errorCode: int16(), errorMessage: explanation() };
export const verdicts = array(struct(verdict));
