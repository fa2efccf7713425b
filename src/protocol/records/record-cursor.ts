/** A longer walk gives the event loop a turn in between. Of the smallest records, this takes a few milliseconds. */
export const WALK_SLICE_BYTES = 2 * 1024 * 1024;

const MAX_VARINT_BYTES = 5;
export const MAX_VARLONG_BYTES = 10;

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

  /** The records run from `start` to the end of `bytes`. */
  constructor(
    private readonly bytes: Buffer,
    start: number,
  ) {
    this.position = start;
  }

  get isAtEnd(): boolean {
    return this.position === this.bytes.length;
  }

  /** False if no well-formed record comes next. */
  next(): boolean {
    return this.nextSmall() || this.nextOfAnyShape();
  }

  /** A view of the length-prefixed bytes at the position. For a record that `next` has passed. */
  field(): Buffer | null {
    const length = this.varint();
    if (length < 0) return null;
    this.position += length;
    return this.bytes.subarray(this.position - length, this.position);
  }

  /** Bits beyond the 32nd are dropped, as Kafka drops them. */
  varint(): number {
    let zigzag = 0;
    for (let index = 0; index < MAX_VARINT_BYTES; index++) {
      const byte = this.bytes[this.position++] ?? 0;
      zigzag |= (byte & 0x7f) << (7 * index);
      if (byte < 0x80) return (zigzag >>> 1) ^ -(zigzag & 1);
    }
    return this.overrun();
  }

  /**
   * The broker's hottest code, spelled out so that it stays in registers: a record with no headers, whose numbers take
   * at most two bytes each (three for the offset delta). For any other it returns false, having moved nowhere.
   */
  private nextSmall(): boolean {
    const { bytes } = this;
    let at = this.position;
    // A second byte that goes on to a third shows as bit 14 of the number.
    let bodyBytes = bytes[at++] ?? 0;
    if (bodyBytes >= 0x80) bodyBytes += ((bytes[at++] ?? 0) - 1) << 7;
    const bodyStart = at++;
    let timestampDelta = bytes[at++] ?? 0;
    if (timestampDelta >= 0x80) timestampDelta += ((bytes[at++] ?? 0) - 1) << 7;
    const offsetDeltaStart = at;
    let offsetDelta = bytes[at++] ?? 0;
    if (offsetDelta >= 0x80) offsetDelta += ((bytes[at++] ?? 0) - 1) << 7;
    if (offsetDelta >= 1 << 14) offsetDelta += ((bytes[at++] ?? 0) - 1) << 14;
    const fieldsStart = at;
    let keyBytes = bytes[at++] ?? 0;
    if (keyBytes >= 0x80) keyBytes += ((bytes[at++] ?? 0) - 1) << 7;
    if ((keyBytes & 1) === 0) at += keyBytes >> 1;
    let valueBytes = bytes[at++] ?? 0;
    if (valueBytes >= 0x80) valueBytes += ((bytes[at++] ?? 0) - 1) << 7;
    if ((valueBytes & 1) === 0) at += valueBytes >> 1;

    if ((bodyBytes | timestampDelta | keyBytes | valueBytes | (offsetDelta >> 7)) >= 1 << 14) return false;
    if (bytes[at++] !== 0 || bodyBytes !== (at - bodyStart) * 2) return false;
    this.bodyStart = bodyStart;
    this.timestampDelta = (timestampDelta >> 1) ^ -(timestampDelta & 1);
    this.offsetDeltaStart = offsetDeltaStart;
    this.offsetDelta = (offsetDelta >> 1) ^ -(offsetDelta & 1);
    this.fieldsStart = fieldsStart;
    this.hasKey = (keyBytes & 1) === 0;
    this.position = at;
    return true;
  }

  /**
   * Reads may stray past the record, or past the bytes (which read as 0 there). The position only ever grows, so one
   * comparison at the end catches them all.
   */
  private nextOfAnyShape(): boolean {
    const bodyBytes = this.varint();
    this.bodyStart = this.position++;
    const recordEnd = this.bodyStart + bodyBytes;
    if (recordEnd > this.bytes.length) return false;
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

  private varlong(): number {
    let byte = this.bytes[this.position++] ?? 0;
    const isNegative = (byte & 1) === 1;
    let magnitude = (byte & 0x7f) >> 1;
    for (let count = 1, weight = 64; byte >= 0x80; count++, weight *= 128) {
      if (count === MAX_VARLONG_BYTES) return this.overrun();
      byte = this.bytes[this.position++] ?? 0;
      magnitude += (byte & 0x7f) * weight;
    }
    return isNegative ? -magnitude - 1 : magnitude;
  }

  /** False for null, which any negative length stands for. */
  private skipField(): boolean {
    const length = this.varint();
    if (length < 0) return false;
    if (length > this.bytes.length - this.position) this.overrun();
    else this.position += length;
    return true;
  }

  private overrun(): number {
    this.position = this.bytes.length + 1;
    return -1;
  }
}
