import { closeSync, constants, openSync } from 'node:fs';
import { DiskError } from '../../ports/disk';
import { toDiskError } from './disk-errors';

/** A file's place in the table. */
export class DescriptorSlot {
  descriptor: number | undefined;
  /** While above zero, the descriptor is in use elsewhere and must stay open. */
  pins = 0;
  lastUse = 0;
  /** The kernel has been told that this descriptor is read in order. */
  isAdvised = false;

  constructor(readonly path: string) {}
}

/** Keeps the descriptors of the files used most recently, so that a broker can hold any number of segments. */
export class Descriptors {
  private readonly openSlots = new Set<DescriptorSlot>();
  private uses = 0;

  /** Only pinned files take the table past `maxKept`, and none past `maxOpen`. */
  constructor(
    private readonly maxKept: number,
    private readonly maxOpen = Infinity,
  ) {}

  /** Valid until the next call on this table, unless the slot is pinned. */
  use(slot: DescriptorSlot, creates = false): number {
    slot.lastUse = ++this.uses;
    return slot.descriptor ?? this.open(slot, constants.O_RDWR | (creates ? constants.O_CREAT : 0));
  }

  close(slot: DescriptorSlot): void {
    const { descriptor } = slot;
    if (descriptor === undefined) return;
    slot.descriptor = undefined;
    slot.isAdvised = false;
    this.openSlots.delete(slot);
    try {
      closeSync(descriptor);
    } catch {
      // The descriptor is gone either way, and only a sync promises that data is safe.
    }
  }

  private open(slot: DescriptorSlot, flags: number): number {
    if (this.openSlots.size >= Math.min(this.maxOpen, this.maxKept)) this.evict();
    if (this.openSlots.size >= this.maxOpen) {
      throw new DiskError('exhausted', `Can't open ${slot.path}: ${this.maxOpen} files are in use. Raise ulimit -n`);
    }
    while (true) {
      try {
        slot.descriptor = openSync(slot.path, flags, 0o644);
        this.openSlots.add(slot);
        return slot.descriptor;
      } catch (cause) {
        const error = toDiskError(cause, 'open', slot.path);
        if (error.fault !== 'exhausted' || !this.evict()) throw error;
      }
    }
  }

  /** Closes the oldest quarter, which spreads the cost of sorting. False when all are pinned. */
  private evict(): boolean {
    const idle = [...this.openSlots].filter((slot) => slot.pins === 0);
    idle.sort((left, right) => left.lastUse - right.lastUse);
    for (const slot of idle.slice(0, Math.ceil(idle.length / 4))) this.close(slot);
    return idle.length > 0;
  }
}
