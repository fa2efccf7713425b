import type { ConsumerRecord, Optional } from '../../client/api/common';

export type FailureAction = 'stop' | 'skip' | 'dead-letter';

export interface Failure {
  /** What the deserializer or the callback threw. */
  readonly error: unknown;
  /** The step's name, as in `topology.describe()`. */
  readonly step: string;
  readonly taskId: string;
  /** The input as it was read. Null in a punctuation, and for what a cache or a closing window gives out later. */
  readonly record: ConsumerRecord | null;
}

export type FailurePolicy = FailureAction | ((failure: Failure) => FailureAction);

/** What an application and the test driver both take. */
export type ProcessingOptions = Optional<{
  /** For an input that can't be deserialized, or has no valid timestamp. 'stop' by default. */
  onDeserializationError: FailurePolicy;
  /** For a callback or a serializer that throws. 'stop' by default. */
  onProcessingError: FailurePolicy;
  deadLetterTopic: string;
}>;
