/** A longer walk gives the event loop a turn in between. Of the smallest records, this takes a few milliseconds. */
export const WALK_SLICE_BYTES = 2 * 1024 * 1024;

/**
 * Steps through uncompressed records in place, checking each one's structure. It is the only parser of records.
 * It makes no objects: after `next`, its fields describe the record, as positions in the bytes.
 */
export class RecordCursor {
  /** Where the record's attributes are, just after its length. */
  bodyStart = 0;
  /** Rounded beyond 2^53. */
  timestampDelta = 0;
  offsetDeltaStart = 0;
  offsetDelta = 0;
  /** Where the key's length is. The key, the value and the headers follow each other from here. */
  fieldsStart = 0;
  hasKey = false;
  /** After `next`, the end of the record. */
  position: number;

  constructor(
    private readonly bytes: Buffer,
    start: number,
    private readonly end: number,
  ) {
    this.position = start;
  }

  get isAtEnd(): boolean {
    return this.position === this.end;
  }

  /**
   * False if no well-formed record comes next. Reads may stray past the record, or the bytes (which read as 0 there):
   * the position only ever grows, so one comparison at the end catches them all.
   */
  next(): boolean {
    const bodyBytes = this.varint();
    this.bodyStart = this.position++;
    const recordEnd = this.bodyStart + bodyBytes;
    if (bodyBytes < 0 || recordEnd > this.end) return false;
    this.timestampDelta = this.varlong();
    this.offsetDeltaStart = this.position;
    this.offsetDelta = this.varint();
    this.fieldsStart = this.position;
    this.hasKey = this.skipField();
    this.skipField();
    let headersLeft = this.varint();
    for (; headersLeft > 0 && this.position < recordEnd; headersLeft--) {
      if (!this.skipField()) return false;
      this.skipField();
    }
    return headersLeft === 0 && this.position === recordEnd;
  }

  /** A view of the length-prefixed bytes at the position. For a record that `next` has passed. */
  field(): Buffer | null {
    const length = this.varint();
    if (length < 0) return null;
    this.position += length;
    return this.bytes.subarray(this.position - length, this.position);
  }

  varint(): number {
    const { bytes } = this;
    let byte = bytes[this.position++] ?? 0;
    let zigzag = byte & 0x7f;
    for (let shift = 7; byte >= 0x80; shift += 7) {
      if (shift > 28) return this.overrun();
      byte = bytes[this.position++] ?? 0;
      zigzag |= (byte & 0x7f) << shift;
    }
    return (zigzag >>> 1) ^ -(zigzag & 1);
  }

  private varlong(): number {
    const { bytes } = this;
    let byte = bytes[this.position++] ?? 0;
    const isNegative = (byte & 1) === 1;
    let magnitude = (byte & 0x7f) >> 1;
    for (let weight = 64; byte >= 0x80; weight *= 128) {
      if (weight > 2 ** 62) return this.overrun();
      byte = bytes[this.position++] ?? 0;
      magnitude += (byte & 0x7f) * weight;
    }
    return isNegative ? -magnitude - 1 : magnitude;
  }

  /** False for null, which any negative length stands for. */
  private skipField(): boolean {
    const length = this.varint();
    if (length < 0) return false;
    if (length > this.end - this.position) this.overrun();
    else this.position += length;
    return true;
  }

  private overrun(): number {
    this.position = this.end + 1;
    return -1;
  }
}
