export type StreamsErrorCode =
  | 'INVALID_ARGUMENT'
  | 'INVALID_TOPOLOGY'
  | 'INVALID_STATE'
  | 'MISSING_TOPIC'
  | 'NOT_COPARTITIONED'
  | 'DESERIALIZATION_FAILED'
  | 'PROCESSING_FAILED'
  | 'STATE_UNUSABLE'
  | 'NEWER_FORMAT';

export class StreamsError extends Error {
  override readonly name: string = 'StreamsError';
  readonly code: StreamsErrorCode;

  constructor(code: StreamsErrorCode, message: string, options?: { cause?: unknown }) {
    super(message, options);
    this.code = code;
  }
}
