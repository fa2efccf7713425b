import type { ErrorCode } from '../../protocol/error-codes';
import type { Transaction } from './transaction';

/** What a request needs before it is decided again: the prepared transaction's markers, or an unused producer id. */
export type Need = 'completion' | 'producer-id';

/** What a rule makes of one request. */
export interface Decision<Reply> {
  /** The transactional id's new state. */
  readonly next?: Transaction;
  readonly reply: Reply | ErrorCode | Need;
}

export interface Circumstances {
  readonly nowMs: number;
  /** Given once a rule has asked for it. */
  readonly unusedProducerId: number | undefined;
}

export type Rule<Reply> = (transaction: Transaction | undefined, circumstances: Circumstances) => Decision<Reply>;
