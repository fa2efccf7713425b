import type { NamedPartitions } from '../../../protocol/consumer-protocol';

export interface Applicant {
  readonly memberId: string;
  readonly topics: readonly string[];
  readonly userData: Buffer | undefined;
}

export interface Share {
  readonly assigned: readonly NamedPartitions[];
  readonly userData: Buffer;
}

/** Not public. It takes the place of a classic group's assignor, and must be cooperative. */
export interface OwnAssignor {
  readonly name: string;
  /** What the leader's `assign` gets of this member. */
  describeSelf(): Buffer;
  /** `owners` has each partition that someone still reads, by its name. Undefined there means that several claim it. */
  assign(
    applicants: readonly Applicant[],
    partitionCounts: ReadonlyMap<string, number>,
    owners: ReadonlyMap<string, { readonly memberId: string | undefined }>,
  ): ReadonlyMap<string, Share>;
  /** What it throws stops the consumer. */
  received(userData: Buffer | undefined): void;
}
