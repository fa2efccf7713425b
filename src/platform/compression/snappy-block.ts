import { setImmediate as nextTurn } from 'node:timers/promises';

/** About a millisecond of work, much of it the system's, in providing new pages. */
export const SNAPPY_BYTES_PER_TURN = 256 * 1024;
const Element = { literal: 0, nearCopy: 1, copy: 2 } as const;
/** From here on, a literal's tag says how many bytes hold its length. */
const FIRST_LONG_LITERAL = 60;
/** Up to here a loop beats a call into the runtime. */
const LOOP_MAX_BYTES = 64;

/** Decodes a raw block into `content`, which has the length that the block declares. Resolves to false if it is corrupt. */
export async function decodeSnappyInTurns(block: Buffer, content: Buffer): Promise<boolean> {
  const decoder = new BlockDecoder(block, content);
  for (let end = 0; end < content.length;) {
    await nextTurn();
    end = Math.min(end + SNAPPY_BYTES_PER_TURN, content.length);
    if (!decoder.decodeUpTo(end)) return false;
  }
  return decoder.input === block.length;
}

class BlockDecoder {
  input: number;
  private output = 0;
  /** Of the literal at `input`. It may be longer than a step. */
  private literalBytes = 0;

  constructor(
    private readonly block: Buffer,
    private readonly content: Buffer,
  ) {
    // After the declared length.
    this.input = block.findIndex((byte) => byte < 0x80) + 1;
  }

  /** The last copy may pass `end`. */
  decodeUpTo(end: number): boolean {
    const { block, content } = this;
    while (this.output < end) {
      if (this.literalBytes > 0) {
        this.copyLiteral(Math.min(this.literalBytes, end - this.output));
        continue;
      }
      const tag = this.take(1);
      const kind = tag & 3;
      const size = tag >> 2;
      if (kind === Element.literal) {
        this.literalBytes = 1 + (size < FIRST_LONG_LITERAL ? size : this.take(size - FIRST_LONG_LITERAL + 1));
        if (this.literalBytes > Math.min(block.length - this.input, content.length - this.output)) return false;
      } else if (kind === Element.nearCopy) {
        if (!this.repeat((tag >> 5) * 256 + this.take(1), 4 + (size & 7))) return false;
      } else if (!this.repeat(this.take(kind === Element.copy ? 2 : 4), 1 + size)) {
        return false;
      }
    }
    return true;
  }

  /** Past the block's end it reads zeros, and the element is then refused for where `input` stands. */
  private take(byteCount: number): number {
    let value = 0;
    for (let index = 0; index < byteCount; index++) value |= (this.block[this.input++] ?? 0) << (8 * index);
    return value >>> 0;
  }

  private copyLiteral(count: number): void {
    const { block, content, input, output } = this;
    if (count > LOOP_MAX_BYTES) block.copy(content, output, input, input + count);
    else for (let index = 0; index < count; index++) content[output + index] = block[input + index] ?? 0;
    this.input += count;
    this.output += count;
    this.literalBytes -= count;
  }

  private repeat(distance: number, count: number): boolean {
    const { content, output } = this;
    const end = output + count;
    if (this.input > this.block.length || distance === 0 || distance > output || end > content.length) return false;
    for (let at = output; at < end; at++) content[at] = content[at - distance] ?? 0;
    this.output = end;
    return true;
  }
}
