import type { Ownership } from '../../checks/ownership';
import { MEMBER_SESSION_MS } from '../../plan';
import type { Client } from '../client';
import type { CoordinatorLink } from '../coordinator-link';
import { EVENTS } from '../topics';
import type { Membership } from '../transactions/input';

export const GROUP_ID = 'analytics';
/** Longer than a session, so that nothing can put a member out sooner than silence does. */
export const REBALANCE_TIMEOUT_MS = 2000;

/** What the members that follow each other in one place have in common. */
export interface Seat {
  readonly client: Client;
  readonly coordinator: CoordinatorLink;
  readonly ownership: Ownership;
  /** Null unless they are static members. */
  readonly instanceId: string | null;
}

/** One run of a consumer, of either protocol. */
export abstract class Member {
  owned: readonly number[] = [];
  protected memberId = '';
  /** The generation or epoch in which it may commit offsets for what it owns. */
  protected generationId = -1;

  constructor(protected readonly seat: Seat) {}

  /** Does what the protocol asks of it next. */
  abstract poll(): Promise<void>;

  /** One attempt, once it has stopped. */
  abstract leave(): Promise<void>;

  get membership(): Membership {
    return { memberId: this.memberId, generationId: this.generationId, groupInstanceId: this.seat.instanceId };
  }

  stop() {
    this.owned = [];
    this.seat.ownership.withdraw(this.seat.client.name);
  }

  protected get partitions() {
    return this.seat.client.history.partitionsOf(EVENTS);
  }

  protected keepOnly(partitions: readonly number[]) {
    this.own(this.owned.filter((partition) => partitions.includes(partition)));
  }

  /** For when the coordinator has just said that all these are its own, and has so begun another session. */
  protected confirm(partitions: readonly number[]) {
    const { wasInOffice, mayBeOvertaken, sentAtMs } = this.seat.coordinator;
    this.own(partitions, wasInOffice && !mayBeOvertaken ? sentAtMs + MEMBER_SESSION_MS : undefined);
  }

  private own(partitions: readonly number[], safeUntilMs?: number) {
    const { client, ownership } = this.seat;
    if (partitions.join() !== this.owned.join()) client.note(`owns [${partitions.join()}] in ${this.generationId}`);
    this.owned = partitions;
    ownership.claim(client.name, partitions, safeUntilMs);
  }
}
