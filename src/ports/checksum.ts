/** CRC-32C (Castagnoli) as an unsigned number. A call has a fixed cost, so make one per batch, not per record. */
export type Crc32c = (bytes: Uint8Array) => number;
