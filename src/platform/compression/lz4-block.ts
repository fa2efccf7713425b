import { OVERRUN_BYTES, portableExpander } from './lz4-expander';
import { LZ4_MAX_BLOCK_BYTES, type Lz4Block } from './lz4-frame';
import { wasmExpander } from './lz4-wasm';
import { xxhash32 } from './xxhash32';

export interface Lz4BlockDecoder {
  /** Where the content goes. */
  readonly workspace: Buffer;
  /** Writes the block's content at `at` and returns where it ends, or −1 if the block is corrupt. */
  decode(block: Lz4Block, at: number): number;
}

/**
 * Decodes into one reused buffer, at any position up to `maxStart`. The library's decoder leaves a buffer a block to the
 * garbage collector, which costs 45 to 75 MB of resident memory under load.
 */
export function lz4BlockDecoder(maxStart: number): Lz4BlockDecoder {
  const inputStart = maxStart + LZ4_MAX_BLOCK_BYTES + OVERRUN_BYTES;
  const memoryBytes = inputStart + LZ4_MAX_BLOCK_BYTES + OVERRUN_BYTES;
  const { memory, expand } = wasmExpander(memoryBytes) ?? portableExpander(memoryBytes);
  return {
    workspace: memory,
    decode({ bytes, isStored, checksum, maxContentBytes }, at) {
      if (checksum !== undefined && checksum !== xxhash32(bytes, 0, bytes.length)) return -1;
      memory.set(bytes, isStored ? at : inputStart);
      return isStored ? at + bytes.length : expand(inputStart, inputStart + bytes.length, at, at + maxContentBytes);
    },
  };
}
