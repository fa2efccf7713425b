import { Fault, MIB } from '../target';

/** In one case. Below this, the garbage collector's timing decides what the process holds. */
const MAX_RESIDENT_GROWTH_BYTES = 96 * MIB;

/**
 * Adds up the buffers that are asked for, whether or not their pages are ever touched. What native code and WebAssembly
 * take shows in the peak resident size, and the heap has a limit of its own.
 */
export class AllocationMeter {
  private leftBytes = Infinity;
  private peakBytes = 0;
  private excess: Fault | undefined;

  constructor() {
    for (const name of ['alloc', 'allocUnsafe', 'allocUnsafeSlow'] as const) {
      const allocate = Buffer[name] as (size: number, ...rest: unknown[]) => never;
      Buffer[name] = (size: number, ...rest: unknown[]) => {
        this.leftBytes -= size;
        if (this.leftBytes < 0) this.excess ??= new Fault('allocation', `A buffer of ${size} bytes passes the limit`);
        return allocate(size, ...rest);
      };
    }
  }

  start(limitBytes: number) {
    this.leftBytes = limitBytes;
    this.peakBytes = residentPeakBytes();
  }

  /** Throws if the case took too much. */
  stop() {
    this.leftBytes = Infinity;
    if (this.excess !== undefined) throw this.excess;
    const growth = residentPeakBytes() - this.peakBytes;
    if (growth > MAX_RESIDENT_GROWTH_BYTES) throw new Fault('allocation', `The process grew by ${growth} bytes`);
  }
}

const residentPeakBytes = () => process.resourceUsage().maxRSS * 1024;
