import { ErrorCode } from '../protocol/error-codes';

/**
 * A transactional write, from before its coordinator is asked until it is appended. If the transaction's marker gets
 * in between, the coordinator's consent is void: no marker would ever follow the write, and readers would wait for good.
 */
export interface WriteGuard {
  readonly producerId: number;
  readonly producerEpoch: number;
  readonly baseSequence: number;
  /** NONE until such a marker comes. */
  errorCode: ErrorCode;
}

/** The guarded writes of one leader. A connection has one request's worth at a time. */
export class WriteGuards {
  private readonly byProducer = new Map<number, Set<WriteGuard>>();

  open(producerId: number, producerEpoch: number, baseSequence: number): WriteGuard {
    const guard = { producerId, producerEpoch, baseSequence, errorCode: ErrorCode.NONE };
    this.byProducer.set(producerId, (this.byProducer.get(producerId) ?? new Set<WriteGuard>()).add(guard));
    return guard;
  }

  close(guard: WriteGuard): void {
    const guards = this.byProducer.get(guard.producerId);
    if (guards?.delete(guard) === true && guards.size === 0) this.byProducer.delete(guard.producerId);
  }

  /** Whether an earlier batch of the same producer still waits, on another connection. */
  hasEarlierThan({ producerId, producerEpoch, baseSequence }: WriteGuard): boolean {
    for (const other of this.byProducer.get(producerId) ?? []) {
      if (other.producerEpoch === producerEpoch && other.baseSequence < baseSequence) return true;
    }
    return false;
  }

  /** A marker that bumps the epoch ends the epoch before its own, and so spares the next transaction's first write. */
  markerCame(producerId: number, markerEpoch: number, bumpsEpoch: boolean): void {
    for (const guard of this.byProducer.get(producerId) ?? []) {
      if (guard.producerEpoch < markerEpoch) guard.errorCode = ErrorCode.INVALID_PRODUCER_EPOCH;
      else if (guard.producerEpoch === markerEpoch && !bumpsEpoch) guard.errorCode = ErrorCode.INVALID_TXN_STATE;
    }
  }
}
