import type { Logger } from '../ports/logger';

/**
 * Limits the memory of all of a coordinator's partitions together, each kind apart.
 * It judges requests only: whatever is in a log is loaded.
 */
export class GrowthBudget<Kind extends string> {
  private readonly reported = new Set<Kind>();

  constructor(
    private readonly maxBytes: number,
    private readonly footprints: () => Iterable<Readonly<Record<Kind, number>>>,
    private readonly logger: Logger,
    private readonly warning: string,
  ) {}

  /** What doesn't grow always fits, so that running groups carry on and a transaction can be ended. */
  hasRoom(kind: Kind, addedBytes: number): boolean {
    if (addedBytes <= 0) return true;
    let usedBytes = 0;
    for (const footprint of this.footprints()) usedBytes += footprint[kind];
    // A broker that hovers at the limit warns once.
    if (usedBytes < this.maxBytes / 2) this.reported.delete(kind);
    if (usedBytes + addedBytes <= this.maxBytes) return true;
    if (!this.reported.has(kind)) this.logger.warn(this.warning, { kind, usedBytes, maxBytes: this.maxBytes });
    this.reported.add(kind);
    return false;
  }
}
