/** The broker's settings that the transaction coordinator uses. */
export interface TransactionSettings {
  readonly brokerId: number;
  readonly transactionMaxTimeoutMs: number;
  readonly transactionAbortTimedOutTransactionCleanupIntervalMs: number;
  readonly transactionalIdExpirationMs: number;
  readonly transactionRemoveExpiredTransactionCleanupIntervalMs: number;
  readonly transactionStateLogLoadBufferSize: number;
  readonly millraceTransactionsMaxBytes: number;
}
