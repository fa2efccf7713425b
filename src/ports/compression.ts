export type CodecName = 'gzip' | 'snappy' | 'lz4' | 'zstd';

/** Bad input is a value, not an exception. Input with both faults may get either. */
export type Decompressed = Buffer | 'corrupt' | 'too-large';

/** One codec, in the framings that Kafka's clients write. Memory stays within a small multiple of `limitBytes`. */
export interface Codec {
  /**
   * On the event loop, in a few milliseconds at most: what would take longer is 'heavy', and left to `decompress`.
   * The result may be overwritten once the caller yields or uses a codec again.
   */
  decompressSync(source: Buffer, limitBytes: number): Decompressed | 'heavy';
  /** Without stalling the event loop. The source must stay unchanged meanwhile; the caller owns the result. */
  decompress(source: Buffer, limitBytes: number): Promise<Decompressed>;
  /** Without stalling the event loop. Without a level, the codec's default. */
  compress(source: Buffer, level?: number): Promise<Buffer>;
}

export interface Compression {
  /** Loads the codec on first use. */
  codec(name: CodecName): Codec;
  /** For a result of `decompress` that nothing reads any more: a large one's memory comes free at once. */
  discard?(content: Buffer): void;
}
