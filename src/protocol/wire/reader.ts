import { type Uuid, ZERO_UUID } from '../../base/uuid';
import {
  ALWAYS_FITTING_STRING_LENGTH,
  HASHED_STRING_BYTES,
  MAX_REQUEST_ELEMENTS,
  MAX_STRING_BYTES,
  SHORT_STRING_LENGTH,
} from './limits';
import { MalformedMessageError } from './wire-errors';

const RECENT_STRING_SLOTS = 32;

/** Reads wire values from a stretch of a buffer. Whatever the bytes, it throws only MalformedMessageError. */
export class Reader {
  /** Of the next byte to read, from the start of the buffer. */
  position = 0;
  private buffer: Buffer = Buffer.alloc(0);
  private end = 0;
  private elementsLeft = 0;
  private longStringCount = 0;
  // Requests repeat their client id and topics. A string seen before costs no allocation, and keeps its hash for maps.
  private readonly recentStrings = new Array<string>(RECENT_STRING_SLOTS).fill('');
  private readonly lastUuidWords = new Int32Array(4);
  private lastUuid = ZERO_UUID;

  constructor(
    private readonly maxElements = MAX_REQUEST_ELEMENTS,
    private readonly maxLongStrings = Infinity,
  ) {}

  reset(buffer: Buffer, start = 0, end = buffer.length): this {
    this.buffer = buffer;
    this.position = start;
    this.end = end;
    this.elementsLeft = this.maxElements;
    this.longStringCount = 0;
    return this;
  }

  /** The array elements and tagged fields read so far, where they have a limit. */
  get elementCount(): number {
    return this.maxElements - this.elementsLeft;
  }

  get remaining(): number {
    return this.end - this.position;
  }

  boolean(): boolean {
    return this.int8() !== 0;
  }

  int8(): number {
    return ((this.buffer[this.take(1)] as number) << 24) >> 24;
  }

  int16(): number {
    const at = this.take(2);
    return (((this.buffer[at] as number) << 24) >> 16) | (this.buffer[at + 1] as number);
  }

  int32(): number {
    return int32At(this.buffer, this.take(4));
  }

  /** Exact within ±2^53, and the nearest number beyond. */
  int64(): number {
    const at = this.take(8);
    return int32At(this.buffer, at) * 2 ** 32 + (int32At(this.buffer, at + 4) >>> 0);
  }

  bigInt64(): bigint {
    return this.buffer.readBigInt64BE(this.take(8));
  }

  float64(): number {
    return this.buffer.readDoubleBE(this.take(8));
  }

  unsignedVarint(): number {
    let value = 0;
    for (let shift = 0; shift < 35; shift += 7) {
      const byte = this.buffer[this.take(1)] as number;
      value |= (byte & 0x7f) << shift;
      if (byte < 0x80) return value >>> 0;
    }
    throw new MalformedMessageError('A varint runs past five bytes');
  }

  /** The length prefix of flexible versions. As in classic ones, −1 stands for null. */
  compactLength(): number {
    return this.unsignedVarint() - 1;
  }

  uuid(): Uuid {
    const at = this.take(16);
    let isLast = true;
    for (let index = 0; index < 4; index++) {
      const word = int32At(this.buffer, at + 4 * index);
      isLast &&= word === this.lastUuidWords[index];
      this.lastUuidWords[index] = word;
    }
    if (!isLast) this.lastUuid = this.buffer.toString('base64url', at, at + 16);
    return this.lastUuid;
  }

  /** Invalid UTF-8 is replaced, as Kafka replaces it. The result always fits on the wire again. */
  string(length: number): string {
    const at = this.take(length);
    if (length <= SHORT_STRING_LENGTH) return this.shortString(at, length);
    if (length > MAX_STRING_BYTES) throw stringTooLong(length);
    if (length > HASHED_STRING_BYTES && ++this.longStringCount > this.maxLongStrings) {
      throw new MalformedMessageError(
        `More than ${this.maxLongStrings} strings take over ${HASHED_STRING_BYTES} bytes each`,
      );
    }
    const text = this.buffer.toString('utf8', at, at + length);
    if (length > ALWAYS_FITTING_STRING_LENGTH && Buffer.byteLength(text) > MAX_STRING_BYTES) {
      throw stringTooLong(Buffer.byteLength(text));
    }
    return text;
  }

  /** A copy with memory of its own, so that keeping it keeps nothing else alive. */
  bytes(length: number): Buffer {
    const at = this.take(length);
    const copy = Buffer.alloc(length);
    this.buffer.copy(copy, 0, at, at + length);
    return copy;
  }

  /** Shares the input's memory, so it is valid only until that buffer is reused. */
  view(length: number): Buffer {
    const at = this.take(length);
    return this.buffer.subarray(at, at + length);
  }

  skip(length: number): void {
    this.take(length);
  }

  /** Checks a claimed number of array elements or tagged fields, before anything is allocated for them. */
  count(claimed: number): number {
    if (claimed < 0 || claimed > this.remaining) throw this.badLength(claimed);
    this.elementsLeft -= claimed;
    if (this.elementsLeft < 0) {
      throw new MalformedMessageError(`The message holds more than the limit of ${this.maxElements} array elements`);
    }
    return claimed;
  }

  skipTaggedFields(): void {
    for (let left = this.count(this.unsignedVarint()); left > 0; left--) {
      this.unsignedVarint();
      this.skip(this.unsignedVarint());
    }
  }

  endTaggedField(declaredEnd: number): void {
    if (this.position !== declaredEnd) throw new MalformedMessageError('A tagged field is not of its declared size');
  }

  private take(length: number): number {
    const at = this.position;
    if (length < 0 || length > this.end - at) throw this.badLength(length);
    this.position = at + length;
    return at;
  }

  private badLength(length: number): MalformedMessageError {
    return new MalformedMessageError(
      length < 0
        ? 'A field that must have a value is null'
        : `A field needs at least ${length} bytes, but the message has ${this.remaining} left`,
    );
  }

  private shortString(at: number, length: number): string {
    const { buffer } = this;
    let hash = 0;
    for (let index = 0; index < length; index++) {
      const byte = buffer[at + index] as number;
      if (byte >= 0x80) return buffer.toString('utf8', at, at + length);
      hash = (hash * 31 + byte) & 0xffff;
    }
    const slot = hash % RECENT_STRING_SLOTS;
    const recent = this.recentStrings[slot] as string;
    let isSame = recent.length === length;
    for (let index = 0; isSame && index < length; index++) isSame = recent.charCodeAt(index) === buffer[at + index];
    return isSame ? recent : (this.recentStrings[slot] = buffer.toString('latin1', at, at + length));
  }
}

function int32At(buffer: Buffer, at: number): number {
  return (
    ((buffer[at] as number) << 24) |
    ((buffer[at + 1] as number) << 16) |
    ((buffer[at + 2] as number) << 8) |
    (buffer[at + 3] as number)
  );
}

function stringTooLong(bytes: number): MalformedMessageError {
  return new MalformedMessageError(`A string takes ${bytes} bytes as UTF-8, over the limit of ${MAX_STRING_BYTES}`);
}
