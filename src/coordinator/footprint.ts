import type { Logger } from '../ports/logger';

/** About what each takes on the heap, before its text. */
export const GROUP_BYTES = 2048;
export const OFFSET_BYTES = 256;
export const MEMBER_BYTES = 1024;

/**
 * The memory that one partition's state takes. The two kinds are limited apart, so that a heap of abandoned groups
 * can't keep the members of the others from joining.
 */
export interface Footprint {
  groupsAndOffsets: number;
  members: number;
}

/** Limits all partitions together. It judges requests only: whatever is in a log is loaded. */
export class MemoryBudget {
  private readonly reported = new Set<keyof Footprint>();

  constructor(
    private readonly maxBytes: number,
    private readonly footprints: () => Iterable<Footprint>,
    private readonly logger: Logger,
  ) {}

  /** What doesn't grow always fits, so that running groups carry on. */
  hasRoom(kind: keyof Footprint, addedBytes: number): boolean {
    if (addedBytes <= 0) return true;
    let usedBytes = 0;
    for (const footprint of this.footprints()) usedBytes += footprint[kind];
    // A broker that hovers at the limit warns once.
    if (usedBytes < this.maxBytes / 2) this.reported.delete(kind);
    if (usedBytes + addedBytes <= this.maxBytes) return true;
    if (!this.reported.has(kind)) {
      const fields = { kind, usedBytes, maxBytes: this.maxBytes };
      this.logger.warn('Groups may not grow: delete unused ones, or raise millrace.groups.max.bytes', fields);
    }
    this.reported.add(kind);
    return false;
  }
}
