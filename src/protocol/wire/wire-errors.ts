/** The peer sent bytes that aren't a message. The connection can't be trusted after it. */
export class MalformedMessageError extends Error {
  override readonly name = 'MalformedMessageError';
}

/** A value has no form on the wire in the chosen version. Sending something else in its place would mislead the peer. */
export class UnencodableValueError extends Error {
  override readonly name = 'UnencodableValueError';
}
