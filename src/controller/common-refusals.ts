import { ErrorCode } from '../protocol/error-codes';
import type { Refusal } from './controller-api';

export const NO_SUCH_TOPIC: Refusal = {
  errorCode: ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
  errorMessage: 'There is no topic with this name.',
};

export const NAMED_TWICE: Refusal = {
  errorCode: ErrorCode.INVALID_REQUEST,
  errorMessage: 'The request names this topic more than once.',
};
