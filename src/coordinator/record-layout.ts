import { compileDecoder, type Decoder } from '../protocol/schema/decoder-compiler';
import { compileEncoder, type Encoder } from '../protocol/schema/encoder-compiler';
import type { DecodedOf, Fields, InputOf } from '../protocol/schema/fields';
import type { Reader } from '../protocol/wire/reader';
import { Writer } from '../protocol/wire/writer';
import { UnreadableRecordError } from './runtime/state-machine';

interface Versions {
  readonly newest: number;
  readonly firstFlexible: number;
}

/** A key starts with its record's type where a value has its version, and is never flexible. */
export const KEY_VERSIONS: Versions = { newest: Infinity, firstFlexible: Infinity };

/** A key or a value: two bytes of type or version, then the fields. Each version is compiled on first use. */
export class Layout<F extends Fields> {
  private readonly encoders: (Encoder<F> | undefined)[] = [];
  private readonly decoders: (Decoder<F> | undefined)[] = [];

  constructor(
    private readonly name: string,
    private readonly fields: F,
    private readonly versions: Versions,
  ) {}

  encode(version: number, value: InputOf<F>): Buffer {
    const writer = new Writer();
    writer.int16(version);
    this.encoders[version] ??= compileEncoder(this.name, this.fields, version, version >= this.versions.firstFlexible);
    this.encoders[version](writer, value);
    return writer.buffer.subarray(0, writer.length);
  }

  decode(reader: Reader): DecodedOf<F> {
    const { newest, firstFlexible } = this.versions;
    const version = reader.int16();
    if (version < 0 || version > newest) {
      throw new UnreadableRecordError(`${this.name} has version ${version}, and we read 0 to ${newest}`);
    }
    this.decoders[version] ??= compileDecoder(this.name, this.fields, version, version >= firstFlexible);
    return this.decoders[version](reader);
  }
}
