/** Not public. With this key among its options, a consumer without deserializers adds `BatchFacts` to each record. */
export const WITH_BATCH_FACTS = Symbol('withBatchFacts');

export interface BatchFacts {
  readonly timestampType: 'CreateTime' | 'LogAppendTime';
  /** −1 if the batch has none. */
  readonly leaderEpoch: number;
}
