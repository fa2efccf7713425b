import { ErrorCode } from '../../protocol/error-codes';

/** Clients from before PRODUCER_FENCED know it as INVALID_PRODUCER_EPOCH. */
export function inTermsOfVersion(errorCode: ErrorCode, apiVersion: number, firstVersionWithFenced: number): ErrorCode {
  const isUnknown = errorCode === ErrorCode.PRODUCER_FENCED && apiVersion < firstVersionWithFenced;
  return isUnknown ? ErrorCode.INVALID_PRODUCER_EPOCH : errorCode;
}
