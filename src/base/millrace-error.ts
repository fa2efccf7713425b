export type MillraceErrorCode =
  | 'INVALID_SETTING'
  | 'UNSUPPORTED_SETTING'
  | 'LISTEN_FAILED'
  | 'DATA_FOLDER_LOCKED'
  | 'DATA_FOLDER_UNUSABLE'
  | 'NEWER_FORMAT'
  | 'CLUSTER_MISMATCH'
  | 'METADATA_UNUSABLE'
  | 'BROKER_ID_IN_USE'
  | 'MISSING_BINARY';

/** A failure that the user can mend. The message is one line that names the cause and says what to do. */
export class MillraceError extends Error {
  override readonly name = 'MillraceError';

  constructor(
    readonly code: MillraceErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** A user's code can throw anything, even an object that can't be turned into text. */
export function messageOf(error: unknown): string {
  try {
    return error instanceof Error ? error.message : String(error);
  } catch {
    return 'a value that has no text';
  }
}
