import type { ProduceRequest } from '../../protocol/apis/produce';
import { ErrorCode } from '../../protocol/error-codes';
import {
  BATCH_HEADER_BYTES,
  BATCH_MAGIC,
  baseSequenceOf,
  isTransactional,
  magicOf,
  producerEpochOf,
  producerIdOf,
} from '../../protocol/records/batch-header';
import type { Leader } from '../../replication/leader';
import { type Applicant, Ticket } from './write-gate';

const FIRST_VERSION_WITH_ABORTABLE = 11;
const FIRST_VERSION_THAT_ADDS_PARTITIONS = 12;

interface TicketRefusal {
  readonly errorCode: ErrorCode;
  readonly errorMessage: string | null;
}

/** For bytes that aren't validated yet. */
export function claimsTransaction(records: Buffer | null): boolean {
  if (records === null || records.length < BATCH_HEADER_BYTES) return false;
  return magicOf(records, 0) === BATCH_MAGIC && isTransactional(records, 0);
}

/**
 * The tickets of a Produce request's transactional batches, which all belong to the producer of the first. A partition
 * has one however often it is named, so that the work of asking and guarding is bounded by what this broker leads.
 */
export class ProduceTickets {
  private readonly byLeader = new Map<Leader, Ticket>();
  private applicant: Applicant | undefined;

  constructor(
    private readonly transactionalId: NonNullable<ProduceRequest['transactionalId']>,
    private readonly apiVersion: number,
  ) {}

  get all(): Ticket[] {
    return [...this.byLeader.values()];
  }

  /** The bytes aren't validated yet. */
  issue(leader: Leader, records: Buffer | null): void {
    if (records === null || !claimsTransaction(records)) return;
    this.applicant ??= {
      transactionalId: this.transactionalId,
      producerId: producerIdOf(records, 0),
      producerEpoch: producerEpochOf(records, 0),
      speaksVersion2: this.apiVersion >= FIRST_VERSION_THAT_ADDS_PARTITIONS,
      knowsAbortable: this.apiVersion >= FIRST_VERSION_WITH_ABORTABLE,
      tryAgain: ErrorCode.NOT_ENOUGH_REPLICAS,
    };
    if (!this.isOfApplicant(records) || this.byLeader.has(leader)) return;
    this.byLeader.set(leader, new Ticket(leader, this.applicant, baseSequenceOf(records, 0)));
  }

  /** For a valid transactional batch, right before its append. */
  refusalOf(leader: Leader, batch: Buffer): TicketRefusal | undefined {
    if (this.applicant !== undefined && !this.isOfApplicant(batch)) {
      const errorMessage = 'The transactional batches of one request must be of one producer and epoch.';
      return { errorCode: ErrorCode.INVALID_PRODUCER_ID_MAPPING, errorMessage };
    }
    const ticket = this.byLeader.get(leader);
    // This leader began after the request did.
    if (ticket === undefined) return { errorCode: ErrorCode.NOT_LEADER_OR_FOLLOWER, errorMessage: null };
    const { errorCode, guard, applicant } = ticket;
    if (errorCode !== ErrorCode.NONE) return { errorCode, errorMessage: explanationOf(errorCode) };
    if (leader.log.hasProducer(guard.producerId)) return undefined;
    const sequence = baseSequenceOf(batch, 0);
    // In version 2 every transaction starts from sequence 0.
    const isEarly = applicant.speaksVersion2 ? sequence !== 0 : leader.guards.hasEarlierThan(guard);
    const errorMessage = `Producer ${guard.producerId} sent sequence ${sequence} before an earlier one was written`;
    return isEarly ? { errorCode: ErrorCode.OUT_OF_ORDER_SEQUENCE_NUMBER, errorMessage } : undefined;
  }

  close(): void {
    for (const ticket of this.byLeader.values()) ticket.close();
  }

  private isOfApplicant(batch: Buffer): boolean {
    const { applicant } = this;
    return producerIdOf(batch, 0) === applicant?.producerId && producerEpochOf(batch, 0) === applicant.producerEpoch;
  }
}

function explanationOf(errorCode: ErrorCode): string | null {
  if (errorCode === ErrorCode.INVALID_TXN_STATE) return "The partition isn't part of an open transaction.";
  if (errorCode === ErrorCode.NOT_ENOUGH_REPLICAS) return "The transaction's coordinator can't confirm the write yet.";
  return null;
}
