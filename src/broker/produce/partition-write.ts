import type { ProduceRequest } from '../../protocol/apis/produce';
import { ErrorCode } from '../../protocol/error-codes';
import type { Refusal } from '../../protocol/records/verdict';
import type { Wait } from '../../replication/offset-waiters';
import type { LeaderHint } from '../leader-hints';

export const Acks = { NONE: 0, LEADER: 1, ALL: -1 } as const;
const NO_RECORD_ERRORS: Refusal['recordErrors'] = [];

/** One partition's share of a Produce request. It is also that partition's entry in the reply. */
export class PartitionWrite {
  errorCode: ErrorCode = ErrorCode.NONE;
  errorMessage: string | null = null;
  recordErrors = NO_RECORD_ERRORS;
  baseOffset = -1;
  logAppendTimeMs = -1;
  logStartOffset = -1;
  currentLeader: LeaderHint | undefined;
  /** Set while it waits to be acknowledged. */
  wait: Wait | undefined;

  constructor(
    readonly topic: ProduceRequest['topicData'][number],
    readonly index: number,
    public records: Buffer | null,
  ) {}
}
