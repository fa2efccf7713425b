import type { Job } from '../job';

export interface Message {
  readonly key: Buffer;
  readonly value: Buffer;
}

export interface Sender {
  /** Resolves once every record is acknowledged by all in-sync replicas. */
  send(messages: Message[]): Promise<unknown>;
  close(): Promise<unknown>;
}

interface Reader {
  close(): Promise<unknown>;
}

type ByVariant<Open> = Readonly<Record<string, Open>>;

/** One library, in each way of using it that might be its fastest. */
export interface Driver {
  readonly single: ByVariant<(job: Job) => Promise<Sender>>;
  readonly batched: ByVariant<(job: Job) => Promise<Sender>>;
  /** In a new group, from the earliest offset, with automatic commits. */
  readonly consume: ByVariant<(job: Job, groupId: string, take: (value: Buffer) => void) => Promise<Reader>>;
}
