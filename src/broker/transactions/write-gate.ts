import type { AddRequest } from '../../coordinator/transaction/add-partitions';
import type { Producer } from '../../coordinator/transaction/transaction';
import { ErrorCode } from '../../protocol/error-codes';
import type { Leader } from '../../replication/leader';
import type { WriteGuard } from '../../replication/write-guards';

/** They say nothing about the transaction, only that its coordinator couldn't answer. */
const UNANSWERED: readonly ErrorCode[] = [
  ErrorCode.NOT_COORDINATOR,
  ErrorCode.COORDINATOR_NOT_AVAILABLE,
  ErrorCode.COORDINATOR_LOAD_IN_PROGRESS,
  ErrorCode.NETWORK_EXCEPTION,
  ErrorCode.OPERATION_NOT_ATTEMPTED,
];

/** A request's producer, and what its version of the request understands. */
export interface Applicant extends Producer {
  readonly transactionalId: string;
  readonly speaksVersion2: boolean;
  readonly knowsAbortable: boolean;
  /** An error on which it sends the same again. */
  readonly tryAgain: ErrorCode;
}

interface WriteGateParts {
  ask(request: AddRequest): Promise<ErrorCode[]>;
  verifiesOlderProtocol(): boolean;
}

/** The leave of one write to enter one leader's log. */
export class Ticket {
  /** The coordinator's, unless the log itself knows that the producer is fenced. */
  answer: ErrorCode;
  readonly guard: WriteGuard;

  constructor(
    readonly leader: Leader,
    readonly applicant: Applicant,
    baseSequence: number,
  ) {
    const isFenced = leader.log.producerEpochOf(applicant.producerId) > applicant.producerEpoch;
    this.answer = isFenced ? ErrorCode.INVALID_PRODUCER_EPOCH : ErrorCode.NONE;
    this.guard = leader.guards.open(applicant.producerId, applicant.producerEpoch, baseSequence);
  }

  /** Look at it in the same turn as the append. */
  get errorCode(): ErrorCode {
    return this.answer === ErrorCode.NONE ? this.guard.errorCode : this.answer;
  }

  close(): void {
    this.leader.guards.close(this.guard);
  }
}

/** Lets a transaction write only to partitions that its coordinator knows of, since only those get a marker. */
export class WriteGate {
  constructor(private readonly parts: WriteGateParts) {}

  /** For tickets of one applicant. Undefined when there is nothing to ask, as after a transaction's first write. */
  answer(tickets: readonly Ticket[]): Promise<void> | undefined {
    const unproven = tickets.filter(
      ({ leader, guard, answer }) =>
        answer === ErrorCode.NONE && !leader.log.hasOpenTransaction(guard.producerId, guard.producerEpoch),
    );
    const applicant = unproven[0]?.applicant;
    if (applicant === undefined || !(applicant.speaksVersion2 || this.parts.verifiesOlderProtocol())) return undefined;
    const { transactionalId, producerId, producerEpoch } = applicant;
    const partitions = unproven.map(({ leader: { log } }) => ({ topic: log.topic, partition: log.partition }));
    const mode = applicant.speaksVersion2 ? 'add-on-write' : 'verify';
    return this.parts.ask({ transactionalId, producerId, producerEpoch, partitions, mode }).then((errorCodes) => {
      for (const [index, ticket] of unproven.entries()) {
        ticket.answer = inTermsOf(applicant, errorCodes[index] ?? ErrorCode.UNKNOWN_SERVER_ERROR);
      }
    });
  }
}

function inTermsOf(applicant: Applicant, errorCode: ErrorCode): ErrorCode {
  if (errorCode === ErrorCode.PRODUCER_FENCED) return ErrorCode.INVALID_PRODUCER_EPOCH;
  if (errorCode === ErrorCode.TRANSACTION_ABORTABLE && !applicant.knowsAbortable) return ErrorCode.INVALID_TXN_STATE;
  if (errorCode === ErrorCode.CONCURRENT_TRANSACTIONS && !applicant.speaksVersion2) return applicant.tryAgain;
  return UNANSWERED.includes(errorCode) ? applicant.tryAgain : errorCode;
}
