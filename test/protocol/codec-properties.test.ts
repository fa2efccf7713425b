import { deepStrictEqual, throws } from 'node:assert';
import fc from 'fast-check';
import { describe, test } from 'vitest';
import type { Api } from '../../src/protocol/schema/api';
import { Reader } from '../../src/protocol/wire/reader';
import { MalformedMessageError } from '../../src/protocol/wire/wire-errors';
import { Writer } from '../../src/protocol/wire/writer';
import { allApis, versionsOf } from '../support/all-apis';
import { defaultsOf, messages } from './arbitraries';

const seed = 9092;
const reader = new Reader();

function formsOf(api: Api) {
  return versionsOf(api).flatMap((version) => {
    const codec = api.codec(version);
    return [
      { fields: api.request, write: codec.encodeRequest, read: codec.decodeRequest },
      { fields: api.response, write: codec.encodeResponse, read: codec.decodeResponse },
    ].map(({ fields, write, read }) => ({
      fields,
      messages: messages(fields, version),
      encode(message: Record<string, unknown>) {
        // One byte of room, so that the buffer grows in the middle of every kind of value.
        const writer = new Writer(Buffer.alloc(1));
        write(writer, message);
        return writer.buffer.subarray(0, writer.length);
      },
      decode: (bytes: Buffer, end = bytes.length) => read(reader.reset(bytes, 0, end)),
    }));
  });
}

describe.each(allApis)('every version of $name', (api) => {
  const forms = formsOf(api);

  test('decodes to what was encoded, and reads every byte', () => {
    for (const { messages, encode, decode } of forms) {
      const property = fc.property(messages, (message) => {
        deepStrictEqual(decode(encode(message)), message);
        deepStrictEqual(reader.remaining, 0);
      });
      fc.assert(property, { seed, numRuns: 25 });
    }
  });

  test('gives a field that is left out its default', () => {
    for (const { fields, encode, decode } of forms) deepStrictEqual(decode(encode({})), defaultsOf(fields));
  });

  test('is malformed when cut short, though the buffer goes on', () => {
    for (const { messages, encode, decode } of forms) {
      const property = fc.property(messages, fc.nat(), (message, cut) => {
        const bytes = encode(message);
        if (bytes.length > 0) throws(() => decode(bytes, cut % bytes.length), MalformedMessageError);
      });
      fc.assert(property, { seed, numRuns: 20 });
    }
  });

  test('when damaged, is either malformed or a message that can be sent on', () => {
    const damage = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 6 });
    for (const { messages, encode, decode } of forms) {
      const damaged = fc.tuple(messages, damage).map(([message, changes]) => {
        const bytes = encode(message);
        for (const [position, byte] of changes) bytes[position % bytes.length] = byte;
        return bytes;
      });
      const garbage = fc.uint8Array({ maxLength: 100, size: 'max' }).map((bytes) => Buffer.from(bytes));
      const property = fc.property(fc.oneof(damaged, garbage), (bytes) => {
        let message;
        try {
          message = decode(bytes);
        } catch (error) {
          if (error instanceof MalformedMessageError) return;
          throw error;
        }
        deepStrictEqual(decode(encode(message)), message);
      });
      fc.assert(property, { seed, numRuns: 40 });
    }
  });
});
