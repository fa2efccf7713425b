import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import type { Codec } from '../../ports/compression';
import { WASM_ZSTD_LIGHT_BYTES } from './limits';
import { instantiate, type WasmMemory } from './wasm-instance';
import { parseZstdPayload } from './zstd-frames';

/** libzstd's error for output that doesn't fit. */
const OUTPUT_FULL = -70;
/** A block's tables take microseconds to build, however few bytes describe them, so further blocks must bring their share. */
const FREE_BLOCKS = 4;
const SOURCE_BYTES_PER_BLOCK = 2048;

/** The library's own loader is asynchronous, so we go by the short names in its binary. package.json allows only one version. */
interface Exports {
  readonly f: WasmMemory;
  readonly g: () => void;
  readonly n: () => number;
  readonly s: (bytes: number) => number;
  readonly q: (
    context: number,
    to: number,
    room: number,
    from: number,
    length: number,
    ...dictionary: [0, 0]
  ) => number;
}

/** To end the program, to set a timer and to grow the memory. Decoding between buffers of ours does none of those. */
const unused = (): number => 0;
const IMPORTS = { a: { a: unused, b: unused, c: unused, d: unused, e: unused } };

type Decoder = Codec['decompressSync'];

export function zstdLibraryPath(): string {
  return createRequire(import.meta.url).resolve('@bokuweb/zstd-wasm');
}

/**
 * Decodes on the event loop, between two reused buffers. For a usual batch, a trip to a thread and back costs more, and so
 * does the context that node:zlib makes for each call. The system's libzstd is twice as fast, but before 1.5.6 it accepts
 * damaged frames that Kafka's version refuses. `fallback` serves where the WebAssembly is missing or can't run.
 */
export function lightZstdDecoder(fallback: Decoder): Decoder {
  let decoder: Decoder | undefined;
  return (source, limitBytes) => {
    if (decoder === undefined) {
      const library = loadLibrary();
      decoder = library === undefined ? fallback : decoderOn(library);
    }
    return decoder(source, limitBytes);
  };
}

function loadLibrary(): Exports | undefined {
  let binary: Buffer;
  try {
    binary = readFileSync(join(dirname(zstdLibraryPath()), 'zstd.wasm'));
  } catch {
    // A program's bundler may have left the package behind.
    return undefined;
  }
  return instantiate(binary, IMPORTS) as Exports | undefined;
}

function decoderOn(library: Exports): Decoder {
  const { f: memory, g: initialize, n: createContext, s: allocate, q: decompress } = library;
  initialize();
  const context = createContext();
  const input = Buffer.from(memory.buffer, allocate(WASM_ZSTD_LIGHT_BYTES), WASM_ZSTD_LIGHT_BYTES);
  const output = Buffer.from(memory.buffer, allocate(WASM_ZSTD_LIGHT_BYTES), WASM_ZSTD_LIGHT_BYTES);

  return (source, limitBytes) => {
    if (source.length > input.length) return 'heavy';
    const payload = parseZstdPayload(source, limitBytes);
    if (typeof payload === 'string') return payload;
    if (payload.frames.length !== 1) return 'heavy';
    if (payload.compressedBlocks.length > FREE_BLOCKS + source.length / SOURCE_BYTES_PER_BLOCK) return 'heavy';
    input.set(source);
    const roomBytes = Math.min(limitBytes, payload.maxContentBytes, output.length);
    const length = decompress(context, output.byteOffset, roomBytes, input.byteOffset, source.length, 0, 0);
    if (length >= 0) return output.subarray(0, length);
    if (length !== OUTPUT_FULL || payload.maxContentBytes <= roomBytes) return 'corrupt';
    return limitBytes > roomBytes ? 'heavy' : 'too-large';
  };
}
