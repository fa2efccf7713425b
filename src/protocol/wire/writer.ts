import type { Uuid } from '../../base/uuid';
import type { FileRegion } from '../../ports/disk';
import { ALWAYS_FITTING_STRING_LENGTH, MAX_STRING_BYTES, SHORT_STRING_LENGTH } from './limits';
import { UnencodableValueError } from './wire-errors';

/** A region of a file that belongs in the output just before `buffer[position]`. */
interface Splice {
  readonly position: number;
  readonly region: FileRegion;
}

/** Appends wire values to a buffer. The output is the first `length` bytes of `buffer`, with `splices` put in. */
export class Writer {
  length = 0;
  splices: Splice[] = [];
  splicedBytes = 0;

  /** `buffer` is replaced by a larger one when it runs out, so read it after writing. */
  constructor(public buffer: Buffer = Buffer.allocUnsafe(256)) {}

  /** Starts over. Pass another buffer while a socket still holds the last one. The old `splices` array is left intact. */
  reset(buffer = this.buffer): this {
    this.buffer = buffer;
    this.length = 0;
    if (this.splices.length > 0) this.splices = [];
    this.splicedBytes = 0;
    return this;
  }

  /** Appends `bytes` bytes for the caller to fill, and returns where they start. */
  reserve(bytes: number): number {
    const at = this.length;
    if (at + bytes > this.buffer.length) this.grow(at + bytes);
    this.length = at + bytes;
    return at;
  }

  boolean(value: boolean): void {
    this.int8(value ? 1 : 0);
  }

  int8(value: number): void {
    if ((value << 24) >> 24 !== value) throw outOfRange(value, 'int8');
    const at = this.reserve(1);
    this.buffer[at] = value;
  }

  int16(value: number): void {
    if ((value << 16) >> 16 !== value) throw outOfRange(value, 'int16');
    const at = this.reserve(2);
    this.buffer[at] = value >> 8;
    this.buffer[at + 1] = value;
  }

  int32(value: number): void {
    if ((value | 0) !== value) throw outOfRange(value, 'int32');
    this.int32At(this.reserve(4), value);
  }

  /** Overwrites four bytes already appended, such as the size of a frame. */
  int32At(position: number, value: number): void {
    const { buffer } = this;
    buffer[position] = value >> 24;
    buffer[position + 1] = value >> 16;
    buffer[position + 2] = value >> 8;
    buffer[position + 3] = value;
  }

  /** The largest int64 has no number of its own: it reads as 2^63, and so 2^63 is written as it. */
  int64(value: number): void {
    if (!Number.isInteger(value) || Math.abs(value) > 2 ** 63) throw outOfRange(value, 'int64');
    const at = this.reserve(8);
    const isMaximum = value === 2 ** 63;
    this.int32At(at, isMaximum ? 0x7fffffff : Math.floor(value / 2 ** 32));
    this.int32At(at + 4, isMaximum ? -1 : value | 0);
  }

  bigInt64(value: bigint): void {
    if (BigInt.asIntN(64, value) !== value) throw outOfRange(value, 'int64');
    const at = this.reserve(8);
    this.buffer.writeBigInt64BE(value, at);
  }

  float64(value: number): void {
    const at = this.reserve(8);
    this.buffer.writeDoubleBE(value, at);
  }

  unsignedVarint(value: number): void {
    this.unsignedVarintAt(this.reserve(varintBytes(value)), value);
  }

  /** The length prefix of flexible versions. As in classic ones, −1 stands for null. */
  compactLength(length: number): void {
    this.unsignedVarint(length + 1);
  }

  uuid(value: Uuid): void {
    const at = this.reserve(16);
    if (value.length !== 22 || this.buffer.write(value, at, 16, 'base64url') !== 16) throw outOfRange(value, 'uuid');
  }

  string(value: string, compact: boolean): void {
    const isShortAscii = value.length <= SHORT_STRING_LENGTH && isAscii(value);
    const bytes = isShortAscii ? value.length : Buffer.byteLength(value);
    if (bytes > MAX_STRING_BYTES) {
      throw new UnencodableValueError(`A string takes ${bytes} bytes as UTF-8, over the limit of ${MAX_STRING_BYTES}`);
    }
    if (compact) this.compactLength(bytes);
    else this.int16(bytes);
    const at = this.reserve(bytes);
    const { buffer } = this;
    if (isShortAscii) for (let index = 0; index < bytes; index++) buffer[at + index] = value.charCodeAt(index);
    else buffer.write(value, at, bytes);
  }

  /** For an explanation, which may quote a name that is itself as long as a string can be. */
  clippedString(value: string, compact: boolean): void {
    const fits = value.length <= ALWAYS_FITTING_STRING_LENGTH || Buffer.byteLength(value) <= MAX_STRING_BYTES;
    this.string(fits ? value : `${value.slice(0, ALWAYS_FITTING_STRING_LENGTH - 1)}…`, compact);
  }

  /** A buffer is copied. A file region is only noted, for whoever sends the output to read or `sendfile`. */
  bytes(value: Buffer | FileRegion, compact: boolean): void {
    if (compact) this.compactLength(value.length);
    else this.int32(value.length);
    if (value.length === 0) return;
    if (value instanceof Uint8Array) {
      const at = this.reserve(value.length);
      this.buffer.set(value, at);
    } else {
      this.splices.push({ position: this.length, region: value });
      this.splicedBytes += value.length;
    }
  }

  /** Returns where the field's value starts, for `endTaggedField`. No splice may come between the two. */
  beginTaggedField(tag: number): number {
    this.unsignedVarint(tag);
    return this.reserve(1) + 1;
  }

  endTaggedField(start: number): void {
    const size = this.length - start;
    const missingBytes = varintBytes(size) - 1;
    if (missingBytes > 0) {
      this.reserve(missingBytes);
      this.buffer.copyWithin(start + missingBytes, start, start + size);
    }
    this.unsignedVarintAt(start - 1, size);
  }

  private unsignedVarintAt(position: number, value: number): void {
    let at = position;
    let rest = value;
    for (; rest >= 0x80; rest >>>= 7) this.buffer[at++] = rest | 0x80;
    this.buffer[at] = rest;
  }

  private grow(neededBytes: number): void {
    const larger = Buffer.allocUnsafe(Math.max(neededBytes + 256, 2 * this.buffer.length));
    this.buffer.copy(larger, 0, 0, this.length);
    this.buffer = larger;
  }
}

function varintBytes(value: number): number {
  return value < 0x80 ? 1 : Math.ceil((32 - Math.clz32(value)) / 7);
}

function isAscii(value: string): boolean {
  for (let index = 0; index < value.length; index++) if (value.charCodeAt(index) >= 0x80) return false;
  return true;
}

function outOfRange(value: number | bigint | string, type: string): UnencodableValueError {
  return new UnencodableValueError(`${String(value)} is not a valid ${type}`);
}
