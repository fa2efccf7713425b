import { type LiteralsHeader, LiteralsType } from './zstd-block';
import { MAX_CODE_BITS, Place, SYMBOLS_PER_ROUND, type ZstdLoops } from './zstd-loops';
import { alphabetOf, bitsAt, StateTable, streamTop } from './zstd-tables';

/** The last literal's weight is never stated. */
const MAX_STATED_WEIGHTS = 255;
const FIRST_HEADER_OF_PLAIN_WEIGHTS = 128;
const WEIGHTS = alphabetOf(0, new Array<number>(MAX_CODE_BITS + 1).fill(0), 6);
const STREAM_SIZES_BYTES = 6;
const MIN_FOUR_STREAM_LITERALS = 6;

/** Puts a block's literals at their place in the loops' memory. Each method says false for what is malformed. */
export class LiteralsDecoder {
  /** A later block of the same frame may use them again. */
  hasCodes = false;
  /** Each step of weight doubles a literal's share of the codes. With 0 it has none. */
  private readonly weights = new Uint8Array(MAX_STATED_WEIGHTS + 1);
  private readonly weightStates = new StateTable(WEIGHTS);
  private readonly sharesByWeight = new Int32Array(16);
  private readonly placesByWeight = new Int32Array(16);
  private readonly view: DataView;

  constructor(private readonly loops: ZstdLoops) {
    this.view = new DataView(loops.memory.buffer);
  }

  /** The block lies in that memory too, and holds all that the header claims. */
  decode(block: Buffer, { type, isOneStream, contentBytes, start, end }: LiteralsHeader): boolean {
    const { memory } = this.loops;
    const at = block.byteOffset;
    if (type === LiteralsType.raw) memory.copyWithin(Place.literals, at + start, at + end);
    if (type === LiteralsType.run) memory.fill(block.readUInt8(start), Place.literals, Place.literals + contentBytes);
    if (type === LiteralsType.raw || type === LiteralsType.run) return true;
    const streamsStart = type === LiteralsType.coded ? this.readCodes(block, start, end) : start;
    if (!this.hasCodes || streamsStart >= end || contentBytes === 0) return false;
    if (!isOneStream) return this.decodeFourStreams(at + streamsStart, at + end, contentBytes);
    return this.finishStream(at + streamsStart, streamTop(memory, at + end), 0, contentBytes);
  }

  private decodeFourStreams(sizesAt: number, end: number, contentBytes: number): boolean {
    const { loops, view } = this;
    if (contentBytes < MIN_FOUR_STREAM_LITERALS) return false;
    const starts: number[] = [];
    for (let stream = 0, start = sizesAt + STREAM_SIZES_BYTES; stream < 4; stream++) {
      const streamEnd = stream === 3 ? end : start + view.getUint16(sizesAt + 2 * stream, true);
      const top = streamEnd > start && streamEnd <= end ? streamTop(loops.memory, streamEnd) : -1;
      if (top < 0) return false;
      view.setInt32(Place.streams + 4 * stream, top, true);
      starts.push(start);
      start = streamEnd;
    }
    const spacing = (contentBytes + 3) >> 2;
    const lastCount = contentBytes - 3 * spacing;
    const doneCount = lastCount - (lastCount % SYMBOLS_PER_ROUND);
    loops.decodeLiterals(doneCount, spacing);
    return starts.every((start, stream) => {
      const position = view.getInt32(Place.streams + 4 * stream, true);
      const first = stream * spacing;
      return this.finishStream(start, position, first + doneCount, Math.min(first + spacing, contentBytes));
    });
  }

  /** The literals from `first` to `end` must use it up exactly. */
  private finishStream(start: number, top: number, first: number, end: number): boolean {
    const { memory } = this.loops;
    let position = top;
    for (let index = first; index < end; index++) {
      if (position <= start * 8) return false;
      const code = this.view.getUint16(Place.codes + 2 * bitsAt(memory, position - MAX_CODE_BITS, MAX_CODE_BITS), true);
      memory[Place.literals + index] = code >> 8;
      position -= code & 0xff;
    }
    return position === start * 8;
  }

  /** Sets `hasCodes`, and returns where their description ends. */
  private readCodes(block: Buffer, start: number, limit: number): number {
    const header = block[start] ?? 0;
    const plainCount = header - FIRST_HEADER_OF_PLAIN_WEIGHTS + 1;
    const end = start + 1 + (plainCount > 0 ? (plainCount + 1) >> 1 : header);
    for (let index = 0; index < plainCount; index++)
      this.weights[index] = bitsAt(block, (start + 1) * 8 + 4 * (index ^ 1), 4);
    this.hasCodes =
      end < limit && this.fillCodes(plainCount > 0 ? plainCount : this.readCodedWeights(block, start + 1, end));
    return end;
  }

  /** Two states take turns, until one runs out of bits. Returns the number of weights, or 0. */
  private readCodedWeights(block: Buffer, start: number, end: number): number {
    const { weights, weightStates: table } = this;
    const floor = (table.read(block, start) ?? end) * 8;
    const stateBits = table.stateBits ?? 0;
    let position = streamTop(block, end) - 2 * stateBits;
    if (position < floor) return 0;
    let state = bitsAt(block, position + stateBits, stateBits);
    let otherState = bitsAt(block, position, stateBits);
    for (let count = 0; count < MAX_STATED_WEIGHTS - 1;) {
      weights[count++] = table.leastValue(state);
      const nextBits = table.nextBits(state);
      position -= nextBits;
      if (position < floor) {
        weights[count] = table.leastValue(otherState);
        return count + 1;
      }
      const nextState = table.nextBase(state) + bitsAt(block, position, nextBits);
      state = otherState;
      otherState = nextState;
    }
    return 0;
  }

  /** The last literal takes the share that makes the total a power of two. The lightest get the lowest codes. */
  private fillCodes(statedCount: number): boolean {
    const { weights, sharesByWeight, placesByWeight, view } = this;
    sharesByWeight.fill(0);
    let total = 0;
    for (let literal = 0; literal < statedCount; literal++) {
      const weight = weights[literal] ?? 0;
      sharesByWeight[weight] = (sharesByWeight[weight] ?? 0) + ((1 << weight) >> 1);
      total += (1 << weight) >> 1;
    }
    const longestBits = 32 - Math.clz32(total);
    const lastShare = (1 << longestBits) - total;
    if (total === 0 || longestBits > MAX_CODE_BITS || (lastShare & (lastShare - 1)) !== 0) return false;
    const lastWeight = 32 - Math.clz32(lastShare);
    weights[statedCount] = lastWeight;
    sharesByWeight[lastWeight] = (sharesByWeight[lastWeight] ?? 0) + lastShare;
    if (sharesByWeight[1] === 0) return false;

    const bytesPerShare = 2 << (MAX_CODE_BITS - longestBits);
    for (let weight = 1, place: number = Place.codes; weight <= longestBits; weight++) {
      placesByWeight[weight] = place;
      place += (sharesByWeight[weight] ?? 0) * bytesPerShare;
    }
    for (let literal = 0; literal <= statedCount; literal++) {
      const weight = weights[literal] ?? 0;
      const code = (literal << 8) | (longestBits + 1 - weight);
      let place = placesByWeight[weight] ?? 0;
      const end = place + ((1 << weight) >> 1) * bytesPerShare;
      for (; place < end; place += 2) view.setUint16(place, code, true);
      placesByWeight[weight] = end;
    }
    return true;
  }
}
