import type { Refusal } from '../controller/controller-api';
import { ErrorCode } from '../protocol/error-codes';

/** For a request version from before KAFKA_STORAGE_ERROR existed. */
export function withoutStorageError(refused: Refusal): Refusal {
  if (refused.errorCode !== ErrorCode.KAFKA_STORAGE_ERROR) return refused;
  return { ...refused, errorCode: ErrorCode.UNKNOWN_SERVER_ERROR };
}
