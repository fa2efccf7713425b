import type { Readable } from 'node:stream';

const MAX_LINE_MIB = 128;
const MAX_LINE_BYTES = MAX_LINE_MIB * 1024 * 1024;
const LF = 0x0a;
const CR = 0x0d;

/** The bytes of a stream, which it then closes. After the signal it ends with what has been read already. */
export async function* chunksOf(input: Readable, signal: AbortSignal): AsyncGenerator<Buffer, void> {
  let wake = (): void => undefined;
  const onEvent = (): void => wake();
  input.on('readable', onEvent).on('end', onEvent).on('error', onEvent).on('close', onEvent);
  signal.addEventListener('abort', onEvent);
  try {
    for (let isLast = false; !isLast;) {
      isLast = signal.aborted;
      const chunk = input.read() as Buffer | null;
      if (chunk !== null) yield chunk;
      else if (input.errored) throw input.errored;
      else if (input.readableEnded || input.destroyed) return;
      else if (!isLast) await new Promise<void>((resolve) => (wake = resolve));
    }
  } finally {
    signal.removeEventListener('abort', onEvent);
    input.destroy();
  }
}

/** Cuts bytes into lines at LF, CRLF or CR, and changes none of them. */
export class LineSplitter {
  private parts: Buffer[] = [];
  private partsBytes = 0;
  private endedWithCr = false;

  /** The lines that end in this chunk. */
  *linesOf(chunk: Buffer): Generator<Buffer, void> {
    if (chunk.length === 0) return;
    let start = this.endedWithCr && chunk[0] === LF ? 1 : 0;
    this.endedWithCr = chunk.at(-1) === CR;
    // Each is looked for again only once it has been passed, so a chunk without one is searched once.
    let [lf, cr] = [-1, -1];
    while (start < chunk.length) {
      if (lf < start) lf = find(chunk, LF, start);
      if (cr < start) cr = find(chunk, CR, start);
      const end = Math.min(lf, cr);
      this.keep(chunk.subarray(start, end));
      if (end === chunk.length) return;
      yield this.take();
      start = end + (end === cr && lf === cr + 1 ? 2 : 1);
    }
  }

  /** A last line that has no line end. */
  rest(): Buffer[] {
    return this.partsBytes > 0 ? [this.take()] : [];
  }

  private keep(part: Buffer): void {
    this.partsBytes += part.length;
    if (this.partsBytes > MAX_LINE_BYTES) throw new Error(`the line is over the limit of ${MAX_LINE_MIB} MiB.`);
    this.parts.push(part);
  }

  private take(): Buffer {
    const { parts } = this;
    this.parts = [];
    this.partsBytes = 0;
    return parts.length === 1 ? (parts[0] as Buffer) : Buffer.concat(parts);
  }
}

function find(chunk: Buffer, byte: number, start: number): number {
  const at = chunk.indexOf(byte, start);
  return at < 0 ? chunk.length : at;
}
